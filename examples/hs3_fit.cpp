// Fits a workspace that ROOT, or fusefit, has saved as HS3. `hs3_fit --help` says how.
#include <fusefit/hs3.hpp>
#include <fusefit/plot.hpp>

#include <cstddef>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace ff = fusefit;

namespace {

constexpr const char* help = R"(usage: hs3_fit FILE.json [options]

Fits the analysis of an HS3 file, or else its distribution "model" to its data "data".
ROOT writes such a file with RooJSONFactoryWSTool(workspace).exportJSON("FILE.json").

What to fit
  --analysis NAME      one of several analyses
  --likelihood NAME    a likelihood
  --model NAME         a distribution
  --data NAME          its data
  --point NAME         the parameter point to start from
  --domain NAME        a named range to fit in, or several, as in left,right
  --products HOW       one_by_one: a product f(x, y) g(y) is f(x | y) g(y). This is the default.
                       together: it is normalised over x and y at once.
  --scales LIST        the scale factors of each RooGaussModel, which ROOT does not write. With
                       g=dt,h=1:k the mean and width of g are times dt, and the width of h is times k.
  --backend NAME       where to compute, such as cpu:4 or cuda

What to save
  --result FILE        the result, as JSON
  --save FILE          the likelihood at its minimum, as HS3
  --plot FILE.svg      the data and the fitted model; FILE.csv gives the numbers. With several
                       observables or channels, each has a file: FILE-1.svg, FILE-2.svg, ...

The exit status is 0 for a valid fit, 1 for one that is not, and 2 for an error.
)";

/// The value of each option, and of "FILE". That of an option which is not given is empty.
using arguments = std::map<std::string, std::string>;

arguments parse_arguments(const std::vector<std::string>& words) {
  arguments given;
  for (const char* name : {"FILE", "--analysis", "--likelihood", "--model", "--data", "--point", "--domain",
                           "--products", "--scales", "--backend", "--result", "--save", "--plot"})
    given[name];
  for (std::size_t i = 0; i < words.size(); ++i) {
    const bool is_option = words[i].starts_with('-');
    const std::size_t equals = is_option ? words[i].find('=') : std::string::npos;
    const std::string name = is_option ? words[i].substr(0, equals) : "FILE";
    if (!given.contains(name)) throw ff::usage_error("there is no option " + name + ": see --help");
    if (!given[name].empty()) throw ff::usage_error(name + " is given twice");
    if (equals != std::string::npos)
      given[name] = words[i].substr(equals + 1);
    else if (!is_option || ++i < words.size())
      given[name] = words[i];
    if (given[name].empty()) throw ff::usage_error(name + " needs a value");
  }
  if (given["FILE"].empty()) throw ff::usage_error("name a file to fit: see --help");
  return given;
}

/// From a list such as "g=dt,h=1:k".
std::vector<ff::hs3_scale> scales_from(const std::string& list) {
  std::vector<ff::hs3_scale> scales;
  std::istringstream items{list};
  for (std::string item; std::getline(items, item, ',');) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos)
      throw ff::usage_error("--scales takes NAME=FACTOR or NAME=FACTOR:FACTOR, not " + item);
    const std::string factors = item.substr(equals + 1);
    const std::size_t colon = factors.find(':');
    ff::hs3_scale& scale = scales.emplace_back(ff::hs3_scale{item.substr(0, equals), factors.substr(0, colon)});
    if (colon != std::string::npos) scale.sigma = factors.substr(colon + 1);
  }
  return scales;
}

ff::hs3_read_options read_options(const arguments& given) {
  ff::hs3_read_options options{given.at("--analysis"), given.at("--point"), given.at("--domain")};
  const std::string& products = given.at("--products");
  if (products == "together")
    options.products = ff::hs3_products::together;
  else if (!products.empty() && products != "one_by_one")
    throw ff::usage_error("--products takes one_by_one or together");
  options.scales = scales_from(given.at("--scales"));
  if (!given.at("--backend").empty()) options.runs_on = ff::backend{given.at("--backend")};
  return options;
}

void save_at_minimum(const ff::likelihood& like, const ff::fit_result& result, const std::filesystem::path& file) {
  std::vector<ff::setting> minimum = result.settings();
  if (std::erase_if(minimum, [](const ff::setting& each) { return each.target.blinded(); }) > 0)
    std::cout << "note: blind parameters are saved at their start values\n";
  ff::write_hs3(file, like, {.at = minimum});
}

void save_plots(const std::vector<ff::hs3_channel>& channels, const ff::fit_result& result,
                const std::filesystem::path& file) {
  std::vector<ff::figure> figures;
  for (const ff::hs3_channel& channel : channels)
    for (const ff::observable& x : channel.over)
      figures.push_back(channel.bins
                            ? ff::plot(channel.model, *channel.bins, result, x, {.title = channel.name})
                            : ff::plot(channel.model, *channel.events, result, x, {.title = channel.name}));
  if (figures.empty()) throw ff::usage_error("there is no distribution with data to plot");
  for (std::size_t i = 0; i < figures.size(); ++i) {
    std::filesystem::path name = file;
    if (figures.size() > 1)
      name.replace_filename(file.stem().string() + '-' + std::to_string(i + 1) + file.extension().string());
    figures[i].save(name);
    std::cout << "wrote " << name.string() << '\n';
  }
}

} // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (const std::string& word : words)
    if (word == "--help" || word == "-h") {
      std::cout << help;
      return 0;
    }
  const arguments given = parse_arguments(words);
  const ff::workspace file = ff::read_hs3(given.at("FILE"), read_options(given));
  const ff::hs3_choice choice{given.at("--likelihood"), given.at("--model"), given.at("--data")};
  const ff::likelihood like = file.likelihood(choice);
  const ff::fit_result result = ff::fit(like);
  std::cout << result;

  if (!given.at("--result").empty()) ff::write_fit_result(given.at("--result"), result);
  if (!given.at("--save").empty()) save_at_minimum(like, result, given.at("--save"));
  if (!given.at("--plot").empty()) save_plots(file.channels(choice), result, given.at("--plot"));
  return result.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << "hs3_fit: " << fault.what() << '\n';
  return 2;
}
