#include "kernel_tables.hpp"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <poll.h>

#include <algorithm>

#include "system.hpp"

namespace matchwood::xdp {
namespace {

constexpr unsigned newsGroups = RTMGRP_LINK | RTMGRP_NEIGH | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR |
                                RTMGRP_IPV4_ROUTE | RTMGRP_IPV6_ROUTE | RTMGRP_IPV4_RULE |
                                1U << (RTNLGRP_IPV6_RULE - 1);

std::uint8_t familyOf(const Address& address) { return address.isV4() ? AF_INET : AF_INET6; }

void putHost(nlmsghdr& message, std::uint16_t type, const Address& address) {
  const std::span host = std::span{address.octets()}.last(address.isV4() ? 4 : 16);
  mnl_attr_put(&message, type, host.size(), host.data());
}

std::optional<Address> hostIn(transport::Bytes bytes) {
  Address::Octets octets = Address::v4({}, 0).octets();
  if (bytes.size() != 4 && bytes.size() != octets.size()) return std::nullopt;
  std::ranges::copy(bytes, octets.end() - bytes.size());
  return Address{octets, 0};
}

template <class Head>
const Head& headOf(const nlmsghdr& message) {
  return *static_cast<const Head*>(mnl_nlmsg_get_payload(&message));
}

/// Empty if the message lacks it.
template <class Head>
transport::Bytes attributeOf(const nlmsghdr& message, std::uint16_t type) {
  const auto* end = static_cast<const char*>(mnl_nlmsg_get_payload_tail(&message));
  for (const auto* each = static_cast<const nlattr*>(mnl_nlmsg_get_payload_offset(&message, sizeof(Head)));
       mnl_attr_ok(each, end - reinterpret_cast<const char*>(each)); each = mnl_attr_next(each)) {
    if (mnl_attr_get_type(each) == type)
      return {static_cast<const std::uint8_t*>(mnl_attr_get_payload(each)), mnl_attr_get_payload_len(each)};
  }
  return {};
}

/// The kernel gives a neighbour's address only while it would use that itself.
std::optional<Mac> macIn(const nlmsghdr& neighbour) {
  const transport::Bytes bytes = attributeOf<ndmsg>(neighbour, NDA_LLADDR);
  Mac mac{};
  if (neighbour.nlmsg_type != RTM_NEWNEIGH || bytes.size() != mac.size()) return std::nullopt;
  std::ranges::copy(bytes, mac.begin());
  return mac;
}

}  // namespace

KernelTables::KernelTables(unsigned interface)
    : interface_{interface}, questions_{open(0)}, news_{open(newsGroups)} {}

KernelTables::Socket KernelTables::open(unsigned groups) {
  Socket socket{mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close};
  const bool isOpen = socket && mnl_socket_bind(socket.get(), groups, MNL_SOCKET_AUTOPID) == 0;
  checked(isOpen ? 0 : -errno, "the kernel refused a netlink socket");
  return socket;
}

template <class Head>
nlmsghdr& KernelTables::begin(std::uint16_t type, const Head& head) {
  nlmsghdr& request = *mnl_nlmsg_put_header(buffer_.data());
  request.nlmsg_type = type;
  request.nlmsg_flags = NLM_F_REQUEST;
  request.nlmsg_seq = ++sequence_;
  std::memcpy(mnl_nlmsg_put_extra_header(&request, sizeof head), &head, sizeof head);
  return request;
}

// The kernel has answered by the time that the question is sent.
void KernelTables::ask(const nlmsghdr& request, const Visit& visit) {
  if (mnl_socket_sendto(questions_.get(), &request, request.nlmsg_len) < 0) return;
  read(questions_, [&](const nlmsghdr& answer) {
    if (answer.nlmsg_seq == sequence_ && answer.nlmsg_type != NLMSG_ERROR) visit(answer);
  });
}

bool KernelTables::read(const Socket& socket, const Visit& visit) {
  auto left = static_cast<int>(mnl_socket_recvfrom(socket.get(), buffer_.data(), buffer_.size()));
  if (left < 0) return false;
  for (const auto* message = reinterpret_cast<const nlmsghdr*>(buffer_.data()); mnl_nlmsg_ok(message, left);
       message = mnl_nlmsg_next(message, &left)) {
    visit(*message);
  }
  return true;
}

std::optional<Address> KernelTables::gatewayFor(const Address& from, const Address& to) {
  const std::uint8_t bits = to.isV4() ? 32 : 128;
  nlmsghdr& request =
      begin(RTM_GETROUTE, rtmsg{.rtm_family = familyOf(to), .rtm_dst_len = bits, .rtm_src_len = bits});
  putHost(request, RTA_SRC, from);
  putHost(request, RTA_DST, to);
  mnl_attr_put_u8(&request, RTA_IP_PROTO, IPPROTO_UDP);
  mnl_attr_put_u16(&request, RTA_SPORT, htons(from.port()));

  std::optional<Address> gateway;
  ask(request, [&](const nlmsghdr& route) {
    const auto attribute = [&](std::uint16_t type) { return attributeOf<rtmsg>(route, type); };
    const auto ours = std::bit_cast<std::array<std::uint8_t, sizeof interface_>>(interface_);
    if (headOf<rtmsg>(route).rtm_type != RTN_UNICAST || !std::ranges::equal(attribute(RTA_OIF), ours) ||
        !attribute(RTA_ENCAP).empty()) {
      return;
    }
    const transport::Bytes via = attribute(RTA_VIA);  // a gateway of the other family
    gateway = hostIn(via.empty() ? attribute(RTA_GATEWAY) : via.subspan(sizeof(sa_family_t))).value_or(to);
  });
  return gateway;
}

std::optional<Mac> KernelTables::nextHop(const Address& from, const Address& to) {
  const std::optional<Address> gateway = gatewayFor(from, to.withPort(0));
  if (!gateway) return std::nullopt;
  if (const auto known = neighbours_.find(*gateway); known != neighbours_.end()) return known->second;

  nlmsghdr& request = begin(
      RTM_GETNEIGH, ndmsg{.ndm_family = familyOf(*gateway), .ndm_ifindex = static_cast<int>(interface_)});
  putHost(request, NDA_DST, *gateway);
  std::optional<Mac> mac;
  ask(request, [&](const nlmsghdr& neighbour) { mac = macIn(neighbour); });
  if (mac) neighbours_.emplace(*gateway, *mac);
  return mac;
}

bool KernelTables::changesNeighbour(const nlmsghdr& news) const {
  const std::optional<Address> host = hostIn(attributeOf<ndmsg>(news, NDA_DST));
  if (!host || headOf<ndmsg>(news).ndm_ifindex != static_cast<int>(interface_)) return false;
  const auto known = neighbours_.find(*host);
  return known != neighbours_.end() && macIn(news) != known->second;
}

bool KernelTables::awaitChange(std::chrono::milliseconds timeout) {
  pollfd watched{mnl_socket_get_fd(news_.get()), POLLIN, 0};
  if (poll(&watched, 1, static_cast<int>(timeout.count())) <= 0) return false;
  bool changed = false;
  const Visit note = [&](const nlmsghdr& news) {
    const bool isOfNeighbour = news.nlmsg_type >= RTM_NEWNEIGH && news.nlmsg_type <= RTM_GETNEIGH;
    changed = changed || !isOfNeighbour || changesNeighbour(news);
  };
  while (read(news_, note)) {
  }
  changed = changed || errno != EAGAIN;  // some of the news was lost
  if (changed) neighbours_.clear();
  return changed;
}

}  // namespace matchwood::xdp
