// A typed tree inlined into one plain loop, beside the cpu backend.
#include "problems.hpp"
#include "support/typed_models.hpp"

namespace bench {
namespace {

template <std::invocable<const reference::model&> MakeTree>
void plain_rows(const std::string& name, const MakeTree& make_tree) {
  for (const std::size_t events : {1000U, 100'000U}) {
    const auto tree = make_tree(reference::model{name, reference::purpose::call, events});
    const ff::dataset data = events_of(name, events);
    const ff::likelihood like{tree, data, ff::backend{"direct:1"}};
    const double expected = like.nll();
    const task plain_call = [&] {
      check_agreement("plain_nll of " + name, ff::plain_nll(tree, data), expected, 1e-12 * std::abs(expected));
    };
    const std::vector<double> seconds = side_by_side({plain_call, calls_of(function_of(like), like.start())}, 15);
    row({name, concat(events), per_event(seconds[0], events), per_event(seconds[1], events),
         cell(seconds[0] / seconds[1])});
  }
}

} // namespace

void plain() {
  table("A call on one thread, ns per event", {"model", "events", "plain_nll", "direct:1", "ratio"});
  plain_rows("mass", reference::typed_mass);
  plain_rows("etaprime21", reference::typed_etaprime21);
}

} // namespace bench
