// A sweep is the kernel that runs one event loop over events on a device. This is the host's side of
// kernels/sweep.cl.
//
// A group takes a tile of events at a time, one vector for each of its items, and writes their derivatives into
// rows of local memory. Each total but the value is then a sum along the product of three rows.
#pragma once

#include <fusefit/backend/detail/event_loop.hpp>
#include <fusefit/backend/device/runtime.hpp>
#include <fusefit/backend/device/source.hpp>
#include <fusefit/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace fusefit::detail::device {

/// A device keeps a sum as two doubles, like `compensated`: the rounded sum, and its rounding error.
inline constexpr std::size_t sum_bytes = 2 * sizeof(double);

/// Some events of one sample on the device: column after column, each padded by a vector's width.
struct slice {
  buffer columns;
  std::size_t first = 0; ///< within the sample
  std::size_t events = 0;
  std::size_t stride = 0; ///< from one column to the next
};

/// What a sweep needs that is the same on every device of one vector width.
struct sweep_program {
  std::string text;
  std::vector<double> tables;
  std::size_t rows = 0;
  std::vector<std::int32_t> row_of;   ///< for each derivative that the text can give; -1 if it is not wanted
  std::vector<std::int32_t> products; ///< three rows for each total but the value

  /// The first rows are the powers 0, 1 and 2 of the weight, or just 1 without weights. Then come the moments.
  sweep_program(const event_loop& loop, std::size_t width) {
    const sweep_source source{*loop.formula, loop.kind, width};
    text = source.writer.text();
    tables = source.writer.tables();

    const std::vector<node_id>& moments = loop.moments.moments;
    const std::int32_t weight = loop.formula->weighted() ? 1 : 0;
    const auto row = [&](std::size_t moment) { return 1 + 2 * weight + static_cast<std::int32_t>(moment); };
    rows = static_cast<std::size_t>(row(moments.size()));
    for (const node_id derivative : source.derivatives)
      row_of.push_back(contains(moments, derivative) ? row(index_of(moments, derivative)) : -1);
    for (std::size_t i = 0; i < moments.size(); ++i) append(products, {weight, 0, row(i)});
    for (std::size_t i = 0; i < loop.moments.scores.size() && has_outer_product(loop.kind); ++i)
      for (std::size_t j = 0; j <= i; ++j)
        append(products, {loop.kind == pass_kind::variance ? 2 * weight : weight, row(i), row(j)});
  }
};

class sweep {
public:
  sweep(runtime& queue, const std::shared_ptr<const event_loop>& loop)
      : loop_(loop), totals_(loop->totals()), width_(queue.limits().width) {
    const auto& source = loop->compiled<sweep_program>(width_);
    rows_ = source.rows;
    kernel_ = queue.compile(source.text, "sweep");
    tables_ = queue.upload(source.tables);
    row_of_ = queue.upload(source.row_of);
    products_ = queue.upload(source.products);

    const work_limits& limits = queue.limits();
    group_size_ =
        kernel_->group_size(loop->kind == pass_kind::value ? limits.value_group : limits.derivative_group);
    const auto fits = [&] { return tile_bytes() + group_size_ * sum_bytes + 256 <= limits.local_bytes; };
    while (group_size_ > 1 && !fits()) group_size_ /= 2;
    if (!fits())
      throw backend_error(concat(queue.info().describe(), ": its local memory cannot hold the ", rows_,
                                 " derivatives of one event"));
    constexpr std::size_t most_partial_bytes = std::size_t{1} << 26U;
    most_groups_ = std::clamp<std::size_t>(
        std::min(most_partial_bytes, limits.buffer_bytes) / (totals_ * sum_bytes), 1, limits.groups);
  }

  /// Whether its loop has gone, so that no request can ask for it again.
  [[nodiscard]] bool expired() const { return loop_.expired(); }
  /// Room for the partial sums, of which each group leaves one for each total.
  [[nodiscard]] std::size_t partial_bytes() const { return most_groups_ * totals_ * sum_bytes; }

  /// Queues the events from `begin` to `end` of a slice. Returns how many groups leave partial sums.
  std::size_t launch(const buffer& numbers, std::size_t first_coefficient, const slice& events, std::size_t begin,
                     std::size_t end, const buffer& partials) {
    const auto parts_of = [](std::size_t whole, std::size_t part) { return (whole + part - 1) / part; };
    const std::size_t tile = group_size_ * width_;
    const std::size_t share = parts_of(parts_of(end - begin, tile), most_groups_) * tile;
    const std::size_t groups = parts_of(end - begin, share);
    kernel_->launch(groups, group_size_, numbers, std::uint64_t{first_coefficient}, tables_, events.columns,
                    std::uint64_t{events.stride}, std::uint64_t{begin}, std::uint64_t{end}, std::uint64_t{share},
                    row_of_, products_, static_cast<std::uint32_t>(totals_), partials,
                    local_memory(group_size_ * sum_bytes), local_memory(tile_bytes()));
    return groups;
  }

private:
  [[nodiscard]] std::size_t tile_bytes() const { return rows_ * (group_size_ + 1) * width_ * sizeof(double); }

  std::weak_ptr<const event_loop> loop_;
  std::size_t totals_;
  std::size_t width_;
  std::size_t rows_ = 0;
  std::size_t group_size_ = 1;
  std::size_t most_groups_ = 1;
  std::unique_ptr<kernel> kernel_;
  buffer tables_;
  buffer row_of_;
  buffer products_;
};

} // namespace fusefit::detail::device
