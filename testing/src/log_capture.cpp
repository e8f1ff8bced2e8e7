#include "log_capture.hpp"

#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <mutex>

namespace matchwood::testing {
namespace {

constexpr std::size_t keptLogBytes = std::size_t{1} << 20;

class TextSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit TextSink(bool printErrors) : printErrors_(printErrors) {}

  std::string text() {
    const std::scoped_lock lock{mutex_};
    return text_;
  }

  void clear() {
    const std::scoped_lock lock{mutex_};
    std::string{}.swap(text_);
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string line = std::string{message.payload.data(), message.payload.size()} + '\n';
    if (printErrors_ && message.level >= spdlog::level::warn) std::fputs(line.c_str(), stderr);
    if (text_.size() > keptLogBytes) text_.erase(0, keptLogBytes / 2);
    text_ += line;
  }
  void flush_() override {}

  bool printErrors_;
  std::string text_;
};

}  // namespace

struct LogCapture::State {
  std::shared_ptr<TextSink> sink;
  std::shared_ptr<spdlog::logger> previous = spdlog::default_logger();
};

LogCapture::LogCapture(bool printErrors) : state_(std::make_unique<State>()) {
  state_->sink = std::make_shared<TextSink>(printErrors);
  auto logger = std::make_shared<spdlog::logger>("matchwood-testing", state_->sink);
  logger->set_level(spdlog::level::debug);
  spdlog::set_default_logger(std::move(logger));
}

LogCapture::~LogCapture() { spdlog::set_default_logger(state_->previous); }

std::string LogCapture::text() const { return state_->sink->text(); }
void LogCapture::clear() { state_->sink->clear(); }

}  // namespace matchwood::testing
