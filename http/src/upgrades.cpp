#include "upgrades.hpp"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace matchwood::serving {
namespace {

/// What the kernel may hold back for a slow reader, before the connection starts to skip snapshots.
constexpr int maxKernelBacklog = 16'384;
/// A TLS record takes two, however little it holds. The rest waits, so that tiny records cannot fill a tick.
constexpr int maxPullsInARow = 64;

void setSocketOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

std::optional<std::size_t> bytesMoved(ssize_t result) {
  if (result > 0) return result;
  return result < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<std::size_t>{0} : std::nullopt;
}

std::optional<std::size_t> bytesMovedByTls(ssize_t result) {
  if (result > 0) return result;
  const bool later = result == GNUTLS_E_AGAIN || result == GNUTLS_E_INTERRUPTED;
  return later ? std::optional<std::size_t>{0} : std::nullopt;
}

gnutls_session_t tlsOf(MHD_Connection* connection) {
  const MHD_ConnectionInfo* info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
  return info != nullptr ? static_cast<gnutls_session_t>(info->tls_session) : nullptr;
}

}  // namespace

class Upgrades::Stream final : public transport::ByteStream {
 public:
  /// Hold the owner's mutex.
  Stream(std::shared_ptr<Upgrades> owner, MHD_Connection* connection)
      : owner_{std::move(owner)},
        connection_{connection},
        socket_{MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd},
        tls_{tlsOf(connection)},
        ready_{owner_->readiness_ ? &owner_->readiness_->watch(socket_) : nullptr} {
    setSocketOption(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
    setSocketOption(socket_, IPPROTO_TCP, TCP_CORK, 0);
    setSocketOption(socket_, IPPROTO_TCP, TCP_NOTSENT_LOWAT, maxKernelBacklog);
    setSocketOption(socket_, SOL_SOCKET, SO_SNDBUF, 2 * maxKernelBacklog);
    owner_->streams_.insert(this);
    MHD_suspend_connection(connection);
    if (tls_ != nullptr) pullWith(pull);
  }

  ~Stream() override {
    const std::scoped_lock lock{owner_->mutex_};
    owner_->streams_.erase(this);
    close();
  }

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (connection_ == nullptr) return std::nullopt;
    if (tls_ == nullptr) return bytesMoved(receive(into));
    const auto moved = bytesMovedByTls(gnutls_record_recv(tls_, into.data(), into.size()));
    if (moved == 0U) pulls_ = 0;
    tlsMayHoldMore_ = moved != 0U;
    return moved;
  }

  bool mayBeReadable() const override {
    return ready_ == nullptr || ready_->isSet() || tlsMayHoldMore_ || !unread_.empty();
  }

  std::optional<transport::Time> readableSince() const override {
    return ready_ != nullptr ? ready_->since() : std::nullopt;
  }

  std::optional<std::size_t> write(transport::Bytes bytes) override {
    if (connection_ == nullptr) return std::nullopt;
    if (tls_ != nullptr) return bytesMovedByTls(gnutls_record_send(tls_, bytes.data(), bytes.size()));
    return bytesMoved(send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  }

  void close() {
    if (connection_ == nullptr) return;
    if (ready_ != nullptr) owner_->readiness_->forget(socket_, *std::exchange(ready_, nullptr));
    if (tls_ != nullptr)
      pullWith([](void* /*self*/, void* /*into*/, std::size_t /*size*/) { return ssize_t{0}; });
    MHD_resume_connection(std::exchange(connection_, nullptr));
  }

 private:
  void pullWith(gnutls_pull_func function) {
    gnutls_transport_ptr_t from = nullptr;
    gnutls_transport_ptr_t to = nullptr;
    gnutls_transport_get_ptr2(tls_, &from, &to);
    gnutls_transport_set_ptr2(tls_, this, to);
    gnutls_transport_set_pull_function(tls_, function);
  }

  static ssize_t later() {
    errno = EAGAIN;
    return -1;
  }

  /// As `recv`, but without a system call for a socket that is known to be empty.
  ssize_t receive(transport::MutableBytes into) {
    if (ready_ == nullptr) return recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (!ready_->isSet()) return later();
    ready_->clear();
    const ssize_t result = recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (result == std::ssize(into)) ready_->set();
    return result;
  }

  /// GnuTLS asks for a record's header and then for its body. One read serves both.
  static ssize_t pull(void* self, void* into, std::size_t size) {
    auto& stream = *static_cast<Stream*>(self);
    if (++stream.pulls_ > maxPullsInARow) return later();
    if (stream.unread_.empty()) {
      if (size >= stream.ahead_.size()) return stream.receive({static_cast<std::uint8_t*>(into), size});
      const ssize_t result = stream.receive(stream.ahead_);
      if (result <= 0) return result;
      stream.unread_ = transport::Bytes{stream.ahead_}.first(result);
    }
    const std::size_t count = std::min(size, stream.unread_.size());
    std::copy_n(stream.unread_.data(), count, static_cast<std::uint8_t*>(into));
    stream.unread_ = stream.unread_.subspan(count);
    return static_cast<ssize_t>(count);
  }

  std::shared_ptr<Upgrades> owner_;
  MHD_Connection* connection_;  // null once it is closed
  int socket_;
  gnutls_session_t tls_;
  Readiness::Flag* ready_;  // null if it is not watched
  int pulls_ = 0;
  bool tlsMayHoldMore_ = false;
  transport::Bytes unread_;  // of the next
  std::array<std::uint8_t, 128> ahead_{};
};

bool Upgrades::handOver(MHD_Connection* connection, const HttpResponse& response) {
  std::string head = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n";
  for (const auto& [name, value] : response.headers)
    head.append(name).append(": ").append(value).append("\r\n");
  head += "\r\n";
  std::unique_ptr<Stream> stream;
  std::unique_lock lock{mutex_};
  if (closed_) return false;
  stream = std::make_unique<Stream>(shared_from_this(), connection);
  // Only a client that has left earlier answers unread has no room for it.
  const bool sent =
      stream->write({reinterpret_cast<const std::uint8_t*>(head.data()), head.size()}) == head.size();
  lock.unlock();
  if (sent) response.upgrade(std::move(stream));
  return true;
}

void Upgrades::closeAll() {
  const std::scoped_lock lock{mutex_};
  closed_ = true;
  for (Stream* stream : streams_) stream->close();
}

std::size_t Upgrades::count() {
  const std::scoped_lock lock{mutex_};
  return streams_.size();
}

}  // namespace matchwood::serving
