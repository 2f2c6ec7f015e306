// Intervals that turn into upper limits by themselves, and cover next to a physical boundary.
#pragma once

#include <fusefit/searches/options.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace fusefit {

/// The strengths that the data do not reject. An end that lies on the strength's boundary has the error 0.
struct unified_interval : search_report {
  double confidence = 0;                 ///< such as 0.95
  double best = 0;                       ///< the physical strength that fits best
  measurement lower{};                   ///< with its error from the number of toys
  measurement upper{};                   ///< likewise
  std::vector<hypothesis_test> points{}; ///< each strength that was tested, rising

  /// A line for each number, then the notes.
  [[nodiscard]] std::string summary() const;
  /// Writes summary().
  friend std::ostream& operator<<(std::ostream& out, const unified_interval& found) {
    return out << found.summary();
  }
};

/// Neyman's construction from toys, with Feldman and Cousins' ordering by the profile likelihood ratio. Throws a
/// usage_error for weighted events, or a blinded strength.
unified_interval feldman_cousins(const alternatives& like, const parameter& strength,
                                 const search_options& options = {});

} // namespace fusefit
