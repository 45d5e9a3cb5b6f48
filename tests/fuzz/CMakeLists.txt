# libFuzzer targets, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   cmake -S . -B build/fuzz -DCMAKE_CXX_COMPILER=clang++ -DGTEST_PARALLEL_FUZZ=ON
#   cmake --build build/fuzz --target fuzz    # A short, seeded run of each.
#
# For a longer one, build `fuzzers` and give one of them an empty folder and its seeds.

set(GTEST_PARALLEL_FUZZ_RUNS 5000 CACHE STRING "Inputs that the target `fuzz` tries a fuzzer on")

foreach(part input core report program)
  target_compile_options(gtest_parallel_${part}_objects PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
add_compile_options(-fsanitize=fuzzer-no-link)
add_link_options(-fsanitize=fuzzer)

add_custom_target(fuzzers)
add_custom_target(fuzz)
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_fuzzer.cc)
foreach(file IN LISTS files)
  string(REPLACE _fuzzer.cc "" name ${file})
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${name}_fuzzer PRIVATE gtest_parallel_internal gtest_parallel_headers)
  add_dependencies(fuzzers ${name}_fuzzer)
  # A fuzzer adds what it finds to the first folder, which starts empty so that runs are alike.
  add_custom_target(fuzz_${name}
    COMMAND "${CMAKE_COMMAND}" -E rm -rf ${name}_corpus
    COMMAND "${CMAKE_COMMAND}" -E make_directory ${name}_corpus
    COMMAND ${name}_fuzzer -seed=1 -runs=${GTEST_PARALLEL_FUZZ_RUNS} -verbosity=0
      -artifact_prefix=${name}_ ${name}_corpus "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}"
    VERBATIM)
  add_dependencies(fuzz fuzz_${name})
endforeach()
