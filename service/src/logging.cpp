#include <matchwood/service/logging.hpp>

#include <fmt/chrono.h>
#include <poll.h>
#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <climits>
#include <nlohmann/json.hpp>

namespace matchwood::serving {
namespace {

constexpr std::size_t maxWaitingLines = 4096;
constexpr std::size_t maxLogMessageBytes = 8192;

}  // namespace

class StandardErrorSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  explicit StandardErrorSink(bool json) : json_{json} {}

  std::atomic<bool> closing = false;

 private:
  void sink_it_(const spdlog::details::log_msg& event) override {
    const auto level = spdlog::level::to_string_view(event.level);
    const std::string line = formatLogLine(event.time, {level.data(), level.size()},
                                           {event.payload.data(), event.payload.size()}, json_);
    for (std::string_view rest = line; !rest.empty() && awaitReader();) {
      const ssize_t written = write(STDERR_FILENO, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF));
      if (written < 0 && errno != EINTR && errno != EAGAIN) return;
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    }
  }

  void flush_() override {}

  /// Waits here and not in write(), so that a blocked pipe cannot keep the process from exiting.
  bool awaitReader() {
    pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
    while (!abandoned_ && poll(&output, 1, 1000) <= 0) abandoned_ = closing;
    return !abandoned_;
  }

  bool json_;
  bool abandoned_ = false;
};

namespace {

void moveIdToField(std::string_view& message, const std::string& key, nlohmann::ordered_json& line) {
  const std::size_t end = message.find(' ');
  if (!message.starts_with(key + "=") || end == std::string_view::npos) return;
  line[key] = message.substr(key.size() + 1, end - key.size() - 1);
  message.remove_prefix(end + 1);
}

std::string withoutControls(std::string_view text) {
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    // U+0080 to U+009F are controls too, and some terminals obey them.
    const bool wideControl = byte >= 0x80 && byte < 0xa0 && safe.ends_with('\xc2');
    if (wideControl) safe.pop_back();
    safe +=
        byte < ' ' || byte == 0x7f || wideControl ? fmt::format("\\x{:02x}", byte) : std::string{text[at]};
  }
  return safe;
}

}  // namespace

std::string formatLogLine(std::chrono::system_clock::time_point time, std::string_view level,
                          std::string_view message, bool json) {
  const auto milliseconds = time.time_since_epoch() / std::chrono::milliseconds{1} % 1000;
  const std::string stamp =
      fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(time)), milliseconds);
  message = message.substr(0, maxLogMessageBytes);
  if (!json) return fmt::format("{} {} {}\n", stamp, level, withoutControls(message));

  nlohmann::ordered_json line{{"time", stamp}, {"level", level}};
  moveIdToField(message, "match", line);
  moveIdToField(message, "player", line);
  line["message"] = message;
  return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

struct Logging::State {
  std::shared_ptr<StandardErrorSink> sink;
  std::shared_ptr<spdlog::logger> previous = spdlog::default_logger();
  /// Outlives the writer, whose thread would otherwise free it by a count that TSan cannot see.
  std::shared_ptr<spdlog::logger> logger = nullptr;
  std::shared_ptr<spdlog::details::thread_pool> writer =
      std::make_shared<spdlog::details::thread_pool>(maxWaitingLines, 1);
};

Logging::Logging(bool json, const std::string& level)
    : state_{new State{std::make_shared<StandardErrorSink>(json)}} {
  state_->logger = std::make_shared<spdlog::async_logger>("matchwood", state_->sink, state_->writer,
                                                          spdlog::async_overflow_policy::overrun_oldest);
  state_->logger->set_level(spdlog::level::from_str(level));
  spdlog::set_default_logger(state_->logger);
}

Logging::~Logging() {
  spdlog::set_default_logger(state_->previous);
  state_->sink->closing = true;
}

std::size_t Logging::droppedLines() const { return state_->writer->overrun_counter(); }

}  // namespace matchwood::serving
