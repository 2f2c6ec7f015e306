// Two of the reference models as typed trees.
#pragma once

#include "support/reference_models.hpp"

namespace reference {

inline auto typed_mass(const model& p) {
  return ff::mix(p["fsig"], ff::shapes::gaussian{p.m, p["mean"], p["sigma"]},
                 ff::shapes::exponential{p.m, p["slope"]});
}

inline auto typed_etaprime21(const model& p) {
  const auto bell = [&](const ff::observable& x, const std::string& stem) {
    return ff::shapes::gaussian{x, p[stem + "_mean"], p[stem + "_sigma"]};
  };
  const auto line = [&](const ff::observable& x, const std::string& stem) {
    ff::shapes::polynomial made{x, p[stem + "_a1"]};
    if (p.parameters.contains(stem + "_a2")) made.a.push_back(p[stem + "_a2"]);
    return made;
  };
  const auto edge = [&](const std::string& stem) { return ff::shapes::argus{p.mes, p["m0"], p[stem + "_c"]}; };
  return p["n_sig"] * (bell(p.mes, "sig_mes") * bell(p.de, "sig_de") * bell(p.fisher, "sig_f")) +
         p["n_feed"] * (bell(p.mes, "feed_mes") * line(p.de, "feed_de") * bell(p.fisher, "feed_f")) +
         p["n_rare"] * (edge("rare") * line(p.de, "rare_de") * bell(p.fisher, "rare_f")) +
         p["n_charm"] * (edge("charm") * line(p.de, "charm_de") * line(p.fisher, "charm_f")) +
         p["n_cont"] * (edge("cont") * line(p.de, "cont_de") * bell(p.fisher, "cont_f"));
}

} // namespace reference
