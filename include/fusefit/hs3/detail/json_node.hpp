// A value of a JSON file that knows where it is, so that each complaint can say so.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

using json = nlohmann::json;

/// Its message starts with a place in a file.
class located_error : public data_error {
public:
  using data_error::data_error;
};

/// The words of a text that has one blank between each two.
inline std::vector<std::string_view> words_of(std::string_view text) {
  return text.empty() ? std::vector<std::string_view>{} : split_at(text, ' ');
}

class node {
public:
  /// The value must outlive it.
  node(const json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  [[nodiscard]] const json& raw() const { return *value_; }
  [[nodiscard]] const std::string& place() const { return place_; }

  template <printable... Parts>
  [[noreturn]] void fail(const Parts&... why) const {
    throw located_error(concat(place_, ": ", why...));
  }

  /// What `make` returns. Any of the library's errors on the way gains this place, unless it has one.
  template <std::invocable Make>
  auto blaming(const Make& make) const {
    try {
      return make();
    } catch (const located_error&) {
      throw;
    } catch (const error& fault) {
      fail(fault.what());
    }
  }

  /// A key whose value is null counts as absent.
  [[nodiscard]] std::optional<node> find(std::string_view key) const {
    demand(value_->is_object(), "an object");
    const auto found = value_->find(std::string{key});
    if (found == value_->end() || found->is_null()) return std::nullopt;
    return node{*found, concat(place_, '/', key)};
  }

  [[nodiscard]] bool has(std::string_view key) const { return find(key).has_value(); }

  node operator[](std::string_view key) const {
    if (std::optional<node> found = find(key)) return *std::move(found);
    fail("the key '", key, "' is missing");
  }

  /// Refuses any key that is not among the words of these texts, and is no mere remark.
  void allow(std::initializer_list<std::string_view> known) const {
    demand(value_->is_object(), "an object");
    std::vector<std::string_view> keys = words_of("name title description comment dict tags");
    for (const std::string_view text : known)
      for (const std::string_view key : words_of(text)) keys.push_back(key);
    for (auto member = value_->begin(); member != value_->end(); ++member)
      if (std::ranges::find(keys, member.key()) == keys.end())
        fail("the key ", excerpt(member.key()), " is not known here, and may change the meaning");
  }

  [[nodiscard]] std::size_t size() const {
    demand(value_->is_array(), "a list");
    return value_->size();
  }

  /// Its place shows its name, if it has one.
  [[nodiscard]] node item(std::size_t i) const {
    const json& inner = (*value_)[i];
    const auto name = inner.find("name");
    const bool is_named = name != inner.end() && name->is_string();
    return {inner, concat(place_, '/', i, is_named ? concat(" (", excerpt(name->get<std::string>()), ')') : "")};
  }

  [[nodiscard]] std::vector<node> items() const {
    std::vector<node> all;
    for (std::size_t i = 0; i < size(); ++i) all.push_back(item(i));
    return all;
  }

  /// Those of the list under a key, if there is one.
  [[nodiscard]] std::vector<node> items(std::string_view key) const {
    return has(key) ? (*this)[key].items() : std::vector<node>{};
  }

  /// Those of a list, or else this value as the only one.
  [[nodiscard]] std::vector<node> one_or_more() const { return value_->is_array() ? items() : std::vector{*this}; }

  /// Like items(key), but each needs a name of its own.
  [[nodiscard]] std::vector<node> named_items(std::string_view key) const {
    std::vector<node> all = items(key);
    std::unordered_set<std::string> names;
    for (const node& each : all)
      if (!names.insert(each.name()).second) each.fail("the name is repeated");
    return all;
  }

  /// The keys of an object, with their values.
  [[nodiscard]] std::vector<std::pair<std::string, node>> members() const {
    demand(value_->is_object(), "an object");
    std::vector<std::pair<std::string, node>> all;
    for (auto member = value_->begin(); member != value_->end(); ++member)
      all.emplace_back(member.key(), node{*member, concat(place_, '/', excerpt(member.key()))});
    return all;
  }

  [[nodiscard]] const std::string& text() const {
    demand(value_->is_string(), "a text");
    return value_->get_ref<const std::string&>();
  }

  [[nodiscard]] std::string name() const { return (*this)["name"].text(); }

  [[nodiscard]] std::string text_or(std::string_view key, const std::string& otherwise = {}) const {
    return has(key) ? (*this)[key].text() : otherwise;
  }

  /// The place of this text among some.
  [[nodiscard]] std::size_t among(std::span<const std::string_view> choices) const {
    const auto found = std::ranges::find(choices, text());
    if (found == choices.end())
      fail("expected one of ", join(choices, ", ", excerpt), ", but found ", excerpt(text()));
    return static_cast<std::size_t>(found - choices.begin());
  }

  [[nodiscard]] double number() const {
    demand(value_->is_number(), "a number");
    return value_->get<double>();
  }

  [[nodiscard]] double number_or(std::string_view key, double otherwise) const {
    return has(key) ? (*this)[key].number() : otherwise;
  }

  [[nodiscard]] std::vector<double> numbers() const {
    std::vector<double> all(size());
    for (std::size_t i = 0; i < all.size(); ++i)
      all[i] = (*value_)[i].is_number() ? (*value_)[i].get<double>() : item(i).number();
    return all;
  }

  template <std::integral Whole>
  [[nodiscard]] Whole whole(Whole least, Whole most) const {
    const double x = number();
    if (x != std::round(x) || x < static_cast<double>(least) || x > static_cast<double>(most))
      fail("expected a whole number from ", least, " to ", most, ", but found ", x);
    return static_cast<Whole>(x);
  }

  /// Older ROOTs write 0 and 1.
  [[nodiscard]] bool flag(std::string_view key, bool otherwise = false) const {
    const std::optional<node> found = find(key);
    if (!found) return otherwise;
    if (found->raw().is_number()) return found->whole(0, 1) == 1;
    found->demand(found->raw().is_boolean(), "true or false");
    return found->raw().get<bool>();
  }

private:
  void demand(bool is_so, const char* wanted) const {
    if (!is_so)
      fail("expected ", wanted, ", but found ",
           value_->is_primitive() ? excerpt(value_->dump())
           : value_->is_array()   ? "a list"
                                  : "an object");
  }

  const json* value_;
  std::string place_;
};

/// The end of a message about a name that is not among some: "there is no data 'x', only 'a', 'b'".
inline std::string is_not_among(std::string_view kind, std::string_view name, std::vector<std::string> names) {
  constexpr std::size_t shown = 20;
  const bool has_more = names.size() > shown;
  if (has_more) names.resize(shown);
  return concat("there is no ", kind, ' ', excerpt(name), names.empty() ? ", nor any other" : ", only ",
                join(names, ", ", excerpt), has_more ? " and more" : "");
}

inline std::vector<std::string> names_of_items(const std::vector<node>& items) {
  std::vector<std::string> names;
  for (const node& each : items) names.push_back(each.name());
  return names;
}

} // namespace fusefit::detail::hs3
