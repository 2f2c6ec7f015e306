// The stand-in driver's cards, memory, modules and streams.
#pragma once

#include "grid.hpp"
#include "stand_in.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

// NVIDIA's header leaves these undefined.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st {
  int architecture = 0;
  bool retained = false;

  [[nodiscard]] int most_shared_bytes() const { return architecture >= 90 ? stand_in::most_shared_bytes : 65536; }
};

struct CUfunc_st {
  CUmodule module = nullptr;
  const stand_in::kernel_entry* entry = nullptr;
  int most_shared_bytes = 49152;
};

struct CUmod_st {
  CUcontext context = nullptr;
  int file = -1;
  void* library = nullptr;
  std::list<CUfunc_st> functions{};
};

struct CUstream_st {
  /// Work runs only when the host waits for it, which is as late as a card may do it.
  struct work {
    std::function<std::string()> run; ///< returns what went wrong, if anything
    std::vector<const void*> uses;    ///< regions and modules
  };

  CUcontext context = nullptr;
  std::vector<work> queued{};
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {

/// An allocation on a card, pinned memory, or a module's variable.
struct region {
  CUcontext context = nullptr;
  std::size_t bytes = 0;
  CUmodule module = nullptr;
  std::span<unsigned char> pages{};
};

using region_map = std::map<CUdeviceptr, region>;

/// The region that holds all of these bytes, or null.
inline const region* region_of(const region_map& regions, CUdeviceptr start, std::size_t bytes) {
  auto after = regions.upper_bound(start);
  if (after == regions.begin()) return nullptr;
  --after;
  return start + bytes <= after->first + after->second.bytes ? &after->second : nullptr;
}

/// It ends at a page that cannot be touched, so that a kernel which runs past it crashes.
inline CUdeviceptr add_region(region_map& regions, CUcontext context, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t usable = (bytes + page - 1) / page * page;
  auto* const pages = static_cast<unsigned char*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + usable, page, PROT_NONE);
  std::memset(pages, poison, usable);
  const auto start = reinterpret_cast<CUdeviceptr>(pages + usable - (bytes + 7) / 8 * 8);
  regions[start] = {context, bytes, nullptr, {pages, usable + page}};
  return start;
}

struct machine {
  bool initialised = false;
  int release = std::stoi(setting("STAND_IN_DRIVER", "13000"));
  std::vector<CUctx_st> cards;
  region_map on_cards;
  region_map pinned;
  std::map<CUmodule, std::unique_ptr<CUmod_st>> modules;
  std::map<CUstream, std::unique_ptr<CUstream_st>> streams;
  grid runner;

  machine() {
    std::istringstream list{setting("STAND_IN_CARDS", "90 75")};
    for (int architecture = 0; list >> architecture;) cards.push_back({architecture});
  }

  [[nodiscard]] bool is_in_use(const void* resource) const {
    for (const auto& [handle, stream] : streams)
      for (const CUstream_st::work& work : stream->queued)
        if (std::ranges::count(work.uses, resource) != 0) return true;
    return false;
  }

  [[nodiscard]] bool knows(const CUfunc_st* function) const {
    for (const auto& [handle, module] : modules)
      for (const CUfunc_st& known : module->functions)
        if (&known == function) return true;
    return false;
  }
};

} // namespace stand_in
