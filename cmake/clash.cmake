# An engine that is not sealed shares the names of Abseil and RE2 with the rest
# of a program, which therefore cannot have other copies of them.

# Sets `result` to the parts of Abseil and RE2 that linking the further arguments
# brings in: a file for each that is prebuilt, and else its target.
function(_gtest_parallel_parts_of result)
  set(parts "")
  set(seen "")
  while(ARGN)
    list(POP_FRONT ARGN item)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
    if(item IN_LIST seen)
      continue()
    endif()
    list(APPEND seen "${item}")
    if(NOT TARGET "${item}")
      if(item MATCHES "/lib(absl|re2)[^/]*$")
        file(REAL_PATH "${item}" item)
        list(APPEND parts "${item}")
      endif()
      continue()
    endif()
    get_property(needs TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
    get_property(type TARGET ${item} PROPERTY TYPE)
    get_property(is_prebuilt TARGET ${item} PROPERTY IMPORTED)
    if(NOT type STREQUAL INTERFACE_LIBRARY AND is_prebuilt)
      get_property(file TARGET ${item} PROPERTY LOCATION)
      list(PREPEND needs "${file}")
    elseif(NOT type STREQUAL INTERFACE_LIBRARY)
      list(APPEND parts ${item})
    endif()
    list(PREPEND ARGN ${needs})
  endwhile()
  set(${result} ${parts} PARENT_SCOPE)
endfunction()

# Sets `result` to a message if the project has a copy that is not among `ours`.
function(_gtest_parallel_find_clash result ours)
  set(${result} "" PARENT_SCOPE)
  foreach(target absl::strings re2::re2)
    _gtest_parallel_parts_of(theirs ${target})
    list(POP_FRONT theirs first)
    if(first AND NOT first IN_LIST ours)
      set(${result} "the Abseil and RE2 that it was built with, and this project has another \
${target}. Add gtest_parallel as a subdirectory after that one, or build it where it can be \
sealed: with static Abseil and RE2, nm and objcopy." PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

function(_gtest_parallel_refuse_clash ours is_optional)
  _gtest_parallel_find_clash(clash "${ours}")
  if(clash AND is_optional)
    # This fails only a project that links us.
    message(WARNING "gtest_parallel needs ${clash}")
    target_link_libraries(gtest_parallel::gtest_parallel INTERFACE gtest_parallel::has_a_clash)
  elseif(clash)
    message(FATAL_ERROR "gtest_parallel needs ${clash}")
  endif()
endfunction()

# The project may add its copy after us, so this waits for its end.
function(_gtest_parallel_refuse_later_clash ours is_optional)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]]
    CALL _gtest_parallel_refuse_clash [[${ours}]] [[${is_optional}]])")
endfunction()
