#include "stream.hpp"

#include <algorithm>
#include <deque>

namespace matchwood::testing {
namespace {

/// About what the kernel's buffers hold.
constexpr std::size_t pipeBytes = std::size_t{256} * 1024;

/// One direction. A write without bytes is the writer's close.
struct Pipe {
  struct Write {
    transport::Time due;
    std::vector<std::uint8_t> bytes;
  };
  transport::Duration StreamPath::* delay;
  std::deque<Write> writes;
  std::size_t bytes = 0;
};

class PipeEnd final : public transport::ByteStream {
 public:
  PipeEnd(std::shared_ptr<const StreamPath> path, Stream::Clock clock, std::shared_ptr<Pipe> in,
          std::shared_ptr<Pipe> out)
      : path_(std::move(path)), clock_(std::move(clock)), in_(std::move(in)), out_(std::move(out)) {}
  ~PipeEnd() override { out_->writes.emplace_back(); }

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (in_->writes.empty() || clock_() < std::max(in_->writes.front().due, path_->offlineUntil)) return 0;
    std::vector<std::uint8_t>& bytes = in_->writes.front().bytes;
    if (bytes.empty()) return std::nullopt;
    const std::size_t count = std::min(into.size(), bytes.size());
    std::copy_n(bytes.begin(), count, into.begin());
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
    in_->bytes -= count;
    if (bytes.empty()) in_->writes.pop_front();
    return count;
  }

  std::optional<std::size_t> write(transport::Bytes bytes) override {
    const transport::Bytes taken = bytes.first(std::min(bytes.size(), pipeBytes - out_->bytes));
    if (!taken.empty())
      out_->writes.push_back({clock_() + (*path_).*out_->delay, {taken.begin(), taken.end()}});
    out_->bytes += taken.size();
    return taken.size();
  }

 private:
  std::shared_ptr<const StreamPath> path_;
  Stream::Clock clock_;
  std::shared_ptr<Pipe> in_, out_;
};

std::string ticketIn(const std::string& request) {
  const std::size_t start =
      request.rfind(transport::webSocketTicketPrefix) + transport::webSocketTicketPrefix.size();
  return request.substr(start, request.find('\r', start) - start);
}

}  // namespace

Stream::Stream(std::shared_ptr<const StreamPath> path, Clock clock) : clock_(std::move(clock)) {
  const auto up = std::make_shared<Pipe>(Pipe{&StreamPath::up, {}});
  const auto down = std::make_shared<Pipe>(Pipe{&StreamPath::down, {}});
  client_ = std::make_unique<PipeEnd>(path, clock_, down, up);
  server_ = std::make_unique<PipeEnd>(std::move(path), clock_, up, down);
}

bool Stream::accept(Host& host, const transport::Address& from, transport::Duration timeout) {
  std::array<std::uint8_t, 1024> buffer{};
  const std::optional<std::size_t> read = server_->read(buffer);
  if (!read) return true;
  request_.append(buffer.begin(), buffer.begin() + static_cast<std::ptrdiff_t>(*read));
  if (!request_.ends_with("\r\n\r\n")) return false;

  const std::string answer =
      "HTTP/1.1 101 OK\r\nSec-WebSocket-Protocol: " + std::string{transport::webSocketProtocol} + "\r\n\r\n";
  server_->write({reinterpret_cast<const std::uint8_t*>(answer.data()), answer.size()});
  const auto socket = std::make_shared<transport::WebSocketConnection>(
      std::move(server_), transport::WebSocketOptions{.timeout = timeout, .clock = clock_});
  if (!host.connect(ticketIn(request_), socket, from, clock_())) socket->refuse();
  return true;
}

}  // namespace matchwood::testing
