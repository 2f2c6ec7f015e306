#include "support/checks.hpp"

#include <sstream>

namespace {

ff::dataset read_text(const std::string& text, const std::vector<std::string>& names = {"m", "t"},
                      const ff::csv_options& options = {}) {
  std::vector<ff::observable> observables;
  observables.reserve(names.size());
  for (const std::string& name : names) observables.emplace_back(name, -1e4, 1e4);
  std::istringstream in{text};
  return ff::read_csv(in, observables, options);
}

numbers first_column(const ff::dataset& data) {
  const std::span<const double> values = data[data.observables().front()];
  return {values.begin(), values.end()};
}

std::string as_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const unsigned unit : text)
    bytes += {static_cast<char>(unit >> (big_endian ? 8U : 0U)), static_cast<char>(unit >> (big_endian ? 0U : 8U))};
  return bytes;
}

} // namespace

TEST_CASE("CSV files are read as people save them") {
  const std::vector<std::string> files{
      "m,t\n5.25,1\n-0.5,2\n",
      "m,t\n5.25,1\n-0.5,2",
      "\xEF\xBB\xBFm,t\r\n5.25,1\r\n-0.5,2\r\n",
      "m,t\r5.25,1\r-0.5,2\r",
      "t;m\n1;5,25\n2;-0,5\n",
      "sep=;\nm;t;\n5.25;1;\n-0.5;2;\n",
      "m\tnote\tt\n5,25\t\t1\n-,5\ttwo words\t2\n",
      "  m    t\n  5.25  1\n -5E-1\t2  \n",
      "m t\n5,25 1\n-0,5 2\n",
      "\"m\",\"t\"\n\"5,25\",\"1\"\n\"-0,5\", \"2\"\n",
      " M , T \n +5.25 , 1\n\u22120.5\u00A0,2\n",
      "Run 7: m and t of all events\n\n# m, t\nm,t\n\n5.25,1\n,\n# a note\n-0.5,2\n\n\n",
      "# m t\n5.25e0 1\n-.5 2\n",
      "#,m,t\n#1,5.25,1\n#2,-0.5,2\n",
      ",m,t,M\n0,5.25,1,9\n1,-0.5,2,9\n",
      "note,m,t\n\"a, \"\"quoted\"\"\nnote\",5.25,1\n5\" pipe,-0.5,2\n",
      as_utf16(u"\uFEFFm\tt\tnote\r\n5.25\t1\t\U0001F600\r\n\u22120.5\t2\t\u00B5\r\n", false),
      as_utf16(u"\uFEFFm,t\n5.25,1\n-0.5,2\n", true),
      as_utf16(u"m,t\n5.25,1\n-0.5,2\n", false),
  };
  for (const std::string& file : files) {
    INFO(file);
    const ff::dataset data = read_text(file);
    CHECK(first_column(data) == numbers{5.25, -0.5});
    CHECK(std::ranges::equal(data[data.observables()[1]], numbers{1, 2}));
  }
  CHECK(first_column(read_text("M\n3,1\n3,125\n", {"m"})) == numbers{3.1, 3.125});
  CHECK(first_column(read_text("pair mass\n3.1\n", {"pair mass"})) == numbers{3.1});
  CHECK(read_text("m,t\n").size() == 0);
  CHECK(read_text("m [GeV],w\n1,2.5\n", {"m"}, {.columns = {"m [GeV]"}, .weights = "w"}).sum_of_weights() == 2.5);
}

