// Serves a web page's files from memory, so that no request reaches the disk.
#pragma once

#include <deque>
#include <filesystem>
#include <matchwood/http/web_file.hpp>

#include <matchwood/http/message.hpp>

namespace matchwood::serving {

class WebFiles {
 public:
  /// Their bytes must outlive the HTTP server.
  explicit WebFiles(std::span<const WebFile> files);
  /// Reads a folder and those below it, without hidden files and links. Throws std::runtime_error.
  explicit WebFiles(const std::filesystem::path& folder);
  WebFiles(const WebFiles&) = delete;
  WebFiles& operator=(const WebFiles&) = delete;

  /// Answers a GET or HEAD of one of the files. False for any other request.
  bool serve(const HttpRequest& request, const HttpReply& reply) const;

 private:
  std::deque<std::string> owned_;
  std::map<std::string, std::string_view> files_;  // by path
};

}  // namespace matchwood::serving
