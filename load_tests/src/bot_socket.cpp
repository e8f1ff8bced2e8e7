#include "bot_socket.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

namespace matchwood::load {
namespace {

/// Room to read into, which a thread's sockets share.
class StampedBatch {
 public:
  static constexpr std::size_t capacity = 16;

  StampedBatch() {
    for (std::size_t index = 0; index < capacity; ++index) {
      Slot& slot = slots_[index];
      slot.data = {slot.bytes.data(), slot.bytes.size()};
      headers_[index].msg_hdr = {.msg_iov = &slot.data, .msg_iovlen = 1, .msg_control = slot.control.data()};
    }
  }

  std::size_t read(int handle) {
    for (std::size_t index = 0; index < count_; ++index)
      headers_[index].msg_hdr.msg_controllen = controlBytes;
    count_ = std::max(0, recvmmsg(handle, headers_.data(), capacity, MSG_DONTWAIT, nullptr));
    // The stamps are on the wall clock.
    if (count_ > 0)
      toSteady_ = std::chrono::steady_clock::now() - std::chrono::system_clock::now().time_since_epoch();
    return count_;
  }

  [[nodiscard]] transport::Bytes bytes(std::size_t index) const {
    return {slots_[index].bytes.data(), headers_[index].msg_len};
  }

  [[nodiscard]] transport::Time arrival(std::size_t index) const {
    const cmsghdr* control = CMSG_FIRSTHDR(&headers_[index].msg_hdr);
    if (control == nullptr) return transport::Time::max();
    timespec stamp{};
    std::memcpy(&stamp, CMSG_DATA(control), sizeof stamp);
    return toSteady_ + std::chrono::seconds{stamp.tv_sec} + std::chrono::nanoseconds{stamp.tv_nsec};
  }

 private:
  static constexpr std::size_t controlBytes = CMSG_SPACE(sizeof(timespec));
  struct Slot {
    iovec data;
    alignas(cmsghdr) std::array<std::uint8_t, controlBytes> control;
    std::array<std::uint8_t, transport::maxDatagramBytes + 1> bytes;
  };

  std::array<mmsghdr, capacity> headers_{};
  std::array<Slot, capacity> slots_{};
  std::size_t count_ = capacity;  // the headers that the kernel has written to
  transport::Time toSteady_;
};

bool connectTo(int handle, bool v4, const transport::Address& peer) {
  if (v4) {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(peer.port())};
    std::memcpy(&address.sin_addr, &peer.octets()[12], sizeof address.sin_addr);
    return connect(handle, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }
  sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(peer.port())};
  std::memcpy(&address.sin6_addr, peer.octets().data(), sizeof address.sin6_addr);
  return connect(handle, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

BotSocket::BotSocket(const std::optional<transport::LinkConditions>& link, std::uint64_t seed) {
  if (!link) return;
  link_ = std::make_unique<Link>(
      Link{transport::LinkSimulator{*link, 2 * seed}, transport::LinkSimulator{*link, 2 * seed + 1}});
}

void BotSocket::open(std::span<const transport::Address> servers) {
  close();
  v4_ = std::ranges::all_of(servers, &transport::Address::isV4);
  handle_ = socket(v4_ ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (handle_ < 0) throw std::system_error{errno, std::system_category(), "the bots could not open a socket"};
  // Where there are no stamps, as under qemu, a datagram counts as arriving when it is read.
  const int on = 1;
  setsockopt(handle_, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
}

void BotSocket::close() {
  if (handle_ < 0) return;
  while (flushDue() != transport::Time::max()) flush(flushDue());  // a goodbye may still be on the link
  ::close(std::exchange(handle_, -1));
  peer_.reset();
}

void BotSocket::send(const transport::Datagram& datagram) {
  if (link_) return link_->up.at(now_).send(datagram);
  transmit(datagram);
}

void BotSocket::transmit(const transport::Datagram& datagram) {
  // Connected, the kernel looks the route up once.
  if (peer_ != datagram.to && connectTo(handle_, v4_, datagram.to)) peer_ = datagram.to;
  if (peer_ == datagram.to) ::send(handle_, datagram.bytes.data(), datagram.bytes.size(), 0);
}

void BotSocket::drain(transport::DatagramSink& into) {
  if (const auto datagram = std::exchange(current_, std::nullopt)) into.send(*datagram);
}

void BotSocket::replay(transport::Time now, const std::function<void(transport::Time)>& poll) {
  thread_local StampedBatch batch;
  now_ = now;
  const auto deliver = [&](const transport::Datagram& datagram, transport::Time arrived) {
    current_ = datagram;
    poll(arrived);
    current_.reset();
  };
  for (std::size_t count = StampedBatch::capacity; peer_ && count == StampedBatch::capacity;) {
    const transport::Address from = *peer_;
    count = batch.read(handle_);
    for (std::size_t index = 0; index < count; ++index) {
      const transport::Datagram datagram{.from = from, .bytes = batch.bytes(index)};
      const transport::Time arrived = std::min(batch.arrival(index), now);
      if (link_) {
        link_->down.at(arrived).send(datagram);
      } else {
        deliver(datagram, arrived);
      }
    }
  }
  if (!link_) return;
  for (auto due = link_->down.nextDue(); due && *due <= now; due = link_->down.nextDue())
    deliver(*link_->down.receive(*due), *due);
}

void BotSocket::flush(transport::Time now) {
  if (!link_) return;
  while (const auto datagram = link_->up.receive(now)) transmit(*datagram);
}

transport::Time BotSocket::flushDue() const {
  return link_ ? link_->up.nextDue().value_or(transport::Time::max()) : transport::Time::max();
}

}  // namespace matchwood::load
