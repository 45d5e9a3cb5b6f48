# cmake -D LINKER= -D NM= -D OBJCOPY= -D OBJECTS= -D ARCHIVES= -D OUTPUT= -P seal.cmake
#
# Joins the engine's objects and what they use of the archives into one object,
# and renames all in it that is Abseil's, RE2's or JSON's. Making those symbols
# local would not do: the linker would still drop a section of ours in favour
# of the program's own of that name.

execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND "${LINKER}" -r -o "${OUTPUT}.joined" ${OBJECTS} --start-group ${ARCHIVES} --end-group)
# Among the symbols for debuggers are the names of groups of sections.
execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_FILE "${OUTPUT}.names"
  COMMAND "${NM}" --defined-only --debug-syms --portability "${OUTPUT}.joined")
file(STRINGS "${OUTPUT}.names" names REGEX "^[^. ][^ ]*(bsl|3re2|nlohmann)[^ ]* [^a]")
# To a demangler the suffix is that of a clone, so stacks stay readable.
list(TRANSFORM names REPLACE "^([^ ]+) .*$" "\\1 \\1.sealed\n")
list(REMOVE_DUPLICATES names)
list(JOIN names "" names)
file(WRITE "${OUTPUT}.names" "${names}")
execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND "${OBJCOPY}" "--redefine-syms=${OUTPUT}.names" "${OUTPUT}.joined" "${OUTPUT}")
file(REMOVE "${OUTPUT}.joined" "${OUTPUT}.names")
