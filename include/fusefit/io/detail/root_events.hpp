// The entries of a ROOT tree or an RNTuple as the rows of a table.
#pragma once

#include <fusefit/io/detail/reading.hpp>
#include <fusefit/io/detail/root_leaf.hpp>
#include <fusefit/io/detail/root_ntuple.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace fusefit::detail {

/// Errors start with `source`.
inline void add_tree(event_table& events, TTree& tree, const std::vector<std::string>& names,
                     const std::string& source) {
  check_files(tree);
  std::vector<TTree*> checked{&tree};
  std::vector<tree_column> columns;
  for (const std::string& name : names)
    columns.emplace_back(tree, name, category_of_column(events, columns.size()), checked);
  std::vector<double> row(names.size());
  const Long64_t entries = tree.GetEntries();
  Long64_t entry = 0;
  const auto where = [&] {
    const bool in_chain = tree.GetTree() != nullptr && tree.GetTree() != &tree;
    return concat(source, ", entry ", entry,
                  in_chain ? concat(" (in ", tree.GetCurrentFile()->GetName(), ')') : "");
  };
  const auto naming_the_place = [&](const auto& step) {
    try {
      step();
    } catch (const data_error& fault) {
      throw data_error(concat(entries == 0 ? source : where(), ": ", fault.what()));
    }
  };
  if (entries == 0) naming_the_place([&] { std::ranges::for_each(columns, &tree_column::leaf); });
  for (; entry < entries; ++entry) {
    naming_the_place([&] {
      if (tree.LoadTree(entry) < 0) throw data_error("it cannot be loaded");
      std::ranges::transform(columns, row.begin(), &tree_column::value);
    });
    add_checked_row(events, row, names, where);
  }
}

inline void add_ntuple(event_table& events, TKey& key, const std::vector<std::string>& names,
                       const std::string& source) {
  constexpr std::size_t piece = std::size_t{1} << 22U;
  field_reader* const read = ntuple_field_reader();
  if (read == nullptr)
    throw data_error(source + ": this ROOT cannot read it; that takes ROOT 6.36 or later, with RNTuple");
  std::vector<std::vector<double>> columns(names.size(), std::vector<double>(piece));
  for (std::size_t first = 0; columns.front().size() == piece; first += piece) {
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const observable* const category = category_of_column(events, c);
      std::vector<std::string> labels;
      if (const std::string fault = read(key, names[c], first, columns[c], category != nullptr ? &labels : nullptr);
          !fault.empty())
        throw data_error(concat(source, ": ", fault));
      for (std::size_t i = 0; i < labels.size(); ++i)
        columns[c][i] =
            state_named(*category, labels[i], [&] { return concat(source, ", entry ", first + i, ": "); });
    }
    add_columns(events, columns, names, [&](std::size_t i) { return concat(source, ", entry ", first + i); });
  }
}

inline bool root_misreads(const std::string& path) {
  return path.find_first_of("?#$~*[]{}()`'\"\\:%;&|<> \t\n") != std::string::npos || !path.ends_with(".root");
}

} // namespace fusefit::detail
