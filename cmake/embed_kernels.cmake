# Writes the files of kernels/ into a header, so that programs look up no file and need no build step.
#
#   cmake -P cmake/embed_kernels.cmake                writes it
#   cmake -DCHECK=ON -P cmake/embed_kernels.cmake     fails if it is out of date
set(root "${CMAKE_CURRENT_LIST_DIR}/..")
set(header "${root}/include/fusefit/backend/device/embedded.hpp")

set(text "// Written by cmake/embed_kernels.cmake from kernels/: edit those.\n#pragma once\n\n")
string(APPEND text "#include <string_view>\n\n// clang-format off\nnamespace fusefit::detail::device::files {\n")
file(GLOB kernels "${root}/kernels/*")
foreach(kernel IN LISTS kernels)
  get_filename_component(name "${kernel}" NAME_WE)
  file(READ "${kernel}" source)
  string(APPEND text "\ninline constexpr std::string_view ${name} = R\"cl(\n${source})cl\";\n")
endforeach()
string(APPEND text "\n} // namespace fusefit::detail::device::files\n")

if(CHECK)
  file(READ "${header}" present)
  if(NOT present STREQUAL text)
    message(FATAL_ERROR "${header} is out of date: run cmake -P cmake/embed_kernels.cmake")
  endif()
else()
  file(WRITE "${header}" "${text}")
endif()
