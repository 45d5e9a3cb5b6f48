# libFuzzer targets, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   cmake -S . -B build/fuzz -DCMAKE_CXX_COMPILER=clang++ -DGTEST_PARALLEL_FUZZ=ON
#   cmake --build build/fuzz --target fuzz    # A short, seeded run of each.
#
# For a longer one, build `fuzzers` and give one of them an empty folder and its seeds.

set(GTEST_PARALLEL_FUZZ_RUNS 5000 CACHE STRING "Inputs that the target `fuzz` tries a fuzzer on")

add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(sources
  bridge/trace
  config/history_format config/lines config/rule_matcher config/rules config/values
  config/words
  coordinator/log_reader core/tool_reports core/transcript
  model/catalog model/exact_filter model/filter model/json_input model/order model/phase
  model/record
  model/result model/text model/time model/verdict
  os/clock os/file os/log_file os/machine os/pipe
  protocol/frame protocol/messages protocol/variables
  report/attempt_text report/catalog_builder report/gtest_case report/gtest_json
  report/gtest_layout report/gtest_xml report/json_reader report/json_report report/merge
  report/printer report/shard_checks report/summary report/summary_failures report/wording)
list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/gtest_parallel/")
foreach(name gtest_json interpreter printout stream)
  list(APPEND sources "${PROJECT_SOURCE_DIR}/tools/wrapper/${name}")
endforeach()
list(TRANSFORM sources APPEND .cc)
add_library(fuzzed STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzzed PUBLIC gtest_parallel_internal)

add_custom_target(fuzzers)
add_custom_target(fuzz)
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_fuzzer.cc)
foreach(file IN LISTS files)
  string(REPLACE _fuzzer.cc "" name ${file})
  add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${name}_fuzzer PRIVATE fuzzed)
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
