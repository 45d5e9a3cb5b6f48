# The page's files, each as a string literal.
file(GLOB files RELATIVE "${PROJECT_SOURCE_DIR}" report/page/*.html report/page/*.css report/page/*.js)
foreach(file IN LISTS files)
  file(READ "${PROJECT_SOURCE_DIR}/${file}" text)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${file}.inc" CONTENT "R\"page(@text@)page\"" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${file}")
endforeach()

# What code needs to include the engine's headers.
add_library(gtest_parallel_headers INTERFACE)
target_include_directories(gtest_parallel_headers INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(gtest_parallel_headers INTERFACE ${libraries} nlohmann_json::nlohmann_json)

# Compiles the sources that lie directly in these folders, or these files, as
# gtest_parallel_NAME_objects.
function(_gtest_parallel_objects part)
  set(name gtest_parallel_${part}_objects)
  list(TRANSFORM ARGN REPLACE "^[^.]+$" "\\0/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_(test|testing)\\.cc$")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${name} PRIVATE "${PROJECT_BINARY_DIR}")
  target_link_libraries(${name} PRIVATE gtest_parallel_headers)
  # Sealing needs machine code.
  target_compile_options(${name} PRIVATE -fno-lto)
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  _gtest_parallel_compile_as_one(${name})
endfunction()

_gtest_parallel_objects(os os)
_gtest_parallel_objects(input model protocol config history footprint discovery stacks)
_gtest_parallel_objects(core schedule supervise)
_gtest_parallel_objects(report report report/console report/files report/page)
_gtest_parallel_objects(process worker drivers drivers/linked coordinator entry)
set(object_libraries os input core report process)
list(TRANSFORM object_libraries REPLACE ".+" "gtest_parallel_\\0_objects")
list(TRANSFORM object_libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

# For a program of ours, which has no other copy to clash with.
set(own_libraries ${libraries})
if(archives)
  set(own_libraries -Wl,--start-group ${archives} -Wl,--end-group)
endif()

# The engine, in the best form that can be had.
set(is_sealed OFF)
if(BUILD_SHARED_LIBS)
  add_library(gtest_parallel_engine SHARED ${objects})
  set_target_properties(gtest_parallel_engine PROPERTIES
    VERSION ${PROJECT_VERSION} INSTALL_RPATH_USE_LINK_PATH ON)
  if(archives_are_pic)
    set(is_sealed ON)
    target_link_libraries(gtest_parallel_engine PRIVATE ${own_libraries} ${system_libraries})
  else()
    target_link_libraries(gtest_parallel_engine PRIVATE ${libraries} ${system_libraries})
  endif()
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    file(CONFIGURE OUTPUT exports CONTENT "{ global: *NewEngine*; local: *; };\n")
    target_link_options(gtest_parallel_engine PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports")
  endif()
elseif(archives)
  set(is_sealed ON)
  list(TRANSFORM archives REPLACE "^([^/].*)$" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
  set(sealed "${CMAKE_CURRENT_BINARY_DIR}/sealed$<CONFIG>.o")
  add_custom_command(OUTPUT "${sealed}" COMMENT "Sealing Abseil and RE2 into the engine" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DLINKER=${CMAKE_LINKER}" "-DNM=${CMAKE_NM}"
      "-DOBJCOPY=${CMAKE_OBJCOPY}" "-DOBJECTS=${objects}" "-DARCHIVES=${files}" "-DOUTPUT=${sealed}"
      -P "${PROJECT_SOURCE_DIR}/cmake/seal.cmake"
    DEPENDS ${object_libraries} ${objects} ${archives}
      "${PROJECT_SOURCE_DIR}/cmake/seal.cmake")
  add_library(gtest_parallel_engine STATIC "${sealed}")
  set_target_properties(gtest_parallel_engine PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(gtest_parallel_engine PRIVATE ${system_libraries})
else()
  add_library(gtest_parallel_engine STATIC ${objects})
  target_link_libraries(gtest_parallel_engine PRIVATE ${libraries} ${system_libraries})
endif()
if(NOT is_sealed AND NOT PROJECT_IS_TOP_LEVEL)
  _gtest_parallel_refuse_later_clash("${parts}" OFF)
endif()

set(engine_for_libraries gtest_parallel_engine)
if(is_sealed AND NOT archives_are_pic)
  set(engine_for_libraries gtest_parallel_unsealed_engine)
  add_library(gtest_parallel_unsealed_engine STATIC ${objects})
  target_link_libraries(gtest_parallel_unsealed_engine PRIVATE ${libraries} ${system_libraries})
endif()
set(is_sealed ${is_sealed} PARENT_SCOPE)

function(_gtest_parallel_library name public_api_only engine)
  _gtest_parallel_add_bridge(${name} "${PROJECT_SOURCE_DIR}" "${public_api_only}"
    ${engine} ${engine_for_libraries} ${ARGN})
  target_include_directories(${name} INTERFACE "${PROJECT_SOURCE_DIR}")
endfunction()

_gtest_parallel_library(gtest_parallel "${GTEST_PARALLEL_PUBLIC_API_ONLY}" gtest_parallel_engine)
add_library(gtest_parallel::gtest_parallel ALIAS gtest_parallel)

add_library(gtest_parallel_main STATIC main.cc)
target_link_libraries(gtest_parallel_main PUBLIC gtest_parallel)
add_library(gtest_parallel::main ALIAS gtest_parallel_main)

# All the code but the bridge, for the programs, the unit tests and the fuzzers.
_gtest_parallel_objects(program drivers/stock drivers/command report/merge discovery/ctest)
_gtest_parallel_objects(tree report/ctest programs/arguments.cc programs/ctest_*.cc
  programs/hand_over.cc programs/tree_*.cc programs/usage.cc)
_gtest_parallel_objects(code ${code_sources})
target_link_libraries(gtest_parallel_code_objects PRIVATE ${code_headers})
add_library(gtest_parallel_internal STATIC EXCLUDE_FROM_ALL
  ${objects} $<TARGET_OBJECTS:gtest_parallel_program_objects>
  $<TARGET_OBJECTS:gtest_parallel_tree_objects> $<TARGET_OBJECTS:gtest_parallel_code_objects>)
target_link_libraries(gtest_parallel_internal PRIVATE ${system_libraries} ${code_libraries})

# The wrapper carries this library within it, and preloads it into test binaries.
add_library(gtest_parallel_preload MODULE EXCLUDE_FROM_ALL
  preload/appearance.cc preload/arguments.cc preload/files_read.cc preload/functions.cc
  preload/handlers.cc preload/preload.cc preload/start_up.cc preload/stream_socket.cc
  preload/unwinder.cc)
target_include_directories(gtest_parallel_preload PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_features(gtest_parallel_preload PRIVATE cxx_std_17)
target_compile_options(gtest_parallel_preload PRIVATE
  -O2 -g0 -fno-exceptions -fno-lto -fno-sanitize=all -fvisibility=hidden)
target_link_options(gtest_parallel_preload PRIVATE -fno-sanitize=all
  "$<$<PLATFORM_ID:Linux>:-static-libgcc;LINKER:--as-needed,-z,initfirst>")
target_link_libraries(gtest_parallel_preload PRIVATE ${CMAKE_DL_LIBS})
# Before glibc 2.34, dlsym is in there. A newer one keeps it, empty.
find_library(gtest_parallel_old_dl libdl.so.2 NO_CMAKE_PATH NO_CMAKE_SYSTEM_PATH
  HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
mark_as_advanced(gtest_parallel_old_dl)
if(gtest_parallel_old_dl)
  target_link_libraries(gtest_parallel_preload PRIVATE
    -Wl,--push-state,--no-as-needed "${gtest_parallel_old_dl}" -Wl,--pop-state)
endif()
set(image "${CMAKE_CURRENT_BINARY_DIR}/preload_image$<CONFIG>.cc")
add_custom_command(OUTPUT "${image}" COMMENT "Embedding the preloaded library" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=$<TARGET_FILE:gtest_parallel_preload>" "-DOUTPUT=${image}"
    "-DTEMPLATE=${CMAKE_CURRENT_SOURCE_DIR}/preload/image.cc.in"
    -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
  DEPENDS gtest_parallel_preload preload/image.cc.in "${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
add_library(gtest_parallel_image OBJECT EXCLUDE_FROM_ALL "${image}")
target_include_directories(gtest_parallel_image PRIVATE "${PROJECT_SOURCE_DIR}")

# Adds `target`, which is the program gtest_parallel_NAME.
function(_gtest_parallel_program target name)
  add_executable(${target} $<TARGET_OBJECTS:gtest_parallel_${name}_objects>)
  if(name STREQUAL run)
    # GoogleTest reads its own flags for it. The bridge comes without its engine.
    add_dependencies(${target} gtest_parallel)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:gtest_parallel_image>)
    target_link_options(${target} PRIVATE ${code_link_options})
    target_link_libraries(${target} PRIVATE $<TARGET_FILE:gtest_parallel> GTest::gmock)
  endif()
  target_link_libraries(${target} PRIVATE gtest_parallel_internal ${own_libraries})
endfunction()

foreach(name run merge)
  _gtest_parallel_objects(${name} programs/${name}_main.cc)
  _gtest_parallel_program(gtest_parallel_${name} ${name})
  set_target_properties(gtest_parallel_${name} PROPERTIES
    EXPORT_NAME ${name} EXCLUDE_FROM_ALL "$<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tools" INSTALL_RPATH_USE_LINK_PATH ON)
  add_executable(gtest_parallel::${name} ALIAS gtest_parallel_${name})

  # For the archive of the programs alone, which cpack builds.
  get_target_property(googletest_type GTest::gmock TYPE)
  if(PROJECT_IS_TOP_LEVEL AND archives AND googletest_type STREQUAL STATIC_LIBRARY
      AND NOT GTEST_PARALLEL_FUZZ AND NOT BUILD_SHARED_LIBS)
    _gtest_parallel_program(gtest_parallel_static_${name} ${name})
    target_link_options(gtest_parallel_static_${name} PRIVATE -static -s LINKER:--gc-sections)
    set_target_properties(gtest_parallel_static_${name} PROPERTIES
      EXCLUDE_FROM_ALL ON POSITION_INDEPENDENT_CODE OFF OUTPUT_NAME gtest_parallel_${name}
      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/static")
  endif()
endforeach()

# The runner goes by the name that it is started under.
add_custom_command(TARGET gtest_parallel_run POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE_NAME:gtest_parallel_run>
    $<TARGET_FILE_DIR:gtest_parallel_run>/gtest_parallel_ctest)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  _gtest_parallel_library(gtest_parallel_public_api ON gtest_parallel_engine EXCLUDE_FROM_ALL)

  _gtest_parallel_objects(posix os)
  target_compile_definitions(gtest_parallel_posix_objects PRIVATE GTEST_PARALLEL_POSIX_ONLY)
  list(TRANSFORM objects REPLACE _os_ _posix_)
  add_library(gtest_parallel_posix_engine STATIC EXCLUDE_FROM_ALL ${objects})
  target_link_libraries(gtest_parallel_posix_engine PRIVATE ${own_libraries} ${system_libraries})
  _gtest_parallel_library(gtest_parallel_posix OFF gtest_parallel_posix_engine EXCLUDE_FROM_ALL)
endif()
