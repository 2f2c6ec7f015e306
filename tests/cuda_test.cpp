// What is particular to CUDA. Cases tagged [stand-in] need the driver of tests/cuda, and each of those tagged
// [machine-...] needs it set up as tests/cuda/CMakeLists.txt says.
#include "cuda/stand_in.hpp"
#include "support/devices.hpp"

#include <fusefit/backend/cuda/bus.hpp>
#include <fusefit/detail/util/escape.hpp>

namespace {

stand_in::controls& driver_controls() {
  void* const found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "stand_in_controls");
  REQUIRE(found != nullptr);
  return *static_cast<stand_in::controls*>(found);
}

void check_nothing_is_held() {
  const stand_in::controls& driver = driver_controls();
  CHECK(driver.bytes_in_use + driver.pinned_bytes + driver.modules + driver.streams == 0);
}

void check_mass_on(const std::string& backend) {
  const reference::model mass{"mass"};
  CHECK_THAT(ff::likelihood(mass.pdf(), mass.data(), ff::backend{backend}).nll(),
             close_to(mass.expected.at("nll").nominal));
}

std::string hybrid_description() {
  const ff::observable x{"x", 0, 1};
  return ff::likelihood{ff::gaussian(x, 0, 1), events(x, {0.5}), ff::backend{"hybrid"}}.describe();
}

/// The number before each place where ptxas's log has these words.
std::vector<int> numbers_before(const std::string& words, const std::string& log) {
  std::vector<int> found;
  for (std::size_t at = 0; (at = log.find(words, at + 1)) != std::string::npos;)
    found.push_back(std::stoi(log.substr(log.rfind(' ', at - 1))));
  REQUIRE(!found.empty());
  return found;
}

/// Notes what the driver has seen by the time that the host starts on its own share.
class watching_host final : public ff::engine {
public:
  explicit watching_host(stand_in::controls& seen) : seen_(seen) {}

  void add(const ff::request& work, ff::event_range range, std::span<ff::compensated> sums) override {
    seen_ = driver_controls();
    work.evaluate(range, sums);
  }

  [[nodiscard]] std::string describe() const override { return "watching"; }

private:
  stand_in::controls& seen_;
};

} // namespace

TEST_CASE("a card is found on the bus by its maker and its class") {
  const scratch_folder bus;
  const auto plug_in = [&](const std::string& slot, const char* vendor, const char* kind) {
    std::filesystem::create_directories(bus / slot);
    ff::detail::write_file(bus / (slot + "/vendor"), vendor);
    ff::detail::write_file(bus / (slot + "/class"), kind);
    return ff::detail::cuda::is_card_on_bus(bus / "");
  };
  CHECK(!ff::detail::cuda::is_card_on_bus(bus / "none"));
  CHECK(!plug_in("0000:00:02.0", "0x8086\n", "0x030000\n"));
  CHECK(!plug_in("0000:01:00.1", "0x10de\n", "0x040300\n"));
  CHECK(plug_in("0000:01:00.0", "0x10de\n", "0x030200\n"));
}

TEST_CASE("on sm_90 the reference kernels spill nothing, and a value takes few registers", "[cuda][nvrtc]") {
  for (const std::string& name : reference::names) {
    const reference::model model{name};
    const ff::likelihood like{model.pdf(), model.data()};
    for (std::size_t order = 0; order < 3; ++order) {
      const std::string log = real_nvrtc().compile(shared_source(like, order), 90).log;
      INFO(name << ", order " << order << '\n' << log);
      for (const char* words : {" bytes spill stores", " bytes spill loads", " bytes stack frame"})
        CHECK(std::ranges::max(numbers_before(words, log)) == 0);
      if (order == 0 && name != "etaprime29") CHECK(std::ranges::max(numbers_before(" registers", log)) <= 64);
    }
  }
}

