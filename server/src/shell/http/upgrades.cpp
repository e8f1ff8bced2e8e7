#include "shell/http/upgrades.hpp"

#include <microhttpd.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace matchwood::shell {
namespace {

/// What the kernel may hold back for a slow reader, before the connection starts to skip snapshots.
constexpr int maxKernelBacklog = 16'384;

void setSocketOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

std::optional<std::size_t> bytesMoved(ssize_t result) {
  if (result > 0) return result;
  return result < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<std::size_t>{0} : std::nullopt;
}

}  // namespace

class Upgrades::Stream final : public transport::ByteStream {
 public:
  /// Under TLS, `socket` is one end of a local pair, and the library has the other.
  Stream(std::shared_ptr<Upgrades> owner, MHD_Connection* connection, int socket,
         MHD_UpgradeResponseHandle* handle, std::string early)
      : owner_{std::move(owner)}, socket_{socket}, handle_{handle}, early_{std::move(early)} {
    const int tcp = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    setSocketOption(tcp, IPPROTO_TCP, TCP_NODELAY, 1);
    setSocketOption(tcp, IPPROTO_TCP, TCP_CORK, 0);
    setSocketOption(tcp, IPPROTO_TCP, TCP_NOTSENT_LOWAT, maxKernelBacklog);
    setSocketOption(socket, SOL_SOCKET, SO_SNDBUF, 2 * maxKernelBacklog);
    const std::scoped_lock lock{owner_->mutex_};
    owner_->streams_.insert(this);
    if (owner_->closed_) close();
  }

  ~Stream() override {
    const std::scoped_lock lock{owner_->mutex_};
    owner_->streams_.erase(this);
    close();
  }

  std::optional<std::size_t> read(transport::MutableBytes into) override {
    if (handle_ == nullptr) return std::nullopt;
    if (early_.empty()) return bytesMoved(recv(socket_, into.data(), into.size(), MSG_DONTWAIT));
    const std::size_t size = early_.copy(reinterpret_cast<char*>(into.data()), into.size());
    early_.erase(0, size);
    return size;
  }

  std::optional<std::size_t> write(transport::Bytes bytes) override {
    if (handle_ == nullptr) return std::nullopt;
    return bytesMoved(send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL));
  }

  void close() {
    if (handle_ != nullptr) MHD_upgrade_action(std::exchange(handle_, nullptr), MHD_UPGRADE_ACTION_CLOSE);
  }

 private:
  std::shared_ptr<Upgrades> owner_;
  int socket_;
  MHD_UpgradeResponseHandle* handle_;
  std::string early_;  // what came on the heels of the request
};

MHD_Response* Upgrades::respond(TakeStream take, std::shared_ptr<void>& keep) {
  using Pending = std::pair<std::shared_ptr<Upgrades>, TakeStream>;
  const auto onUpgraded = [](void* pending, MHD_Connection* connection, void* /*context*/, const char* early,
                             std::size_t earlySize, MHD_socket socket, MHD_UpgradeResponseHandle* handle) {
    const auto [owner, taker] = std::move(*static_cast<Pending*>(pending));
    taker(std::make_unique<Stream>(owner, connection, socket, handle, std::string(early, early + earlySize)));
  };
  keep = std::make_shared<Pending>(shared_from_this(), std::move(take));
  return MHD_create_response_for_upgrade(onUpgraded, keep.get());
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

}  // namespace matchwood::shell
