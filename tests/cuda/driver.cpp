// A stand-in for NVIDIA's driver, written against NVIDIA's own header.
//
// It refuses what that header documents as an error, and also what it leaves undefined, such as freeing memory that
// queued work still uses. Each refusal is printed too, since a destructor would ignore it.
#include "machine.hpp"

#include <cstdio>
#include <cstring>
#include <mutex>
#include <source_location>

stand_in::controls stand_in_controls;

namespace {

using namespace stand_in;

constexpr int most_threads = 512; // of a kernel with many registers
constexpr int multiprocessors = 5;

std::mutex mutex;
thread_local std::vector<CUcontext> contexts;
machine& here = *new machine; // it outlives every static object of the program
controls& seen = stand_in_controls;

struct refusal {
  CUresult code;
  std::string why{}; ///< empty where the caller is not to blame
};

void require(bool holds, CUresult code, const char* why) {
  if (!holds) throw refusal{code, why};
}

template <std::invocable Body>
CUresult serve(Body body, std::source_location call = std::source_location::current()) try {
  const std::scoped_lock lock{mutex};
  require(here.initialised, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
  body();
  return CUDA_SUCCESS;
} catch (const refusal& fault) {
  if (!fault.why.empty())
    std::fprintf(stderr, "The stand-in refuses %s: %s\n", call.function_name(), fault.why.c_str());
  return fault.code;
}

void fail_if_asked(CUresult code) {
  if (seen.calls_before_failure >= 0 && seen.calls_before_failure-- == 0) throw refusal{code};
}

CUcontext current() {
  require(!contexts.empty(), CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  return contexts.back();
}

CUctx_st& card(CUdevice number) {
  require(number >= 0 && number < std::ssize(here.cards), CUDA_ERROR_INVALID_DEVICE, "there is no such card");
  return here.cards[static_cast<std::size_t>(number)];
}

CUstream_st& own(CUstream stream) {
  require(here.streams.contains(stream), CUDA_ERROR_INVALID_HANDLE, "that is no stream of the program's");
  require(stream->context == current(), CUDA_ERROR_INVALID_HANDLE, "the stream is another context's");
  return *stream;
}

CUmod_st& own(CUmodule module) {
  require(here.modules.contains(module), CUDA_ERROR_INVALID_HANDLE, "that is no module");
  require(module->context == current(), CUDA_ERROR_INVALID_CONTEXT, "the module is another context's");
  return *module;
}

CUfunc_st& own(CUfunction function) {
  require(here.knows(function), CUDA_ERROR_INVALID_HANDLE, "that is no function");
  own(function->module);
  return *function;
}

/// What must last for as long as these bytes are in use.
const void* on_card(CUdeviceptr start, std::size_t bytes) {
  const region* const found = region_of(here.on_cards, start, bytes);
  require(found != nullptr && found->context == current(), CUDA_ERROR_INVALID_VALUE,
          "it is not this card's memory");
  return found->module != nullptr ? static_cast<const void*>(found->module) : found;
}

void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); } // NOLINT(performance-no-int-to-ptr)

void finish(CUstream_st& stream) {
  ++seen.waits;
  for (const CUstream_st::work& work : std::exchange(stream.queued, {}))
    if (const std::string fault = work.run(); !fault.empty()) throw refusal{CUDA_ERROR_LAUNCH_FAILED, fault};
}

void queue_copy(CUstream stream, void* to, const void* from, std::size_t bytes, std::vector<const void*> uses) {
  fail_if_asked(CUDA_ERROR_ECC_UNCORRECTABLE);
  own(stream).queued.push_back({[=] { return std::memcpy(to, from, bytes), std::string{}; }, std::move(uses)});
}

const region* pinned(const void* start, std::size_t bytes) {
  require(start != nullptr, CUDA_ERROR_INVALID_VALUE, "the host's address is null");
  return region_of(here.pinned, reinterpret_cast<CUdeviceptr>(start), bytes);
}

CUdeviceptr allocate(region_map& regions, std::size_t bytes, std::size_t& in_use) {
  require(bytes != 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
  fail_if_asked(CUDA_ERROR_OUT_OF_MEMORY);
  if (in_use + bytes > seen.capacity) throw refusal{CUDA_ERROR_OUT_OF_MEMORY};
  const CUdeviceptr start = add_region(regions, current(), bytes);
  in_use += bytes;
  return start;
}

void release(region_map& regions, CUdeviceptr start, std::size_t& in_use) {
  const auto found = regions.find(start);
  require(found != regions.end() && found->second.module == nullptr, CUDA_ERROR_INVALID_VALUE,
          "it was not allocated");
  require(found->second.context == current(), CUDA_ERROR_INVALID_CONTEXT, "it is another context's");
  require(!here.is_in_use(&found->second), CUDA_ERROR_ILLEGAL_ADDRESS, "queued work still uses it");
  in_use -= found->second.bytes;
  munmap(found->second.pages.data(), found->second.pages.size());
  regions.erase(found);
}

} // namespace

CUresult cuInit(unsigned flags) {
  const std::scoped_lock lock{mutex};
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  here.initialised = !here.cards.empty();
  return here.initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* number) {
  *number = here.release;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult code, const char** text) {
  static const std::map<CUresult, const char*> known{{CUDA_ERROR_OUT_OF_MEMORY, "out of memory"},
                                                     {CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"}};
  *text = known.contains(code) ? known.at(code) : nullptr;
  return *text != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int* count) {
  return serve([&] { *count = static_cast<int>(here.cards.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int number) {
  return serve([&] { card(*device = number); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return serve(
      [&] { std::snprintf(name, static_cast<std::size_t>(length), "Stand-in %d", card(device).architecture); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  return serve([&] { *bytes = (card(device), controls{}.capacity); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return serve([&] {
    const CUctx_st& of = card(device);
    const bool prohibited = setting("STAND_IN_PROHIBITED", "") == std::to_string(device);
    const std::map<CUdevice_attribute, int> known{
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, multiprocessors},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, prohibited ? CU_COMPUTEMODE_PROHIBITED : CU_COMPUTEMODE_DEFAULT},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, of.architecture / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, of.architecture % 10},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, of.most_shared_bytes()}};
    require(known.contains(attribute), CUDA_ERROR_INVALID_VALUE, "it does not know that attribute");
    *value = known.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serve([&] {
    card(device).retained = true;
    *context = &card(device);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve([&] {
    require(std::ranges::any_of(here.cards, [&](const CUctx_st& c) { return &c == context && c.retained; }),
            CUDA_ERROR_INVALID_CONTEXT, "that is no retained context");
    contexts.push_back(context);
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve([&] {
    *context = current();
    contexts.pop_back();
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return serve([&] {
    require(flags == CU_STREAM_DEFAULT || flags == CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "bad flags");
    fail_if_asked(CUDA_ERROR_OUT_OF_MEMORY);
    auto made = std::make_unique<CUstream_st>(CUstream_st{current()});
    *stream = made.get();
    here.streams[*stream] = std::move(made);
    ++seen.streams;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return serve([&] { finish(own(stream)); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return serve([&] {
    finish(own(stream));
    here.streams.erase(stream);
    --seen.streams;
  });
}

CUresult cuMemAlloc(CUdeviceptr* start, std::size_t bytes) {
  return serve([&] { *start = allocate(here.on_cards, bytes, seen.bytes_in_use); });
}

CUresult cuMemFree(CUdeviceptr start) {
  return serve([&] { release(here.on_cards, start, seen.bytes_in_use); });
}

CUresult cuMemAllocHost(void** start, std::size_t bytes) {
  return serve([&] { *start = pointer(allocate(here.pinned, bytes, seen.pinned_bytes)); });
}

CUresult cuMemFreeHost(void* start) {
  return serve([&] { release(here.pinned, reinterpret_cast<CUdeviceptr>(start), seen.pinned_bytes); });
}

/// From pageable memory it may make the host wait, and it may not: so it counts as a wait, and is none.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return serve([&] {
    queue_copy(stream, pointer(to), from, bytes, {on_card(to, bytes), pinned(from, bytes)});
    if (pinned(from, bytes) == nullptr) ++seen.waits;
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve([&] {
    queue_copy(stream, to, pointer(from), bytes, {on_card(from, bytes), pinned(to, bytes)});
    if (pinned(to, bytes) == nullptr) ++seen.waits;
    ++seen.reads;
    seen.bytes_read += bytes;
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return serve(
      [&] { queue_copy(stream, pointer(to), pointer(from), bytes, {on_card(to, bytes), on_card(from, bytes)}); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve([&] {
    const int architecture = current()->architecture;
    image_header header;
    require(image != nullptr && std::strcmp(static_cast<const char*>(image), header.magic) == 0,
            CUDA_ERROR_INVALID_IMAGE, "that is no image");
    std::memcpy(&header, image, sizeof header);
    require(header.architecture <= architecture &&
                (!header.is_machine_code || header.architecture / 10 == architecture / 10),
            CUDA_ERROR_NO_BINARY_FOR_GPU, "the image is for another architecture");
    require(header.release / 1000 <= here.release / 1000, CUDA_ERROR_INVALID_IMAGE,
            "the image is of a later release");
    require(header.is_machine_code || header.release <= here.release, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
            "the PTX is of a later release");
    fail_if_asked(CUDA_ERROR_OUT_OF_MEMORY);

    // A file of its own gives each module its own variables.
    auto made = std::make_unique<CUmod_st>(CUmod_st{current(), memfd_create("module", MFD_CLOEXEC)});
    if (write(made->file, static_cast<const char*>(image) + sizeof header, header.bytes) > 0)
      made->library = dlopen(("/proc/self/fd/" + std::to_string(made->file)).c_str(), RTLD_NOW);
    require(made->library != nullptr, CUDA_ERROR_INVALID_IMAGE, "the host cannot load it");
    *module = made.get();
    here.modules[*module] = std::move(made);
    ++seen.modules;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return serve([&] {
    require(!here.is_in_use(&own(module)), CUDA_ERROR_ILLEGAL_ADDRESS, "queued work still uses it");
    std::erase_if(here.on_cards, [&](const auto& entry) { return entry.second.module == module; });
    dlclose(module->library);
    close(module->file);
    here.modules.erase(module);
    --seen.modules;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve([&] {
    const void* const entry = dlsym(own(module).library, (std::string{"stand_in_kernel_"} + name).c_str());
    require(entry != nullptr, CUDA_ERROR_NOT_FOUND, "there is no such kernel");
    *function = &module->functions.emplace_back(CUfunc_st{module, static_cast<const kernel_entry*>(entry)});
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* start, std::size_t* bytes, CUmodule module, const char* name) {
  return serve([&] {
    void* const variable = dlsym(own(module).library, name);
    require(variable != nullptr, CUDA_ERROR_NOT_FOUND, "there is no such variable");
    Dl_info ignored{};
    void* symbol = nullptr;
    dladdr1(variable, &ignored, &symbol, RTLD_DL_SYMENT);
    *start = reinterpret_cast<CUdeviceptr>(variable);
    *bytes = static_cast<const ElfW(Sym)*>(symbol)->st_size;
    require(*bytes <= 65536, CUDA_ERROR_INVALID_IMAGE, "it does not fit into constant memory");
    here.on_cards[*start] = {current(), *bytes, module};
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve([&] {
    own(function);
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CUDA_ERROR_INVALID_VALUE, "an unknown attribute");
    *value = most_threads;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return serve([&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_INVALID_VALUE,
            "it is read-only");
    require(value >= 0 && value <= current()->most_shared_bytes(), CUDA_ERROR_INVALID_VALUE, "the card has less");
    own(function).most_shared_bytes = value;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     std::size_t shared_bytes) {
  return serve([&] {
    own(function);
    require(threads > 0, CUDA_ERROR_INVALID_VALUE, "a block has no threads");
    *blocks = std::min(
        {32, 1024 / threads, current()->most_shared_bytes() / std::max(1, static_cast<int>(shared_bytes))});
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** extra) {
  return serve([&] {
    const kernel_entry& kernel = *own(function).entry;
    require(blocks_y * blocks_z * threads_y * threads_z == 1, CUDA_ERROR_NOT_SUPPORTED, "it has one dimension");
    require(blocks >= 1 && blocks < 1U << 31U && threads >= 1 && threads <= 1024, CUDA_ERROR_INVALID_VALUE,
            "bad sizes");
    require(threads <= most_threads, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the kernel cannot have so many threads");
    require(std::cmp_less_equal(shared_bytes, function->most_shared_bytes), CUDA_ERROR_INVALID_VALUE,
            "the kernel has not asked for so much shared memory");
    require(arguments != nullptr && extra == nullptr, CUDA_ERROR_INVALID_VALUE, "it takes arguments as pointers");
    fail_if_asked(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);

    void* const library = function->module->library;
    launch work{&kernel,
                static_cast<thread_state*>(dlsym(library, "stand_in_thread")),
                static_cast<unsigned char*>(dlsym(library, "local_memory")),
                blocks,
                threads,
                shared_bytes,
                std::vector<unsigned long>(kernel.parameters)};
    std::vector<const void*> uses{function->module};
    for (unsigned i = 0; i < kernel.parameters; ++i) {
      std::memcpy(&work.arguments[i], arguments[i], kernel.bytes[i]);
      if (kernel.is_pointer[i] && work.arguments[i] != 0) uses.push_back(on_card(work.arguments[i], 1));
    }
    own(stream).queued.push_back({[work]() mutable { return here.runner.run(work); }, uses});
    ++seen.launches;
    seen.most_blocks = std::max<std::size_t>(seen.most_blocks, blocks);
  });
}
