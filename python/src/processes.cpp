#include "processes.hpp"

#include <pthread.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace fusefit::python {
namespace {

enum class device_use : std::uint8_t { none, listed, chosen };

std::atomic own_use = device_use::none;
device_use parents_use = device_use::none;

void refuse_after(device_use use) {
  if (parents_use >= use)
    throw backend_error("this process was forked from one that had started CUDA or OpenCL, whose drivers do not "
                        "survive that: start workers with multiprocessing.get_context(\"spawn\")");
}

void start_drivers(device_use use) {
  refuse_after(device_use::listed);
  if (own_use < use) own_use = use;
}

bool names_device(std::string_view text) {
  const std::string words = detail::lower_case(std::string{text});
  for (const char* const word : {"cuda", "opencl", "hybrid"})
    if (words.find(word) != std::string::npos) return true;
  return false;
}

void end_threads() {
#ifdef _OPENMP
  omp_pause_resource_all(omp_pause_soft);
#endif
}

} // namespace

void prepare_for_forks() {
  pthread_atfork(end_threads, nullptr, [] { parents_use = own_use; });
}

void refuse_inherited_devices() { refuse_after(device_use::chosen); }

backend choose_backend(const std::optional<std::string>& text) {
  const char* const variable = std::getenv("FUSEFIT_BACKEND"); // NOLINT(concurrency-mt-unsafe): under the GIL
  if (names_device(text.value_or(variable != nullptr ? variable : ""))) start_drivers(device_use::listed);
  backend chosen = text ? backend{*text} : backend{};
  if (names_device(chosen.name())) start_drivers(device_use::chosen);
  return chosen;
}

std::vector<device_info> list_devices() {
  start_drivers(device_use::listed);
  return devices();
}

} // namespace fusefit::python
