#pragma once

#include <cstdint>
#include <unordered_map>

namespace fusefit::detail {

/// The places of some objects in a list, by their addresses.
using address_index = std::unordered_map<const void*, std::uint32_t>;

} // namespace fusefit::detail
