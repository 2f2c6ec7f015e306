// The unfused way to use a device: a kernel and an array for each node of the tree. It has the same formulas,
// vector width and exponential as the fused kernel.
#pragma once

#include "problems.hpp"

#include <fusefit/backend/detail/devices.hpp>
#include <fusefit/backend/device/source.hpp>
#include <fusefit/detail/integrate/scalar_program.hpp>
#include <fusefit/model/detail/density.hpp>
#include <fusefit/model/detail/model_graph.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace bench {

namespace device_side = ff::detail::device;

class node_kernels {
public:
  node_kernels(const ff::detail::model_node& root, const ff::dataset& data, const ff::device_info& device)
      : commands_(ff::detail::open_device(device)), data_(data),
        parameters_(ff::detail::parameters_of(ff::detail::arguments_of(root))), scalars_(parameters_),
        prepared_{scalars_(root.total)}, stride_(data.size() / 4096 * 4096 + 4096), arrays_(data.observables()) {
    logs_ = add_kernel(log(add_node(root)));
    prepare_ = {scalars_.nodes(), prepared_};
    memory_ = commands_->allocate(arrays_.size() * stride_ * sizeof(double));
    for (std::size_t c = 0; c < data.observables().size(); ++c) memory_->write(c * stride_, data[arrays_[c]]);
    coefficients_ = commands_->allocate(prepared_.size() * sizeof(double));
    partials_ = commands_->allocate(groups_ * sizeof(double));
    pinned_ = commands_->pin(groups_ + prepared_.size());
    sum_ = commands_->compile(device_side::source_writer{1}.text() + R"(
kernel void sum(__global const double* x, ulong first, ulong count, __global double* out, __local double* tree) {
  const ulong share = count / get_num_groups(0) + 1, end = min(count, share * (get_group_id(0) + 1));
  compensated s = {0, 0};
  for (ulong i = share * get_group_id(0) + get_local_id(0); i < end; i += get_local_size(0)) s.high += x[first + i];
  s = group_sum(s, LOCAL_MEMORY(tree));
  if (get_local_id(0) == 0) out[get_group_id(0)] = s.high + s.low;
})",
                              "sum");
    commands_->wait();
  }

  double operator()(std::span<const double> x) {
    std::vector<double> values;
    for (std::size_t free = 0; const ff::parameter& p : parameters_)
      values.push_back(p.fixed() ? p.value() : x[free++]);
    const std::span<const double> prepared = prepare_.run(values);
    const std::span<double> sums = pinned_->values().first(groups_);
    const std::span<double> sent = pinned_->values().subspan(groups_);
    std::ranges::copy(prepared, sent.begin());
    coefficients_->write(0, sent);
    for (const auto& kernel : kernels_) {
      const std::size_t items = kernel->group_size(std::max<std::size_t>(64, group_));
      kernel->launch(stride_ / commands_->limits().width / items, items, memory_, std::uint64_t{stride_},
                     coefficients_);
    }
    sum_->launch(groups_, group_, memory_, std::uint64_t{logs_ * stride_}, std::uint64_t{data_.size()}, partials_,
                 device_side::local_memory(group_ * 2 * sizeof(double)));
    partials_->read(sums);
    commands_->wait();
    return prepared.front() - std::accumulate(sums.begin(), sums.end(), 0.0);
  }

private:
  /// The node's array, as an observable for its parent's formula.
  ff::expression add_node(const ff::detail::model_node& node) {
    ff::expression formula =
        node.children.empty() ? ff::detail::density_of(node).value() : (node.weights.empty() ? 1.0 : 0.0);
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      const ff::expression child = add_node(*node.children[i]);
      formula = node.weights.empty() ? formula * child : formula + node.weights[i] * child;
    }
    const std::size_t place = add_kernel(formula);
    return arrays_[place];
  }

  std::size_t add_kernel(const ff::expression& formula) {
    const ff::detail::node_id root = scalars_(formula);
    const ff::detail::loop_body body{scalars_.nodes(), std::array{root}};
    std::vector<std::size_t> places;
    for (const ff::observable& x : scalars_.observables_of(body))
      places.push_back(ff::detail::index_of(arrays_, x));
    device_side::source_writer writer{commands_->limits().width};
    writer.add("typedef struct { __global double* at; ulong stride; __global const double* c; } event;\n");
    for (std::size_t c = 0; c < places.size(); ++c) writer.define(concat("PLACE_", c), concat(places[c]));
    writer.define("COLUMN(n)", "load_real(e.at + PLACE_##n * e.stride)");
    writer.define("COEFFICIENT(k)", concat("((real)(e.c[", prepared_.size(), " + k]))"));
    ff::detail::recipe one;
    one.nodes = body.nodes;
    one.sums = body.roots;
    writer.event_function("INLINE density formula", one);
    writer.add(concat("\nkernel void node(__global double* arrays, ulong stride, __global const double* c) {\n"
                      "  const ulong item = get_group_id(0) * get_local_size(0) + get_local_id(0);\n"
                      "  const event e = {arrays + item * WIDTH, stride, c};\n"
                      "  store_real(formula(e).rest, e.at + ",
                      arrays_.size(), " * stride);\n}\n"));
    kernels_.push_back(commands_->compile(writer.text(), "node"));
    ff::detail::append(prepared_, body.coefficients);
    arrays_.emplace_back(concat("node ", arrays_.size()), 0, 1);
    return arrays_.size() - 1;
  }

  std::unique_ptr<device_side::runtime> commands_;
  ff::dataset data_;
  std::vector<ff::parameter> parameters_;
  ff::detail::model_graph scalars_;
  std::vector<ff::detail::node_id> prepared_;
  std::size_t stride_;
  std::vector<ff::observable> arrays_;
  std::size_t logs_ = 0;
  ff::detail::scalar_program prepare_;
  std::vector<std::unique_ptr<device_side::kernel>> kernels_;
  std::unique_ptr<device_side::kernel> sum_;
  device_side::buffer memory_;
  device_side::buffer coefficients_;
  device_side::buffer partials_;
  std::size_t groups_ = commands_->limits().groups;
  std::size_t group_ = commands_->limits().value_group;
  std::unique_ptr<device_side::pinned_memory> pinned_;
};

} // namespace bench
