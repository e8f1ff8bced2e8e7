// For clients on Windows and other systems. It cannot tell which of a wildcard's addresses a datagram came
// to, so a server with several addresses should bind one of them.
#include <algorithm>
#include <limits>

#include "socket/calls.hpp"

#ifndef _WIN32
#include <poll.h>
#include <unistd.h>
#endif

namespace matchwood::transport::sockets {
namespace {

#ifdef _WIN32
// Winsock reports an oversized datagram, and a closed port that an earlier send met, as failed reads.
bool mayHoldMore() { return WSAGetLastError() == WSAEMSGSIZE || WSAGetLastError() == WSAECONNRESET; }
int pollOne(pollfd& watched, int milliseconds) { return WSAPoll(&watched, 1, milliseconds); }
void closeHandle(Handle handle) { closesocket(handle); }
#else
void closeHandle(Handle handle) { ::close(handle); }
bool mayHoldMore() { return false; }
int pollOne(pollfd& watched, int milliseconds) { return poll(&watched, 1, milliseconds); }
#endif

class SingleReader final : public Reader {
 public:
  std::span<const Datagram> read(const Native& socket) override {
    std::size_t count = 0;
    for (DatagramBuffer& buffer : buffers_) {
      SocketAddress peer{};
      socklen_t peerSize = sizeof peer;
      const auto size = recvfrom(socket.handle, reinterpret_cast<char*>(buffer.data()), sizeof buffer, 0,
                                 &peer.any, &peerSize);
      if (size >= 0) {
        datagrams_[count++] = {toAddress(peer), socket.local, Bytes{buffer}.first(size)};
      } else if (!mayHoldMore()) {
        break;
      }
    }
    return std::span{datagrams_}.first(count);
  }

 private:
  std::array<Datagram, ReceiveBatch::capacity> datagrams_;
  std::array<DatagramBuffer, ReceiveBatch::capacity> buffers_{};
};

}  // namespace

std::unique_ptr<Reader> makeReader() { return std::make_unique<SingleReader>(); }

void configure(const Native& /*socket*/) {}

bool sharePort(const Native& /*socket*/) { return false; }

void close(const Native& socket) { closeHandle(socket.handle); }

std::size_t sendSome(const Native& socket, std::span<const Datagram> datagrams) {
  const Datagram& datagram = datagrams.front();
  SocketAddress peer{};
  const socklen_t peerSize = toSocketAddress(datagram.to, socket, peer);
  const auto* bytes = reinterpret_cast<const char*>(datagram.bytes.data());
  return sendto(socket.handle, bytes, static_cast<int>(datagram.bytes.size()), 0, &peer.any, peerSize) < 0
             ? 0
             : 1;
}

bool waitReadable(const Native& socket, Duration timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  pollfd watched{socket.handle, POLLIN, 0};
  return pollOne(watched,
                 static_cast<int>(std::min<std::int64_t>(milliseconds, std::numeric_limits<int>::max()))) > 0;
}

std::uint64_t kernelDrops(const Native& /*socket*/) { return 0; }

}  // namespace matchwood::transport::sockets
