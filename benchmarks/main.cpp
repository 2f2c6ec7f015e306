#include "problems.hpp"

#include <exception>
#include <iostream>
#include <map>
#include <string>

int main(int argc, char** argv) try {
  using namespace bench;
  const std::map<std::string, void (*)()> sections{
      {"calls", calls},       {"fits", fits},         {"starts", starts},
      {"shapes", shapes},     {"devices", devices},   {"one-core-each", one_core_each},
      {"sources", sources},   {"toys", toys},         {"large", large},
      {"threads", threads},   {"builds", builds},     {"release", release},
      {"hard", hard},         {"growth", growth},     {"plain", plain},
      {"analyses", analyses}, {"flavour", flavour},   {"flavour-toys", flavour_toys},
      {"limits", limits},     {"coverage", coverage}, {"field", field},
      {"loaded", loaded}};
  if (argc != 2 || !sections.contains(argv[1])) {
    std::cerr << "usage: bench "
              << ff::detail::join(sections, "|", [](const auto& section) { return section.first; }) << '\n';
    return 2;
  }
  std::cout << "\n## " << argv[1] << "\n\n" << host_line();
  sections.at(argv[1])();
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
