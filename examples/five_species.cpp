// The demo: five species in three observables, shaped like a search for B -> eta' K. The values are invented.
//
//   five_species [PLOT.svg]
#include <fusefit/fusefit.hpp>

#include <chrono>
#include <iostream>

namespace ff = fusefit;

int main(int argc, char** argv) try {
  const ff::observable mes{"mes", 5.25, 5.29, {.label = "Beam-constrained mass", .unit = "GeV"}};
  const ff::observable de{"de", -0.2, 0.2};
  const ff::observable fisher{"fisher", -3, 3};
  const auto positive = [](const char* name, double value) { return ff::parameter{name, value, {.min = 0}}; };
  const auto free = [](const char* name, double value) { return ff::parameter{name, value}; };
  const double endpoint = 5.291;

  const auto signal = ff::gaussian(mes, free("sig_mes_mean", 5.2795), positive("sig_mes_sigma", 0.0027)) *
                      ff::gaussian(de, free("sig_de_mean", 0), positive("sig_de_sigma", 0.025)) *
                      ff::gaussian(fisher, free("sig_f_mean", -0.6), positive("sig_f_sigma", 0.55));
  const auto feed = ff::gaussian(mes, 5.278, 0.006) * ff::polynomial(de, -2) * ff::gaussian(fisher, -0.45, 0.65);
  const auto rare =
      ff::argus(mes, endpoint, free("rare_c", -80)) * ff::polynomial(de, -3.5, 6) * ff::gaussian(fisher, -0.5, 0.6);
  const auto charm =
      ff::argus(mes, endpoint, -45) * ff::polynomial(de, -1.5, 10) * ff::polynomial(fisher, -0.15, -0.05);
  const auto continuum = ff::argus(mes, endpoint, free("cont_c", -20)) *
                         ff::polynomial(de, free("cont_de_a1", -1.2)) *
                         ff::gaussian(fisher, free("cont_f_mean", 0.5), positive("cont_f_sigma", 0.7));
  const auto model = positive("n_sig", 10'000) * ff::named("Signal", signal) +
                     positive("n_feed", 5'000) * ff::named("Feed-across", feed) +
                     positive("n_rare", 8'000) * ff::named("Rare B", rare) +
                     positive("n_charm", 12'000) * ff::named("Charm", charm) +
                     positive("n_cont", 65'000) * ff::named("Continuum", continuum);

  const ff::dataset data = ff::generate(model, {.seed = 1});
  const auto start = std::chrono::steady_clock::now();
  const ff::likelihood like{model, data};
  const ff::fit_result result = ff::fit(like);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  std::cout << result << "That took " << taken.count() << " ms on " << like.describe() << '\n';

  const char* const file = argc > 1 ? argv[1] : "five_species.svg";
  ff::plot(model, data, result, mes, {.bins = 40, .cuts = {de.within({{-0.06, 0.06}}), fisher.within({{-3, 0.3}})}})
      .save(file);
  std::cout << "The plot is in " << file << '\n';
  return result.valid() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
