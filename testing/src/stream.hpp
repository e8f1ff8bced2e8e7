// A make-believe TCP connection to the host's WebSocket route.
#pragma once

#include "matchwood/server/host.hpp"
#include "matchwood/transport/websocket.hpp"

namespace matchwood::testing {

/// What the streams from one of a client's addresses meet on their way.
struct StreamPath {
  transport::Duration up{}, down{};
  transport::Time offlineUntil;  ///< Bytes wait until then.
};

class Stream {
 public:
  using Clock = std::function<transport::Time()>;

  Stream(std::shared_ptr<const StreamPath> path, Clock clock);
  /// Call it once.
  std::unique_ptr<transport::ByteStream> clientEnd() { return std::move(client_); }
  /// Answers the handshake once it has come, and gives the connection to the host. True when that is over.
  bool accept(Host& host, const transport::Address& from, transport::Duration timeout);

 private:
  Clock clock_;
  std::unique_ptr<transport::ByteStream> client_, server_;
  std::string request_;
};

}  // namespace matchwood::testing
