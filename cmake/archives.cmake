# Whether the engine can take Abseil and RE2 into itself. It sets:
#
#   parts             of the two, as they were found
#   archives          their static forms, or nothing if one is lacking
#   archives_are_pic  whether those can go into a shared library; Debian's cannot

include(cmake/clash.cmake)
_gtest_parallel_parts_of(parts ${libraries})

set(archives "")
set(archives_are_pic OFF)
# With the project's own copies there is nothing to keep apart.
if(NOT GTEST_PARALLEL_SEAL OR uses_projects_libraries OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL ELF
    OR NOT CMAKE_LINKER OR NOT CMAKE_NM OR NOT CMAKE_OBJCOPY)
  return()
endif()

list(TRANSFORM parts REPLACE "\\.so[.0-9]*$" .a OUTPUT_VARIABLE archives)
set(prebuilt ${archives})
list(FILTER prebuilt INCLUDE REGEX "\\.a$")
foreach(file IN LISTS prebuilt)
  if(NOT EXISTS "${file}")
    set(archives "")
    return()
  endif()
endforeach()

set(status 0)
if(prebuilt)
  execute_process(RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET
    COMMAND "${CMAKE_LINKER}" -shared -z text -o "${PROJECT_BINARY_DIR}/CMakeFiles/trial.so"
      --whole-archive ${prebuilt})
endif()
if(status EQUAL 0)
  set(archives_are_pic ON)
endif()
