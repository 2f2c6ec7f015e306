// The ROOT reader, and the adapter with ROOT's own Minuit2.
#include "support/checks.hpp"

#include <fusefit/minuit2.hpp>
#include <fusefit/root.hpp>

#include <Minuit2/FunctionMinimum.h>
#include <Minuit2/MnHesse.h>
#include <Minuit2/MnMigrad.h>
#include <RVersion.h>
#include <TAttMarker.h>
#include <TChain.h>
#include <TH2.h>
#include <TH3.h>
#include <TInterpreter.h>
#include <TProfile.h>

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

/// A branch of one entry, or of several with rising values.
struct leaf_list {
  const char* branch;
  const char* leaves;
  std::array<double, 2> values;
};

void write_leaves(TDirectory& folder, const char* name, std::vector<leaf_list> lists, int entries = 1) {
  TTree tree{name, "", 99, &folder};
  for (leaf_list& list : lists) tree.Branch(list.branch, list.values.data(), list.leaves);
  for (int entry = 0; entry < entries; ++entry) {
    tree.Fill();
    for (leaf_list& list : lists) ++list.values[0];
  }
  folder.WriteTObject(&tree);
}

void write_leaves(const std::string& file, const char* name, const std::vector<leaf_list>& lists, int entries = 1) {
  TFile out{file.c_str(), "RECREATE"};
  write_leaves(out, name, lists, entries);
}

/// The values of a column, from a tree or from a file and a name.
template <class... Source>
numbers values_of(const std::string& column, Source&&... source) {
  const ff::observable x{"x", -1e9, 1e9};
  const ff::dataset data = ff::read_root(std::forward<Source>(source)..., {x}, {.columns = {column}});
  return {data[x].begin(), data[x].end()};
}

