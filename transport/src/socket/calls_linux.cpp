// Every Linux-only call of the transport.
#include <fcntl.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

#include "socket/calls.hpp"

namespace matchwood::transport::sockets {
namespace {

/// What a message header points to, besides the datagram's bytes.
struct MessageParts {
  SocketAddress peer;
  iovec data;
  alignas(cmsghdr) std::array<std::uint8_t, CMSG_SPACE(sizeof(in6_pktinfo))> control;
};

template <class Info>
Info readControl(const cmsghdr& control) {
  Info info{};
  std::memcpy(&info, CMSG_DATA(&control), sizeof info);
  return info;
}

template <class Info>
void writeControl(msghdr& header, MessageParts& parts, int level, int type, const Info& info) {
  const cmsghdr control{.cmsg_len = CMSG_LEN(sizeof info), .cmsg_level = level, .cmsg_type = type};
  parts.control = {};
  std::memcpy(parts.control.data(), &control, sizeof control);
  std::memcpy(&parts.control[CMSG_LEN(0)], &info, sizeof info);
  header.msg_control = parts.control.data();
  header.msg_controllen = CMSG_SPACE(sizeof info);
}

Address destinationOf(const msghdr& header, const Native& socket) {
  const cmsghdr* control = CMSG_FIRSTHDR(&header);
  if (control == nullptr) return socket.local;
  if (control->cmsg_level == IPPROTO_IP)
    return toAddress(readControl<in_pktinfo>(*control).ipi_spec_dst, socket.local.port());
  return toAddress(readControl<in6_pktinfo>(*control).ipi6_addr, socket.local.port());
}

void setSource(msghdr& header, MessageParts& parts, const Address& source) {
  if (source.isV4()) {
    in_pktinfo info{};
    std::memcpy(&info.ipi_spec_dst, &source.octets()[12], sizeof info.ipi_spec_dst);
    writeControl(header, parts, IPPROTO_IP, IP_PKTINFO, info);
  } else {
    writeControl(header, parts, IPPROTO_IPV6, IPV6_PKTINFO,
                 in6_pktinfo{std::bit_cast<in6_addr>(source.octets()), 0});
  }
}

// The headers last between calls, so that polling an empty socket costs the system call alone.
class BatchReader final : public Reader {
 public:
  BatchReader() {
    for (std::size_t i = 0; i < size; ++i) prepare(i);
  }

  std::span<const Datagram> read(const Native& socket) override {
    const std::size_t count =
        std::max(0, recvmmsg(socket.handle, headers_.data(), size, MSG_DONTWAIT, nullptr));
    for (std::size_t i = 0; i < count; ++i) {
      datagrams_[i] = {toAddress(parts_[i].peer), destinationOf(headers_[i].msg_hdr, socket),
                       Bytes{buffers_[i]}.first(headers_[i].msg_len)};
      prepare(i);
    }
    return std::span{datagrams_}.first(count);
  }

 private:
  static constexpr std::size_t size = ReceiveBatch::capacity;

  void prepare(std::size_t i) {
    MessageParts& parts = parts_[i];
    parts.data = {buffers_[i].data(), buffers_[i].size()};
    headers_[i].msg_hdr = {.msg_name = &parts.peer,
                           .msg_namelen = sizeof parts.peer,
                           .msg_iov = &parts.data,
                           .msg_iovlen = 1,
                           .msg_control = parts.control.data(),
                           .msg_controllen = parts.control.size()};
  }

  std::array<mmsghdr, size> headers_{};
  std::array<MessageParts, size> parts_{};
  std::array<Datagram, size> datagrams_;
  std::array<DatagramBuffer, size> buffers_{};
};

}  // namespace

std::unique_ptr<Reader> makeReader() { return std::make_unique<BatchReader>(); }

void configure(const Native& socket) {
  fcntl(socket.handle, F_SETFD, FD_CLOEXEC);
  // Every datagram fits a path of 1,280 B. Saying that none is to be fragmented spares the kernel drawing
  // an IPv4 id for each.
  const int neverFragment = IP_PMTUDISC_PROBE;
  setsockopt(socket.handle, IPPROTO_IP, IP_MTU_DISCOVER, &neverFragment, sizeof neverFragment);
  if (!socket.tracksLocalAddress) return;
  const int on = 1;
  if (socket.local.isV4()) {
    setsockopt(socket.handle, IPPROTO_IP, IP_PKTINFO, &on, sizeof on);
  } else {
    setsockopt(socket.handle, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on);
  }
}

bool sharePort(const Native& socket) {
  const int on = 1;
  return setsockopt(socket.handle, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) == 0;
}

void close(const Native& socket) { ::close(socket.handle); }

std::size_t sendSome(const Native& socket, std::span<const Datagram> datagrams) {
  std::array<mmsghdr, SendBatch::capacity> headers;
  std::array<MessageParts, SendBatch::capacity> allParts;
  const std::size_t count = std::min(datagrams.size(), headers.size());
  for (std::size_t i = 0; i < count; ++i) {
    const Datagram& datagram = datagrams[i];
    MessageParts& parts = allParts[i];
    parts.data = {const_cast<std::uint8_t*>(datagram.bytes.data()), datagram.bytes.size()};
    headers[i] = {{.msg_name = &parts.peer,
                   .msg_namelen = toSocketAddress(datagram.to, socket, parts.peer),
                   .msg_iov = &parts.data,
                   .msg_iovlen = 1}};
    if (socket.tracksLocalAddress && !datagram.from.isWildcard())
      setSource(headers[i].msg_hdr, parts, datagram.from);
  }
  return std::max(0, sendmmsg(socket.handle, headers.data(), count, MSG_DONTWAIT));
}

bool waitReadable(const Native& socket, Duration timeout) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec time{seconds.count(), std::chrono::nanoseconds{timeout - seconds}.count()};
  pollfd watched{socket.handle, POLLIN, 0};
  return ppoll(&watched, 1, &time, nullptr) > 0;
}

std::uint64_t kernelDrops(const Native& socket) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
  socklen_t size = sizeof memory;
  getsockopt(socket.handle, SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
  return memory[SK_MEMINFO_DROPS];
}

}  // namespace matchwood::transport::sockets
