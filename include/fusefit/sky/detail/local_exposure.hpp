#pragma once

#include <fusefit/sky/detail/map_pixels.hpp>
#include <fusefit/sky/exposure.hpp>

#include <cmath>
#include <cstddef>

namespace fusefit::detail {

/// An exposure in one direction. Beyond the edge of its cube it is as at that edge.
class local_exposure {
public:
  local_exposure(const sky::exposure& whole, const unit_vector& direction)
      : whole_(&whole), at_(whole.cube() != nullptr ? whole.cube()->stencil_at(direction) : pixel_stencil{}) {}

  /// At one of its own energies.
  [[nodiscard]] double in_plane(std::size_t plane) const {
    return whole_->cube() != nullptr ? whole_->cube()->amount(at_, plane) : whole_->values()[plane];
  }

  [[nodiscard]] double operator()(plane_place energy) const {
    return std::lerp(in_plane(energy.first), in_plane(energy.first + 1), energy.second);
  }

  [[nodiscard]] double operator()(double energy) const { return (*this)(whole_->planes().locate(energy)); }

private:
  const sky::exposure* whole_;
  pixel_stencil at_;
};

} // namespace fusefit::detail
