#include "api/recordings_api.hpp"

#include <sys/stat.h>

namespace matchwood::serving {
namespace {

constexpr std::uint32_t mostRecordingsListed = 100;
constexpr std::size_t mostRecordingsOpen = 3;
/// Before the name of a kept journal, which may be that of its match's recording too.
constexpr std::string_view keptPrefix = "kept-";

using SlowHandler = std::function<HttpResponse(const HttpRequest&, const std::stop_token&)>;

HttpHandler asErrand(Errands& errands, SlowHandler handler) {
  return [&errands, slow = std::move(handler)](const HttpRequest& request, const HttpReply& reply) {
    const bool isPosted = errands.post([slow, request, reply](const std::stop_token& stop) {
      reply(renderOf([&]() -> Render { return [response = slow(request, stop)] { return response; }; }));
    });
    if (!isPosted) throw tooManyRequests();
  };
}

struct ListedRecording {
  std::int64_t written;
  std::string name;
  std::int64_t bytes;
  bool crashed;

  auto operator<=>(const ListedRecording&) const = default;
};

/// Nothing unless it is a file that is named as a recording.
std::optional<struct stat> statusOfRecording(const std::filesystem::path& file) {
  struct stat status{};
  const bool isOne =
      file.extension() == ".mwrec" && stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  return isOne ? std::optional{status} : std::nullopt;
}

}  // namespace

std::vector<Route> RecordingsApi::routes() {
  const auto asking = [this](const char* what) {
    return asErrand(asking_, std::bind_front(&RecordingsApi::forward, this, what));
  };
  const auto listing = [this](const HttpRequest& request, const std::stop_token& /*stop*/) {
    allowKeys(request, {"search", "offset", "limit"});
    return jsonResponse(list(searchIn(request), pagingIn(request, mostRecordingsListed)));
  };
  return {{"GET", "/v1/recordings", asErrand(listing_, listing)},
          {"GET", "/v1/recordings/{name}", asking("overview")},
          {"GET", "/v1/recordings/{name}/ticks/{tick}", asking("tick")},
          {"GET", "/v1/recordings/{name}/ticks/{tick}/entities", asking("entities")},
          {"GET", "/v1/recordings/{name}/ticks/{tick}/map", asking("map")}};
}

Json RecordingsApi::list(const std::string& search, Paging paging) const {
  std::vector<ListedRecording> found;
  for (const bool crashed : {false, true}) {
    std::error_code noFolder;
    for (const auto& entry :
         std::filesystem::directory_iterator{crashed ? folders_.kept : folders_.recordings, noFolder}) {
      std::string name = std::string{crashed ? keptPrefix : ""} + entry.path().filename().string();
      if (name.find(search) == std::string::npos) continue;
      if (const auto status = statusOfRecording(entry))
        found.push_back({status->st_mtim.tv_sec, std::move(name), status->st_size, crashed});
    }
  }
  std::ranges::sort(found, std::greater{});
  Json recordings = Json::array();
  for (const auto& [written, name, bytes, crashed] : paging.of(found))
    recordings.push_back({{"name", name}, {"bytes", bytes}, {"written", written}, {"crashed", crashed}});
  return {{"recording", !folders_.recordings.empty()},
          {"total", found.size()},
          {"recordings", std::move(recordings)}};
}

std::filesystem::path RecordingsApi::find(const std::string& name) const {
  const auto isIn = [](const std::filesystem::path& folder, const std::string& file) {
    return !folder.empty() && file.find_first_of(std::string_view{"/\0", 2}) == std::string::npos &&
           statusOfRecording(folder / file);
  };
  if (isIn(folders_.recordings, name)) return folders_.recordings / name;
  const std::string kept = name.starts_with(keptPrefix) ? name.substr(keptPrefix.size()) : "";
  if (isIn(folders_.kept, kept)) return folders_.kept / kept;
  throw HttpError{404, "not_found", "No recording has that name."};
}

HttpResponse RecordingsApi::forward(const char* what, const HttpRequest& request,
                                    const std::stop_token& stop) {
  const std::filesystem::path file = find(request.parts.at("name"));
  const auto known = std::ranges::find(open_, file, &ReplayProcess::file);
  if (known != open_.end()) {
    open_.splice(open_.begin(), open_, known);
  } else {
    if (open_.size() == mostRecordingsOpen) open_.pop_back();
    open_.emplace_front(file);
  }
  const Json question{{"what", what}, {"parts", request.parts}, {"query", request.query}};
  const std::optional<std::string> line = open_.front().ask(toLine(question), stop);
  if (!line) {
    const std::string output = open_.front().output();
    open_.pop_front();
    throw HttpError{
        422, "replay_failed",
        "The process that ran the recording has ended, and no match was harmed. It said:\n" + output};
  }
  const std::size_t space = line->find(' ');
  const auto status = static_cast<unsigned>(std::stoul(line->substr(0, space)));
  if (status == 200) return {.body = line->substr(space + 1) + '\n'};
  const Json error = Json::parse(line->substr(space + 1));
  throw HttpError{status, error["error"], error["message"]};
}

}  // namespace matchwood::serving
