// The ladder of algorithms from a tree of virtual calls towards the library. Each rung changes one thing.
#include "ladder_formulas.hpp"
#include "rivals.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace bench {
namespace {

using namespace formulas;

constexpr std::size_t block = 256;

/// Calls `step(T{}, i)` over `count` events, a batch at a time if `vectorised`.
template <std::invocable<double, std::size_t> Step>
void for_events(std::size_t count, bool vectorised, Step step) {
  std::size_t i = 0;
  for (; vectorised && i + batch::size <= count; i += batch::size) step(batch(0.0), i);
  for (; i < count; ++i) step(0.0, i);
}

double get(double /*type*/, const double* from) { return *from; }
batch get(batch /*type*/, const double* from) { return batch::load_unaligned(from); }
void put(double* to, double value) { *to = value; }
void put(double* to, batch value) { value.store_unaligned(to); }

class node {
public:
  node() = default;
  node(const node&) = delete;
  node(node&&) = delete;
  node& operator=(const node&) = delete;
  node& operator=(node&&) = delete;
  virtual ~node() = default;

  virtual void prepare(values variables) = 0;
  [[nodiscard]] virtual double at(std::size_t event) const = 0;
  /// Fills the node's own array.
  virtual const double* fill(std::size_t count, bool vectorised) = 0;
  /// Multiplies the parent's running block by the node.
  virtual void multiply(std::size_t first, std::size_t count, double* running) = 0;

protected:
  double* own(std::size_t count) {
    array_.resize(count);
    return array_.data();
  }

private:
  std::vector<double> array_;
};

template <std::invocable<double> Formula>
class leaf final : public node {
public:
  leaf(const part& from, column over)
      : arguments_(from.arguments), column_(std::move(over)), chosen_(arguments_.size()) {}

  void prepare(values variables) override {
    std::ranges::transform(arguments_, chosen_.begin(), [&](std::size_t i) { return variables[i]; });
    formula_ = Formula::make(chosen_, column_.min, column_.max);
  }

  [[nodiscard]] double at(std::size_t event) const override { return formula_(column_.values[event]); }

  const double* fill(std::size_t count, bool vectorised) override {
    double* const out = own(count);
    for_events(count, vectorised, [f = formula_, x = column_.values.data(), out](auto type, std::size_t i) {
      put(out + i, f(get(type, x + i)));
    });
    return out;
  }

  void multiply(std::size_t first, std::size_t count, double* running) override {
    for_events(count, true, [f = formula_, x = column_.values.data() + first, running](auto type, std::size_t i) {
      put(running + i, get(type, running + i) * f(get(type, x + i)));
    });
  }

private:
  std::vector<std::size_t> arguments_;
  column column_;
  std::vector<double> chosen_;
  Formula formula_;
};

std::unique_ptr<node> make_node(const part& from, const problem& given);

/// A product, or a weighted sum.
class branch final : public node {
public:
  branch(const part& from, const problem& given) : arguments_(from.arguments), weights_(from.children.size()) {
    for (const part& child : from.children) children_.push_back(make_node(child, given));
  }

  void prepare(values variables) override {
    weights_.back() = 1;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      weights_.back() -= variables[arguments_[i]];
      weights_[i] = variables[arguments_[i]];
    }
    for (const auto& child : children_) child->prepare(variables);
  }

  [[nodiscard]] double at(std::size_t event) const override {
    double result = is_product() ? 1 : 0;
    for (std::size_t c = 0; c < children_.size(); ++c) result = combine(result, children_[c]->at(event), c);
    return result;
  }

  const double* fill(std::size_t count, bool vectorised) override {
    double* const out = own(count);
    std::fill_n(out, count, is_product() ? 1 : 0);
    for (std::size_t c = 0; c < children_.size(); ++c) {
      const double* const in = children_[c]->fill(count, vectorised);
      for_events(count, vectorised, [&](auto type, std::size_t i) {
        put(out + i, combine(get(type, out + i), get(type, in + i), c));
      });
    }
    return out;
  }

  void multiply(std::size_t first, std::size_t count, double* running) override {
    if (is_product()) {
      for (const auto& child : children_) child->multiply(first, count, running);
      return;
    }
    double* const sum = own(2 * block);
    std::fill_n(sum, count, 0);
    for (std::size_t c = 0; c < children_.size(); ++c) {
      std::fill_n(sum + block, count, weights_[c]);
      children_[c]->multiply(first, count, sum + block);
      for (std::size_t i = 0; i < count; ++i) sum[i] += sum[block + i];
    }
    for (std::size_t i = 0; i < count; ++i) running[i] *= sum[i];
  }

private:
  [[nodiscard]] bool is_product() const { return arguments_.empty(); }

  template <lane_type T>
  [[nodiscard]] T combine(T so_far, T child, std::size_t c) const {
    return is_product() ? so_far * child : so_far + weights_[c] * child;
  }

  std::vector<std::size_t> arguments_;
  std::vector<double> weights_;
  std::vector<std::unique_ptr<node>> children_;
};

std::unique_ptr<node> make_node(const part& from, const problem& given) {
  const column& over = given.columns[from.column];
  if (!from.children.empty()) return std::make_unique<branch>(from, given);
  if (from.kind == "gaussian") return std::make_unique<leaf<gaussian>>(from, over);
  if (from.kind == "exponential") return std::make_unique<leaf<exponential>>(from, over);
  if (from.kind == "polynomial") return std::make_unique<leaf<quadratic>>(from, over);
  if (from.kind == "argus") return std::make_unique<leaf<argus>>(from, over);
  throw std::runtime_error("the ladder has no " + from.kind);
}

double sum_of_logs(const double* densities, std::size_t count, bool vectorised) {
  double sum = 0;
  std::array<double, batch::size> lanes{};
  for_events(count, vectorised, [&](auto type, std::size_t i) {
    put(lanes.data(), get(type, lanes.data()) + log(get(type, densities + i)));
  });
  for (const double lane : lanes) sum += lane;
  return sum;
}

double log_likelihood(node& root, std::size_t events, rung step) {
  if (step == rung::scalar_arrays || step == rung::vector_arrays)
    return sum_of_logs(root.fill(events, step == rung::vector_arrays), events, step == rung::vector_arrays);
  double sum = 0;
  if (step == rung::virtual_calls) {
    for (std::size_t event = 0; event < events; ++event) sum += std::log(root.at(event));
    return sum;
  }
  std::array<double, block> running{};
  for (std::size_t first = 0; first < events; first += block) {
    const std::size_t count = std::min(block, events - first);
    running.fill(1);
    root.multiply(first, count, running.data());
    sum += sum_of_logs(running.data(), count, true);
  }
  return sum;
}

} // namespace

function ladder(const problem& given, rung step) {
  std::vector<double> variables;
  variables.reserve(given.variables.size());
  for (const variable& v : given.variables) variables.push_back(v.value);
  return [=, root = std::shared_ptr{make_node(given.model, given)}](values x) mutable {
    std::ranges::copy(x, variables.begin());
    root->prepare(variables);
    double yields = 0;
    for (const std::size_t i : given.model.arguments) yields += given.model.kind == "extended" ? variables[i] : 0;
    return yields - log_likelihood(*root, given.columns.front().values.size(), step);
  };
}

} // namespace bench
