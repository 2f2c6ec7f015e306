#include "support/checks.hpp"

TEST_CASE("generated kernels hold none of the user's text, and exact constants") {
  const ff::observable x{"*/ evil_x", 0, 1};
  const ff::likelihood like{ff::gaussian(x, 0.1, ff::parameter{"evil_sigma", 1}), events(x, {0.5})};
  const std::string source = ff::opencl_source(like, 2);
  CHECK(!has(source, "evil"));
  CHECK(has(source, "0x1.999999999999ap-4"));
  CHECK(has(source, "kernel void sweep"));
  CHECK_REFUSED(usage_error, ff::opencl_source(like, 3), "order");
}

#ifdef FUSEFIT_WITH_OPENCL
#include <fusefit/backend/device/engine.hpp>
#include <fusefit/backend/opencl/runtime.hpp>

namespace {

namespace opencl = ff::detail::opencl;
using ff::detail::device::device_engine;
using ff::detail::device::work_limits;

opencl::physical_device& first_device() {
  REQUIRE(!ff::devices().empty());
  return *opencl::all_devices().front();
}

ff::backend limited(const std::function<void(work_limits&)>& change) {
  work_limits limits = first_device().limits();
  change(limits);
  return {"limited",
          [limits] { return std::make_unique<device_engine>(std::make_unique<opencl::runtime>(0, limits)); }};
}

/// Scalar work items in large groups, as on a GPU.
void like_a_gpu(work_limits& limits) {
  limits.width = 1;
  limits.value_group = limits.derivative_group = 32;
  limits.groups = 3;
}

} // namespace

TEST_CASE("shrunken limits change no answer", "[opencl][oclgrind]") {
  const ff::observable x{"x", -50, 50};
  const auto model = ff::mix(ff::parameter{"f", 0.4}, ff::gaussian(x, ff::parameter{"mean", 0}, 1),
                             ff::gaussian(x, 1, ff::parameter{"sigma", 0.7}));
  const ff::dataset drawn = ff::generate(model, {.events = 333, .seed = 1});
  numbers values(drawn[x].begin(), drawn[x].end());
  values[200] = 45; // which needs the rescue
  numbers weights(values.size(), 1.5);
  weights[7] = 0;
  for (const ff::dataset& data : {events(x, values), events(x, values).with_weights(weights)}) {
    const ff::likelihood expected{model, data, ff::backend{"reference"}};
    check_agreement({model, data, limited(like_a_gpu)}, expected);
    check_agreement({model, data, limited([](work_limits& limits) {
                       limits.width = 8;
                       limits.buffer_bytes = 2500;
                       limits.local_bytes = 6000;
                     })},
                    expected);
  }
  const ff::pdf bins = ff::histogram(x, {1, 5, 2});
  check_agreement({bins, drawn, limited(like_a_gpu)}, {bins, drawn, ff::backend{"reference"}});
}

TEST_CASE("the minimiser stays on the device for the reference models", "[opencl]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name, reference::purpose::fit};
    const ff::likelihood like{model.pdf(), model.data(), ff::backend{"opencl"}};
    const ff::fit_result result = ff::fit(like, {.on_device = true});
    check_fit(model, result);
    CHECK(result.on_device());
    CHECK(4 * result.round_trips() <= ff::fit(like).round_trips());
    CHECK(has(result.summary(), "on the device"));
  }
}

