#include "upgrades.hpp"

#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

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
        tls_{tlsOf(connection)} {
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
    if (tls_ == nullptr) return bytesMoved(recv(socket_, into.data(), into.size(), MSG_DONTWAIT));
    const auto moved = bytesMovedByTls(gnutls_record_recv(tls_, into.data(), into.size()));
    if (moved == 0U) pulls_ = 0;
    return moved;
  }

  std::optional<std::size_t> write(transport::Bytes bytes) override {
    if (connection_ == nullptr) return std::nullopt;
    if (tls_ != nullptr) return bytesMovedByTls(gnutls_record_send(tls_, bytes.data(), bytes.size()));
    return bytesMoved(send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  }

  void close() {
    if (connection_ == nullptr) return;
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

  static ssize_t pull(void* self, void* into, std::size_t size) {
    auto& stream = *static_cast<Stream*>(self);
    if (++stream.pulls_ <= maxPullsInARow) return recv(stream.socket_, into, size, MSG_DONTWAIT);
    errno = EAGAIN;
    return -1;
  }

  std::shared_ptr<Upgrades> owner_;
  MHD_Connection* connection_;  // null once it is closed
  int socket_;
  gnutls_session_t tls_;
  int pulls_ = 0;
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
