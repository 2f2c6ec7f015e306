// One event loop, ready to launch: the host's side of kernels/sweep.cl.
#pragma once

#include <fusefit/backend/detail/pass.hpp>
#include <fusefit/backend/device/source.hpp>
#include <fusefit/backend/opencl/queue.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace fusefit::detail::opencl {

/// Some events of one sample on the device: column after column, each padded by a vector's width.
struct slice {
  buffer columns;
  std::size_t first = 0; ///< within the sample
  std::size_t events = 0;
  std::size_t stride = 0;
};

class sweep {
public:
  sweep(const queue& commands, const std::shared_ptr<const event_loop>& loop)
      : loop_(loop), totals_(loop->totals()), width_(commands.limits().width) {
    const sweep_source source{*loop->formula, loop->kind, width_};
    kernel_ = commands.target().kernel(source.writer.text(), "sweep");
    tables_ = commands.upload(source.writer.tables());
    lay_out_rows(commands, *loop, source.derivatives);

    const device_limits& limits = commands.limits();
    group_size_ = commands.target().group_size(kernel_, loop->kind == pass_kind::value ? limits.value_group
                                                                                       : limits.derivative_group);
    const auto fits = [&] { return tile_bytes() + group_size_ * sizeof(cl_double2) + 256 <= limits.local_bytes; };
    while (group_size_ > 1 && !fits()) group_size_ /= 2;
    if (!fits())
      throw backend_error(concat(commands.target().info().describe(), ": its local memory cannot hold the ", rows_,
                                 " derivatives of one event"));
    constexpr std::size_t partial_bytes = std::size_t{1} << 26U;
    most_groups_ = std::clamp<std::size_t>(
        std::min(partial_bytes, limits.buffer_bytes) / (totals_ * sizeof(cl_double2)), 1, limits.groups);
  }

  [[nodiscard]] bool runs(const std::shared_ptr<const event_loop>& loop) const { return loop_.lock() == loop; }
  [[nodiscard]] bool expired() const { return loop_.expired(); }
  [[nodiscard]] std::size_t partial_bytes() const { return most_groups_ * totals_ * sizeof(cl_double2); }

  /// Queues the events from `begin` to `end` of a slice. Returns how many groups leave partial sums.
  std::size_t launch(const queue& commands, const buffer& numbers, std::size_t first_coefficient,
                     const slice& events, std::size_t begin, std::size_t end, const buffer& partials) {
    const auto parts_of = [](std::size_t whole, std::size_t part) { return (whole + part - 1) / part; };
    const std::size_t tile = group_size_ * width_;
    const std::size_t share = parts_of(parts_of(end - begin, tile), most_groups_) * tile;
    const std::size_t groups = parts_of(end - begin, share);
    commands.launch(kernel_, groups, group_size_, numbers, cl_ulong{first_coefficient}, tables_, events.columns,
                    cl_ulong{events.stride}, cl_ulong{begin}, cl_ulong{end}, cl_ulong{share}, row_of_, products_,
                    static_cast<cl_uint>(totals_), partials, cl::Local(group_size_ * sizeof(cl_double2)),
                    cl::Local(tile_bytes()));
    return groups;
  }

private:
  [[nodiscard]] std::size_t tile_bytes() const { return rows_ * (group_size_ + 1) * width_ * sizeof(double); }

  /// The first rows are the powers 0, 1 and 2 of the weight, or just 1 without weights. Then come the moments.
  void lay_out_rows(const queue& commands, const event_loop& loop, const std::vector<node_id>& derivatives) {
    const std::vector<node_id>& moments = loop.moments.moments;
    const cl_int weight = loop.formula->weighted() ? 1 : 0;
    const auto row = [&](std::size_t moment) { return 1 + 2 * weight + static_cast<cl_int>(moment); };
    std::vector<cl_int> row_of;
    row_of.reserve(derivatives.size());
    for (const node_id derivative : derivatives)
      row_of.push_back(contains(moments, derivative) ? row(index_of(moments, derivative)) : -1);
    std::vector<cl_int> products;
    for (std::size_t i = 0; i < moments.size(); ++i) append(products, {weight, 0, row(i)});
    for (std::size_t i = 0; i < loop.moments.scores.size() && has_outer_product(loop.kind); ++i)
      for (std::size_t j = 0; j <= i; ++j)
        append(products, {loop.kind == pass_kind::variance ? 2 * weight : weight, row(i), row(j)});
    rows_ = static_cast<std::size_t>(row(moments.size()));
    row_of_ = commands.upload(row_of);
    products_ = commands.upload(products);
  }

  std::weak_ptr<const event_loop> loop_;
  std::size_t totals_;
  std::size_t width_;
  std::size_t rows_ = 0;
  std::size_t group_size_ = 1;
  std::size_t most_groups_ = 1;
  cl::Kernel kernel_;
  buffer tables_;
  buffer row_of_;
  buffer products_;
};

} // namespace fusefit::detail::opencl
