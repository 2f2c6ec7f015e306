// A stand-in for NVRTC. It hands the kernel's text, unchanged, to the host's compiler.
#include "stand_in.hpp"

#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

struct _nvrtcProgram { // NOLINT
  std::string source;
  std::string log{};
  std::string cubin{};
  std::string ptx{};
};

namespace {

constexpr std::array architectures{75, 80, 86, 89, 90};

int release() { return std::stoi(stand_in::setting("STAND_IN_NVRTC", "13000")); }

std::string contents_of(const std::filesystem::path& file) {
  std::ifstream in{file, std::ios::binary};
  return {std::istreambuf_iterator<char>{in}, {}};
}

/// The text, and an entry for each of its kernels.
std::string with_entries(const std::string& source) {
  constexpr std::string_view head = "\nkernel void ";
  std::string text = source;
  for (std::size_t at = 0; (at = source.find(head, at)) != std::string::npos;) {
    at += head.size();
    const std::string name = source.substr(at, source.find('(', at) - at);
    text +=
        "\nstand_in::kernel_entry stand_in_kernel_" + name + " = stand_in::entry_of<" + name + ">(" + name + ");\n";
  }
  return text;
}

/// Libraries are kept from one run of the tests to the next. Empty if the text does not compile.
std::string host_library(const std::string& source, std::string& log) {
  const std::string text = with_entries(source);
  const std::string prelude = contents_of(HERE "/host_cuda.hpp") + contents_of(HERE "/kernel_interface.hpp");
  const std::string kept = KERNELS_DIR "/" + std::to_string(std::hash<std::string>{}(prelude + text));
  if (std::filesystem::exists(kept + ".so")) return contents_of(kept + ".so");

  const std::string own = kept + "-" + std::to_string(gettid());
  std::filesystem::create_directories(KERNELS_DIR);
  std::ofstream{own + ".cpp"} << text;
  const std::string command = "'" HOST_COMPILER "' -std=c++17 -Og -w -shared -fPIC -Wl,-Bsymbolic -include '" HERE
                              "/host_cuda.hpp' '" +
                              own + ".cpp' -o '" + own + ".so' 2>'" + own + ".log'";
  const bool compiled = std::system(command.c_str()) == 0; // NOLINT(concurrency-mt-unsafe)
  log = contents_of(own + ".log");
  std::filesystem::remove(own + ".log");
  std::filesystem::rename(own + ".cpp", kept + ".cpp");
  if (!compiled) return {};
  std::filesystem::rename(own + ".so", kept + ".so");
  return contents_of(kept + ".so");
}

nvrtcResult give_size(nvrtcProgram program, std::string _nvrtcProgram::* part, std::size_t* bytes) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *bytes = (program->*part).size();
  return NVRTC_SUCCESS;
}

nvrtcResult give(nvrtcProgram program, std::string _nvrtcProgram::* part, char* text) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (text == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(program->*part, text);
  return NVRTC_SUCCESS;
}

} // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = release() / 1000;
  *minor = release() % 1000 / 10;
  return NVRTC_SUCCESS;
}

const char* nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  *count = architectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* list) {
  std::ranges::copy(architectures, list);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int headers,
                               const char* const*, const char* const*) {
  if (program == nullptr || source == nullptr || headers != 0) return NVRTC_ERROR_INVALID_INPUT;
  *program = new _nvrtcProgram{source};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (program == nullptr || *program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  program->log.assign(1, '\0');
  stand_in::image_header header{.release = release()};
  for (int i = 0; i < count; ++i) {
    const std::string option = options[i];
    if (!option.starts_with("--gpu-architecture=")) continue;
    header.is_machine_code = option.find("=sm_") != std::string::npos;
    header.architecture = std::stoi(option.substr(option.find('_') + 1));
  }
  if (!std::ranges::binary_search(architectures, header.architecture)) return NVRTC_ERROR_INVALID_OPTION;
  const std::string library = host_library(program->source, program->log);
  program->log += '\0';
  if (library.empty()) return NVRTC_ERROR_COMPILATION;
  header.bytes = library.size();
  (header.is_machine_code ? program->cubin : program->ptx) =
      std::string{reinterpret_cast<const char*>(&header), sizeof header} + library;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram p, std::size_t* n) { return give_size(p, &_nvrtcProgram::log, n); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram p, char* text) { return give(p, &_nvrtcProgram::log, text); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram p, std::size_t* n) { return give_size(p, &_nvrtcProgram::cubin, n); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram p, char* text) { return give(p, &_nvrtcProgram::cubin, text); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram p, std::size_t* n) { return give_size(p, &_nvrtcProgram::ptx, n); }
nvrtcResult nvrtcGetPTX(nvrtcProgram p, char* text) { return give(p, &_nvrtcProgram::ptx, text); }
