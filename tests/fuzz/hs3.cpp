// Any file gives one of the library's errors, or models that can be saved and read again.
//
// Random bytes are rarely JSON. So an input is read as it is, and then as changes to a file that has every type.
#include "fuzz.hpp"

#include <fusefit/hs3.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace {

namespace ff = fusefit;
using nlohmann::json;

struct seed_file {
  json whole = json::parse(ff::detail::hs3::text_of_file(FUSEFIT_SOURCE_DIR "/tests/fuzz/hs3.json"));
  std::vector<json::json_pointer> places{json::json_pointer{}};

  seed_file() {
    for (std::size_t next = 0; next < places.size(); ++next)
      if (const json& value = whole[places[next]]; value.is_structured())
        for (const auto& member : value.items()) places.push_back(places[next] / member.key());
  }
};

/// Each five bytes put something in some place: a value from another place, an odd one, or a list without its last.
std::string changed(std::string_view input) {
  static const seed_file seed;
  static const json odd = json::parse(
      R"([null, 0, -1, 0.5, 3, 1e308, -1e308, 1e-320, "", "x", "model", true, [], {}, [[]], [0], ["x", "x"]])");
  json file = seed.whole;
  for (; input.size() >= 5; input.remove_prefix(5)) {
    const auto byte = [&](std::size_t i) { return std::size_t{static_cast<unsigned char>(input[i])}; };
    const auto place = [&](std::size_t i) {
      return seed.places[1 + (byte(i) + 256 * byte(i + 1)) % (seed.places.size() - 1)];
    };
    if (!file.contains(place(0))) continue;
    json& target = file[place(0)];
    if (byte(4) % 3 == 0 && target.is_array() && !target.empty())
      target.erase(target.size() - 1);
    else
      target = byte(4) % 2 == 0 ? odd[byte(2) % odd.size()] : seed.whole[place(2)];
  }
  return file.dump();
}

void try_file(std::string_view text, std::size_t choice) {
  std::string saved;
  try {
    const ff::workspace file = ff::parse_hs3(text);
    saved = choice % 8 == 0 ? ff::to_hs3(file.likelihood())
                            : ff::to_hs3(file.density("d" + std::to_string(choice % 32)));
  } catch (const ff::error&) {
    return;
  }
  const ff::workspace again = ff::parse_hs3(saved);
  demand(choice % 8 == 0 ? !std::isnan(again.likelihood().nll()) : !again.model().observables().empty(),
         "what was saved is read again");
}

} // namespace

void try_input(std::string_view input) {
  try_file(input, 0);
  try {
    (void)ff::parse_fit_result(input);
  } catch (const ff::data_error&) { // NOLINT(bugprone-empty-catch): a refusal is right
  }
  if (!input.empty()) try_file(changed(input.substr(1, 20)), static_cast<unsigned char>(input.front()));
}
