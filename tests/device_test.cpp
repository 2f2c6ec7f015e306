#include "support/devices.hpp"
#include "support/poor_starts.hpp"

#include <fusefit/backend/hybrid/choice.hpp>
#include <fusefit/likelihood/detail/call_at.hpp>

#include <thread>

TEST_CASE("generated kernels hold none of the user's text, and exact constants") {
  const ff::observable x{"*/ evil_x", 0, 1};
  const ff::likelihood like{ff::gaussian(x, 0.1, ff::parameter{"evil_sigma", 1}), events(x, {0.5})};
  for (const std::string& source : {ff::opencl_source(like, 2), ff::cuda_source(like, 2)}) {
    CHECK(!has(source, "evil"));
    CHECK(has(source, "0x1.999999999999ap-4"));
    CHECK(has(source, "kernel void sweep"));
  }
  CHECK(ff::opencl_source(like, 2).ends_with(shared_source(like, 2)));
  CHECK_REFUSED(usage_error, ff::opencl_source(like, 3), "opencl_source", "order");
  CHECK_REFUSED(usage_error, ff::cuda_source(like, 0, 1), "cuda_source", "1 terms");
}

TEST_CASE("hybrid takes each card once, and says why it leaves one out") {
  const auto choice = ff::detail::choose_devices({
      {.index = 0, .name = "Cores", .is_host_cpu = true, .has_doubles = true},
      {.index = 1, .name = "New", .has_doubles = true},
      {.index = 2, .name = "New", .has_doubles = true},
      {.index = 3, .name = "Old", .has_doubles = true},
      {.index = 4, .name = "Small"},
      {.index = 0, .name = "New", .has_doubles = true, .kind = "cuda"},
      {.index = 1, .name = "New", .has_doubles = true, .kind = "cuda"},
      {.index = 2, .name = "Old", .has_doubles = true, .kind = "cuda", .obstacle = "it is too old"},
  });
  CHECK(ff::detail::join(choice.taken, "+", [](const auto& device) { return device.backend_name(); }) ==
        "opencl:3+cuda:0+cuda:1");
  REQUIRE(choice.left_out.size() == 4);
  CHECK((choice.left_out[1].starts_with("opencl:2") && has(choice.left_out[1], "same card")));
  CHECK(has(choice.left_out[2], "no double precision"));
  CHECK(choice.left_out[3].ends_with("cannot be used: it is too old"));
}

namespace {

std::size_t builds() {
#ifdef FUSEFIT_WITH_OPENCL
  if (tested_device().kind == "opencl") return ff::detail::opencl::all_devices().front()->builds();
#endif
  return ff::detail::cuda::installation::get().cards().front()->tools().images.builds();
}

/// Scalar work items in large groups, as on a GPU.
void like_a_gpu(work_limits& limits) {
  limits.width = 1;
  limits.value_group = limits.derivative_group = 64;
  limits.warp = 32;
  limits.groups = 3;
}

ff::detail::device::tile_layout tile_of_hessian(const ff::likelihood& like,
                                                const std::function<void(work_limits&)>& change) {
  work_limits limits;
  change(limits);
  const auto& plan = like.state().calls().call_for(ff::detail::pass_kind::hessian, like.settings().free).plan;
  return {*plan.passes.front()->samples.front().loop, limits, limits.derivative_group};
}

} // namespace