TEST_CASE("NVRTC names a fault, and gives PTX for a card that is newer than itself", "[cuda][nvrtc]") {
  CHECK_REFUSED(backend_error, real_nvrtc().compile("kernel void k() { undeclared_name; }", 90), "does not compile",
                "undeclared_name");
  const int newest = real_nvrtc().architectures().back();
  CHECK(has(real_nvrtc().compile("kernel void k() {}", newest + 50).image,
            ff::detail::concat(".target sm_", newest)));
}

TEST_CASE("CUDA devices come after the OpenCL ones, and hybrid takes them", "[cuda][stand-in]") {
  const std::vector<ff::device_info> all = ff::devices();
  const std::size_t first = ff::detail::devices_of("opencl").size();
  REQUIRE(all.size() == first + 2);
  for (std::size_t i = 0; i < first; ++i) CHECK(all[i].backend_name() == ff::detail::concat("opencl:", i));
  CHECK(all.back().describe() == "cuda:1: Stand-in 75 (CUDA 13.0, sm_75, 5 compute units)");
  CHECK(ff::backend{"CUDA"}.name() == "cuda:0");
  CHECK(ff::backend{"hybrid"}.name().ends_with("+cuda:0+cuda:1"));
  CHECK(has(hybrid_description(), "0 events (0.0 %), since it would not speed up a call"));
  CHECK_REFUSED(backend_error, ff::backend{"cuda:2"}, "'cuda:2'", "Stand-in 90", "Stand-in 75");
}

