// Groups photons into patches that few sources reach. Each patch is then an ordinary, dense term of a
// simultaneous fit, and the work follows the photon-source pairs that have a response.
#pragma once

#include <fusefit/sky/component.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace fusefit::detail {

struct patch {
  std::vector<std::size_t> photons;
  std::vector<std::uint32_t> sources;
};

/// The responses that are not 0, photon by photon.
class response_rows {
public:
  struct entry {
    std::uint32_t source = 0;
    double value = 0;
  };

  response_rows(std::size_t photons, const std::vector<sky::component>& sources)
      : starts_(photons + 2), sources_(sources.size()) {
    for (const sky::component& source : sources)
      for (const auto [photon, value] : source.responses) {
        if (photon >= photons || !(value >= 0 && std::isfinite(value)))
          throw data_error(concat("source '", source.name, "': the response of photon ", photon,
                                  photon >= photons ? concat(" is given, but there are only ", photons)
                                                    : concat(" is ", value)));
        starts_[photon + 2] += value > 0 ? 1 : 0;
      }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_.resize(starts_.back());
    for (std::uint32_t s = 0; s < sources.size(); ++s)
      for (const auto [photon, value] : sources[s].responses)
        if (value > 0) entries_[starts_[photon + 1]++] = {s, value};
    starts_.pop_back();
    for (std::size_t photon = 0; photon < photons; ++photon) {
      const std::span<const entry> row = (*this)[photon];
      if (row.empty())
        throw data_error(
            concat("photon ", photon, " has no response to any source, so no model explains it: add a background"));
      if (const auto twice = std::ranges::adjacent_find(row, {}, &entry::source); twice != row.end())
        throw data_error(concat("source '", sources[twice->source].name, "' lists photon ", photon, " twice"));
    }
  }

  std::span<const entry> operator[](std::size_t photon) const {
    return std::span{entries_}.subspan(starts_[photon], starts_[photon + 1] - starts_[photon]);
  }

  /// Splits the photons, each time by the source that halves them best, until a patch is half full or small.
  [[nodiscard]] std::vector<patch> patches() const {
    constexpr std::size_t few_photons = 2048; // setting a term up costs about as much as passes over this many
    std::vector<patch> done;
    std::vector<patch> open(1);
    open.front().photons.resize(starts_.size() - 1);
    std::iota(open.front().photons.begin(), open.front().photons.end(), 0);
    while (!open.empty()) {
      patch next = std::move(open.back());
      open.pop_back();
      std::vector<std::size_t> counts(sources_);
      for (const std::size_t photon : next.photons)
        for (const entry& e : (*this)[photon]) ++counts[e.source];
      for (std::uint32_t s = 0; s < sources_; ++s)
        if (counts[s] != 0) next.sources.push_back(s);
      const std::size_t size = next.photons.size();
      if (size <= few_photons ||
          size * next.sources.size() <= 2 * std::accumulate(counts.begin(), counts.end(), std::size_t{0})) {
        done.push_back(std::move(next));
        continue;
      }
      const std::uint32_t divider = std::ranges::max(
          next.sources, {}, [&](std::uint32_t s) { return std::min(counts[s], size - counts[s]); });
      open.resize(open.size() + 2);
      for (const std::size_t photon : next.photons)
        open[open.size() - (std::ranges::binary_search((*this)[photon], divider, {}, &entry::source) ? 1 : 2)]
            .photons.push_back(photon);
    }
    return done;
  }

private:
  std::vector<std::size_t> starts_;
  std::vector<entry> entries_;
  std::size_t sources_;
};

} // namespace fusefit::detail
