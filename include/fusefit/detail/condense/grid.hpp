// Cuts a range into leaves, which are the narrowest panels.
//
// A leaf holds the x for which x + offset has certain leading bits. So its width is a power of 2, and neither its
// nodes nor an event's place in it are rounded, however far from 0 it lies.
#pragma once

#include <fusefit/detail/condense/nodes.hpp>
#include <fusefit/math/interval.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace fusefit::detail::condense {

class grid {
public:
  struct places {
    pack_bits leaf;
    pack t; ///< from -1 to 1 along the leaf
  };

  /// Leaves of one width, at most `most` of them. Nothing if the doubles there are too few or too extreme.
  static std::optional<grid> even(interval range, std::size_t most) {
    const double size = magnitude(range).hi;
    if (!is_moderate(size)) return std::nullopt;
    const double least = std::max(range.width() / static_cast<double>(most - 2), 16 * epsilon / node_step * size);
    const double width = std::ldexp(1.0, std::ilogb(std::nextafter(least, 0.0)) + 1);
    if (range.width() < 2 * width) return std::nullopt;
    const double origin = std::floor(range.lo / width) * width;
    const std::size_t per_octave = std::bit_ceil(static_cast<std::size_t>((range.hi - origin) / width) + 1);
    const double start = width * static_cast<double>(per_octave);
    return grid{start, start - origin, per_octave, range.hi};
  }

  /// Leaves whose width doubles wherever x does.
  static std::optional<grid> geometric(interval range, std::size_t most) {
    if (!is_moderate(range.lo) || !is_moderate(range.hi)) return std::nullopt;
    const auto octaves = static_cast<std::size_t>(std::ilogb(range.hi) - std::ilogb(range.lo)) + 1;
    if (octaves > most) return std::nullopt;
    return grid{std::ldexp(1.0, std::ilogb(range.lo)), 0, std::bit_floor(most / octaves), range.hi};
  }

  [[nodiscard]] std::size_t leaves() const { return leaves_; }
  /// Each run of so many leaves has one width.
  [[nodiscard]] std::size_t per_octave() const { return std::size_t{1} << (mantissa - shift_); }
  [[nodiscard]] double edge(std::size_t leaf) const {
    return std::bit_cast<double>(start_ + (leaf << shift_)) - offset_;
  }

  [[nodiscard, gnu::always_inline]] places locate(pack x) const {
    x = min(max(pack(range_.lo), x), pack(range_.hi)); // even if an array was changed under a view
    const pack y = x + pack(offset_);
    const pack_bits bits = to_bits(y) + reaches(x, y - pack(offset_)) - pack_bits(1); // rounded down
    const pack_bits leading = bits & pack_bits(~std::uint64_t{0} << shift_);
    const pack per_half = from_bits(pack_bits(inverse_half_) - (bits & pack_bits(~mantissa_bits)));
    return {(leading - pack_bits(start_)) >> shift_,
            multiply_add(x - (from_bits(leading) - pack(offset_)), per_half, pack(-1.0))};
  }

  [[nodiscard]] std::size_t leaf_of(double x) const { return locate(pack(x)).leaf.data[0]; }

private:
  static constexpr int mantissa = 52;

  static bool is_moderate(double x) { return x > 1e-250 && x < 1e250; }

  grid(double start, double offset, std::size_t per_octave, double last)
      : range_{start - offset, last}, start_(std::bit_cast<std::uint64_t>(start)), offset_(offset),
        shift_(mantissa - std::countr_zero(per_octave)),
        inverse_half_(std::bit_cast<std::uint64_t>(2.0 * static_cast<double>(per_octave)) +
                      std::bit_cast<std::uint64_t>(1.0)),
        leaves_(leaf_of(last) + 1) {}

  interval range_;
  std::uint64_t start_; ///< the bits of the first edge plus the offset
  double offset_;
  int shift_;
  std::uint64_t inverse_half_; ///< less an octave's bits, those of 2 over the width of its leaves
  std::size_t leaves_;
};

} // namespace fusefit::detail::condense
