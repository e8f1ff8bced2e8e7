// The FlatBuffer that fills every payload, in both directions. From the server it is a snapshot.
//
// Most of its bytes are the same in every packet. The writer leaves those off the wire, and the reader puts
// them back before it verifies the buffer.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace matchwood {

inline constexpr std::size_t maxEnvelopeBytes = 1200;

/// The bits of `EnvelopeHeader::flags`.
struct EnvelopeFlags {
  // From the server.
  static constexpr std::uint8_t snapshot = 1;  ///< `body` holds the pages of `tick`; there may be none.
  static constexpr std::uint8_t first = 2;     ///< The first datagram of that tick's snapshot.
  static constexpr std::uint8_t whole = 4;     ///< Whatever this datagram leaves out has not changed.
  static constexpr std::uint8_t synced = 8;    ///< The client has now had everything in its view.
  // From the client.
  static constexpr std::uint8_t resync = 16;  ///< The replica of `epoch` failed a checksum: start anew.
};

struct EnvelopeHeader {
  std::uint16_t sequence = 0;
  std::uint16_t ack = 0;
  std::uint16_t ackBits = 0;
  std::uint16_t epoch = 0;
  std::uint32_t tick = 0;     ///< The match's tick; from a client, the tick that it shows.
  std::uint16_t input = 0;    ///< The last input applied; from a client, its newest input.
  std::int8_t inputLead = 0;  ///< How early the client's inputs arrive, for clock sync.
  std::uint8_t flags = 0;
};

struct Envelope {
  EnvelopeHeader header;
  std::span<const std::uint8_t> body;        ///< Pages from the server, inputs from a client.
  std::span<const std::uint8_t> reliable;    ///< The reliable channel's bytes.
  std::span<const std::uint8_t> unreliable;  ///< Messages that are sent once.
};

/// What an envelope with all three parts adds to them at most as a FlatBuffer, padding included.
inline constexpr std::size_t maxEnvelopeOverhead = 72;

struct EnvelopeBuilder;

/// Reuse one per thread: once warm it allocates nothing.
class EnvelopeWriter {
 public:
  EnvelopeWriter();
  ~EnvelopeWriter();
  EnvelopeWriter(EnvelopeWriter&&) noexcept;
  EnvelopeWriter& operator=(EnvelopeWriter&&) noexcept;

  /// Its bytes on the wire, which stay valid until the next call.
  std::span<const std::uint8_t> write(const Envelope& envelope);
  /// What the last one took as a FlatBuffer.
  [[nodiscard]] std::size_t flatSize() const;

 private:
  std::unique_ptr<EnvelopeBuilder> builder_;
};

class EnvelopeReader {
 public:
  EnvelopeReader();
  ~EnvelopeReader();
  EnvelopeReader(EnvelopeReader&&) noexcept;
  EnvelopeReader& operator=(EnvelopeReader&&) noexcept;

  /// Verifies `bytes`, and gives nothing if they are no envelope. The parts stay valid until the next call.
  std::optional<Envelope> read(std::span<const std::uint8_t> bytes);

 private:
  std::unique_ptr<EnvelopeBuilder> builder_;
};

/// The counter nearest to `near` whose low bits are `truncated`.
template <class Narrow>
constexpr std::uint64_t widen(Narrow truncated, std::uint64_t near) {
  const auto ahead = static_cast<std::make_signed_t<Narrow>>(truncated - static_cast<Narrow>(near));
  const bool beforeZero = ahead < 0 && static_cast<std::uint64_t>(-std::int64_t{ahead}) > near;
  return beforeZero ? truncated : near + static_cast<std::uint64_t>(std::int64_t{ahead});
}

}  // namespace matchwood
