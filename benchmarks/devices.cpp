#include "device_timings.hpp"

namespace bench {
namespace {

void run(size_tables& tables) {
  for (const ff::device_info& device : ff::devices()) std::cout << device.describe() << '\n';
  if (!tables.run(10'000'000, HUGE_VAL)) throw std::runtime_error("a device failed");
}

} // namespace

void devices() {
  size_tables tables;
  add_devices(tables);
  if (!ff::backend{"hybrid"}.cpu_threads()) add_hybrid(tables, "hybrid");
  run(tables);
}

void one_core_each() {
  size_tables tables;
  if (!usable_devices().empty()) add_hybrid(tables, "cpu:1+" + usable_devices().front().backend_name());
  run(tables);
}

} // namespace bench
