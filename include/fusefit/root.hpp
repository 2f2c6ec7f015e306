// Opt-in: reads ROOT trees. Link with ROOT's Tree and RIO libraries.
#pragma once

#include <fusefit/data/reading.hpp>
#include <fusefit/fusefit.hpp>

#include <TBranch.h>
#include <TFile.h>
#include <TLeaf.h>
#include <TLeafC.h>
#include <TTree.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

struct root_options {
  std::vector<std::string> columns{}; ///< the leaf of each observable, if not its name
  std::string weights{};
};

namespace detail {

inline TLeaf& scalar_leaf(TTree& tree, const std::string& name) {
  TLeaf* const leaf = tree.GetLeaf(name.c_str());
  if (leaf == nullptr) throw data_error(concat("tree '", tree.GetName(), "' has no leaf '", name, '\''));
  const std::string type = leaf->GetTypeName();
  const bool is_number = type.ends_with("_t") || type == "double" || type == "float" || type == "int";
  if (!is_number || leaf->GetLeafCount() != nullptr || leaf->GetLenStatic() != 1 ||
      dynamic_cast<TLeafC*>(leaf) != nullptr)
    throw data_error(concat("tree '", tree.GetName(), "': leaf '", name, "' (", type,
                            ") does not hold one number in each entry"));
  return *leaf;
}

} // namespace detail

/// Reads a leaf of any numeric type for each observable, from a tree or a chain. It reads all entries, whatever
/// entry list is set.
inline dataset read_root(TTree& tree, const std::vector<observable>& observables,
                         const root_options& options = {}) {
  const std::vector<std::string> names = detail::column_names(observables, options.columns, options.weights);
  detail::event_table events{observables, !options.weights.empty()};
  std::vector<TLeaf*> leaves(names.size());
  std::vector<double> row(names.size());
  const Long64_t entries = tree.GetEntries();
  for (std::size_t c = 0; c < names.size() && entries == 0; ++c) detail::scalar_leaf(tree, names[c]);
  for (Long64_t entry = 0; entry < entries; ++entry) {
    const auto where = [&] { return detail::concat("tree '", tree.GetName(), "', entry ", entry); };
    if (tree.LoadTree(entry) < 0) throw data_error(where() + ": it cannot be loaded");
    for (std::size_t c = 0; c < names.size(); ++c) {
      // A chain, or a friend that is one, has new leaves in each of its files.
      if (entry == 0 || tree.GetTree()->GetReadEntry() == 0 || tree.GetListOfFriends() != nullptr)
        leaves[c] = &detail::scalar_leaf(tree, names[c]);
      TBranch& branch = *leaves[c]->GetBranch();
      if (branch.GetEntry(branch.GetTree()->GetReadEntry(), 1) <= 0)
        throw data_error(detail::concat(where(), ": leaf '", names[c], "' cannot be read"));
      row[c] = leaves[c]->GetValue();
    }
    detail::check_finite(row, names, where);
    events.add_row(row);
  }
  return dataset{std::move(events)};
}

inline dataset read_root(const std::filesystem::path& file, const std::string& tree,
                         const std::vector<observable>& observables, const root_options& options = {}) {
  if (!std::filesystem::is_regular_file(file)) throw data_error(file.string() + ": no such file");
  const std::unique_ptr<TFile> opened{TFile::Open(std::filesystem::absolute(file).c_str())};
  if (!opened || opened->IsZombie()) throw data_error(file.string() + ": cannot be opened as a ROOT file");
  auto* const found = opened->Get<TTree>(tree.c_str());
  if (found == nullptr) throw data_error(detail::concat(file.string(), ": has no tree '", tree, '\''));
  return read_root(*found, observables, options);
}

} // namespace fusefit
