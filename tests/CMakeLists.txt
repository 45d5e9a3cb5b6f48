# The binaries that the end-to-end tests run. A fixture is compiled once, and
# linked as tests/WAY/NAME for each way. The target fixture_NAME builds them all.

# Fixtures crash on purpose, and an optimiser may remove what they do to crash.
add_compile_options(-O0 -UNDEBUG)

set(library_linked gtest_parallel)
set(library_public_api gtest_parallel_public_api)
set(library_posix gtest_parallel_posix)
set(library_stock gtest_parallel)
set(all_ways linked public_api posix stock)

function(compile_fixture name)
  add_library(${name}_objects OBJECT ${ARGN})
  target_link_libraries(${name}_objects PUBLIC GTest::gmock GTest::gtest)
  target_include_directories(${name}_objects PRIVATE "${PROJECT_SOURCE_DIR}")
endfunction()

# Links the object libraries that follow `way`. A main is added unless OWN_MAIN.
function(link_fixture name way)
  cmake_parse_arguments(PARSE_ARGV 2 arg OWN_MAIN "" "")
  set(target ${name}_${way})
  add_executable(${target})
  target_link_libraries(${target} PRIVATE ${arg_UNPARSED_ARGUMENTS} ${library_${way}})
  if(NOT arg_OWN_MAIN AND way STREQUAL stock)
    target_link_libraries(${target} PRIVATE GTest::gmock_main)
  elseif(NOT arg_OWN_MAIN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:gtest_parallel_main>)
  endif()
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/${way}")
  if(NOT TARGET fixture_${name})
    add_custom_target(fixture_${name})
  endif()
  add_dependencies(fixture_${name} ${target})
endfunction()

# All that have no instrumentation of their own.
add_custom_target(plain_fixtures)

file(GLOB sources CONFIGURE_DEPENDS fixtures/*.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  compile_fixture(${name} "${source}")
  foreach(way ${all_ways})
    link_fixture(${name} ${way} ${name}_objects)
  endforeach()
  add_dependencies(plain_fixtures fixture_${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS fixtures/own_main/*.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  compile_fixture(${name} "${source}")
  foreach(way linked public_api posix)
    link_fixture(${name} ${way} ${name}_objects OWN_MAIN)
  endforeach()
  compile_fixture(${name}_stock "${source}")
  target_compile_definitions(${name}_stock_objects PRIVATE STOCK_MAIN)
  link_fixture(${name} stock ${name}_stock_objects OWN_MAIN)
  add_dependencies(plain_fixtures fixture_${name})
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(fixture_plain fixtures/plain/plain.cc)
  target_link_libraries(fixture_plain PRIVATE Threads::Threads)
  set_target_properties(fixture_plain PROPERTIES
    OUTPUT_NAME plain RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/plain")
endif()

# The first word of the file's name says how it is instrumented.
file(GLOB sources CONFIGURE_DEPENDS fixtures/sanitized/*.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  string(REGEX MATCH "^[a-z]+" kind ${name})
  set(flag -fsanitize=${kind})
  if(kind STREQUAL coverage)
    set(flag --coverage)
  endif()
  compile_fixture(${name} "${source}")
  target_compile_options(${name}_objects PRIVATE ${flag} -g1)
  target_link_options(${name}_objects INTERFACE ${flag})
  foreach(way linked stock)
    link_fixture(${name} ${way} ${name}_objects)
  endforeach()
endforeach()

add_subdirectory(fixtures/real_suites)
