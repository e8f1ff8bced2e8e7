#include "interface.hpp"

#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "socket/calls.hpp"
#include "system.hpp"

namespace matchwood::xdp {
namespace {

std::vector<Address> addressesOn(std::string_view name) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list{first, freeifaddrs};
  std::vector<Address> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const std::string_view label = entry->ifa_name;  // such as eth0:1
    if (entry->ifa_addr == nullptr || label.substr(0, label.find(':')) != name) continue;
    const sa_family_t family = entry->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    transport::sockets::SocketAddress address{};
    std::memcpy(&address, entry->ifa_addr, family == AF_INET ? sizeof address.v4 : sizeof address.v6);
    addresses.push_back(transport::sockets::toAddress(address));
  }
  return addresses;
}

}  // namespace

Interface Interface::read(unsigned index) {
  ifreq request{};
  if (if_indextoname(index, request.ifr_name) == nullptr) return {index};
  Interface found{.index = index, .name = request.ifr_name, .addresses = addressesOn(request.ifr_name)};

  const Descriptor any{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  if (ioctl(any.get(), SIOCGIFHWADDR, &request) == 0) {
    found.isEthernet = request.ifr_hwaddr.sa_family == ARPHRD_ETHER;
    std::memcpy(found.mac.data(), request.ifr_hwaddr.sa_data, found.mac.size());
  }
  if (ioctl(any.get(), SIOCGIFMTU, &request) == 0) found.mtu = request.ifr_mtu;
  ethtool_channels channels{.cmd = ETHTOOL_GCHANNELS};
  request.ifr_data = reinterpret_cast<char*>(&channels);
  if (ioctl(any.get(), SIOCETHTOOL, &request) == 0) {
    found.receiveQueues = std::max(channels.rx_count + channels.combined_count, 1U);
    found.sendQueues = std::max(channels.tx_count + channels.combined_count, 1U);
  }
  return found;
}

std::vector<Address> Interface::addressesOf(const Address& bound) const {
  std::vector<Address> own = addresses;
  std::erase_if(own, [&](const Address& address) {
    return bound.isWildcard() ? bound.isV4() && !address.isV4() : address != bound.withPort(0);
  });
  return own;
}

}  // namespace matchwood::xdp
