// The part of NVIDIA's driver API that the library calls, declared here so that users need no CUDA headers.
#pragma once

#include <fusefit/backend/cuda/shared_library.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail::cuda {

using status = int;            ///< 0 for success
using handle = void*;          ///< of a context, a stream, a module or a function
using address = std::uint64_t; ///< in a card's memory

inline constexpr status out_of_memory = 2;
inline constexpr unsigned non_blocking_stream = 1;
inline constexpr int prohibited_mode = 2;

namespace card_attribute {
inline constexpr int multiprocessors = 16;
inline constexpr int compute_mode = 20;
inline constexpr int major_capability = 75;
inline constexpr int minor_capability = 76;
inline constexpr int most_shared_bytes = 97; ///< of a block whose kernel asks for them
} // namespace card_attribute

namespace function_attribute {
inline constexpr int most_threads = 0;
inline constexpr int most_dynamic_shared_bytes = 8;
} // namespace function_attribute

/// A release of CUDA, such as 12.4.
struct version {
  int major = 0;
  int minor = 0;

  [[nodiscard]] std::string text() const { return concat(major, '.', minor); }
};

struct driver {
  shared_library library{"libcuda.so.1"};

  status (*init)(unsigned flags) = library["cuInit"];
  status (*get_version)(int* number) = library["cuDriverGetVersion"];
  status (*error_string)(status, const char** text) = library["cuGetErrorString"];

  status (*count_cards)(int* count) = library["cuDeviceGetCount"];
  status (*get_card)(int* card, int number) = library["cuDeviceGet"];
  status (*card_name)(char* name, int length, int card) = library["cuDeviceGetName"];
  status (*card_memory)(std::size_t* bytes, int card) = library["cuDeviceTotalMem_v2"];
  status (*card_attribute)(int* value, int attribute, int card) = library["cuDeviceGetAttribute"];

  status (*retain_context)(handle* context, int card) = library["cuDevicePrimaryCtxRetain"];
  status (*push_context)(handle context) = library["cuCtxPushCurrent_v2"];
  status (*pop_context)(handle* context) = library["cuCtxPopCurrent_v2"];

  status (*create_stream)(handle* stream, unsigned flags) = library["cuStreamCreate"];
  status (*wait_for_stream)(handle stream) = library["cuStreamSynchronize"];
  status (*destroy_stream)(handle stream) = library["cuStreamDestroy_v2"];

  status (*allocate)(address* start, std::size_t bytes) = library["cuMemAlloc_v2"];
  status (*release)(address start) = library["cuMemFree_v2"];
  status (*allocate_pinned)(void** start, std::size_t bytes) = library["cuMemAllocHost_v2"];
  status (*release_pinned)(void* start) = library["cuMemFreeHost"];
  status (*copy_in)(address to, const void* from, std::size_t bytes,
                    handle stream) = library["cuMemcpyHtoDAsync_v2"];
  status (*copy_out)(void* to, address from, std::size_t bytes, handle stream) = library["cuMemcpyDtoHAsync_v2"];
  status (*copy_within)(address to, address from, std::size_t bytes,
                        handle stream) = library["cuMemcpyDtoDAsync_v2"];

  status (*load_module)(handle* module, const void* image) = library["cuModuleLoadData"];
  status (*unload_module)(handle module) = library["cuModuleUnload"];
  status (*find_function)(handle* function, handle module, const char* name) = library["cuModuleGetFunction"];
  status (*find_variable)(address* start, std::size_t* bytes, handle module,
                          const char* name) = library["cuModuleGetGlobal_v2"];
  status (*function_attribute)(int* value, int attribute, handle function) = library["cuFuncGetAttribute"];
  status (*set_function_attribute)(handle function, int attribute, int value) = library["cuFuncSetAttribute"];
  status (*blocks_at_once)(int* blocks, handle function, int threads,
                           std::size_t shared_bytes) = library["cuOccupancyMaxActiveBlocksPerMultiprocessor"];
  status (*launch)(handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, handle stream, void** arguments,
                   void** extra) = library["cuLaunchKernel"];

  /// In the driver's own words.
  [[nodiscard]] std::string explain(status code) const {
    const char* text = nullptr;
    return concat(error_string(code, &text) == 0 ? text : "an unknown error", " (CUDA error ", code, ')');
  }

  void check(status code, std::string_view doing) const {
    if (code != 0) throw backend_error(concat("NVIDIA's driver failed while ", doing, ": ", explain(code)));
  }

  [[nodiscard]] int attribute_of(int card, int which) const {
    int value = 0;
    check(card_attribute(&value, which, card), "describing a card");
    return value;
  }

  /// Such as 90 for sm_90.
  [[nodiscard]] int architecture_of(int card) const {
    return 10 * attribute_of(card, card_attribute::major_capability) +
           attribute_of(card, card_attribute::minor_capability);
  }

  /// The driver's handle for each card, in the order of their numbers.
  [[nodiscard]] std::vector<int> cards() const {
    int count = 0;
    check(count_cards(&count), "counting the cards");
    std::vector<int> all(static_cast<std::size_t>(count));
    for (int number = 0; int& card : all) check(get_card(&card, number++), "describing a card");
    return all;
  }

  /// The newest release of CUDA that it serves.
  [[nodiscard]] version newest_release() const {
    int number = 0;
    check(get_version(&number), "telling its version");
    return {number / 1000, number % 1000 / 10};
  }
};

} // namespace fusefit::detail::cuda
