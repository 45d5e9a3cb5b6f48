# Writes OUTPUT: the file TEMPLATE, with the bytes of INPUT in place of its line @BYTES@.
file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
file(READ "${TEMPLATE}" text)
string(REPLACE "@BYTES@" "${bytes}" text "${text}")
file(WRITE "${OUTPUT}" "${text}")
