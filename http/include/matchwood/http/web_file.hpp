// A file of a web page, held in memory. CMake's matchwood_embed() compiles files into a list of these.
#pragma once

#include <span>
#include <string_view>

namespace matchwood {

struct WebFile {
  std::string_view path;  ///< Under "/", such as "main.js". "index.html" is also served for its folder.
  std::string_view bytes;
};

}  // namespace matchwood
