// A library that is loaded at run time, so that a program needs it neither to link nor to start.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <dlfcn.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fusefit::detail::cuda {

/// It is never unloaded: a driver keeps threads and exit handlers of its own.
class shared_library {
public:
  /// Throws backend_error, with the loader's reason.
  explicit shared_library(std::string file) : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr)
      throw backend_error(dlerror()); // NOLINT(concurrency-mt-unsafe): each thread has its own
  }

  /// Converts to a pointer to any function.
  struct address {
    void* start = nullptr;

    template <class Function>
      requires std::is_function_v<Function>
    operator Function*() const { // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Function*>(start);
    }
  };

  address operator[](const char* function) const {
    void* const start = dlsym(handle_, function);
    if (start == nullptr) throw backend_error(concat(file_, " is too old: it has no ", function));
    return {start};
  }

  /// Loads a file of its own folder if there is one, so that it is found when this library asks for it by name.
  void load_neighbour(const char* any_function, const std::string& file) const {
    Dl_info self{};
    if (dladdr((*this)[any_function].start, &self) == 0) return;
    const std::string_view path = self.dli_fname;
    dlopen(concat(path.substr(0, path.rfind('/') + 1), file).c_str(), RTLD_NOW);
  }

private:
  std::string file_;
  void* handle_;
};

} // namespace fusefit::detail::cuda
