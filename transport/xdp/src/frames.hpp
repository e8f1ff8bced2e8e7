// Datagrams as Ethernet frames: an Ethernet header, an IPv4 or IPv6 header without options, UDP's, the bytes.
#pragma once

#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#include <matchwood/xdp/path.hpp>

namespace matchwood::xdp {

using Mac = std::array<std::uint8_t, ETHER_ADDR_LEN>;

/// The two ends of a frame's way over the link.
struct Hop {
  Mac to{}, from{};
};

inline constexpr std::size_t ipOffset = sizeof(ether_header);
inline constexpr std::size_t udpOffsetV4 = ipOffset + sizeof(iphdr), udpOffsetV6 = ipOffset + sizeof(ip6_hdr);
inline constexpr std::size_t maxFrameBytes = udpOffsetV6 + sizeof(udphdr) + transport::maxDatagramBytes;

/// For a frame that the program has let in, which is therefore long enough. Checksums are not checked: the
/// cipher's tag covers the bytes, and a changed address finds no connection whose key fits.
Datagram readFrame(transport::Bytes frame);
/// Gives the frame's size. `room` holds maxFrameBytes.
std::size_t writeFrame(const Datagram& datagram, const Hop& hop, transport::MutableBytes room);

}  // namespace matchwood::xdp
