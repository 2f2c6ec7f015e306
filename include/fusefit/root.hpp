// Opt-in: reads ROOT trees, RNTuples and histograms. Link with ROOT's Tree and RIO libraries, and for histograms
// with Hist.
#pragma once

#include <fusefit/binned/detail/root_histogram.hpp>
#include <fusefit/fusefit.hpp>
#include <fusefit/io/detail/plain_name.hpp>
#include <fusefit/io/detail/reading.hpp>
#include <fusefit/io/detail/root_events.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit {

/// Where read_root finds the events in a tree or an RNTuple.
struct root_options {
  std::vector<std::string> columns{}; ///< the branch, leaf or field of each observable, if not its name
  std::string weights{};              ///< the same for the weights; none if empty
};

/// Reads a leaf of any numeric type for each observable, from a tree or a chain and their friends. It reads all
/// entries, whatever entry list is set. A category's leaf may hold labels instead, as C strings or `std::string`.
inline dataset read_root(TTree& tree, const std::vector<observable>& observables,
                         const root_options& options = {}) {
  const std::vector<std::string> names = detail::column_names(observables, options.columns, options.weights);
  detail::event_table events{observables, !options.weights.empty()};
  detail::add_tree(events, tree, names, detail::concat("tree '", tree.GetName(), '\''));
  return dataset{std::move(events)};
}

/// The same from a tree or an RNTuple in a local file.
inline dataset read_root(const std::filesystem::path& file, const std::string& tree,
                         const std::vector<observable>& observables, const root_options& options = {}) {
  const std::vector<std::string> names = detail::column_names(observables, options.columns, options.weights);
  detail::event_table events{observables, !options.weights.empty()};
  const detail::plain_name path{file, detail::root_misreads};
  const std::unique_ptr<TFile> opened = detail::open_whole(path.c_str(), file.string());
  TKey* const key = detail::find_key(*opened, tree);
  if (key != nullptr && detail::is_ntuple(*key))
    detail::add_ntuple(events, *key, names, detail::concat(file.string(), ", RNTuple '", tree, '\''));
  else if (auto* const found = key != nullptr ? key->ReadObject<TTree>() : nullptr) // the file owns it
    detail::add_tree(events, *found, names, detail::concat(file.string(), ", tree '", tree, '\''));
  else
    throw data_error(detail::concat(file.string(), ": has no tree '", tree, "', and no RNTuple of that name"));
  return dataset{std::move(events)};
}

/// The bins of a TH1, TH2 or TH3, with an observable for each of its axes. Its underflows and overflows count as
/// dropped. It has weights if any bin's variance differs from its content.
inline binned_data read_root_histogram(const TH1& histogram, const std::vector<observable>& observables) {
  return detail::bins_of(histogram, observables, detail::concat("histogram '", histogram.GetName(), '\''));
}

/// The same from a local file.
inline binned_data read_root_histogram(const std::filesystem::path& file, const std::string& name,
                                       const std::vector<observable>& observables) {
  const detail::plain_name path{file, detail::root_misreads};
  const std::unique_ptr<TFile> opened = detail::open_whole(path.c_str(), file.string());
  TKey* const key = detail::find_key(*opened, name);
  const std::unique_ptr<TH1> found{key != nullptr ? key->ReadObject<TH1>() : nullptr};
  if (!found) throw data_error(detail::concat(file.string(), ": has no histogram '", name, '\''));
  return detail::bins_of(*found, observables, detail::concat(file.string(), ", histogram '", name, '\''));
}

} // namespace fusefit
