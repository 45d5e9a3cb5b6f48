# The programs that benchmark.py builds and runs.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(GTEST_PARALLEL_ABSEIL_SOURCE "" CACHE PATH
  "Sources of the installed Abseil, whose tests the benchmark can run")

add_executable(benchmark_measure measure.cc)
add_library(benchmark_bare_forks MODULE bare_forks.cc)
target_link_libraries(benchmark_bare_forks PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(benchmark_bare_forks PROPERTIES PREFIX "" SUFFIX "")

# Links the objects benchmark_NAME as benchmark_NAME_stock and benchmark_NAME_linked.
function(link_with_each_main name)
  add_executable(benchmark_${name}_stock)
  target_link_libraries(benchmark_${name}_stock PRIVATE benchmark_${name} GTest::gtest_main)
  if(TARGET gtest_parallel_main)
    add_executable(benchmark_${name}_linked)
    target_link_libraries(benchmark_${name}_linked PRIVATE benchmark_${name} gtest_parallel_main)
  endif()
endfunction()

add_library(benchmark_workload OBJECT workload.cc)
target_link_libraries(benchmark_workload PUBLIC GTest::gtest)
link_with_each_main(workload)

if(GTEST_PARALLEL_ABSEIL_SOURCE)
  # Tests that only compute, and that need no library beyond those installed.
  set(sources
    numeric/int128_test.cc
    random/beta_distribution_test.cc
    random/exponential_distribution_test.cc
    random/gaussian_distribution_test.cc
    random/poisson_distribution_test.cc
    random/zipf_distribution_test.cc
    strings/charconv_test.cc
    strings/internal/pow10_helper.cc
    strings/internal/str_format/convert_test.cc
    strings/numbers_test.cc
    synchronization/internal/graphcycles_test.cc
    time/civil_time_test.cc
    time/duration_test.cc)
  list(TRANSFORM sources PREPEND "${GTEST_PARALLEL_ABSEIL_SOURCE}/absl/")
  add_library(benchmark_abseil OBJECT ${sources})
  set_target_properties(benchmark_abseil PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(benchmark_abseil PRIVATE -w)
  target_include_directories(benchmark_abseil PRIVATE "${GTEST_PARALLEL_ABSEIL_SOURCE}")
  target_link_libraries(benchmark_abseil PUBLIC GTest::gmock absl::cord absl::flat_hash_map
    absl::random_internal_distribution_test_util absl::random_random absl::str_format
    absl::synchronization absl::time)
  link_with_each_main(abseil)
endif()
