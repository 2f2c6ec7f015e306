#include "support/checks.hpp"

TEST_CASE("a dataset keeps the events in its closed ranges, by every route") {
  const ff::observable x{"x", 0, 1};
  const numbers values{-1, 0, 0.5, 1, 1 + 1e-9};
  std::istringstream file{"x\n-1\n0\n0.5\n1\n1.000000001\n"};
  const ff::dataset wide = events({"x", -5, 5}, values);
  for (const ff::dataset& data :
       {events(x, values), ff::dataset::view({{x, values}}), ff::read_csv(file, {x}), wide.within({x})}) {
    CHECK(std::ranges::equal(data[x], numbers{0, 0.5, 1}));
    CHECK(data.size() == 3);
    CHECK(data.dropped() == 2);
    CHECK(!data.is_view());
  }
  CHECK_REFUSED(data_error, events(x, values).within({{"x", 0, 2}}), "not within");
}

TEST_CASE("weights stay with their events") {
  const ff::observable x{"x", 0, 1};
  const ff::dataset data{ff::weights(std::array{1.0F, 2.0F, -4.0F}), {x, numbers{0.1, 7, 0.3}}};
  CHECK(std::ranges::equal(data.weights(), numbers{1, -4}));
  CHECK(data.sum_of_weights() == -3);
  CHECK(data.with_weights(numbers{5, 6}).sum_of_weights() == 11);
  CHECK(data.with_weights(numbers{5, 6}).dropped() == 1);
}

TEST_CASE("a view reads the caller's columns in place", "[backend]") {
  const ff::observable x{"x", 0, 2};
  const numbers values{9, 0.5, 1.5, 1.0, 9};
  const ff::dataset data = ff::dataset::view({{x, std::span{values}.subspan(1, 3)}});
  CHECK(data.is_view());
  CHECK(data[x].data() == &values[1]);
  CHECK_THAT(ff::likelihood(ff::polynomial(x, 1.0), data).nll(), close_to(-std::log(1.5 * 2.5 * 2 / 64)));
}

TEST_CASE("a column owns a temporary, and a view holds on to it") {
  const ff::observable x{"x", 0, 9};
  const auto constant = [](double value) -> const numbers { return {value, value + 1}; };
  std::vector<ff::column> columns;
  for (const double first : {1.0, 3.0}) {
    columns.emplace_back(x, numbers{first, first + 1});
    columns.emplace_back(x, constant(first));
    columns.emplace_back(x, std::array{first, first + 1});
    columns.emplace_back(x, std::initializer_list<double>{first, first + 1});
    columns.emplace_back(x, std::vector{static_cast<float>(first), static_cast<float>(first + 1)});
  }
  std::vector<ff::dataset> views;
  for (const ff::column& values : columns) {
    const ff::column weights = ff::weights(numbers{5, static_cast<double>(views.size())});
    views.push_back(ff::dataset::view({values, weights}));
  }
  columns.clear();
  const std::vector<numbers> in_freed_memory(100, numbers{8, 8});
  for (std::size_t i = 0; i < views.size(); ++i) {
    INFO(i);
    CHECK(std::ranges::equal(views[i][x], i < 5 ? numbers{1, 2} : numbers{3, 4}));
    CHECK(std::ranges::equal(views[i].weights(), numbers{5, static_cast<double>(i)}));
  }
}

TEST_CASE("a view copies neither a named array nor one that is moved in") {
  const ff::observable x{"x", 0, 9};
  numbers values{1, 2};
  const double* const place = values.data();
  CHECK(ff::dataset::view({{x, values}, ff::weights(values)}).weights().data() == place);
  CHECK(ff::dataset::view({{x, values}, ff::weights(std::span{values})}).weights().data() == place);
  const ff::dataset moved = ff::dataset::view({{x, std::move(values)}});
  CHECK(moved[x].data() == place);
}

TEST_CASE("bad columns are refused with their row") {
  const ff::observable x{"x", 0, 1};
  const ff::observable y{"y", 0, 1};
  CHECK_REFUSED(data_error, events(x, {0.5, NAN}), "'x'", "row 1", "nan");
  CHECK_REFUSED(data_error, (ff::dataset{{x, numbers{7}}, {y, numbers{infinity}}}), "'y'", "row 0");
  CHECK_REFUSED(data_error, (ff::dataset{{x, numbers{0}}, ff::weights(numbers{NAN})}), "'weights'", "row 0");
  CHECK_REFUSED(data_error, (ff::dataset{{x, numbers{0}}, {y, numbers{0, 1}}}), "'y' has 2 values");
  CHECK_REFUSED(data_error, (ff::dataset{{x, numbers{0}}, {x, numbers{0}}}), "two columns", "'x'");
}