TEST_CASE("a call is one launch, one small read and one wait", "[cuda][stand-in]") {
  const reference::model eta{"etaprime21"};
  constexpr std::size_t count = 100'000;
  constexpr std::size_t event_bytes = 3 * count * sizeof(double);
  const ff::likelihood like{eta.pdf(), ff::generate(eta.pdf(), {.events = count}), ff::backend{"cuda"}};
  const numbers x = like.start();
  stand_in::controls& driver = driver_controls();
  const auto check_call = [&](const std::function<double()>& call, std::size_t most_bytes) {
    const double first = call();
    const stand_in::controls before = driver;
    CHECK(call() == first); // although the blocks run in another order
    CHECK(driver.launches == before.launches + 1);
    CHECK(driver.reads == before.reads + 1);
    CHECK(driver.waits == before.waits + 1);
    CHECK(driver.bytes_read - before.bytes_read <= most_bytes);
  };
  check_call([&] { return like.nll(); }, 32);
  check_call([&] { return like.gradient(x).sum(); }, 512);
  check_call([&] { return like.hessian(x).sum(); }, 10'000);
  CHECK(driver.bytes_in_use < event_bytes + event_bytes / 4 + 20'000);
}

TEST_CASE("both cards are at work before the host starts its share", "[cuda][stand-in]") {
  const reference::model mass{"mass"};
  stand_in::controls seen;
  const ff::backend host{"watching", [&] { return std::make_unique<watching_host>(seen); }};
  const ff::likelihood like{mass.pdf(), mass.data(),
                            (host + ff::backend{"cuda:0+cuda:1"}).with({.split = {1000, 5000, 4000}})};
  CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  const stand_in::controls before = driver_controls();
  CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  CHECK(seen.launches == before.launches + 2);
  CHECK(seen.reads == before.reads + 2);
  CHECK(seen.waits == before.waits);
}

TEST_CASE("a long pass is cut into launches", "[cuda][stand-in]") {
  const reference::model mass{"mass"};
  const std::size_t before = driver_controls().launches;
  // An event takes at least the 50 instructions of two exponentials, and the card has 5 compute units.
  const ff::backend slow = limited([](work_limits& limits) { limits.launch_work = 10'000; });
  CHECK_THAT(ff::likelihood(mass.pdf(), mass.data(), slow).nll(), close_to(mass.expected.at("nll").nominal));
  CHECK(driver_controls().launches >= before + 10);
}

TEST_CASE("a full card is a clear error, and works again once there is room", "[cuda][stand-in]") {
  {
    const reference::model mass{"mass"};
    const ff::likelihood like{mass.pdf(), mass.data(), ff::backend{"cuda:1"}};
    driver_controls().capacity = 50'000;
    CHECK_REFUSED(backend_error, like.nll(), "cuda:1", "out of memory", "bytes");
    check_mass_on("cpu");
    driver_controls().capacity = stand_in::controls{}.capacity;
    CHECK_THAT(like.nll(), close_to(mass.expected.at("nll").nominal));
  }
  check_nothing_is_held();
}

TEST_CASE("whichever call of the driver fails, nothing leaks and the next fit is right", "[cuda][stand-in]") {
  const ff::observable x{"x", -50, 50};
  const ff::parameter mean{"mean", 0};
  long& countdown = driver_controls().calls_before_failure;
  for (const bool on_device : {false, true})
    for (long failing = 0; failing < 40; ++failing) {
      INFO(failing);
      countdown = failing;
      std::optional<ff::likelihood> like;
      try {
        like.emplace(ff::gaussian(x, mean, 1), events(x, {2, 3, 7}), ff::backend{"cuda"});
        ff::fit(*like, {.on_device = on_device});
        CHECK(countdown >= 0); // or a failure went unnoticed
      } catch (const ff::backend_error& fault) {
        CHECK(has(fault.what(), "cuda:0"));
      }
      countdown = -1;
      if (like) CHECK_THAT(ff::fit(*like, {.on_device = on_device})[mean].value, near(4, 1e-3));
      like.reset();
      check_nothing_is_held();
    }
}

TEST_CASE("the user's own context stays current", "[cuda][stand-in]") {
  auto& other = *ff::detail::cuda::installation::get().cards()[1];
  REQUIRE(other.api().push_context(other.context()) == 0);
  check_mass_on("cuda:0");
  void* current = nullptr;
  REQUIRE(other.api().pop_context(&current) == 0);
  CHECK(current == other.context());
}

TEST_CASE("a driver without a card is a clear error", "[cuda][machine-no_card]") {
  CHECK_REFUSED(backend_error, ff::backend{"cuda"}, "no CUDA-capable device");
  check_mass_on("hybrid");
}

TEST_CASE("a driver that cannot be loaded is a clear error", "[cuda][machine-no_driver]") {
  CHECK_REFUSED(backend_error, ff::backend{"cpu+cuda:0"}, "driver cannot be loaded", "libcuda.so.1");
  CHECK(ff::detail::devices_of("cuda").empty());
  check_mass_on("hybrid");
}

TEST_CASE("a card without NVRTC is a clear error", "[cuda][machine-no_nvrtc]") {
  CHECK_REFUSED(backend_error, ff::backend{"cuda"}, "FUSEFIT_NVRTC", "absent.so");
  CHECK(has(hybrid_description(), "not used: cuda:1"));
  check_mass_on("hybrid");
}

TEST_CASE("a driver older than NVRTC is a clear error", "[cuda][machine-old_driver]") {
  CHECK_REFUSED(backend_error, ff::backend{"cuda"}, "CUDA 12.4", "older than NVRTC 13.0");
  CHECK(!ff::devices().back().usable());
  CHECK(has(hybrid_description(), "not used: cuda:0: Stand-in 90"));
  CHECK(has(hybrid_description(), "older than NVRTC"));
  check_mass_on("hybrid");
}

TEST_CASE("cards that are too old or prohibited are passed over, and a newer one works",
          "[cuda][machine-odd_cards]") {
  CHECK_REFUSED(backend_error, ff::backend{"cuda:0"}, "no card older than sm_75");
  CHECK(ff::backend{"cuda"}.name() == "cuda:2");
  CHECK(has(hybrid_description(), "prohibited"));
  check_mass_on("cuda:2");
}

TEST_CASE("the search finds an NVRTC of the driver's major release, whatever its minor one",
          "[cuda][machine-search]") {
  check_mass_on("cuda");
}
