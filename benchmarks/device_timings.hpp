// The CPU, each device, and all of them together, on etaprime21.
#pragma once

#include "node_kernels.hpp"

#include <array>
#include <optional>
#include <string_view>

namespace bench {

using cells = std::vector<std::string>;

inline std::vector<ff::device_info> usable_devices() {
  std::vector<ff::device_info> all = ff::devices();
  std::erase_if(all, [](const ff::device_info& device) { return !device.usable(); });
  return all;
}

/// Tables with a row for each size of sample. A row that would not end within the time is left out, and says so.
class size_tables {
public:
  using measurement = std::function<cells(const ff::dataset&)>;

  void add(std::string title, cells heads, measurement measure) {
    heads.insert(heads.begin(), "events");
    tables_.push_back({std::move(title), std::move(heads), std::move(measure)});
  }

  /// All tables get their small samples first. False if some number was wrong.
  bool run(std::size_t most_events, double seconds) {
    bool right = true;
    double generating = 0;
    for (std::size_t events = least_events; events <= most_events; events *= 10) {
      // The least sample's time is mostly compiling, and says nothing of the next.
      const auto fits = [&](double before) { return (events > 10 * least_events ? 11 * before : 0) < seconds; };
      std::optional<ff::dataset> data;
      for (entry& each : tables_) {
        cells& made = each.rows.emplace_back();
        if (!fits(each.seconds + (data ? 0 : generating))) {
          made = {"no time"};
          each.seconds = HUGE_VAL;
        } else {
          if (!data) seconds -= generating = seconds_for([&] { data = events_of("etaprime21", events); });
          std::cerr << each.title << ": " << events << " events\n";
          seconds -= each.seconds = seconds_for([&] { right = measure(each, *data, made) && right; });
        }
        made.insert(made.begin(), concat(events));
        made.resize(each.heads.size(), "-");
      }
    }
    for (const entry& each : tables_) {
      table(each.title, each.heads);
      for (const cells& made : each.rows) row(made);
    }
    return right;
  }

private:
  static constexpr std::size_t least_events = 10'000;

  struct entry {
    std::string title;
    cells heads;
    measurement measure;
    std::vector<cells> rows{};
    double seconds = 0; ///< of its latest row
  };

  static bool measure(const entry& each, const ff::dataset& data, cells& made) try {
    made = each.measure(data);
    return true;
  } catch (const std::exception& fault) {
    const bool is_full = std::string_view{fault.what()}.find("out of memory") != std::string_view::npos;
    std::cerr << fault.what() << '\n';
    made = {is_full ? "no memory" : "FAILED: " + one_line(fault.what())};
    return is_full;
  }

