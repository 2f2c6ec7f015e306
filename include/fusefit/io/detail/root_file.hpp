// Opens ROOT files, and refuses those that ROOT would pass over or read in part.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <TChain.h>
#include <TChainElement.h>
#include <TDirectory.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <TKey.h>
#include <TTree.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace fusefit::detail {

/// Opens `url`; errors call it `name`. ROOT's current directory stays as it is.
inline std::unique_ptr<TFile> open_whole(const char* url, const std::string& name) {
  const TDirectory::TContext current;
  std::unique_ptr<TFile> file{TFile::Open(url)};
  if (!file || file->IsZombie()) throw data_error(name + ": cannot be opened as a ROOT file");
  if (file->TestBit(TFile::kRecovered) || file->GetEND() > file->GetSize())
    throw data_error(name + ": the file is truncated or was never closed, so entries may be missing");
  return file;
}

/// The key of just this name; failing that, `folder/name` and `name;cycle` have their usual meaning.
inline TKey* find_key(TDirectory& folder, const std::string& name) {
  if (TKey* const key = folder.GetKey(name.c_str())) return key;
  if (const std::size_t slash = name.find('/'); slash != std::string::npos) {
    TDirectory* const inner = folder.GetDirectory(name.substr(0, slash).c_str());
    return inner != nullptr ? find_key(*inner, name.substr(slash + 1)) : nullptr;
  }
  const std::size_t mark = name.rfind(';');
  const auto cycle = mark != std::string::npos ? parse<Short_t>(name.substr(mark + 1)) : std::nullopt;
  TKey* const key = cycle ? folder.GetKey(name.substr(0, mark).c_str(), *cycle) : nullptr;
  return key != nullptr && key->GetCycle() == cycle ? key : nullptr;
}

inline TTree& tree_of(TFriendElement& link) {
  TTree* const tree = link.GetTree();
  if (tree == nullptr)
    throw data_error(concat("the friend '", link.GetTreeName(), "' cannot be read from ", link.GetTitle()));
  return *tree;
}

/// A chain skips the files that it cannot read, and crashes on a friend that is missing. This throws for either.
inline void check_files(TTree& tree) {
  const auto* const chain = dynamic_cast<TChain*>(&tree);
  if (chain == nullptr) return;
  if (chain->GetNtrees() == 0) throw data_error(concat("chain '", chain->GetName(), "' has no files"));
  if (const TList* const friends = chain->GetListOfFriends())
    for (TObject* const listed : *friends) tree_of(dynamic_cast<TFriendElement&>(*listed));
  for (const TObject* const listed : *chain->GetListOfFiles()) {
    const auto& element = dynamic_cast<const TChainElement&>(*listed);
    const std::string name = concat("chain '", chain->GetName(), "', file ", element.GetTitle());
    const std::unique_ptr<TFile> file = open_whole(element.GetTitle(), name);
    const auto* const part = file->Get<TTree>(element.GetName());
    if (part == nullptr) throw data_error(concat(name, ": has no tree '", element.GetName(), '\''));
    if (element.GetEntries() != TTree::kMaxEntries && element.GetEntries() != part->GetEntries())
      throw data_error(
          concat(name, ": has ", part->GetEntries(), " entries, but the chain expects ", element.GetEntries()));
  }
}

} // namespace fusefit::detail
