#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/searches/cls.hpp>
#include <fusefit/searches/discovery.hpp>
#include <fusefit/searches/feldman_cousins.hpp>

#include <cstddef>
#include <string>

namespace fusefit {
namespace detail {

inline std::string text_of(const measurement& found) {
  return significant(found.value, 5) + (found.error > 0 ? " +/- " + significant(found.error, 2) : "");
}

inline std::string observed_text(const search_report& report, const measurement& found) {
  return report.blinded ? "blinded" : text_of(found);
}

inline std::string summary_line(const char* label, const std::string& value) {
  return concat("  ", pad_right(label, 23), value, '\n');
}

inline std::string percent(double confidence) { return significant(100 * confidence, 8) + " %"; }

inline std::string search_summary(const search_report& report, const std::string& what, const std::string& lines) {
  std::string text = concat(report.valid ? "" : "INVALID ", what, report.name, ", from ",
                            report.toys == 0 ? "the asymptotic formulae"
                                             : concat(report.toys, " toys, of which ", report.failed, " failed"),
                            '\n', lines);
  for (const std::string& note : report.notes) text += concat("note: ", note, '\n');
  return text;
}

} // namespace detail

FUSEFIT_INLINE std::string discovery_test::summary() const {
  using namespace detail;
  return search_summary(*this, "significance of ",
                        summary_line("observed", observed_text(*this, {significance})) +
                            summary_line("p-value", observed_text(*this, p_value)) +
                            summary_line("best strength", observed_text(*this, {best})) +
                            summary_line("expected", text_of({expected})));
}

FUSEFIT_INLINE std::string discovery_curve::summary() const {
  using namespace detail;
  return search_summary(*this, concat("scan of ", masses.size(), " values of ", mass_name, " for "),
                        summary_line("largest excess at", observed_text(*this, {masses[best]})) +
                            summary_line("local significance", observed_text(*this, {local[best].significance})) +
                            summary_line("local p-value", observed_text(*this, local[best].p_value)) +
                            summary_line("global significance", observed_text(*this, {global_significance})) +
                            summary_line("global p-value", observed_text(*this, global_p_value)));
}

FUSEFIT_INLINE std::string cls_result::summary() const {
  using namespace detail;
  const auto band = [&](std::size_t low, std::size_t high) {
    return concat(text_of(expected[low]), " to ", text_of(expected[high]));
  };
  return search_summary(
      *this, percent(confidence) + " CLs limit on ",
      summary_line("observed", observed_text(*this, observed)) + summary_line("expected", text_of(expected[2])) +
          summary_line("within 1 sigma", band(1, 3)) + summary_line("within 2 sigma", band(0, 4)));
}

FUSEFIT_INLINE std::string limit_curve::summary() const {
  using namespace detail;
  const auto cell = [](const std::string& text) { return pad_left(' ' + text, 13); };
  std::string lines = cell(mass_name);
  for (const char* const head : {"observed", "-2 sigma", "-1 sigma", "expected", "+1 sigma", "+2 sigma"})
    lines += cell(head);
  for (std::size_t i = 0; i < masses.size(); ++i)
    lines +=
        concat('\n', cell(significant(masses[i], 7)), cell(observed_text(*this, {limits[i].observed.value})),
               join(limits[i].expected, "", [&](const measurement& limit) { return cell(text_of({limit.value})); }),
               limits[i].valid ? "" : "  INVALID");
  return search_summary(*this, percent(limits.front().confidence) + " CLs limits on ", lines + '\n');
}

FUSEFIT_INLINE std::string unified_interval::summary() const {
  using namespace detail;
  return search_summary(*this, percent(confidence) + " Feldman-Cousins interval of ",
                        summary_line("lower end", text_of(lower)) + summary_line("upper end", text_of(upper)) +
                            summary_line("best strength", text_of({best})));
}

} // namespace fusefit
