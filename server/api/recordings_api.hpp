// The admin API's routes into recordings. It lists the files, and passes each question on to a process that
// runs the file: see `RecordingInspector`.
#pragma once

#include <list>

#include "api/common.hpp"
#include "process/errands.hpp"
#include "process/replay_process.hpp"

namespace matchwood::serving {

/// Each is empty if the server has none.
struct RecordingFolders {
  std::filesystem::path recordings;
  std::filesystem::path kept;  ///< The journals of matches that crashed.
};

class RecordingsApi {
 public:
  explicit RecordingsApi(RecordingFolders folders) : folders_{std::move(folders)} {}

  /// They must not outlive it.
  [[nodiscard]] std::vector<Route> routes();

 private:
  [[nodiscard]] Json list(const std::string& search, Paging paging) const;
  [[nodiscard]] std::filesystem::path find(const std::string& name) const;
  HttpResponse forward(const char* what, const HttpRequest& request, const std::stop_token& stop);

  const RecordingFolders folders_;
  std::list<ReplayProcess> open_;  // the last used comes first; only `asking_` touches it
  Errands listing_;
  Errands asking_{std::chrono::minutes{5}, [this] { open_.clear(); }};
};

}  // namespace matchwood::serving
