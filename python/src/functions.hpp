// The table of C++ functions that the package's Python code calls by name.
//
// Each takes one dict of arguments. An option set takes the entries that have its fields' names, and any other
// argument of the C++ function takes the next entry.
#pragma once

#include "convert.hpp"
#include "processes.hpp"
#include "unlocked.hpp"

#include <concepts>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace fusefit::python {

/// The arguments of one call.
class arguments {
public:
  /// What follows '#' in the function's name tells overloads apart, and users never see it.
  arguments(std::string_view function, const nb::dict& given);

  template <std::destructible T>
  decltype(auto) take() {
    if constexpr (option_set<T>) {
      fields_of<T> open{};
      const std::vector<std::string> names = listed(open.field_names);
      auto name = names.begin();
      std::apply([&](auto&... field) { (take_option(*name++, field), ...); }, open.tied());
      return T{std::move(open)};
    } else if constexpr (std::same_as<T, std::string_view>) {
      return from_python<std::string>(next());
    } else if constexpr (std::same_as<T, std::span<const double>>) {
      return from_python<std::vector<double>>(next());
    } else {
      return from_python<T>(next());
    }
  }

  /// Raises a TypeError for an entry that nothing took.
  void demand_all_taken() const;
  /// Raises the pending fault again, with the name of the argument that was taken last.
  [[noreturn]] void blame() const;

  progress_text progress;

private:
  struct entry {
    std::string name;
    nb::handle value;
    bool is_taken = false;
  };

  /// None leaves an option as it is in C++.
  template <std::movable T>
  void take_option(const std::string& name, T& field) {
    const nb::handle value = named(name);
    if (value.is_none() && !std::same_as<T, backend>) return; // the default backend may be a device too
    if constexpr (std::same_as<T, std::ostream*>)
      field = progress.stream_to(value);
    else
      field = from_python<T>(value);
  }

  nb::handle next();
  nb::handle named(const std::string& name);

  std::string_view function_;
  std::vector<entry> entries_;
  std::string_view last_;
};

/// The arguments of a function, a lambda, or a member, which takes its object first.
template <class F>
struct signature : signature<decltype(std::function{std::declval<F>()})> {};
template <class Result, class... Arguments>
struct signature<std::function<Result(Arguments...)>> {
  using types = std::tuple<std::type_identity<std::remove_cvref_t<Arguments>>...>;
};
template <class Result, class Class, class... Arguments>
struct signature<Result (Class::*)(Arguments...) const> : signature<std::function<Result(Class, Arguments...)>> {};
template <class Field, class Class>
  requires std::is_object_v<Field>
struct signature<Field Class::*> : signature<std::function<Field(Class)>> {};

class function_table {
public:
  /// Adds to the package's table, and makes the library's errors those of the package.
  function_table();

  /// For work that is over at once. It keeps the GIL, and so must not evaluate a likelihood.
  template <std::copy_constructible F>
  void quick(const char* name, F function) {
    add<false>(name, function, typename signature<F>::types{});
  }

  /// For any other. Python goes on meanwhile, and can interrupt it.
  template <std::copy_constructible F>
  void slow(const char* name, F function) {
    add<true>(name, function, typename signature<F>::types{});
  }

private:
  template <bool Unlocks, std::copy_constructible F, std::destructible... Arguments>
  void add(const char* name, F function, std::tuple<std::type_identity<Arguments>...> /*types*/) {
    enter(name, [function](arguments& given) -> nb::object {
      auto values = [&] {
        try {
          return std::tuple<decltype(given.take<Arguments>())...>{given.take<Arguments>()...};
        } catch (...) {
          given.blame();
        }
      }();
      given.demand_all_taken();
      const auto run = [&] {
        std::optional<unlocked> meanwhile;
        if constexpr (Unlocks) {
          refuse_inherited_devices();
          meanwhile.emplace(&given.progress);
        }
        return std::apply(function, std::move(values));
      };
      if constexpr (std::is_void_v<decltype(run())>)
        return run(), nb::none();
      else
        return to_python(run());
    });
  }

  void enter(const char* name, std::function<nb::object(arguments&)> body);

  nb::dict table_;
};

void add_formulas(function_table& table);
void add_models(function_table& table);
void add_data(function_table& table);
void add_fits(function_table& table);
void add_studies(function_table& table);
void add_plots(function_table& table);
void add_sky(function_table& table);
void add_hs3(function_table& table);
void add_calls(nb::module_& module);

} // namespace fusefit::python
