// Follows files that are replaced while the program runs, such as a certificate and its key.
//
// It reads them by name and compares their contents. So it does not matter whether they were overwritten,
// renamed, or swapped behind a link, as certbot and Kubernetes do.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace matchwood::serving {

class Renewal {
 public:
  using Texts = std::vector<std::string>;
  /// Gets the text of each file. It throws std::runtime_error, with the cause, to keep what it has.
  using Take = std::function<void(const Texts&)>;

  /// Calls `take` at once, and lets it or the reading throw. From then on a thread of its own calls `take`
  /// within about a second of each change, and logs the outcome under the name `what`.
  Renewal(std::string what, std::vector<std::filesystem::path> files, Take take);

 private:
  struct Reading {
    Texts texts;
    std::string fault;

    bool operator==(const Reading&) const = default;
  };

  [[nodiscard]] Reading readAgain() const;
  void look();

  std::string what_;
  std::vector<std::filesystem::path> files_;
  Take take_;
  Reading last_;    // the newest
  Reading judged_;  // the newest that was taken or refused
  std::jthread thread_;
};

}  // namespace matchwood::serving