TEST_CASE("the Hessian of etaprime29 keeps whole warps in 48 kB of local memory") {
  const reference::model eta{"etaprime29"};
  const auto tile =
      tile_of_hessian({eta.pdf(), eta.data()}, [](work_limits& limits) { limits.local_bytes = 49'152; });
  CHECK(tile.items() == 32);
  CHECK(tile.local_bytes() <= 49'152);
}

TEST_CASE("shrunken limits change no answer", "[device][oclgrind]") {
  const ff::observable x{"x", -50, 50};
  const auto model =
      ff::mix(0.4, ff::gaussian(x, ff::parameter{"mean", 0}, 1), ff::gaussian(x, 1, ff::parameter{"sigma", 0.7}));
  const ff::dataset drawn = ff::generate(model, {.events = 333, .seed = 1});
  numbers values(drawn[x].begin(), drawn[x].end());
  values[200] = 45; // which needs the rescue
  numbers weights(values.size(), 1.5);
  weights[7] = 0;
  for (const ff::dataset& data : {events(x, values), events(x, values).with_weights(weights)}) {
    const ff::likelihood expected{model, data, ff::backend{"reference"}};
    check_agreement({model, data, limited(like_a_gpu)}, expected);
    check_agreement({model, data, limited([](work_limits& limits) {
                       limits.width = tested_device().kind == "opencl" ? 8 : 1;
                       limits.buffer_bytes = 2500;
                       limits.local_bytes = 6000;
                     })},
                    expected);
    // Two levels of families, in several launches, and no constant memory.
    check_agreement({model, data, limited([](work_limits& limits) {
                       like_a_gpu(limits);
                       limits.value_group = limits.derivative_group = 4;
                       limits.groups = 17;
                       limits.launch_work = 15'000;
                       limits.constant_bytes = 0;
                     })},
                    expected);
    const auto four_rows = [&](work_limits& limits) {
      like_a_gpu(limits);
      limits.local_bytes = std::size_t{data.weighted() ? 6U : 4U} * 33 * sizeof(double);
    };
    CHECK(tile_of_hessian(expected, four_rows).rounds() > 1);
    check_agreement({model, data, limited(four_rows)}, expected);
  }
  const ff::pdf bins = ff::histogram(x, {1, 5, 2});
  check_agreement({bins, drawn, limited(like_a_gpu)}, {bins, drawn, ff::backend{"reference"}});
}

TEST_CASE("the minimiser stays on the device for the reference models", "[device]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name, reference::purpose::fit};
    const ff::likelihood like{model.pdf(), model.data()};
    const ff::fit_result result = ff::fit(like, {.on_device = true});
    check_fit(model, result);
    CHECK(result.on_device());
    CHECK(4 * result.round_trips() <= ff::fit(like).round_trips());
    CHECK(has(result.summary(), "on the device"));
  }
}

TEST_CASE("the device's minimiser keeps to limits, and hands back what it cannot do", "[device][oclgrind]") {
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

TEST_CASE("from poor starts the device's minimiser ends where the host's does", "[device]") {
  for (const std::string name : {"mass", "etaprime21"}) {
    const reference::model truth{name, reference::purpose::call, 2000};
    const ff::any_model model = reference::model{name, reference::purpose::fit, 2000}.pdf();
    const ff::dataset data = ff::generate(truth.pdf(), {.events = 2000, .seed = 1});
    std::size_t stayed = 0;
    for (std::size_t trial = 0; trial < 12; ++trial) {
      INFO(name << ", start " << trial);
      const ff::fit_result host =
          ff::fit(reference::poorly_started({model, data, ff::backend{"cpu"}}, truth, trial));
      const ff::fit_result resident =
          ff::fit(reference::poorly_started({model, data}, truth, trial), {.on_device = true});
      CHECK(resident.valid() == host.valid());
      CHECK_THAT(resident.nll(), near(host.nll(), 1e-3));
      stayed += resident.on_device() ? 1 : 0;
    }
    CHECK(stayed >= 9);
  }
}

TEST_CASE("several threads fit one model at once", "[device]") {
  const reference::model mass{"mass", reference::purpose::fit};
  const auto fitted = [&](std::size_t i) {
    const ff::dataset data = ff::generate(reference::model{"mass"}.pdf(), {.events = 1000, .seed = i});
    return ff::fit({mass.pdf(), data}, {.on_device = i % 2 == 0}).nll();
  };
  std::array<double, 6> found{};
  std::vector<std::thread> threads;
  for (std::size_t i = 0; i < found.size(); ++i) threads.emplace_back([&, i] { found[i] = fitted(i); });
  for (std::thread& thread : threads) thread.join();
  for (std::size_t i = 0; i < found.size(); ++i) CHECK(found[i] == fitted(i));
}

TEST_CASE("the round trips of a weak minimum count its fresh starts", "[device]") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0.5, {.min = 0, .max = 1}};
  const ff::likelihood like{ff::gaussian(x, mean, ff::parameter{"sigma", 7, {.min = 0}}), events(x, {2, 3, 4})};
  const ff::fit_result result = ff::fit(like, {.on_device = true});
  CHECK(result.on_device());
  CHECK(result.round_trips() > 30); // one at least for each start
  CHECK(result.round_trips() < result.passes());
}

TEST_CASE("changing or fixing a parameter, or another likelihood of the model, compiles nothing", "[device]") {
  const reference::model mass{"mass", reference::purpose::fit};
  ff::likelihood like{mass.pdf(), mass.data()};
  check_fit(mass, ff::fit(like));
  const std::size_t before = builds();
  CHECK(before > 0);
  CHECK(ff::fit(like.fix(mass["mean"], 5.27).fix(mass["sigma"])).valid());
  const reference::model again{"mass"};
  CHECK(ff::fit({again.pdf(), ff::generate(again.pdf(), {.events = 500})}).valid());
  CHECK(builds() == before);
}

TEST_CASE("a kernel that does not compile or does not fit is a clear error", "[device]") {
  CHECK_REFUSED(backend_error,
                ff::detail::open_device(tested_device())->compile("kernel void k() { undeclared_name; }", "k"),
                tested_device().backend_name(), "does not compile", "undeclared_name");
  const reference::model mass{"mass"};
  const ff::likelihood cramped{mass.pdf(), mass.data(),
                               limited([](work_limits& limits) { limits.local_bytes = 64; })};
  CHECK_REFUSED(backend_error, cramped.hessian(cramped.start()), "local memory", "5 first derivatives");
}

#ifdef FUSEFIT_WITH_OPENCL
TEST_CASE("a full OpenCL device is a clear error, and leaves the CPU working", "[opencl]") {
  const reference::model mass{"mass"};
  const ff::backend small = limited([](work_limits& limits) { limits.memory_bytes = 50'000; });
  CHECK_REFUSED(backend_error, ff::likelihood(mass.pdf(), mass.data(), small).nll(), "opencl:0", "out of memory");
  CHECK(ff::detail::opencl::all_devices().front()->bytes_in_use() == 0);
  CHECK_THAT(ff::likelihood(mass.pdf(), mass.data(), ff::backend{"cpu"}).nll(),
             close_to(mass.expected.at("nll").nominal));
}
#endif

TEST_CASE("the CPU and two devices share a sum of likelihoods", "[device]") {
  const std::string kind = tested_device().kind;
  const std::size_t second = ff::detail::devices_of(kind).size() > 1 ? 1 : 0;
  const ff::backend three{ff::detail::concat("cpu:1+", kind, ":0+", kind, ':', second)};
  const reference::model mass{"mass"};
  const reference::model eta{"etaprime21"};
  const auto both = [&](const ff::backend& runs_on) {
    return ff::likelihood{mass.pdf(), mass.data(), runs_on} + ff::likelihood{eta.pdf(), eta.data(), runs_on};
  };
  check_agreement(both(three.with({.split = {3333, 9001, 7666}})), both(ff::backend{"reference"}));

  const ff::likelihood balanced = both(three);
  const ff::balance_report report = balanced.balance();
  CHECK(std::ranges::all_of(report.cycles.front().seconds, [](double seconds) { return seconds > 0; }));
  CHECK(has(balanced.describe(), tested_device().name));
  CHECK(both(three.with({.split = report.split})).nll() == balanced.nll());
}