TEST_CASE("the device's minimiser keeps to limits, and hands back what it cannot do", "[opencl][oclgrind]") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0.5, {.max = 1}};
  const ff::parameter sigma{"sigma", 7, {.min = 0}};
  const ff::dataset data = events(x, {2, 3, 4});
  const ff::backend small_gpu = limited(like_a_gpu);
  const ff::likelihood like{ff::gaussian(x, mean, sigma), data, small_gpu};
  const ff::fit_result result = ff::fit(like, {.on_device = true});
  CHECK(result.on_device());
  CHECK(result[mean].at_limit);
  CHECK_THAT(result[sigma].value, near(std::sqrt(14.0 / 3), 0.01));
  CHECK(ff::fit(like, {.max_passes = 2, .on_device = true}).status() == ff::fit_status::pass_limit);

  const ff::pdf own = ff::shape(x, [](auto t, auto s) { return exp(-0.5 * square(t / s)); }, sigma);
  for (const ff::fit_result& on_host :
       {ff::fit(like, {.start = {{sigma, 0}}, .on_device = true}),
        ff::fit({own, data, small_gpu}, {.on_device = true}),
        ff::fit({ff::gaussian(x, mean, sigma), data, ff::backend{"cpu"}}, {.on_device = true})}) {
    CHECK(on_host.valid());
    CHECK(!on_host.on_device());
  }
}

TEST_CASE("the round trips of a weak minimum count its fresh starts", "[opencl]") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0.5, {.min = 0, .max = 1}};
  const ff::likelihood like{ff::gaussian(x, mean, ff::parameter{"sigma", 7, {.min = 0}}), events(x, {2, 3, 4}),
                            ff::backend{"opencl"}};
  const ff::fit_result result = ff::fit(like, {.on_device = true});
  CHECK(result.on_device());
  CHECK(result.round_trips() > 30); // one at least for each start
  CHECK(result.round_trips() < result.passes());
}

TEST_CASE("changing or fixing a parameter, or another likelihood of the model, compiles nothing", "[opencl]") {
  const reference::model mass{"mass", reference::purpose::fit};
  ff::likelihood like{mass.pdf(), mass.data(), ff::backend{"opencl:0"}};
  check_fit(mass, ff::fit(like));
  const std::size_t builds = first_device().builds();
  CHECK(builds > 0);
  CHECK(ff::fit(like.fix(mass["mean"], 5.27).fix(mass["sigma"])).valid());
  const reference::model again{"mass"};
  CHECK(ff::fit({again.pdf(), ff::generate(again.pdf(), {.events = 500}), ff::backend{"opencl:0"}}).valid());
  CHECK(first_device().builds() == builds);
}

TEST_CASE("device failures are clear, and leave the CPU working", "[opencl]") {
  CHECK_REFUSED(backend_error, opencl::runtime{0}.compile("kernel void k() { undeclared_name; }", "k"),
                "does not compile", "undeclared_name");
  const reference::model mass{"mass"};
  const ff::backend small = limited([](work_limits& limits) { limits.memory_bytes = 50'000; });
  CHECK_REFUSED(backend_error, ff::likelihood(mass.pdf(), mass.data(), small).nll(), "opencl:0", "out of memory");
  CHECK(first_device().bytes_in_use() == 0);
  CHECK_THAT(ff::likelihood(mass.pdf(), mass.data(), ff::backend{"cpu"}).nll(),
             close_to(mass.expected.at("nll").nominal));
}

TEST_CASE("the CPU and two devices share a sum of likelihoods", "[opencl]") {
  const ff::backend three{ff::devices().size() > 1 ? "cpu:1+opencl:0+opencl:1" : "cpu:1+opencl:0+opencl:0"};
  const reference::model mass{"mass"};
  const reference::model eta{"etaprime21"};
  const auto both = [&](const ff::backend& runs_on) {
    return ff::likelihood{mass.pdf(), mass.data(), runs_on} + ff::likelihood{eta.pdf(), eta.data(), runs_on};
  };
  check_agreement(both(three.with({.split = {3333, 9001, 7666}})), both(ff::backend{"reference"}));

  const ff::likelihood balanced = both(three);
  const ff::balance_report report = balanced.balance();
  CHECK(std::ranges::all_of(report.cycles.front().seconds, [](double seconds) { return seconds > 0; }));
  CHECK(has(balanced.describe(), ff::devices().front().name));
  CHECK(both(three.with({.split = report.split})).nll() == balanced.nll());
}
#endif
