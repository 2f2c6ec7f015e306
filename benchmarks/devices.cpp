// The CPU, each OpenCL device, and all of them together, on etaprime21.
#include "problems.hpp"

#ifdef FUSEFIT_WITH_OPENCL
#include "node_kernels.hpp"
#endif

namespace bench {
namespace {

/// The last backend is made of the others.
void compare_backends(const std::vector<std::string>& parts, const std::string& whole) {
  std::vector<std::string> heads{"events"};
  ff::detail::append(heads, parts);
  ff::detail::append(heads, {whole, "its split", "% of the parts' summed speed", "time over the best part's"});
  table("etaprime21, ns per event", heads);
  for (std::size_t events = 10'000; events <= 10'000'000; events *= 10) {
    const ff::dataset data = events_of("etaprime21", events);
    const ff::any_model model = reference::model{"etaprime21", reference::purpose::call, events}.pdf();
    const ff::likelihood together{model, data, ff::backend{whole}};
    std::vector<task> tasks;
    for (const std::string& name : parts) {
      const ff::likelihood like{model, data, ff::backend{name}};
      check_agreement(name, like.nll(), together.nll(), 1e-12 * std::abs(together.nll()));
      tasks.push_back(calls_of(function_of(like), like.start()));
    }
    tasks.push_back(calls_of(function_of(together), together.start()));
    const std::vector<double> seconds = side_by_side(tasks, 15);
    std::vector<std::string> cells{concat(events)};
    double speed = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) speed += 1 / seconds[i];
    for (const double time : seconds) cells.push_back(per_event(time, events));
    ff::detail::append(cells,
                       {ff::detail::join(together.balance().split, " + "), cell(100 / (seconds.back() * speed)),
                        cell(seconds.back() / *std::min_element(seconds.begin(), seconds.end() - 1))});
    row(cells);
  }
}

void compare_kernels([[maybe_unused]] const ff::device_info& device) {
#ifdef FUSEFIT_WITH_OPENCL
  const ff::backend runs_on{concat("opencl:", device.index)};
  table("etaprime21 on " + runs_on.name() + ", ns per event",
        {"events", "a kernel per node", "fused", "ratio", "fused, with gradient", "fit", "fit on the device"});
  for (std::size_t events = 10'000; events <= 10'000'000; events *= 10) {
    const ff::dataset data = events_of("etaprime21", events);
    const ff::any_model model = reference::model{"etaprime21", reference::purpose::call, events}.pdf();
    const ff::likelihood fused{model, data, runs_on};
    const ff::likelihood fitted{reference::model{"etaprime21", reference::purpose::fit, events}.pdf(), data,
                                runs_on};
    node_kernels separate{*model.tree(), data, device.index};
    check_agreement("a kernel per node", separate(fused.start()), fused.nll(), 1e-10 * std::abs(fused.nll()));
    std::vector<double> gradient = fused.start();
    const std::vector<double> seconds = side_by_side(
        {calls_of(std::ref(separate), fused.start()), calls_of(function_of(fused), fused.start()),
         calls_of([&](std::span<const double> x) { return fused.nll_and_gradient(x, gradient); }, fused.start()),
         [&] { ff::fit(fitted); }, [&] { ff::fit(fitted, {.on_device = true}); }},
        3);
    row({concat(events), per_event(seconds[0], events), per_event(seconds[1], events),
         cell(seconds[0] / seconds[1]), per_event(seconds[2], events), per_event(seconds[3], events),
         per_event(seconds[4], events)});
  }
#endif
}

std::vector<ff::device_info> usable_devices() {
  std::vector<ff::device_info> all = ff::devices();
  std::erase_if(all, [](const ff::device_info& device) { return !device.has_doubles; });
  for (const ff::device_info& device : all) std::cout << device.describe() << '\n';
  if (all.empty()) std::cout << "There is no OpenCL device.\n";
  return all;
}

} // namespace

void devices() {
  const std::vector<ff::device_info> all = usable_devices();
  if (all.empty()) return;
  std::vector<std::string> parts{"cpu"};
  for (const ff::device_info& device : all) parts.push_back(concat("opencl:", device.index));
  compare_backends(parts, "hybrid");
  for (const ff::device_info& device : all) compare_kernels(device);
}

void one_core_each() {
  if (!usable_devices().empty()) compare_backends({"cpu:1", "opencl:0"}, "cpu:1+opencl:0");
}

} // namespace bench
