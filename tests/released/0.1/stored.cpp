// Holds the library to the files that release 0.1 wrote.
//
//   stored FOLDER     checks them, working on copies in the current folder
//   stored            writes such files into the current folder
#include <fusefit/fusefit.hpp>

#include "check.hpp"

#include <filesystem>
#include <iomanip>
#include <map>
#include <sstream>

namespace ff = fusefit;
namespace fs = std::filesystem;

namespace {

struct study {
  std::string file;
  ff::any_model model;
  ff::toy_options options;
};

/// A faint peak over a template, in two observables and with a constraint. One of its toys failed.
study faint_peak() {
  const ff::observable m{"m", 5, 7};
  const ff::observable t{"t", 0, 10};
  const ff::parameter n_sig{"n_sig", 1, {.min = 0}};
  const ff::parameter n_bkg{"n_bkg", 100, {.min = 0}};
  const ff::parameter mean{"mean", 6, {.min = 5.5, .max = 6.5}};
  const ff::parameter slope{"slope", -0.5};
  const auto model = n_sig * (ff::gaussian(m, mean, 0.4) * ff::exponential(t, -0.6)) +
                     n_bkg * (ff::histogram(m, {5, 4, 4, 3, 1}) * ff::exponential(t, slope));
  return {"faint_peak.toys", model, {.toys = 12, .seed = 7, .constraints = {ff::constraint{slope, -0.5, 0.05}}}};
}

/// A conditional model with a gap and a formula, fitted by another, with each option that tells studies apart.
study every_option() {
  const ff::observable x = ff::observable{"x", -5, 5}.within({{-5, 1}, {2, 5}});
  const ff::observable width{"width", 0.5, 1.5};
  const ff::parameter mean{"mean", 0};
  const ff::parameter scale{"scale", 1, {.min = 0.1}};
  const ff::parameter share{"share", 0.7, {.min = 0, .max = 1}};
  const ff::pdf core = ff::gaussian(x, mean, scale * width);
  const numbers widths = evenly(20, 0.5, 1.5);
  return {"every_option.toys",
          ff::mix(share, core, ff::shape(x, [](auto at) { return 1 + 0.01 * at * at; })),
          {.toys = 4,
           .seed = 11,
           .events = 200,
           .at = {{mean, -0.5}},
           .conditions = ff::dataset{{width, widths}},
           .fit_model = ff::mix(share, core, ff::uniform(x)),
           .constraints = {ff::constraint{{mean, scale}, {0, 1}, Eigen::MatrixXd{{0.04, 0.01}, {0.01, 0.09}}}},
           .fit = {.start = {{mean, -0.4}},
                   .fixed = {{share, 0.7}},
                   .tolerance = 1e-6,
                   .max_passes = 300,
                   .errors = ff::error_method::sandwich}}};
}

bool same(double found, const std::string& word) {
  return found == std::stod(word) || (std::isnan(found) && std::isnan(std::stod(word)));
}

/// Every toy of the file's text is in the results, to the last digit.
void check_toys(const ff::toy_results& results, const std::string& text, std::size_t count) {
  std::istringstream lines{text};
  std::string line;
  for (int header = 0; header < 4; ++header) std::getline(lines, line);
  for (; std::getline(lines, line); --count) {
    std::istringstream in{line};
    const std::vector<std::string> words{std::istream_iterator<std::string>{in}, {}};
    const ff::toy_record& toy = results.toys().at(std::stoul(words[0]));
    bool agrees = toy.events == std::stoul(words[1]) && to_string(toy.status) == words[2] &&
                  same(toy.nll, words[3]) && words.size() == 5 + 2 * toy.values.size();
    for (std::size_t i = 0; agrees && i < toy.values.size(); ++i)
      agrees = same(toy.values[i], words[4 + 2 * i]) && same(toy.errors.at(i), words[5 + 2 * i]);
    check(agrees, "this toy has changed: " + line);
  }
  check(count == 0, "the file has another number of toys");
}

void check_study(study s, const fs::path& folder) {
  const std::string text = text_of(folder / s.file);
  const std::size_t count = s.options.toys;
  s.options.checkpoint = "copy-of-" + s.file;
  std::ofstream{s.options.checkpoint} << text;

  // A toy that is run again comes back as cancelled.
  ff::toy_options only_reading = s.options;
  only_reading.fit.progress = [](const ff::fit_progress&) { return false; };
  check_toys(ff::toy_study(s.model, only_reading), text, count);

  only_reading.toys = s.options.toys = count + 3;
  const ff::toy_results resumed = ff::toy_study(s.model, s.options);
  check_toys(resumed, text, count);
  check(resumed.size() == count + 3 && resumed.toys().back().events > 0);
  check(ff::toy_study(s.model, only_reading).to_csv() == resumed.to_csv(), "the new toys were not saved");

  ++s.options.seed;
  check_throws<ff::data_error>([&] { return ff::toy_study(s.model, s.options); });
}

/// Fits of a peak over a flat background, with a fixed parameter and dropped events, by the names of their files.
std::map<std::string, std::string> fits() {
  const ff::observable m{"m", 5, 7};
  const auto model =
      ff::parameter{"n_sig", 250, {.min = 0}} *
          ff::gaussian(m, ff::parameter{"mean", 5.3}, ff::parameter{"\"sigma\"", 0.2, {.min = 0}}) +
      ff::parameter{"n_bkg", 450, {.min = 0}} * ff::exponential(m, ff::parameter{"slope", 0, {.fixed = true}});
  numbers masses = bell(300, 5.4, 0.2);
  for (const double mass : evenly(500, 5, 7)) masses.push_back(mass);
  const ff::dataset data{{m, masses}};
  const ff::dataset weighted = data.with_weights(evenly(data.size(), 0.5, 1.5));
  return {{"fit.json", ff::fit(model, data).to_json()}, {"weighted_fit.json", ff::fit(model, weighted).to_json()}};
}

struct json_value {
  std::string type;
  std::string text; ///< of an array, its length
};

/// Adds the next value of a JSON text, and all inside it, under paths such as /parameters/0/name.
void read_json(std::istream& in, const std::string& path, std::map<std::string, json_value>& values) {
  json_value& value = values[path];
  const int first = (in >> std::ws).peek();
  if (first == '"') {
    value.type = "string";
    in >> std::quoted(value.text);
  } else if (first == '{' || first == '[') {
    std::size_t length = 0;
    for (char mark = 0; in >> mark && mark != '}' && mark != ']';) {
      if (const int next = (in >> std::ws).peek(); next == '}' || next == ']') continue;
      std::string key = std::to_string(length++);
      if (first == '{') in >> std::quoted(key) >> mark;
      read_json(in, path + '/' + key, values);
    }
    value = first == '{' ? json_value{"object", ""} : json_value{"array", std::to_string(length)};
  } else {
    for (char c = 0; in.get(c) && !has(",]} \t\r\n", {c});) value.text += c;
    in.unget();
    value.type = first == 'n' ? "null" : (first == 't' || first == 'f' ? "boolean" : "number");
  }
}

std::map<std::string, json_value> read_json(const std::string& text) {
  std::istringstream in{text};
  std::map<std::string, json_value> values;
  read_json(in, "", values);
  return values;
}

/// Today's text may have more keys, and its minimiser may take another way.
void check_json(const std::string& today_text, const std::string& stored_text) {
  auto today = read_json(today_text);
  const auto stored = read_json(stored_text);
  check(stored.contains("/covariance/3/3"), "the stored result was not read");
  for (const auto& [path, then] : stored) {
    const json_value& now = today[path];
    bool agrees = now.type == then.type;
    if (agrees && then.type == "number") {
      const double found = std::stod(now.text);
      const double wanted = std::stod(then.text);
      if (path == "/passes")
        agrees = found >= 1 && found == std::floor(found);
      else if (path == "/distance_to_minimum")
        agrees = found >= 0 && found < 1e-3;
      else if (path.starts_with("/covariance") || path.ends_with("/error"))
        agrees = std::abs(found - wanted) <= 0.05 * std::abs(wanted);
      else
        agrees = std::abs(found - wanted) <= (path.ends_with("/value") ? 0.005 * std::abs(wanted) : 1e-3);
    } else if (path != "/message") {
      agrees = agrees && now.text == then.text;
    }
    check(agrees, path + " was the " + then.type + ' ' + then.text + ", and is " + now.type + ' ' + now.text);
  }
}

} // namespace

int main(int argc, char** argv) {
  for (study s : {faint_peak(), every_option()}) {
    s.options.checkpoint = s.file;
    if (argc > 1)
      check_study(s, argv[1]);
    else
      std::cout << ff::toy_study(s.model, s.options);
  }
  for (const auto& [file, text] : fits()) {
    if (argc > 1)
      check_json(text, text_of(fs::path{argv[1]} / file));
    else
      std::ofstream{file} << text;
  }
  return failures == 0 ? 0 : 1;
}
