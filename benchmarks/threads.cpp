// What a second thread gains, beside what the machine's second core has to give.
#include "problems.hpp"

#include <thread>

namespace bench {
namespace {

/// `make(threads)` gives the work. The control does two separate one-thread copies of it at once.
void threads_row(const std::string& name, const std::function<task(std::size_t)>& make) {
  const auto control = [first = make(1), second = make(1)] {
    const std::jthread other{second};
    first();
  };
  const std::vector<double> seconds = side_by_side({make(1), make(2), control}, 15);
  row({name, cell(seconds[0] / seconds[1]), cell(2 * seconds[0] / seconds[2])});
}

} // namespace

void threads() {
  table("Speed over one thread's", {"work", "two threads", "two independent copies"});
  for (const std::string& name : reference::names)
    threads_row(
        "calls of " + name + ", 1,000,000 events", [&, data = events_of(name, 1'000'000)](std::size_t count) {
          const ff::likelihood like{reference::model{name}.pdf(), data, ff::backend{concat("direct:", count)}};
          return [call = calls_of(function_of(like), like.start())] {
            for (int repeat = 0; repeat < 20; ++repeat) call();
          };
        });
  for (const auto& [toys, events] : {std::pair{2000U, 1000U}, {100U, 100'000U}})
    threads_row(concat(toys, " toys of ", events, " events"), [&](std::size_t count) {
      return [options = ff::toy_options{.toys = toys, .seed = 1, .events = events, .threads = count},
              model = reference::model{"mass"}.pdf()] { ff::toy_study(model, options); };
    });
}

} // namespace bench
