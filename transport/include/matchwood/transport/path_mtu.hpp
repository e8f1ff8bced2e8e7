// Notices from a channel's acks that large datagrams vanish on the way to the peer, and then sends large
// payloads in pieces. Now and then it lets one go whole, to notice that the path has widened again.
//
//   mtu.send(connection, payload, packet.sequence, channel.stats(), now, out);  // for connection.send()
//   mtu.acknowledge(receipt.acked());
#pragma once

#include <vector>

#include <matchwood/transport/channel.hpp>
#include <matchwood/transport/connection.hpp>

namespace matchwood::transport {

class PathMtu {
 public:
  /// Sends the payload that holds the channel's packet `sequence`.
  bool send(Connection& connection, Bytes payload, std::uint64_t sequence, const LinkStats& link, Time now,
            DatagramSink& out) {
    if (payload.size() <= safeBytes) return connection.send(payload, now, out);
    const std::size_t pieces = plan(payload.size(), sequence, link, now);
    return pieces == 1 ? connection.send(payload, now, out)
                       : connection.sendInPieces(payload, pieces, now, out);
  }

  void acknowledge(std::span<const std::uint64_t> sequences) {
    if (watched_.empty()) return;
    for (const std::uint64_t sequence : sequences) confirm(sequence);
  }

  /// The largest payload that goes in one datagram.
  std::size_t limit() const { return limit_; }

 private:
  /// Any IP path carries a datagram with this much of a payload.
  static constexpr std::size_t safeBytes = maxPayloadBytes / maxPieces;

  /// A packet since which nothing as large has been acknowledged.
  struct Watched {
    std::uint64_t sequence = 0;
    Time sent;
    std::size_t bytes = 0;  ///< Of the payload, in its largest datagram.
  };

  std::size_t plan(std::size_t bytes, std::uint64_t sequence, const LinkStats& link, Time now);
  void narrowIfLost(Time overdueBefore, Time now);
  void confirm(std::uint64_t sequence);

  std::vector<Watched> watched_;  // oldest first
  std::size_t limit_ = maxPayloadBytes;
  std::uint64_t judged_ = 0;  // Packets up to this one were sent under an earlier limit.
  Time nextTrial_;
  Duration trialInterval_{};
};

}  // namespace matchwood::transport
