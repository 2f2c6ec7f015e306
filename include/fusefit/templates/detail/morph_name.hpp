// The name under which a morph is declared. It holds the options, so that morphs which differ in them print and
// compare as different.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/templates/morph.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace fusefit::detail {

/// The names of the values of `morphing`, in its order.
inline constexpr std::array<std::string_view, 3> morphing_names{"vertical", "moments", "quantiles"};

inline std::string_view method_name(morphing method) { return morphing_names[static_cast<std::size_t>(method)]; }

inline std::string morph_name(const morph_options& options) {
  return concat("morph<", method_name(options.method), options.smooth ? ", smooth" : "",
                options.extrapolate ? ", extrapolate>" : ">");
}

/// Empty if the name is no morph's.
inline std::optional<morph_options> morph_options_of(std::string_view name) {
  for (std::size_t method = 0; method < morphing_names.size(); ++method)
    for (const bool smooth : {false, true})
      for (const bool extrapolate : {false, true})
        if (const morph_options options{static_cast<morphing>(method), smooth, extrapolate};
            morph_name(options) == name)
          return options;
  return std::nullopt;
}

} // namespace fusefit::detail
