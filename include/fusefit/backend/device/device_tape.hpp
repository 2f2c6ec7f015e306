// A tape, which is a list of steps on single doubles, on the device: the host's side of kernels/tape.cl.
#pragma once

#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device/source.hpp>
#include <fusefit/detail/graph/tape.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::device {

/// Adds run_tape(), for groups of up to this size, to a program for single doubles.
inline void add_tape_kernel(source_writer& writer, std::size_t group) {
  writer.define("ONE_ITEM", group == 1 ? "1" : "0");
  std::string cases;
  for (unsigned number = 0; number < op_count; ++number) {
    const auto code = static_cast<op>(number);
    if (!is_computed(facts_of(code))) continue;
    writer.need(code);
    cases += concat("  case ", number, ": return ", operation_text(code, "a", "b", "c", "table, size"), ";\n");
  }
  writer.add(
      concat("\nFUNCTION real apply(uint code, real a, real b, real c, __global const double* table, int size) {\n",
             "  switch (code) {\n", cases, "  }\n  return NAN;\n}\n", files::tape));
}

class device_tape {
public:
  /// Input i is the sum of the two numbers whose places `sources(i)` gives.
  template <std::invocable<std::size_t> Sources>
  device_tape(runtime& queue, const tape& formulas, Sources sources) {
    const auto word = [](std::size_t n) { return static_cast<std::uint32_t>(n); };
    std::vector<double> values = formulas.initial();
    std::map<const lookup_table*, std::uint32_t> table_starts; // the tables follow the values
    // A step's level is one above those of its operands, so the steps of one level can run at once.
    std::vector<std::size_t> depth(formulas.initial().size());
    std::vector<std::vector<std::uint32_t>> levels;
    for (const tape::step& s : formulas.steps()) {
      const auto [a, b, c] = s.operands;
      depth[s.result] = 1 + std::max({depth[a], depth[b], depth[c]});
      levels.resize(std::max(levels.size(), depth[s.result]));
      if (s.values != nullptr && table_starts.try_emplace(s.values, word(values.size())).second)
        append(values, *s.values);
      append(levels[depth[s.result] - 1],
             {static_cast<std::uint32_t>(s.code), s.result, a, b, c, table_starts[s.values],
              word(s.values != nullptr ? s.values->size() : 0)});
    }
    values_ = queue.upload(std::move(values));
    std::vector<std::uint32_t> code{word(formulas.inputs().size()), word(levels.size()),
                                    word(formulas.outputs().size())};
    for (const auto [place, number] : formulas.inputs()) {
      const auto [first, second] = sources(number);
      append(code, {place, word(first), word(second)});
    }
    append(code, formulas.outputs());
    std::size_t steps = 0;
    for (const auto& level : levels) code.push_back(word(steps += level.size() / 7));
    for (const auto& level : levels) append(code, level);
    code_ = queue.upload(std::move(code));
  }

  void launch(kernel& run_tape, std::size_t group, const buffer& numbers, std::size_t first_output) const {
    run_tape.launch(1, group, numbers, code_, values_, std::uint64_t{first_output});
  }

private:
  buffer values_;
  buffer code_;
};

} // namespace fusefit::detail::device
