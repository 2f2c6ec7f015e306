// Uses every public name of root.hpp in release 0.1. It writes a file into the current folder.
#include <fusefit/fusefit.hpp>
#include <fusefit/root.hpp>

#include "check.hpp"

#include <TChain.h>
#include <TFile.h>
#include <TTree.h>

#include <algorithm>

namespace ff = fusefit;

int main() {
  const ff::observable mass{"mass", 0, 10};
  {
    TFile file{"events.root", "RECREATE"};
    TTree tree{"events", ""};
    float value = 0;
    double weight = 0.5;
    tree.Branch("mass", &value);
    tree.Branch("weight", &weight);
    for (const float next : {1.0F, 2.0F, 30.0F}) {
      value = next;
      tree.Fill();
    }
    tree.Write();
    check(std::ranges::equal(ff::read_root(tree, {mass})[mass], numbers{1, 2}));
  }
  const ff::dataset events = ff::read_root("events.root", "events", {mass});
  check(std::ranges::equal(events[mass], numbers{1, 2}) && events.dropped() == 1);

  const ff::observable m{"m", 0, 10};
  const ff::root_options options{.columns = {"mass"}, .weights = "weight"};
  check(ff::read_root("events.root", "events", {m}, options).sum_of_weights() == 1);
  TChain chain{"events"};
  chain.Add("events.root");
  chain.Add("events.root");
  check(ff::read_root(chain, {m}, options).sum_of_weights() == 2);
  check_throws<ff::data_error>([&] { return ff::read_root("events.root", "events", {m}); });
  return failures == 0 ? 0 : 1;
}