TEST_CASE("a bad or ambiguous CSV file is refused with its line and cause") {
  CHECK_REFUSED(data_error, read_text(""), "no header");
  CHECK_REFUSED(data_error, read_text("title\nm,time\n1,2\n"), "line 2", "no column is named 't'", "'m,time'");
  CHECK_REFUSED(data_error, read_text("# a,b\n1,2\n"), "line 1", "no column is named 'm'", "a,b'");
  CHECK_REFUSED(data_error, read_text("m,t,m\n1,2,3\n"), "line 1", "more than one column is named 'm'");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\nabc,2\n"), "line 3", "'m'", "'abc'");
  CHECK_REFUSED(data_error, read_text("m,t\nGeV,ps\n1,2\n"), "line 2", "'GeV'");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n1e9,nan\n"), "line 3", "'t'", "not a finite number");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n1e999,2\n"), "line 3", "'1e999'");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n,2\n"), "line 3", "'m' is empty");
  CHECK_REFUSED(data_error, read_text("m\n1\n\"\"\n2\n", {"m"}), "line 3", "'m' is empty");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n#N/A,2\n"), "line 3", "'#N/A'");
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n5,25,1\n"), "line 3", "2 fields", "has 3");
  CHECK_REFUSED(data_error, read_text("m\n1\n5,25\n", {"m"}, {.separator = ','}), "line 3", "has 2");
  CHECK_REFUSED(data_error, read_text("m,t,u\n1,2,3\n1,2\n"), "line 3", "has 2");
  CHECK_REFUSED(data_error, read_text("m,t,u\n1,2,\"open\n3,4,x\n"), "line 2", "never closed");
  CHECK_REFUSED(data_error, read_text("m;t\n1,5;2\n1.234;2\n"), "line 3", "decimal mark");
  CHECK_REFUSED(data_error, read_text("m;t\n1,234;2\n"), "line 2", "decimals or thousands");
  CHECK(first_column(read_text("m;t\n1,234;2\n", {"m"}, {.decimal = ','})) == numbers{1.234});
  CHECK_REFUSED(data_error, read_text("m,t\n1,2\n" + std::string(2'000'000, '1')), "line 3", "1048576");
  CHECK_REFUSED(data_error, read_text("\x1f\x8b\x08"), "compressed");
  CHECK_REFUSED(data_error, ff::read_csv("no/such.csv", {{"m", 0, 1}}), "no/such.csv: no such file");
}

TEST_CASE("a long CSV file streams across its buffers") {
  std::u16string text = u"m,t\r\n";
  for (int i = 0; i < 20'000; ++i) text += u"1.25,2\r\n";
  CHECK(first_column(read_text(as_utf16(text, false))) == numbers(20'000, 1.25));
  CHECK_REFUSED(data_error, read_text(as_utf16(text + u"x,2", true)), "line 20002");
}

TEST_CASE("ten thousand columns are found by their names") {
  constexpr std::size_t width = 10'000;
  std::vector<std::string> names;
  std::string header;
  std::string row;
  for (std::size_t i = 0; i < width; ++i) {
    const std::size_t backwards = width - 1 - i;
    names.push_back("c" + std::to_string(i));
    header += (i % 2 == 0 ? "c" : "C") + std::to_string(backwards) + ',';
    row += std::to_string(backwards) + ',';
  }
  const ff::dataset data = read_text(header + '\n' + row + '\n' + row, names);
  const ff::dataset cut = data.within(data.observables());
  std::size_t right = 0;
  for (std::size_t i = 0; i < width; ++i)
    right += std::ranges::equal(cut[{names[i], 0, 1}], numbers(2, static_cast<double>(i))) ? 1 : 0;
  CHECK(right == width);
  CHECK_REFUSED(data_error, (data[{"c10000", 0, 1}]), "no column for observable 'c10000'");
  CHECK_REFUSED(data_error, read_text(header + "c77\n", names), "more than one column is named 'c77'");
  names.emplace_back("c10000");
  CHECK_REFUSED(data_error, read_text(header + '\n' + row, names), "no column is named 'c10000'");
  names.back() = "c77";
  CHECK_REFUSED(data_error, read_text(header, names), "two columns for observable 'c77'");
}

TEST_CASE("a locale with decimal commas changes no file, kernel or result", "[backend]") {
  struct commas : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const auto everything_written = [] {
    const reference::model mass{"mass"};
    const ff::likelihood like{mass.pdf(), mass.data()};
    const ff::fit_result result = ff::fit({mass.pdf(), mass.data(), ff::backend{"cpu"}});
    std::ostringstream out;
    out << result << result.to_json() << ff::opencl_source(like)
        << ff::plot(mass.pdf(), mass.data(), result, mass.m).svg() << ff::detail::significant(like.nll(), 10);
    return out.str();
  };
  const std::string plain = everything_written();
  const std::locale before = std::locale::global(std::locale{std::locale::classic(), new commas});
  const std::string written = everything_written();
  std::locale::global(before);
  CHECK(written == plain);
}

TEST_CASE("a spreadsheet's row of totals is not taken for an event") {
  const auto events_in = [](const std::string& last_rows) {
    std::istringstream file{"name,x\na,1.2501\nb,20\n" + last_rows};
    return ff::read_csv(file, {{"x", 0, 100}}).size();
  };
  CHECK_REFUSED(data_error, events_in("Total,21.2501\n"), "line 4", "total");
  CHECK_REFUSED(data_error, events_in("\nSUM:,21.25\n\n"), "line 5", "total");
  CHECK(events_in("# Total,21.2501\n") == 2);
  CHECK(events_in("c,21.2501\n") == 3);
  CHECK(events_in("total,7\n") == 3);
}
