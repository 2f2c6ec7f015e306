#pragma once

#include <fusefit/hs3/channel.hpp>
#include <fusefit/hs3/detail/likelihood_reader.hpp>
#include <fusefit/hs3/options.hpp>
#include <fusefit/likelihood/detail/state.hpp>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// What an HS3 file holds, found by name. It is immutable, and all its models share their parameters.
///
/// Each function throws a data_error for a name that is not there, or for something that the file says and that
/// makes no sense. The message gives the place in the file.
class workspace {
public:
  /// @private
  explicit workspace(std::shared_ptr<const detail::hs3::source> from) : from_(std::move(from)) {}

  /// A likelihood with its constraints. The result of its fit has notes on anything that the file has left open.
  [[nodiscard]] fusefit::likelihood likelihood(const hs3_choice& choice = {}) const {
    return detail::hs3::likelihood_reader{*from_, choice}.whole();
  }

  /// The models of the same likelihood, each with its data.
  [[nodiscard]] std::vector<hs3_channel> channels(const hs3_choice& choice = {}) const {
    return detail::hs3::likelihood_reader{*from_, choice}.channels();
  }

  /// A distribution. A model cannot hold constraints, so one that has them is a usage_error: use likelihood(), or
  /// density() and constraints().
  [[nodiscard]] any_model model(const std::string& name = "model") const {
    detail::hs3::findings found;
    any_model made = built(name, found);
    if (!found.constraints().empty())
      throw usage_error(detail::concat("distribution ", detail::excerpt(name),
                                       " has constraints, which a model cannot hold: ask for its likelihood(), or "
                                       "for its density() and its constraints()"));
    return made;
  }

  /// A distribution without its constraints, which are its factors that have no observable.
  [[nodiscard]] any_model density(const std::string& name = "model") const {
    detail::hs3::findings ignored;
    return built(name, ignored);
  }

  /// Those constraints, to add to a likelihood of your own data.
  [[nodiscard]] fusefit::likelihood constraints(const std::string& name = "model") const {
    fusefit::likelihood sum;
    const detail::hs3::findings found = findings_of(name);
    for (const fusefit::likelihood& each : found.constraints()) sum += each;
    return sum;
  }

  /// The same as a list, for a toy study, and without their normalisations. It is a usage_error if one is not
  /// Gaussian, log-normal or Poisson.
  [[nodiscard]] std::vector<constraint> measurements(const std::string& name = "model") const {
    std::vector<constraint> all;
    const detail::hs3::findings found = findings_of(name);
    for (const fusefit::likelihood& each : found.constraints()) {
      const auto& measured = each.state().parts.declared_constraints;
      if (measured.empty() && !each.parameters().empty())
        throw usage_error("toys cannot measure anew the constraint on " + detail::quoted_names(each.parameters()));
      for (const auto& one : measured) all.push_back(one->known);
    }
    return all;
  }

  /// What is assumed of a distribution, where the file leaves it open.
  [[nodiscard]] std::vector<std::string> notes(const std::string& name = "model") const {
    return findings_of(name).notes();
  }

  /// Unbinned data. Those that ROOT has split by a category are joined again.
  [[nodiscard]] dataset data(const std::string& name = "data") const {
    return from_->events_of(from_->data.named(name, top()));
  }

  /// Binned data.
  [[nodiscard]] binned_data bins(const std::string& name = "data") const {
    const detail::hs3::sample& found = from_->data.named(name, top());
    if (!found.bins) found.at.fail("these data are not one histogram");
    return *found.bins;
  }

  /// With the value, the limits and the constant flag that the file gives it.
  [[nodiscard]] fusefit::parameter parameter(const std::string& name) const {
    return detail::as_parameter(
        variable(name, "parameter", [](const expression& e) { return e.root().parameter != nullptr; }));
  }

  /// With the range that the domain gives it.
  [[nodiscard]] fusefit::observable observable(const std::string& name) const {
    return detail::as_observable(
        variable(name, "observable", [](const expression& e) { return e.root().observable != nullptr; }));
  }

  /// An observable that has states.
  [[nodiscard]] fusefit::category category(const std::string& name) const {
    const auto has_states = [](const expression& e) {
      return e.root().observable && !e.root().observable->states.empty();
    };
    return fusefit::category{detail::known_leaf{variable(name, "category", has_states)}};
  }

  /// A function, or any variable.
  [[nodiscard]] expression function(const std::string& name) const {
    if (const std::optional<expression> found = detail::hs3::scope{*from_}.find(name, top())) return *found;
    top().fail("no function or variable is named ", detail::excerpt(name));
  }

private:
  [[nodiscard]] const detail::hs3::node& top() const { return from_->file.top(); }

  [[nodiscard]] any_model built(const std::string& name, detail::hs3::findings& found) const {
    using namespace detail::hs3;
    const entry& of = from_->file.distribution(name, top());
    return of.at.blaming([&] { return as_model(model_reader{scope{*from_}, found}.density(of)); });
  }

  [[nodiscard]] detail::hs3::findings findings_of(const std::string& name) const {
    using namespace detail::hs3;
    findings found;
    model_reader{scope{*from_}, found}.read(from_->file.distribution(name, top()));
    return found;
  }

  [[nodiscard]] expression variable(const std::string& name, const char* kind,
                                    bool (*is_wanted)(const expression&)) const {
    if (const std::optional<expression> found = from_->known.value_of(name, top()); found && is_wanted(*found))
      return *found;
    std::vector<std::string> names;
    for (const auto& [other, known] : from_->known.all())
      if (known.made && is_wanted(*known.made)) names.push_back(other);
    top().fail(detail::hs3::is_not_among(kind, name, names));
  }

  std::shared_ptr<const detail::hs3::source> from_;
};

} // namespace fusefit
