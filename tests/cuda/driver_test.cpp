// Holds the library's declarations to NVIDIA's headers, and shows that the stand-in driver does refuse.
#include "support/catch.hpp"

#include <fusefit/backend/cuda/runtime.hpp>

#include <cuda.h>
#include <nvrtc.h>

#include <array>
#include <type_traits>

namespace {

namespace cuda = fusefit::detail::cuda;

/// Whether two types are passed alike: as numbers of one size, or as pointers to such, or to what is opaque.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return is_alike<std::remove_cv_t<std::remove_pointer_t<Ours>>,
                    std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
  else if constexpr (std::is_void_v<Ours>)
    return std::is_void_v<Theirs> || std::is_class_v<Theirs>;
  else
    return !std::is_pointer_v<Ours> && !std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
}

template <class OurResult, class... Ours, class TheirResult, class... Theirs>
bool is_same_function(OurResult (*ours)(Ours...), TheirResult (*theirs)(Theirs...)) {
  return is_alike<OurResult, TheirResult>() && (is_alike<Ours, Theirs>() && ...) &&
         reinterpret_cast<void*>(ours) == reinterpret_cast<void*>(theirs);
}

} // namespace

TEST_CASE("the driver's functions and numbers are those of cuda.h") {
  const cuda::driver api;
  CHECK(is_same_function(api.init, cuInit));
  CHECK(is_same_function(api.get_version, cuDriverGetVersion));
  CHECK(is_same_function(api.error_string, cuGetErrorString));
  CHECK(is_same_function(api.count_cards, cuDeviceGetCount));
  CHECK(is_same_function(api.get_card, cuDeviceGet));
  CHECK(is_same_function(api.card_name, cuDeviceGetName));
  CHECK(is_same_function(api.card_memory, cuDeviceTotalMem));
  CHECK(is_same_function(api.card_attribute, cuDeviceGetAttribute));
  CHECK(is_same_function(api.retain_context, cuDevicePrimaryCtxRetain));
  CHECK(is_same_function(api.push_context, cuCtxPushCurrent));
  CHECK(is_same_function(api.pop_context, cuCtxPopCurrent));
  CHECK(is_same_function(api.create_stream, cuStreamCreate));
  CHECK(is_same_function(api.wait_for_stream, cuStreamSynchronize));
  CHECK(is_same_function(api.destroy_stream, cuStreamDestroy));
  CHECK(is_same_function(api.allocate, cuMemAlloc));
  CHECK(is_same_function(api.release, cuMemFree));
  CHECK(is_same_function(api.allocate_pinned, cuMemAllocHost));
  CHECK(is_same_function(api.release_pinned, cuMemFreeHost));
  CHECK(is_same_function(api.copy_in, cuMemcpyHtoDAsync));
  CHECK(is_same_function(api.copy_out, cuMemcpyDtoHAsync));
  CHECK(is_same_function(api.copy_within, cuMemcpyDtoDAsync));
  CHECK(is_same_function(api.load_module, cuModuleLoadData));
  CHECK(is_same_function(api.unload_module, cuModuleUnload));
  CHECK(is_same_function(api.find_function, cuModuleGetFunction));
  CHECK(is_same_function(api.find_variable, cuModuleGetGlobal));
  CHECK(is_same_function(api.function_attribute, cuFuncGetAttribute));
  CHECK(is_same_function(api.set_function_attribute, cuFuncSetAttribute));
  CHECK(is_same_function(api.blocks_at_once, cuOccupancyMaxActiveBlocksPerMultiprocessor));
  CHECK(is_same_function(api.launch, cuLaunchKernel));

  CHECK(cuda::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(cuda::non_blocking_stream == CU_STREAM_NON_BLOCKING);
  CHECK(cuda::prohibited_mode == CU_COMPUTEMODE_PROHIBITED);
  CHECK(cuda::card_attribute::multiprocessors == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  CHECK(cuda::card_attribute::compute_mode == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
  CHECK(cuda::card_attribute::major_capability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  CHECK(cuda::card_attribute::minor_capability == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  CHECK(cuda::card_attribute::most_shared_bytes == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  CHECK(cuda::function_attribute::most_threads == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  CHECK(cuda::function_attribute::most_dynamic_shared_bytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
}

TEST_CASE("NVRTC's functions are those of nvrtc.h") {
  const cuda::compiler::functions api{cuda::shared_library{cuda::environment("FUSEFIT_NVRTC", "")}};
  CHECK(is_same_function(api.get_version, nvrtcVersion));
  CHECK(is_same_function(api.error_string, nvrtcGetErrorString));
  CHECK(is_same_function(api.count_architectures, nvrtcGetNumSupportedArchs));
  CHECK(is_same_function(api.get_architectures, nvrtcGetSupportedArchs));
  CHECK(is_same_function(api.create, nvrtcCreateProgram));
  CHECK(is_same_function(api.destroy, nvrtcDestroyProgram));
  CHECK(is_same_function(api.compile, nvrtcCompileProgram));
  CHECK(is_same_function(api.log_size, nvrtcGetProgramLogSize));
  CHECK(is_same_function(api.get_log, nvrtcGetProgramLog));
  CHECK(is_same_function(api.cubin_size, nvrtcGetCUBINSize));
  CHECK(is_same_function(api.get_cubin, nvrtcGetCUBIN));
  CHECK(is_same_function(api.ptx_size, nvrtcGetPTXSize));
  CHECK(is_same_function(api.get_ptx, nvrtcGetPTX));
}

TEST_CASE("the stand-in refuses calls that are errors") {
  int count = 0;
  CHECK(cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED);
  const auto& cards = cuda::installation::get().cards();
  CUdeviceptr memory = 0;
  CHECK(cuMemAlloc(&memory, 8) == CUDA_ERROR_INVALID_CONTEXT);

  const cuda::stream first{*cards.at(0)};
  const cuda::stream second{*cards.at(1)};
  auto* const stream = static_cast<CUstream>(first.get());
  REQUIRE(cuCtxPushCurrent(static_cast<CUcontext>(cards[0]->context())) == CUDA_SUCCESS);
  CHECK(cuMemAlloc(&memory, 0) == CUDA_ERROR_INVALID_VALUE);
  REQUIRE(cuMemAlloc(&memory, 8) == CUDA_SUCCESS);
  std::array<double, 2> values{};
  CHECK(cuMemcpyHtoDAsync(memory, values.data(), 16, stream) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuMemcpyHtoDAsync(memory, values.data(), 8, static_cast<CUstream>(second.get())) ==
        CUDA_ERROR_INVALID_HANDLE);
  CHECK(cuMemcpyHtoDAsync(memory, values.data(), 8, stream) == CUDA_SUCCESS);
  CHECK(cuMemFree(memory) == CUDA_ERROR_ILLEGAL_ADDRESS);

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  const auto image = cards[0]->image_of("\nkernel void k(double* x) { if (threadIdx.x == 1) __syncthreads(); }");
  CHECK(cuModuleLoadData(&module, cards[1]->image_of("")->c_str()) == CUDA_ERROR_NO_BINARY_FOR_GPU);
  REQUIRE(cuModuleLoadData(&module, image->c_str()) == CUDA_SUCCESS);
  CHECK(cuModuleGetFunction(&function, module, "other") == CUDA_ERROR_NOT_FOUND);
  REQUIRE(cuModuleGetFunction(&function, module, "k") == CUDA_SUCCESS);
  const auto launch = [&](unsigned blocks, unsigned threads, unsigned shared_bytes, void* argument) {
    return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, &argument, nullptr);
  };
  double* on_host = values.data();
  CHECK(launch(0, 1, 0, &memory) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(1, 1024, 0, &memory) == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  CHECK(launch(1, 1, 50'000, &memory) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(1, 1, 0, static_cast<void*>(&on_host)) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch(1, 2, 0, &memory) == CUDA_SUCCESS);
  CHECK(cuStreamSynchronize(stream) == CUDA_ERROR_LAUNCH_FAILED); // only one thread met the barrier
  CHECK(cuMemFree(memory) == CUDA_SUCCESS);
  CHECK(cuMemFree(memory) == CUDA_ERROR_INVALID_VALUE);
}
