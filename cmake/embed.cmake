# Run by matchwood_embed: writes OUTPUT, in which the function NAME gives the bytes of FILES.

set(entries "")
list(LENGTH FILES count)
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME file)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND entries "    {\"${file}\", {\"${bytes}\", ${size}}},\n")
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
