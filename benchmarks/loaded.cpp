// Models that are read from HS3 beside the same ones written in C++, and the time that reading takes.
#include "problems.hpp"

#ifdef WITH_JSON
#include <fusefit/hs3.hpp>

namespace bench {
namespace {

void loaded_rows(const std::string& name, const ff::any_model& written, const ff::any_model& read) {
  for (const std::size_t events : {1000U, 100'000U}) {
    const ff::dataset data = ff::generate(written, {.events = events, .seed = 1});
    std::vector<std::string> cells{name, concat(events)};
    for (const char* backend : {"direct:1", "cpu:1"}) {
      const ff::likelihood ours{written, data, ff::backend{backend}};
      const ff::likelihood theirs{read, data, ff::backend{backend}};
      check_agreement("the loaded " + name, theirs.nll(), ours.nll(), 1e-10 * std::abs(ours.nll()));
      const std::vector<double> seconds = side_by_side(
          {calls_of(function_of(theirs), theirs.start()), calls_of(function_of(ours), ours.start())}, 25);
      ff::detail::append(cells, {cell(1e6 * seconds[0]), cell(1e6 * seconds[1]), cell(seconds[0] / seconds[1])});
    }
    row(cells);
  }
}

/// One of the files that ROOT has exported. `write` makes its model from its variables.
template <std::invocable<const ff::workspace&> Write>
void exported_rows(const std::string& name, const Write& write) {
  const ff::workspace file = ff::read_hs3(reference::file("hs3/" + name + ".json"));
  loaded_rows(name + ".json", write(file), file.model());
}

void call_table() {
  table("A call on one thread, microseconds",
        {"model", "events", "loaded, direct", "C++, direct", "ratio", "loaded, cpu", "C++, cpu", "ratio"});
  exported_rows("extended", [](const ff::workspace& w) {
    const ff::observable m = w.observable("m");
    return w.parameter("n_sig") * ff::gaussian(m, w.parameter("mean"), w.parameter("sigma")) +
           w.parameter("n_bkg") * ff::exponential(m, w.parameter("slope"));
  });
  exported_rows("formula", [](const ff::workspace& w) {
    const auto formula = [](auto x, auto a, auto b) { return (1 + a * x * x) * exp(-x / b) + 0.1 * abs(sin(x)); };
    return ff::shape(w.observable("x"), formula, w.parameter("a"), w.parameter("b"));
  });
  exported_rows("conditional", [](const ff::workspace& w) {
    const ff::observable y = w.observable("y");
    return ff::gaussian(y, 0.0, w.parameter("w")) *
           ff::gaussian(w.observable("x"), w.parameter("a0") + w.parameter("a1") * y, w.parameter("s"));
  });
  exported_rows("decay", [](const ff::workspace& w) {
    return ff::decay(w.observable("t"), w.parameter("tau"), w.parameter("bias"), w.parameter("s"));
  });
  exported_rows("landau_gauss", [](const ff::workspace& w) {
    const ff::observable x = w.observable("x");
    return ff::convolution(x, ff::landau(x, w.parameter("ml"), w.parameter("sl")),
                           ff::gaussian(x, 0.0, w.parameter("sg")));
  });
  for (const std::string& name : reference::names) {
    const ff::any_model model = reference::model{name}.pdf();
    loaded_rows(name, model, ff::parse_hs3(ff::to_hs3(model)).model());
  }
}

void size_row(const std::string& what, std::size_t count, const ff::likelihood& like) {
  const std::string text = ff::to_hs3(like);
  const std::vector<double> seconds =
      side_by_side({[&] { (void)ff::to_hs3(like); }, [&] { (void)ff::parse_hs3(text).channels(); }}, 3);
  row({what, concat(count), cell(static_cast<double>(text.size()) / 1e6), cell(1e3 * seconds[0]),
       cell(1e3 * seconds[1])});
}

void size_table() {
  table("Saving and reading, milliseconds", {"what grows", "to", "MB", "saving", "reading"});
  for (const std::size_t events : {100'000U, 1'000'000U})
    size_row("events", events, {reference::model{"mass"}.pdf(), events_of("mass", events)});
  const ff::observable x{"x", 0, 1};
  for (const std::size_t count : {1000U, 10'000U}) {
    std::vector<ff::extended_pdf> terms;
    for (std::size_t i = 0; i < count; ++i)
      terms.emplace_back(ff::parameter{concat('n', i), 1} *
                         ff::gaussian(x, 2 * ff::parameter{concat('m', i), 0.2}, 0.1));
    size_row("summands", count, {ff::sum(terms), ff::dataset{{x, std::vector{0.5}}}});
  }
}

} // namespace

void loaded() {
  call_table();
  size_table();
}

} // namespace bench
#else
void bench::loaded() { std::cout << "\nThis needs nlohmann/json.\n"; }
#endif
