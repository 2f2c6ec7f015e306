// NVRTC, which compiles a kernel's text for a card at run time.
#pragma once

#include <fusefit/backend/cuda/driver.hpp>
#include <fusefit/backend/device/embedded.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace fusefit::detail::cuda {

class compiler {
public:
  struct output {
    std::string image; ///< for the driver to load
    std::string log;   ///< has the registers and spills of each function
  };

  explicit compiler(shared_library nvrtc) : api_{std::move(nvrtc)} {
    int count = 0;
    check(api_.get_version(&release_.major, &release_.minor));
    check(api_.count_architectures(&count));
    architectures_.resize(static_cast<std::size_t>(count));
    check(api_.get_architectures(architectures_.data()));
    // Some releases look for this only on the loader's path, where they themselves may not be.
    api_.library.load_neighbour("nvrtcVersion", "libnvrtc-builtins.so." + release_.text());
  }

  [[nodiscard]] version release() const { return release_; }
  /// Such as 90 for sm_90, from the oldest.
  [[nodiscard]] const std::vector<int>& architectures() const { return architectures_; }

  /// Machine code, which any driver of the same major release can load. For a card that is newer than NVRTC it is
  /// PTX, which the driver compiles further. The card must not be older than all of architectures().
  [[nodiscard]] output compile(const std::string& source, int architecture) const {
    const int known = *(std::ranges::upper_bound(architectures_, architecture) - 1);
    const bool exact = known == architecture;
    const std::string target = concat("--gpu-architecture=", exact ? "sm_" : "compute_", known);
    const std::array options{target.c_str(), "--std=c++17", "--disable-warnings", "--ptxas-options=-v"};

    handle program = nullptr;
    const std::string text = concat(device::files::cuda, source);
    check(api_.create(&program, text.c_str(), "fusefit.cu", 0, nullptr, nullptr));
    const std::unique_ptr<handle, status (*)(handle*)> owner{&program, api_.destroy};
    const status outcome = api_.compile(program, static_cast<int>(options.size()), options.data());
    std::string log = fetch(program, api_.log_size, api_.get_log);
    log.pop_back(); // its closing 0
    if (outcome != 0)
      throw backend_error(concat("a kernel does not compile (", api_.error_string(outcome), "):\n", log));
    return {exact ? fetch(program, api_.cubin_size, api_.get_cubin) : fetch(program, api_.ptx_size, api_.get_ptx),
            std::move(log)};
  }

  using size_function = status(handle program, std::size_t* bytes);
  using text_function = status(handle program, char* text);

  struct functions {
    shared_library library;

    status (*get_version)(int* major, int* minor) = library["nvrtcVersion"];
    const char* (*error_string)(status) = library["nvrtcGetErrorString"];
    status (*count_architectures)(int* count) = library["nvrtcGetNumSupportedArchs"];
    status (*get_architectures)(int* list) = library["nvrtcGetSupportedArchs"];
    status (*create)(handle* program, const char* source, const char* name, int headers, const char* const* texts,
                     const char* const* names) = library["nvrtcCreateProgram"];
    status (*destroy)(handle* program) = library["nvrtcDestroyProgram"];
    status (*compile)(handle program, int count, const char* const* options) = library["nvrtcCompileProgram"];
    size_function* log_size = library["nvrtcGetProgramLogSize"];
    text_function* get_log = library["nvrtcGetProgramLog"];
    size_function* cubin_size = library["nvrtcGetCUBINSize"];
    text_function* get_cubin = library["nvrtcGetCUBIN"];
    size_function* ptx_size = library["nvrtcGetPTXSize"];
    text_function* get_ptx = library["nvrtcGetPTX"];
  };

private:
  void check(status code) const {
    if (code != 0) throw backend_error(concat("NVRTC failed: ", api_.error_string(code)));
  }

  std::string fetch(handle program, size_function* size, text_function* get) const {
    std::size_t bytes = 0;
    check(size(program, &bytes));
    std::string text(std::max<std::size_t>(bytes, 1), '\0');
    check(get(program, text.data()));
    return text;
  }

  functions api_;
  version release_;
  std::vector<int> architectures_;
};

} // namespace fusefit::detail::cuda
