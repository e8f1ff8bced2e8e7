# Run by matchwood_embed: writes OUTPUT, in which the function NAME gives the bytes of FILES, named as in SERVED.

set(entries "")
list(LENGTH FILES count)
foreach(path file IN ZIP_LISTS FILES SERVED)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND entries "    {R\"name(${file})name\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "// NOLINTBEGIN
#include \"${NAME}.hpp\"
#include <array>
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
std::span<const matchwood::WebFile> ${NAME}() {
  static constexpr std::array<matchwood::WebFile, ${count}> files{{
${entries}  }};
  return files;
}
// NOLINTEND
")
