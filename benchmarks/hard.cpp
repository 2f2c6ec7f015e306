// How often errors cover where a parameter moves a kink, a step or an endpoint, and what such fits cost.
#include "problems.hpp"
#include "support/rough_models.hpp"

#include <optional>

namespace bench {

void hard() {
  table("2,000 toys of each model, one thread",
        {"model", "events", "failed", "ms a toy", "coverage of each parameter, %"});
  for (const reference::rough_model& rough : reference::rough_models()) {
    const ff::toy_options options{.toys = 2000, .seed = 1, .events = rough.events, .threads = 1};
    std::optional<ff::toy_results> study;
    const double seconds = seconds_for([&] { study = ff::toy_study(rough.model, options); });
    row({rough.name, concat(rough.events), concat(study->failed()), cell(1e3 * seconds / 2000),
         ff::detail::join(study->parameters(), ", ", [&](const ff::parameter& p) {
           return concat(p.name(), ' ', decimals(100 * study->coverage(p), 0));
         })});
  }
}

} // namespace bench
