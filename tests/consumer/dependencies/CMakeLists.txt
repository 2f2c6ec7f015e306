# A user's project that can do without fusefit, and may bring its own Eigen and xsimd. It is only configured.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

foreach(target IN LISTS OWN)
  string(MAKE_C_IDENTIFIER own_${target} folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${PROJECT_BINARY_DIR}/${folder})
endforeach()

if(SUBDIRECTORY)
  add_subdirectory(${SUBDIRECTORY} fusefit)
else()
  find_package(fusefit ${HOW})
endif()

if(TARGET fusefit::fusefit OR fusefit_FOUND)
  add_executable(app ../app.cpp)
  target_link_libraries(app PRIVATE fusefit::compiled)
else()
  message(STATUS "Going on without it")
endif()
