// Fits a Gaussian to a leaf of a ROOT tree.
//
//   root_tree [FILE.root TREE LEAF MIN MAX]
//
// Without arguments it writes a small tree first.
#include <fusefit/fusefit.hpp>
#include <fusefit/root.hpp>

#include <iostream>
#include <string>
#include <vector>

namespace ff = fusefit;

namespace {

void write_tree(const char* name) {
  const ff::observable x{"mass", 5.0, 5.6};
  const ff::dataset events = ff::generate(ff::gaussian(x, 5.28, 0.03), {.events = 10'000, .seed = 1});
  TFile file{name, "RECREATE"};
  TTree tree{"events", "generated events"};
  float mass = 0;
  tree.Branch("mass", &mass);
  for (const double value : events[x]) {
    mass = static_cast<float>(value);
    tree.Fill();
  }
  tree.Write();
}

} // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words{argv + 1, argv + argc};
  if (words.empty()) {
    write_tree("example.root");
    words = {"example.root", "events", "mass", "5.0", "5.6"};
  }
  if (words.size() != 5) throw ff::usage_error("usage: root_tree [FILE.root TREE LEAF MIN MAX]");
  const ff::observable x{words[2], std::stod(words[3]), std::stod(words[4])};
  const ff::dataset data = ff::read_root(words[0], words[1], {x});
  const ff::parameter mean{"mean", (x.min() + x.max()) / 2};
  const ff::parameter sigma{"sigma", (x.max() - x.min()) / 10, {.min = 0}};
  const ff::fit_result result = ff::fit(ff::gaussian(x, mean, sigma), data);
  std::cout << result;
  return result.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
