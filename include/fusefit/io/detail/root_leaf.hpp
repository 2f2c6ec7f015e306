// Finds the leaf that a name means. TTree::GetLeaf takes the first leaf of that name, in whatever branch.
#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/io/detail/reading.hpp>
#include <fusefit/io/detail/root_file.hpp>

#include <TBranch.h>
#include <TFriendElement.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TTree.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The ways in which a name can mean a leaf, best first.
enum class leaf_match : std::uint8_t { branch_and_leaf, branch, path, last_part };

inline std::optional<leaf_match> match_of(const TLeaf& leaf, const std::string& name) {
  const std::string own = leaf.GetName();
  const std::string branch = leaf.GetBranch()->GetFullName().Data();
  if (name == branch) return name == own ? leaf_match::branch_and_leaf : leaf_match::branch;
  if (name == branch + '.' + own || name == branch + '/' + own) return leaf_match::path;
  if (name == own || name == leaf.GetBranch()->GetName()) return leaf_match::last_part;
  const TBranch& top = *leaf.GetBranch()->GetMother();
  return name == concat(top.GetName(), '/', own) ? std::optional{leaf_match::path} : std::nullopt;
}

/// A named leaf of a tree or its friends. It is found anew whenever one of their chains moves to another file.
class tree_column {
public:
  /// `checked` lists the trees whose files are known to be whole. A `category`, unless null, lets the leaf hold
  /// text.
  tree_column(TTree& tree, std::string name, const observable* category, std::vector<TTree*>& checked)
      : tree_(&tree), name_(std::move(name)), category_(category), checked_(&checked) {}

  /// Throws unless the name means one leaf, of one number.
  TLeaf& leaf() {
    // In the order of the search, since a chain that has moved on may have deleted the friends that follow it.
    const auto has_moved = [](const visit& v) { return v.tree->GetTreeNumber() != v.file_number; };
    if (visits_.empty() || std::ranges::any_of(visits_, has_moved)) find();
    return *best_.front().leaf;
  }

  /// At the entry that the tree has loaded.
  double value() {
    TBranch& branch = *leaf().GetBranch();
    const Long64_t entry = branch.GetTree()->GetReadEntry();
    if (entry < 0 || branch.GetEntry(entry, 1) <= 0)
      throw data_error(concat("leaf '", name_, "' cannot be read",
                              best_.front().rank.second == 0 ? "" : "; its friend tree may lack this entry"));
    TLeaf& found = *best_.front().leaf;
    if (!holds_labels(found)) return found.GetValue();
    const auto* const text = dynamic_cast<TLeafC*>(&found);
    const std::string_view label = text != nullptr ? std::string_view{text->GetValueString()}
                                                   : *static_cast<const std::string*>(found.GetValuePointer());
    return state_named(*category_, label, [] { return std::string{}; });
  }

private:
  struct visit {
    TTree* tree;
    int file_number;
    std::string name; ///< that was looked for; one tree may be a friend under two aliases
  };

  struct candidate {
    TLeaf* leaf;
    std::pair<leaf_match, int> rank; ///< and how many friends away it is
    std::string full_name;
  };

  [[nodiscard]] bool holds_labels(TLeaf& found) const {
    return category_ != nullptr &&
           (dynamic_cast<TLeafC*>(&found) != nullptr || std::string_view{found.GetTypeName()} == "string");
  }

  void find() {
    visits_.clear();
    best_.clear();
    search(*tree_, name_, "", 0);
    if (best_.empty()) throw data_error(concat("there is no leaf '", name_, '\''));
    if (best_.size() > 1)
      throw data_error(
          concat('\'', name_, "' is ambiguous: it could mean ",
                 join(best_, " or ", [](const candidate& c) { return concat('\'', c.full_name, '\''); })));
    TLeaf& found = *best_.front().leaf;
    if (holds_labels(found)) return;
    const std::string type = found.GetTypeName();
    const bool is_number = type.ends_with("_t") || type == "double" || type == "float" || type == "int";
    if (!is_number || found.GetLeafCount() != nullptr || found.GetLenStatic() != 1 ||
        dynamic_cast<TLeafC*>(&found) != nullptr)
      throw data_error(concat("leaf '", name_, "' (", type, ") does not hold one number in each entry"));
  }

  void search(TTree& tree, const std::string& name, const std::string& prefix, int depth) {
    if (std::ranges::any_of(visits_, [&](const visit& v) { return v.tree == &tree && v.name == name; })) return;
    if (!contains(*checked_, &tree)) check_files(*checked_->emplace_back(&tree));
    if (tree.GetTree() == nullptr) { // a chain that has no entry to show, but whose leaves are needed
      tree.LoadTree(0);
      tree.LoadTree(-1);
    }
    visits_.push_back({&tree, tree.GetTreeNumber(), name});
    TTree* const current = tree.GetTree();
    if (current == nullptr) return;

    for (TObject* const listed : *current->GetListOfLeaves())
      consider(dynamic_cast<TLeaf&>(*listed), name, prefix, depth);
    // Friends that cannot have a better leaf are left alone, and may be broken.
    if (depth == 0 && !best_.empty() && best_.front().rank.first != leaf_match::last_part) return;
    for (const TList* const friends : {tree.GetListOfFriends(), current->GetListOfFriends()})
      if (friends != nullptr)
        for (TObject* const listed : *friends)
          search_friend(dynamic_cast<TFriendElement&>(*listed), name, depth + 1);
  }

  void search_friend(TFriendElement& link, const std::string& name, int depth) {
    if (link.TestBit(TFriendElement::kFromChain)) return; // a chain's copy of one of its own links
    const std::string prefix = concat(link.GetName(), '.');
    search(tree_of(link), name.starts_with(prefix) ? name.substr(prefix.size()) : name, prefix, depth);
  }

  void consider(TLeaf& leaf, const std::string& name, const std::string& prefix, int depth) {
    const std::optional<leaf_match> match = match_of(leaf, name);
    if (!match || std::ranges::find(best_, &leaf, &candidate::leaf) != best_.end()) return;
    const std::pair rank{*match, depth};
    if (!best_.empty() && rank < best_.front().rank) best_.clear();
    if (best_.empty() || rank == best_.front().rank)
      best_.push_back({&leaf, rank, prefix + leaf.GetFullName().Data()});
  }

  TTree* tree_;
  std::string name_;
  const observable* category_;
  std::vector<TTree*>* checked_;
  std::vector<visit> visits_;
  std::vector<candidate> best_;
};

} // namespace fusefit::detail
