# Each fuzzer is a short, seeded test. For a long search, run its program with a folder to collect inputs in.
foreach(name csv backend toy_file)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE fusefit_headers)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.${name} COMMAND fuzz_${name} -seed=1 -runs=30000 -len_control=20 -max_len=400 -verbosity=0
           -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endforeach()
