// Any text gives a backend_error, or a backend that works and whose name means the same backend.
#include "fuzz.hpp"

#include <fusefit/backend/detail/backend.ipp>
#include <fusefit/backend/detail/engine.ipp>
#include <fusefit/math/detail/expression.ipp>

#include <optional>

void try_input(std::string_view input) {
  std::optional<fusefit::backend> chosen;
  try {
    chosen.emplace(input);
  } catch (const fusefit::backend_error&) {
    return;
  }
  demand(fusefit::backend{chosen->name()} == *chosen, "its name means the same backend");
  demand(!chosen->make_engine()->describe().empty(), "it makes an engine");
}
