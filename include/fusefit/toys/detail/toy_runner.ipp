#pragma once

#include <fusefit/detail/util/linkage.hpp>
#include <fusefit/fit/detail/run.hpp>
#include <fusefit/toys/detail/toy_file.hpp>
#include <fusefit/toys/detail/toy_identity.hpp>
#include <fusefit/toys/detail/toy_runner.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail {

FUSEFIT_INLINE toy_runner::toy_runner(const any_model& model, const toy_options& options)
    : options_(options), generating_(model), fitted_(options.fit_model.value_or(model)),
      generator_(model, {.events = options.events, .at = options.at, .conditions = options.conditions}) {
  for (const constraint& known : options.constraints)
    centres_.push_back(movable_centres(known, concat("constraint ", centres_.size())));
  random_stream random{options.seed, 0};
  const likelihood& first = workers_.front().emplace(build(generator_.draw(random, 0)));
  const parameter_point truth{first.all_parameters(), at_truth(first.all_parameters())};
  for (const constraint& known : options.constraints) true_centres_.push_back(truth.evaluate(known.quantities()));
  likelihood settled = first;
  for (const auto& [target, value] : options.fit.fixed) settled.fix(target, value);
  parameters_ = settled.parameters();
}

FUSEFIT_INLINE toy toy_runner::run(std::size_t number, std::size_t thread) {
  random_stream random{options_.seed, number};
  dataset data = generator_(random);
  std::optional<likelihood>& like = workers_[thread];
  if (like)
    like->state().replace_data(events_of_terms(*fitted_.tree(), data));
  else
    like = build(data);
  for (std::size_t c = 0; c < centres_.size(); ++c) {
    const std::vector<double> measured = measured_again(options_.constraints[c], true_centres_[c], random);
    for (std::size_t i = 0; i < measured.size(); ++i) like->set(centres_[c][i], measured[i]);
  }
  return {std::move(data), *like, fit_as_it_is(*like, options_.fit)};
}

FUSEFIT_INLINE void toy_runner::run_all(std::span<const std::size_t> numbers,
                                        const std::function<void(toy_record)>& done) {
  std::mutex mutex;
  threads_.for_each(numbers.size(), [&](std::size_t i, std::size_t thread) {
    const fit_result result = run(numbers[i], thread).result;
    toy_record record{numbers[i], result.events(), result.status(), result.nll(), result.values()};
    for (const parameter& p : parameters_) record.errors.push_back(result[p].error);
    const std::scoped_lock lock{mutex};
    done(std::move(record));
  });
}

FUSEFIT_INLINE study_identity toy_runner::identity() const {
  identity_builder study;
  study.add_size(generator_.expected_events());
  study.add_model(generating_, generator_.point(), false);
  study.add_model(fitted_, {fitted_.parameters(), at_truth(fitted_.parameters())}, true);
  const fit_options& fit = options_.fit;
  study.add_numbers({options_.events ? static_cast<double>(*options_.events) : -1.0, fit.tolerance,
                     static_cast<double>(fit.max_passes), static_cast<double>(fit.errors),
                     static_cast<double>(fit.start.size())});
  for (const auto* settings : {&fit.start, &fit.fixed})
    for (const auto& [target, value] : *settings) {
      study.add_name(target.name());
      study.add_numbers({value});
    }
  for (std::size_t c = 0; c < centres_.size(); ++c) {
    const constraint& known = options_.constraints[c];
    const std::vector<parameter> constrained = parameters_of(known.quantities());
    for (const parameter& p : constrained) study.add_name(p.name());
    if (known.is_poisson()) study.add_name("poisson");
    study.add_numbers(true_centres_[c]);
    const Eigen::MatrixXd& root = known.covariance_root();
    study.add_numbers(std::vector(root.data(), root.data() + root.size()));
    const parameter_point truth{constrained, at_truth(constrained)};
    for (const expression& quantity : known.quantities()) study.add_quantity(quantity, truth);
  }
  for (const observable& x : generating_.tree()->given) {
    std::string values;
    if (options_.conditions)
      values = join((*options_.conditions)[x], " ", [](double v) { return significant(v, 8); });
    study.add_checksum(checksum(values));
  }
  return study.finish(options_.seed, parameters_.size());
}

} // namespace fusefit::detail
