#pragma once

#include <string_view>

namespace fusefit::detail {

/// The library's version. CMakeLists.txt reads it from here.
inline constexpr std::string_view release_version = "0.1.0";

} // namespace fusefit::detail
