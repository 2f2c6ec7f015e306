// The ROOT reader, and the adapter with ROOT's own Minuit2.
#include "support/checks.hpp"

#include <fusefit/minuit2.hpp>
#include <fusefit/root.hpp>

#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnHesse.h>
#include <Minuit2/MnMigrad.h>
#include <TChain.h>

namespace {

void write_tree(const std::string& name, const numbers& masses) {
  TFile file{name.c_str(), "RECREATE"};
  TTree tree{"events", ""};
  float mass = 0;
  int count = 0;
  double bad = 0;
  std::array<double, 2> pair{};
  std::vector<float> list;
  tree.Branch("mass", &mass);
  tree.Branch("count", &count);
  tree.Branch("bad", &bad);
  tree.Branch("pair", pair.data(), "pair[2]/D");
  tree.Branch("list", &list);
  for (const double value : masses) {
    mass = static_cast<float>(value);
    bad = ++count == 2 ? NAN : 1;
    tree.Fill();
  }
  tree.Write();
}

} // namespace

TEST_CASE("trees and chains are read, and their faults named") {
  const scratch_folder folder;
  const std::string first = folder / "a.root";
  const std::string second = folder / "b.root";
  write_tree(first, {1.5, 20, 3});
  write_tree(second, {4.25});
  const ff::observable mass{"mass", 0, 10};
  const ff::dataset data = ff::read_root(first, "events", {mass}, {.weights = "count"});
  CHECK(std::ranges::equal(data[mass], numbers{1.5, 3}));
  CHECK(std::ranges::equal(data.weights(), numbers{1, 3}));
  CHECK(data.dropped() == 1);

  TChain chain{"events"};
  chain.Add(first.c_str());
  chain.Add(second.c_str());
  const ff::dataset chained = ff::read_root(chain, {mass});
  CHECK(std::ranges::equal(chained[mass], numbers{1.5, 3, 4.25}));

  CHECK_REFUSED(data_error, ff::read_root(first, "events", {mass}, {.columns = {"bad"}}), "entry 1", "'bad'");
  for (const char* name : {"pair", "list"})
    CHECK_REFUSED(data_error, ff::read_root(first, "events", {mass}, {.columns = {name}}), name, "one number");
  CHECK_REFUSED(data_error, ff::read_root(first, "events", {{"pt", 0, 1}}), "no leaf 'pt'");
  CHECK_REFUSED(data_error, ff::read_root(first, "other", {mass}), "no tree 'other'");
  CHECK_REFUSED(data_error, ff::read_root(folder / "c.root", "events", {mass}), "no such file");
}

TEST_CASE("Minuit2 finds the reference fit through the adapter") {
  const reference::model mass{"mass", reference::purpose::fit};
  const ff::minuit2_function function{{mass.pdf(), mass.data()}};
  ROOT::Minuit2::FunctionMinimum minimum = ROOT::Minuit2::MnMigrad{function, function.parameters()}();
  ROOT::Minuit2::MnHesse{}(function, minimum);
  REQUIRE(minimum.IsValid());
  for (const char* name : {"mean", "sigma", "fsig", "slope"}) {
    const reference::expectation& expected = mass.expected.at(name);
    CHECK_THAT(minimum.UserState().Value(name), near(expected.fitted, 0.02 * expected.error));
    CHECK_THAT(minimum.UserState().Error(name), near(expected.error, 0.005 * expected.error));
  }
  const numbers impossible{0.3, 5.28, -1, -1};
  CHECK(std::isfinite(function(impossible)));
  CHECK(function(impossible) > minimum.Fval() + 1000);
  CHECK(function.Gradient(impossible) == numbers(4, 0));
}
