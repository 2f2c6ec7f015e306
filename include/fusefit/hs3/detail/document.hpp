// The distributions and functions of a file, found by name.
#pragma once

#include <fusefit/hs3/detail/json_file.hpp>
#include <fusefit/hs3/detail/types.hpp>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace fusefit::detail::hs3 {

inline constexpr std::size_t most_entries = 1'000'000;

inline constexpr std::size_t most_factors = 256; ///< of a product, with those of the products in it
inline constexpr std::size_t most_resolution_parts = 64;

/// A distribution or a function.
struct entry {
  node at;
  std::string name;
  const entry_type* type;
  std::vector<const entry*> needs{}; ///< those that it refers to

  [[nodiscard]] bool is(std::string_view kind) const { return type->name == kind; }
  [[nodiscard]] bool is_function() const { return type->is == role::function; }

  /// The first of its values, which for a shape is its variable.
  [[nodiscard]] node variate() const { return at[words_of(type->values).front()]; }
};

class document {
public:
  document(std::string_view text, const std::string& file)
      : root_(std::make_unique<json>(parse_json(text, file))), top_(*root_, file + '#') {
    read_metadata();
    top_.allow({"metadata misc distributions functions data domains parameter_points likelihoods analyses"});
    for (const std::string_view list : {"distributions", "functions"}) {
      if (top_.has(list) && top_[list].size() > most_entries)
        top_[list].fail("it has more than the limit of ", most_entries, " entries");
      for (const node& at : top_.named_items(list)) add(at, at.name(), type_of(at));
    }
    for (const std::string list : {"domains", "parameter_points", "likelihoods", "analyses"})
      for (const node& at : top_.named_items(list)) listed_.emplace(std::pair{list, at.name()}, at);
    for (const auto& [name, at] : root_internal("combined_distributions"))
      add(at, name, *find_type("fusefit_simultaneous"));
  }

  [[nodiscard]] const node& top() const { return top_; }
  [[nodiscard]] const std::vector<entry>& entries() const { return entries_; }
  [[nodiscard]] std::vector<entry>& entries() { return entries_; }
  [[nodiscard]] bool is_from_root() const { return is_from_root_; }
  [[nodiscard]] bool is_ours() const { return ours().has_value(); }

  /// What fusefit has put among the miscellanea.
  [[nodiscard]] std::optional<node> ours() const { return misc("fusefit"); }

  /// One of the tables that ROOT has put there.
  [[nodiscard]] std::vector<std::pair<std::string, node>> root_internal(std::string_view key) const {
    const std::optional<node> all = misc("ROOT_internal");
    return all && all->has(key) ? (*all)[key].members() : std::vector<std::pair<std::string, node>>{};
  }

  /// Null if there is none.
  [[nodiscard]] const entry* find(const std::string& name) const {
    const auto found = places_.find(name);
    return found != places_.end() ? &entries_[found->second] : nullptr;
  }

  [[nodiscard]] const entry& distribution(const std::string& name, const node& asker) const {
    const entry* const found = find(name);
    if (found != nullptr && !found->is_function()) return *found;
    std::vector<std::string> names;
    for (const entry& each : entries_)
      if (!each.is_function()) names.push_back(each.name);
    asker.fail(is_not_among("distribution", name, names));
  }

  [[nodiscard]] const entry& distribution(const node& name) const { return distribution(name.text(), name); }

  /// An item of one of the other lists, such as "domains". It is the fault of the `asker` if none has the name.
  [[nodiscard]] const node& listed(const std::string& list, const std::string& name, const node& asker) const {
    const auto found = listed_.find({list, name});
    if (found == listed_.end())
      asker.fail("among the ", list, ' ', is_not_among("item", name, names_of_items(top_.items(list))));
    return found->second;
  }

  /// The name of a function that is a histogram; empty if there is none.
  [[nodiscard]] const std::string& any_histogram() const { return any_histogram_; }

  /// Frees the events, which take far more room as JSON than as datasets.
  void forget_events() {
    if (!top_.has("data")) return;
    for (json& data : (*root_)["data"])
      for (const char* const key : {"entries", "weights"}) data.erase(key);
  }

private:
  [[nodiscard]] std::optional<node> misc(std::string_view key) const {
    return top_.has("misc") ? top_["misc"].find(key) : std::nullopt;
  }

  void read_metadata() {
    if (!top_.has("metadata")) top_.fail("this is no HS3 file, since it has no 'metadata'");
    const node metadata = top_["metadata"];
    const node version = metadata["hs3_version"];
    const auto parts = split_at(version.text(), '.');
    if (parts.size() < 2 || parts[0] != "0" || (parts[1] != "2" && parts[1] != "3"))
      version.fail("fusefit reads HS3 0.2, and what 0.3 shares with it, but not ", excerpt(version.text()));
    for (const node& package : metadata.named_items("packages")) is_from_root_ |= package.name() == "ROOT";
    if (is_ours() && (*ours())["version"].number() > format_version)
      ours()->fail("a later release of fusefit has written this file; this one reads version ", format_version);
  }

  void add(const node& at, const std::string& name, const entry_type& type) {
    at.allow({"type fusefit_label", type.values, type.parts, type.others});
    if (!places_.try_emplace(name, entries_.size()).second) at.fail("the name is repeated");
    entries_.push_back({at, name, &type});
    if (type.name == "histogram") any_histogram_ = name;
  }

  std::unique_ptr<json> root_;
  node top_;
  std::vector<entry> entries_;
  std::unordered_map<std::string, std::size_t> places_;
  std::map<std::pair<std::string, std::string>, node> listed_;
  std::string any_histogram_;
  bool is_from_root_ = false;
};

} // namespace fusefit::detail::hs3