/// Files that a chain of "events" would skip, or read in part.
std::vector<std::string> write_bad_files(const scratch_folder& folder) {
  write_leaves(folder / "treeless.root", "other", {{"y", "y/D", {1}}});
  for (const char* name : {"halved.root", "clipped.root"})
    write_leaves(folder / name, "events", {{"y", "y/D", {1}}}, 9);
  resize_file(folder / "halved.root", file_size(folder / "halved.root") / 2);
  resize_file(folder / "clipped.root", file_size(folder / "clipped.root") - 10); // ROOT recovers its tree
  return {folder / "missing.root", folder / "treeless.root", folder / "halved.root", folder / "clipped.root"};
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

TEST_CASE("a bad file anywhere in a chain or its friend is named") {
  const scratch_folder folder;
  const std::string good = folder / "good.root";
  write_leaves(good, "events", {{"y", "y/D", {1}}}, 2);
  write_leaves(folder / "main.root", "main", {{"x", "x/D", {5}}}, 4);
  for (const std::string& bad : write_bad_files(folder)) {
    CHECK_REFUSED(data_error, values_of("y", bad, "events"), bad);
    for (int place = 0; place < 3; ++place) {
      INFO(bad << " at " << place);
      TChain chain{"events"};
      for (int i = 0; i < 3; ++i) chain.Add((i == place ? bad : good).c_str());
      CHECK_REFUSED(data_error, values_of("y", chain), bad);
      TChain main{"main"};
      main.Add((folder / "main.root").c_str());
      main.AddFriend(&chain);
      CHECK_REFUSED(data_error, values_of("y", main), bad);
      CHECK(values_of("x", main) == numbers{5, 6, 7, 8});
    }
  }
  TChain chain{"events"};
  chain.Add((folder / "none*.root").c_str());
  CHECK_REFUSED(data_error, values_of("y", chain), "no files");
  chain.Add(good.c_str(), 1);
  CHECK_REFUSED(data_error, values_of("y", chain), good, "2 entries", "expects 1");
}

TEST_CASE("friends are followed through their files") {
  const scratch_folder folder;
  const auto chain_of = [&](const char* name, const char* leaf, double first, const std::vector<int>& lengths) {
    auto chain = std::make_unique<TChain>(name);
    for (const int entries : lengths) {
      const std::string file = folder / (name + std::to_string(chain->GetNtrees()) + ".root");
      write_leaves(file, name, {{leaf, "value/D", {first}}}, entries);
      chain->Add(file.c_str());
      first += entries;
    }
    return chain;
  };
  const auto left = chain_of("left", "y", 10, {1, 3});
  const auto right = chain_of("right", "y", 20, {3, 0, 1});
  const auto brief = chain_of("brief", "z", 30, {3});
  const auto main = chain_of("main", "x", 0, {0, 2, 2});
  main->AddFriend(left.get());
  CHECK(values_of("y", *main) == numbers{10, 11, 12, 13});
  main->AddFriend(right.get(), "alias");
  main->AddFriend(brief.get());
  CHECK(values_of("x", *main) == numbers{0, 1, 2, 3});
  CHECK(values_of("alias.y", *main) == numbers{20, 21, 22, 23});
  CHECK_REFUSED(data_error, values_of("y", *main), "ambiguous", "'left.y", "'alias.y");
  CHECK_REFUSED(data_error, values_of("z", *main), "entry 3", "friend");
  main->AddFriend("lost", (folder / "lost.root").c_str());
  CHECK_REFUSED(data_error, values_of("x", *main), "lost.root");

  // A friend that is stored with a tree matters only for its own columns.
  const std::string stored = folder / "stored.root";
  write_leaves(stored, "events", {{"x", "x/D", {1}}}, 3);
  {
    TFile file{stored.c_str(), "UPDATE"};
    auto* const tree = file.Get<TTree>("events");
    tree->AddFriend("brief", (folder / "brief0.root").c_str());
    tree->Write();
  }
  TChain twice{"events"};
  for (int i = 0; i < 2; ++i) twice.Add(stored.c_str());
  CHECK(values_of("z", twice) == numbers{30, 31, 32, 30, 31, 32});
  remove(folder / "brief0.root");
  CHECK(values_of("x", stored, "events") == numbers{1, 2, 3});
  CHECK_REFUSED(data_error, values_of("z", stored, "events"), "brief0.root");
  CHECK_REFUSED(data_error, values_of("z", twice), "brief0.root");

  const auto empty = chain_of("empty", "x", 0, {0, 0});
  CHECK(values_of("x", *empty).empty());
  CHECK_REFUSED(data_error, values_of("y", *empty), "no leaf 'y'");
}

TEST_CASE("a name means a branch before a leaf, and never one of several") {
  const scratch_folder folder;
  const std::string file = folder / "a.root";
  write_leaves(file, "events",
               {{"Kaon", "pt/D:eta/D", {1, 2}},
                {"Pion", "pt/D:eta/D", {3, 4}},
                {"pt", "pt/D", {5}},
                {"mass", "m/D", {6}},
                {"Muon", "mass/D:phi/D", {7, 8}}});
  for (const auto& [name, value] :
       {std::pair{"pt", 5.0}, {"Kaon.pt", 1}, {"Pion/eta", 4}, {"mass", 6}, {"m", 6}, {"phi", 8}}) {
    INFO(name);
    CHECK(values_of(name, file, "events") == numbers{value});
  }
  CHECK_REFUSED(data_error, values_of("eta", file, "events"), "ambiguous", "'Kaon.eta' or 'Pion.eta'");
  CHECK_REFUSED(data_error, values_of("Muon", file, "events"), "ambiguous", "'Muon.mass' or 'Muon.phi'");

  TAttMarker first{1, 1, 1.5};
  TAttMarker second{1, 1, 2.5};
  TAttMarker dotted{1, 1, 3.5};
  TTree objects{"objects", "", 99, nullptr};
  objects.Branch("first", &first);
  objects.Branch("dotted.", &dotted);
  objects.Branch("second", &second);
  objects.Fill();
  CHECK(values_of("first/fMarkerSize", objects) == numbers{1.5});
  CHECK(values_of("second.fMarkerSize", objects) == numbers{2.5});
  CHECK(values_of("dotted.fMarkerSize", objects) == numbers{3.5});
  CHECK_REFUSED(data_error, values_of("fMarkerSize", objects), "ambiguous");
  CHECK_REFUSED(data_error, values_of("first", objects), "one number");
}

TEST_CASE("the name of a ROOT file or tree is only a name") {
  const scratch_folder folder;
  write_leaves(folder / "a.root", "events", {{"x", "x/D", {-1}}});
  write_leaves(folder / "source.root", "events", {{"x", "x/D", {1}}});
  for (const char* name : {"a.root?b", "a.root#b.root", "$HOME.root", "$(HOME).root", "a*.root", "a.root ",
                           "a%2Eroot", "a.zip", "a.xml"}) {
    INFO(name);
    copy_file(folder / "source.root", folder / name);
    CHECK(values_of("x", folder / name, "events") == numbers{1});
  }

  const std::string file = folder / "trees.root";
  TFile out{file.c_str(), "RECREATE"};
  double value = 0;
  for (const char* name : {"t", "t", "t*", "t;x", "a:b", "B->K pi"})
    write_leaves(out, name, {{"x", "x/D", {++value}}});
  write_leaves(*out.mkdir("inner"), "t", {{"x", "x/D", {++value}}});
  out.Close();
  TFile current{(folder / "output.root").c_str(), "RECREATE"};
  value = 0;
  for (const char* name : {"t;1", "t", "t*", "t;x", "a:b", "B->K pi", "inner/t"}) {
    INFO(name);
    CHECK(values_of("x", file, name) == numbers{++value});
  }
  CHECK(values_of("x", file, "/inner/t") == numbers{value});
  for (const char* name : {"t;3", "t?", "*", "inner", "outer/t"})
    CHECK_REFUSED(data_error, values_of("x", file, name), "no tree");
  CHECK(gDirectory->GetFile() == &current);
}

#if ROOT_VERSION_CODE >= ROOT_VERSION(6, 36, 0)
TEST_CASE("an RNTuple is read, by a program that does not link its library") {
  const scratch_folder folder;
  const std::string file = folder / "odd?name.root";
  REQUIRE(gSystem->Load("libROOTNTuple") >= 0);
  REQUIRE(gInterpreter->Declare(R"(
    #include <ROOT/RNTupleModel.hxx>
    #include <ROOT/RNTupleWriter.hxx>
    void write_ntuple(const char* file) {
      auto model = ROOT::RNTupleModel::Create();
      auto mass = model->MakeField<float>("mass");
      auto count = model->MakeField<std::int16_t>("count");
      auto label = model->MakeField<std::string>("label");
      auto pair = model->MakeField<std::pair<double, double>>("pair");
      *model->MakeField<std::vector<float>>("list") = {1, 2};
      auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "events", file);
      for (float value : {1.5, 20.0, 3.0}) {
        *mass = value;
        *label = value < 2 ? "light" : "heavy";
        *pair = {value / 2, --*count == -2 ? NAN : 0};
        writer->Fill();
      }
    })"));
  gInterpreter->ProcessLine(("write_ntuple(\"" + (folder / "a.root").string() + "\");").c_str());
  rename(folder / "a.root", file);

  const ff::observable mass{"mass", 0, 10};
  const ff::dataset data = ff::read_root(file, "events", {mass}, {.weights = "count"});
  CHECK(std::ranges::equal(data[mass], numbers{1.5, 3}));
  CHECK(std::ranges::equal(data.weights(), numbers{-1, -3}));
  CHECK(data.dropped() == 1);
  const ff::category label{"label", {"light", "heavy"}};
  CHECK(std::ranges::equal(ff::read_root(file, "events", {label})[label], numbers{0, 1, 1}));
  CHECK_REFUSED(data_error, ff::read_root(file, "events", {ff::category{"label", {"light"}}}), "entry 1",
                "'heavy' is not a state");
  CHECK(values_of("pair._0", file, "events") == numbers{0.75, 10, 1.5});
  CHECK_REFUSED(data_error, values_of("pair._1", file, "events"), "entry 1", "'pair._1'");
  for (const char* name : {"pair", "list", "list._0"})
    CHECK_REFUSED(data_error, values_of(name, file, "events"), name, "one number");
  CHECK_REFUSED(data_error, values_of("pt", file, "events"), file, "no field 'pt'");
}
#endif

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

TEST_CASE("a tree gives states as numbers, C strings or strings") {
  const scratch_folder folder;
  const std::string file = folder / "states.root";
  {
    TFile out{file.c_str(), "RECREATE"};
    TTree tree{"events", ""};
    int code = 0;
    std::string name;
    std::array<char, 8> letters{};
    tree.Branch("code", &code);
    tree.Branch("name", &name);
    tree.Branch("letters", letters.data(), "letters/C");
    for (const char* const label : {"front", "back", "side"}) {
      name = label;
      letters = {};
      name.copy(letters.data(), letters.size() - 1);
      tree.Fill();
      ++code;
    }
    tree.Write();
  }
  for (const char* const column : {"code", "name", "letters"}) {
    const ff::category all{column, {"front", "back", "side"}};
    CHECK(std::ranges::equal(ff::read_root(file, "events", {all})[all], numbers{0, 1, 2}));
    CHECK_REFUSED(data_error, ff::read_root(file, "events", {ff::category{column, {"front", "back"}}}), "entry 2",
                  "is not a state");
  }
}

TEST_CASE("ROOT histograms keep their edges, their order and their weights") {
  const ff::observable x{"x", 0, 3}, y{"y", 0, 1}, z{"z", -1, 1};
  const scratch_folder folder;
  {
    TFile file{(folder / "bins.root").c_str(), "RECREATE"};
    const std::array edges{0.0, 1.0, 3.0};
    TH2F plane{"plane", "", 2, edges.data(), 3, 0, 1};
    for (const auto& [a, b] : {std::pair{0.5, 0.5}, {2.0, 0.9}, {2.5, 0.8}, {7.0, 0.5}, {1.0, -1.0}})
      plane.Fill(a, b);
    TProfile profile{"profile", "", 3, 0, 3};
    file.Write();
  }
  const ff::binned_data plane = ff::read_root_histogram(folder / "bins.root", "plane", {x, y});
  CHECK(plane.axes()[0].edges == numbers{0, 1, 3});
  CHECK(plane.contents() == numbers{0, 1, 0, 0, 0, 2});
  CHECK(plane.dropped() == 2);
  CHECK(!plane.weighted());
  CHECK_REFUSED(data_error, ff::read_root_histogram(folder / "bins.root", "plane", {x}), "histogram 'plane'",
                "2 axes");
  CHECK_REFUSED(data_error, ff::read_root_histogram(folder / "bins.root", "profile", {x}), "TProfile");
  CHECK_REFUSED(data_error, ff::read_root_histogram(folder / "bins.root", "absent", {x}), "no histogram 'absent'");

  TH3D box{"box", "", 1, 0, 3, 2, 0, 1, 2, -1, 1};
  box.Fill(1, 0.7, -0.5, 2);
  box.Fill(1, 0.7, -0.5, -3);
  const ff::binned_data weighted = ff::read_root_histogram(box, {x, y, z});
  CHECK(weighted.contents() == numbers{0, 0, -1, 0});
  CHECK(weighted.variances() == numbers{0, 0, 13, 0});

  TH1D line{"line", "", 3, 0, 3};
  line.Sumw2();
  line.Fill(1.5);
  CHECK(!ff::read_root_histogram(line, {x}).weighted());
  line.Sumw2(false);
  line.SetBinContent(1, -2);
  CHECK_REFUSED(data_error, ff::read_root_histogram(line, {x}), "histogram 'line'", "negative");
}
