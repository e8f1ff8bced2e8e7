// What the kernel knows of routes and neighbours, and news of changes to that, over netlink.
#pragma once

#include <functional>
#include <unordered_map>

#include "frames.hpp"

struct mnl_socket;
struct nlmsghdr;

namespace matchwood::xdp {

/// For one thread at a time. Its calls can wait for the kernel's locks, so no tick makes them.
class KernelTables {
 public:
  explicit KernelTables(unsigned interface);

  /// Where the kernel would send such a datagram, if that is plainly to a known neighbour on the interface.
  std::optional<Mac> nextHop(const Address& from, const Address& to);
  /// Waits up to that long for news. True if an earlier answer, or the interface, may have changed.
  bool awaitChange(std::chrono::milliseconds timeout);

 private:
  using Socket = std::unique_ptr<mnl_socket, int (*)(mnl_socket*)>;
  using Visit = std::function<void(const nlmsghdr&)>;

  static Socket open(unsigned groups);
  template <class Head>
  nlmsghdr& begin(std::uint16_t type, const Head& head);
  void ask(const nlmsghdr& request, const Visit& visit);
  /// Visits what one read gives. False if that fails.
  bool read(const Socket& socket, const Visit& visit);
  std::optional<Address> gatewayFor(const Address& from, const Address& to);
  [[nodiscard]] bool changesNeighbour(const nlmsghdr& news) const;

  unsigned interface_;
  Socket questions_, news_;
  std::uint32_t sequence_ = 0;
  alignas(std::uint64_t) std::array<char, 32'768> buffer_{};
  std::unordered_map<Address, Mac> neighbours_;  // those in answers since the last change
};

}  // namespace matchwood::xdp
