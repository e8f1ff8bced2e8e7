#include "frames.hpp"

#include "socket/calls.hpp"
#include "wire.hpp"

namespace matchwood::xdp {
namespace {

using transport::Bytes;

constexpr std::uint8_t hopLimit = 64;

template <class Header>
Bytes bytesOf(const Header& header) {
  return {reinterpret_cast<const std::uint8_t*>(&header), sizeof header};
}

/// RFC 1071's sum, which comes out the same in either byte order, and in words of any width.
std::uint64_t sumOf(Bytes bytes) {
  std::uint64_t sum = 0;
  std::uint32_t word = 0;
  for (; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    sum += word;
  }
  for (std::size_t index = 0; index < bytes.size(); ++index)
    sum += std::uint64_t{bytes[index]} << (8 * index);
  return sum;
}

std::uint16_t checksumOf(std::uint64_t sum) {
  while (sum > 0xffff) sum = (sum & 0xffffU) + (sum >> 16U);
  return static_cast<std::uint16_t>(~sum);
}

Bytes hostOf(const Address& address, bool v4) { return Bytes{address.octets()}.last(v4 ? 4 : 16); }

iphdr headerV4(const Datagram& datagram, std::size_t udpBytes) {
  iphdr header{.ihl = sizeof header / 4,
               .version = 4,
               .tot_len = htons(sizeof header + udpBytes),
               .frag_off = htons(IP_DF),
               .ttl = hopLimit,
               .protocol = IPPROTO_UDP};
  std::memcpy(&header.saddr, hostOf(datagram.from, true).data(), sizeof header.saddr);
  std::memcpy(&header.daddr, hostOf(datagram.to, true).data(), sizeof header.daddr);
  header.check = checksumOf(sumOf(bytesOf(header)));
  return header;
}

ip6_hdr headerV6(const Datagram& datagram, std::size_t udpBytes) {
  ip6_hdr header{.ip6_src = std::bit_cast<in6_addr>(datagram.from.octets()),
                 .ip6_dst = std::bit_cast<in6_addr>(datagram.to.octets())};
  header.ip6_vfc = 6U << 4U;
  header.ip6_plen = htons(udpBytes);
  header.ip6_nxt = IPPROTO_UDP;
  header.ip6_hlim = hopLimit;
  return header;
}

}  // namespace

Datagram readFrame(Bytes frame) {
  using transport::sockets::toAddress;
  transport::WireReader in{frame};
  Address from, to;
  if (in.get<ether_header>().ether_type == htons(ETHERTYPE_IP)) {
    const auto header = in.get<iphdr>();
    from = toAddress(in_addr{header.saddr}, 0);
    to = toAddress(in_addr{header.daddr}, 0);
  } else {
    const auto header = in.get<ip6_hdr>();
    from = toAddress(header.ip6_src, 0);
    to = toAddress(header.ip6_dst, 0);
  }
  // A link may pad a frame. A length that does not fit it gives no bytes.
  const auto udp = in.get<udphdr>();
  return {from.withPort(ntohs(udp.source)), to.withPort(ntohs(udp.dest)),
          in.take(ntohs(udp.len) - sizeof udp)};
}

std::size_t writeFrame(const Datagram& datagram, const Hop& hop, transport::MutableBytes room) {
  const bool v4 = datagram.to.isV4();
  const std::size_t udpBytes = sizeof(udphdr) + datagram.bytes.size();
  udphdr udp{};
  udp.source = htons(datagram.from.port());
  udp.dest = htons(datagram.to.port());
  udp.len = htons(udpBytes);
  udp.check = checksumOf(sumOf(hostOf(datagram.from, v4)) + sumOf(hostOf(datagram.to, v4)) +
                         htons(IPPROTO_UDP) + udp.len + sumOf(bytesOf(udp)) + sumOf(datagram.bytes));
  if (udp.check == 0) udp.check = 0xffff;  // since 0 stands for none

  transport::WireWriter out{room};
  out.put(bytesOf(hop));
  out.put(htons(v4 ? ETHERTYPE_IP : ETHERTYPE_IPV6));
  v4 ? out.put(bytesOf(headerV4(datagram, udpBytes))) : out.put(bytesOf(headerV6(datagram, udpBytes)));
  out.put(bytesOf(udp));
  out.put(datagram.bytes);
  return out.written().size();
}

}  // namespace matchwood::xdp