  std::vector<entry> tables_;
};

inline ff::likelihood etaprime21(reference::purpose use, const ff::dataset& data, const std::string& backend) {
  return {reference::model{"etaprime21", use, data.size()}.pdf(), data, ff::backend{backend}};
}

/// Each part alone, and the whole that is made of them.
inline void add_hybrid(size_tables& tables, const std::string& whole) {
  const cells parts = reference::split(ff::backend{whole}.name(), '+');
  cells heads = parts;
  ff::detail::append(heads, {whole, "its split", "% of the parts' summed speed", "time over the best part's"});
  tables.add("A call of etaprime21 on " + whole + " and on its parts, ns per event", heads,
             [=](const ff::dataset& data) {
               const ff::likelihood together = etaprime21(reference::purpose::call, data, whole);
               std::vector<task> tasks;
               for (const std::string& name : parts) {
                 const ff::likelihood like = etaprime21(reference::purpose::call, data, name);
                 check_agreement(name, like.nll(), together.nll(), 1e-12 * std::abs(together.nll()));
                 tasks.push_back(calls_of(function_of(like), like.start()));
               }
               tasks.push_back(calls_of(function_of(together), together.start()));
               const std::vector<double> seconds = side_by_side(tasks, data.size() < 10'000'000 ? 15 : 5);
               cells made;
               double speed = 0;
               for (std::size_t i = 0; i < parts.size(); ++i) speed += 1 / seconds[i];
               for (const double time : seconds) made.push_back(per_event(time, data.size()));
               ff::detail::append(
                   made, {ff::detail::join(together.balance().split, " + "), cell(100 / (seconds.back() * speed)),
                          cell(seconds.back() / *std::min_element(seconds.begin(), seconds.end() - 1))});
               return made;
             });
}

inline void add_calls(size_tables& tables, const std::string& device) {
  const auto measure = [=](const ff::dataset& data) {
    const ff::likelihood like = etaprime21(reference::purpose::call, data, device);
    const ff::likelihood on_cpu = etaprime21(reference::purpose::call, data, "cpu");
    const std::vector<double> x = like.start();
    const double first = like.nll();
    check_agreement("cpu", on_cpu.nll(), first, 1e-12 * std::abs(first));
    std::vector<double> gradient = x;
    const std::vector<double> seconds =
        side_by_side({calls_of(function_of(like), x),
                      calls_of([&](std::span<const double> at) { return like.nll_and_gradient(at, gradient); }, x),
                      calls_of([&](std::span<const double> at) { return like.hessian(at).sum(); }, x)},
                     3);
    check_agreement("a second call", like.nll(), first, 0);
    return cells{cell(1e-9 * static_cast<double>(data.size()) / seconds[0]), per_event(seconds[0], data.size()),
                 per_event(seconds[1], data.size()), per_event(seconds[2], data.size())};
  };
  tables.add("Calls of etaprime21 on " + device,
             {"billion events a second", "ns per event", "with gradient", "with Hessian"}, measure);
}

inline void add_fits(size_tables& tables, const std::string& device) {
  const auto measure = [=](const ff::dataset& data) {
    const ff::likelihood like = etaprime21(reference::purpose::fit, data, device);
    const ff::likelihood on_cpu = etaprime21(reference::purpose::fit, data, "direct");
    check_agreement("cpu", on_cpu.nll(), like.nll(), 1e-12 * std::abs(like.nll())); // which also copies the events
    std::array<double, 3> found{};
    const std::vector<double> seconds =
        side_by_side({[&] { found[0] = ff::fit(on_cpu).nll(); }, [&] { found[1] = ff::fit(like).nll(); },
                      [&] { found[2] = ff::fit(like, {.on_device = true}).nll(); }},
                     3);
    for (const double nll : found) check_agreement("a fit", nll, found[0], 0.01);
    return cells{cell(1e3 * seconds[0]), cell(1e3 * seconds[1]), cell(1e3 * seconds[2])};
  };
  tables.add("A fit of etaprime21 once compiled, ms", {"direct", device, device + ", on_device"}, measure);
}

inline void add_node_kernels(size_tables& tables, const ff::device_info& device) {
  const auto measure = [=](const ff::dataset& data) {
    const ff::likelihood fused = etaprime21(reference::purpose::call, data, device.backend_name());
    const ff::any_model model = reference::model{"etaprime21", reference::purpose::call, data.size()}.pdf();
    node_kernels separate{*model.tree(), data, device};
    check_agreement("a kernel per node", separate(fused.start()), fused.nll(), 1e-10 * std::abs(fused.nll()));
    const std::vector<double> seconds =
        side_by_side({calls_of(std::ref(separate), fused.start()), calls_of(function_of(fused), fused.start())}, 5);
    return cells{per_event(seconds[0], data.size()), per_event(seconds[1], data.size()),
                 cell(seconds[0] / seconds[1])};
  };
  tables.add("A call of etaprime21 on " + device.backend_name() + ", ns per event",
             {"a kernel per node", "fused", "ratio"}, measure);
}

inline void add_devices(size_tables& tables) {
  for (const ff::device_info& device : usable_devices()) {
    add_calls(tables, device.backend_name());
    add_node_kernels(tables, device);
    add_fits(tables, device.backend_name());
  }
}

} // namespace bench
