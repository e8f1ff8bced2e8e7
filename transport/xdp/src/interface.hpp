// A network interface, as it is now.
#pragma once

#include "frames.hpp"

namespace matchwood::xdp {

struct Interface {
  /// One that is gone, or cannot be read, has an MTU of 0.
  static Interface read(unsigned index);

  /// Those of its addresses at which a socket that is bound to `bound` receives, without a port.
  [[nodiscard]] std::vector<Address> addressesOf(const Address& bound) const;

  unsigned index = 0;
  std::string name;
  bool isEthernet = false;
  Mac mac{};
  std::size_t mtu = 0;
  std::uint32_t receiveQueues = 1, sendQueues = 1;
  std::vector<Address> addresses;
};

}  // namespace matchwood::xdp
