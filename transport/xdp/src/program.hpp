// The eBPF program that looks at each frame on the interface, and gives connections' packets to the queues.
//
// Everything else goes on to the kernel: other ports and protocols, frames that are only passing through,
// VLAN tags, IP options and fragments. So do handshakes and probes, which are all that a stranger can have
// answered. The firewall and the kernel's checks of a source therefore still decide who connects.
#pragma once

#include <unordered_set>

#include "frames.hpp"
#include "system.hpp"

namespace matchwood::xdp {

class Program {
 public:
  /// Attaches it, through a link that the kernel undoes when the process ends. It takes nothing as yet.
  Program(unsigned interface, std::uint32_t queues, std::uint16_t port);

  void setSocket(std::uint32_t queue, int socket);
  /// The destinations that are the server's.
  void setAddresses(std::span<const Address> addresses);
  [[nodiscard]] bool isNative() const { return isNative_; }

 private:
  int attach(unsigned interface);

  Descriptor addressMap_, socketMap_, program_;
  bool isNative_ = true;
  Descriptor link_;
  std::unordered_set<Address> addresses_;
};

}  // namespace matchwood::xdp
