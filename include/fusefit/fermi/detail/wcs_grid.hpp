// The pixels of a FITS image, in any projection that WCSLIB knows.
#pragma once

#include <fusefit/fermi/detail/header.hpp>
#include <fusefit/sky/detail/pixel_grid.hpp>

#include <wcslib/wcs.h>
#include <wcslib/wcshdr.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

class wcs_grid final : public pixel_grid {
public:
  /// From the first two axes of the current extension.
  wcs_grid(fits_file& file, std::size_t width, std::size_t height) : layout_{{}, 0, width, height} {
    read_header(file);
    const std::string_view longitude = trim(wcs_->lngtyp);
    if (wcs_->lng < 0 || (longitude != "RA" && longitude != "GLON"))
      file.fail("the image's first axes are ", excerpt(file.keyword("CTYPE1")), " and ",
                excerpt(file.keyword("CTYPE2")), ", but must be equatorial or Galactic coordinates");
    if (longitude == "RA") demand_j2000(file);
    layout_.frame = longitude == "RA" ? sky::frame::equatorial : sky::frame::galactic;
    middle_ = {static_cast<double>(width - 1) / 2, static_cast<double>(height - 1) / 2};
    layout_.centre = position_of(direction_at(middle_));
    layout_.pixel = std::sqrt(solid_angle_at(middle_)) / degree;
    if (!(layout_.pixel > 0)) file.fail("the centre of the image is not on the sky");
  }

  [[nodiscard]] pixel_place place_of(const unit_vector& direction) const override {
    const auto [longitude, latitude] = position_of(into(layout_.frame, direction));
    conversion c;
    c.world[wcs_->lng] = longitude;
    c.world[wcs_->lat] = latitude;
    if (wcss2p(wcs_.get(), 1, 2, c.world.data(), &c.phi, &c.theta, c.plane.data(), c.pixel.data(), &c.fault) != 0)
      return {not_a_number, not_a_number};
    pixel_place place{c.pixel[0] - 1, c.pixel[1] - 1};
    // A cylinder repeats, and WCSLIB gives the turn that is nearest to its reference point, not to the image.
    if (turn_ > 0) place.x = middle_.x + std::remainder(place.x - middle_.x, turn_);
    return place;
  }

  [[nodiscard]] unit_vector direction_at(pixel_place place) const override {
    conversion c{.pixel = {place.x + 1, place.y + 1}};
    if (wcsp2s(wcs_.get(), 1, 2, c.pixel.data(), c.plane.data(), &c.phi, &c.theta, c.world.data(), &c.fault) != 0)
      return {not_a_number, not_a_number, not_a_number};
    return out_of(layout_.frame, detail::direction_at(c.world[wcs_->lng], c.world[wcs_->lat]));
  }

  [[nodiscard]] const sky::map_layout& layout() const override { return layout_; }
  [[nodiscard]] bool is_closed() const override {
    return std::abs(turn_ - static_cast<double>(layout_.width)) < 0.01;
  }

  [[nodiscard]] std::vector<std::string> cards() const override {
    int count = 0;
    char* written = nullptr;
    wcshdo(WCSHDO_P17, wcs_.get(), &count, &written);
    const text header{written};
    std::vector<std::string> lines;
    for (std::ptrdiff_t i = 0; i < count; ++i) lines.emplace_back(written + 80 * i, 80);
    return lines;
  }

private:
  /// The arguments of WCSLIB's conversions.
  struct conversion {
    std::array<double, 2> pixel{};
    std::array<double, 2> plane{};
    std::array<double, 2> world{};
    double phi = 0;
    double theta = 0;
    int fault = 0;
  };

  struct release {
    void operator()(char* letters) const { std::free(letters); }
    void operator()(wcsprm* wcs) const {
      wcsfree(wcs);
      delete wcs;
    }
  };
  using text = std::unique_ptr<char, release>;

  void read_header(fits_file& file) {
    char* letters = nullptr;
    int cards = 0;
    fits_convert_hdr2str(file.get(), 1, nullptr, 0, &letters, &cards, file.status());
    const text header{letters};
    file.check("has a header that cannot be read");
    int rejected = 0;
    int count = 0;
    wcsprm* all = nullptr;
    int fault = wcspih(letters, cards, WCSHDR_all, 0, &rejected, &count, &all);
    int wanted = 2;
    std::array axes{1, 2};
    wcs_->flag = -1;
    const bool has_some = count > 0;
    if (fault == 0 && has_some) fault = wcssub(1, all, &wanted, axes.data(), wcs_.get());
    wcsvfree(&count, &all);
    if (fault == 0 && has_some) fault = wcsset(wcs_.get());
    if (fault != 0 || !has_some)
      file.fail("the image's coordinates cannot be read, for the axes ", excerpt(file.keyword("CTYPE1")), " and ",
                excerpt(file.keyword("CTYPE2")), " in the unit ", excerpt(file.keyword("CUNIT1")));
    // Many maps of the whole sky run from 0 to 360 degrees, which the standard does not allow.
    if (wcs_->cel.prj.category != CYLINDRICAL) return;
    wcsbchk(wcs_.get(), 0);
    if (wcs_->lng == 0 && wcs_->pc[1] == 0 && wcs_->pc[2] == 0)
      turn_ = 360 / std::abs(wcs_->cdelt[0] * wcs_->pc[0]);
  }

  std::unique_ptr<wcsprm, release> wcs_{new wcsprm{}};
  sky::map_layout layout_;
  pixel_place middle_;
  double turn_ = 0; ///< the columns in 360 degrees of an upright cylinder; otherwise 0
};

} // namespace fusefit::detail
