#include <matchwood/http/web_files.hpp>

#include <algorithm>
#include <array>
#include <fstream>

namespace matchwood::serving {
namespace {

constexpr std::uintmax_t maxWebBytes = std::uintmax_t{256} << 20;

std::string contentTypeOf(std::string_view path) {
  constexpr std::array<std::pair<std::string_view, const char*>, 14> types{
      {{".html", "text/html; charset=utf-8"},
       {".js", "text/javascript; charset=utf-8"},
       {".mjs", "text/javascript; charset=utf-8"},
       {".css", "text/css; charset=utf-8"},
       {".txt", "text/plain; charset=utf-8"},
       {".json", "application/json"},
       {".wasm", "application/wasm"},
       {".svg", "image/svg+xml"},
       {".png", "image/png"},
       {".jpg", "image/jpeg"},
       {".jpeg", "image/jpeg"},
       {".webp", "image/webp"},
       {".ico", "image/x-icon"},
       {".woff2", "font/woff2"}}};
  const auto* type =
      std::ranges::find_if(types, [&](const auto& each) { return path.ends_with(each.first); });
  return type == types.end() ? "application/octet-stream" : type->second;
}

}  // namespace

WebFiles::WebFiles(std::span<const WebFile> files) {
  for (const WebFile& file : files) files_.emplace(file.path, file.bytes);
}

WebFiles::WebFiles(const std::filesystem::path& folder) {
  if (!is_directory(folder)) throw std::runtime_error{"the web root " + folder.string() + " is not a folder"};
  std::uintmax_t total = 0;
  for (std::filesystem::recursive_directory_iterator entry{folder}; entry != end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.') || entry->is_symlink()) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      const std::uintmax_t size = entry->file_size();
      total += size;
      if (total > maxWebBytes)
        throw std::runtime_error{"the web root " + folder.string() + " holds more than 256 MiB"};
      std::string& bytes = owned_.emplace_back(size, '\0');
      if (!std::ifstream{entry->path(), std::ios::binary}.read(bytes.data(), std::ssize(bytes))) {
        throw std::runtime_error{"cannot read " + entry->path().string()};
      }
      files_.emplace(entry->path().lexically_relative(folder).generic_string(), bytes);
    }
  }
}

bool WebFiles::serve(const HttpRequest& request, const HttpReply& reply) const {
  if (request.method != "GET" && request.method != "HEAD") return false;
  std::string path = request.path;
  if (path.ends_with('/')) path += "index.html";
  const auto file = path.starts_with('/') ? files_.find(path.substr(1)) : files_.end();
  if (file == files_.end()) return false;
  reply([file] {
    return HttpResponse{.contentType = contentTypeOf(file->first), .lastingBody = file->second};
  });
  return true;
}

}  // namespace matchwood::serving
