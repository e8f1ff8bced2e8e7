// Datagrams, and the place where I/O-free code puts those that it wants sent.
#pragma once

#include <matchwood/transport/address.hpp>
#include <matchwood/transport/bytes.hpp>

namespace matchwood::transport {

/// The most that one Connection::send() carries.
inline constexpr std::size_t maxPayloadBytes = 1200;
/// The largest datagram of the protocol: a full payload, its prefix, sequence and tag.
inline constexpr std::size_t maxDatagramBytes = maxPayloadBytes + 25;

/// A view of one datagram. A reply swaps the two addresses.
struct Datagram {
  Address from;
  Address to;
  Bytes bytes;
};

/// A UdpSocket, a SendBatch or a LinkSimulator.
class DatagramSink {
 public:
  virtual ~DatagramSink() = default;
  /// Sends or copies the datagram before returning. Like the network, it may lose it.
  virtual void send(const Datagram& datagram) = 0;
  /// For one that gathers datagrams before it sends them: sends those now.
  virtual void hurry() {}
};

/// Totals in both directions. Bytes are UDP payload, encryption included.
struct Traffic {
  std::uint64_t datagramsSent = 0;
  std::uint64_t bytesSent = 0;
  std::uint64_t datagramsReceived = 0;
  std::uint64_t bytesReceived = 0;

  Traffic& operator+=(const Traffic& more) {
    datagramsSent += more.datagramsSent;
    bytesSent += more.bytesSent;
    datagramsReceived += more.datagramsReceived;
    bytesReceived += more.bytesReceived;
    return *this;
  }
};

}  // namespace matchwood::transport
