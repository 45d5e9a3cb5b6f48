# Failures name their files as the README shows them.
add_compile_options("-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source ${sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE gtest_parallel::main)
  if(name MATCHES sqlite)
    find_package(SQLite3 REQUIRED)
    target_link_libraries(${name} PRIVATE SQLite::SQLite3)
  endif()
endforeach()
