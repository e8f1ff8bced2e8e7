#include <matchwood/xdp/path.hpp>

#include <net/if.h>

#include <bit>

#include "next_hops.hpp"
#include "program.hpp"
#include "queue.hpp"
#include "socket_peers.hpp"

namespace matchwood::xdp {
namespace {

/// Of all queues together, and of each at least. The first is four ticks of 4,096 players.
constexpr std::uint32_t allReceiveFrames = 8192, leastReceiveFrames = 2048;

class AttachedPath final : public Path {
 public:
  AttachedPath(const Interface& interface, const Address& bound)
      : program_{interface.index, interface.receiveQueues, bound.port()},
        lanes_{std::min(interface.receiveQueues, interface.sendQueues)},
        nextHops_{interface.index,
                  [this, bound](const Interface& now) { program_.setAddresses(now.addressesOf(bound)); }} {
    const std::uint32_t frames =
        std::max(std::bit_ceil(allReceiveFrames / interface.receiveQueues), leastReceiveFrames);
    for (std::uint32_t number = 0; number < interface.receiveQueues; ++number)
      program_.setSocket(number, queues_.emplace_back(interface.name, number, frames).socket());
  }

  std::size_t queueCount() const override { return queues_.size(); }
  std::span<const Datagram> read(std::size_t queue) override { return queues_[queue].read(); }

  void noteReadBySocket(std::span<const Datagram> datagrams) override {
    const transport::Time now = transport::Time::clock::now();
    for (const Datagram& datagram : datagrams) socketPeers_.add(datagram.from, now);
  }

  void send(std::size_t lane, std::span<const Datagram> datagrams, transport::BatchSink& socket) override {
    thread_local std::vector<std::optional<Hop>> found;
    thread_local std::vector<Hop> hops;
    thread_local std::vector<Datagram> direct, rest;
    found.resize(datagrams.size());
    hops.clear();
    direct.clear();
    rest.clear();

    nextHops_.find(datagrams, found);
    const transport::Time now = transport::Time::clock::now();
    for (std::size_t index = 0; index < datagrams.size(); ++index) {
      const Datagram& datagram = datagrams[index];
      const bool goesDirect = found[index] && datagram.bytes.size() <= transport::maxDatagramBytes &&
                              !socketPeers_.has(datagram.to, now);
      (goesDirect ? direct : rest).push_back(datagram);
      if (goesDirect) hops.push_back(*found[index]);
    }
    const std::size_t taken = direct.empty() ? 0 : queues_[lane % lanes_].send(direct, hops);
    rest.insert(rest.end(), direct.begin() + static_cast<std::ptrdiff_t>(taken), direct.end());
    socket.send(rest);
  }

  transport::Traffic traffic() const override {
    transport::Traffic all;
    for (const Queue& queue : queues_)
      all += {queue.sent.datagrams, queue.sent.bytes, queue.received.datagrams, queue.received.bytes};
    return all;
  }
  std::uint64_t kernelDrops() const override { return sum(&Queue::kernelDrops); }
  std::uint64_t sendFailures() const override { return sum(&Queue::sendFailures); }
  bool isNative() const override { return program_.isNative(); }

 private:
  template <class Count>
  std::uint64_t sum(Count count) const {
    std::uint64_t total = 0;
    for (const Queue& queue : queues_) total += std::invoke(count, queue);
    return total;
  }

  std::deque<Queue> queues_;
  Program program_;
  std::size_t lanes_;
  SocketPeers socketPeers_;
  NextHops nextHops_;
};

std::string remedyFor(const std::error_code& error) {
  if (error == std::errc::operation_not_permitted || error == std::errc::permission_denied)
    return ". The server needs CAP_NET_ADMIN, CAP_NET_RAW, CAP_BPF, CAP_PERFMON and CAP_IPC_LOCK";
  if (error == std::errc::no_buffer_space)
    return ". The server needs CAP_IPC_LOCK, or a higher memlock limit";
  if (error == std::errc::address_family_not_supported)
    return ". The kernel lacks AF_XDP, or a sandbox hides it or AF_NETLINK";
  return "";
}

}  // namespace

std::unique_ptr<Path> Path::open(const std::string& interface, const Address& bound) {
  const unsigned index = interface.size() < IF_NAMESIZE ? if_nametoindex(interface.c_str()) : 0;
  if (index == 0) throw refusal(interface, "there is no such interface");
  const Interface found = Interface::read(index);
  if (!found.isEthernet) throw refusal(interface, "it is no Ethernet interface");
  if (!bound.isWildcard() && found.addressesOf(bound).empty())
    throw refusal(interface, "the server is bound to " + bound.host() + ", which is none of its addresses");
  try {
    return std::make_unique<AttachedPath>(found, bound);
  } catch (const std::system_error& error) {
    throw refusal(interface, error.what() + remedyFor(error.code()));
  } catch (const std::runtime_error& error) {
    throw refusal(interface, error.what());
  }
}

}  // namespace matchwood::xdp
