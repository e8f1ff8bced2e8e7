#include "matchwood/protocol/envelope.hpp"

#include "envelope_generated.h"
#include "matchwood/protocol/bits.hpp"

namespace matchwood {

struct EnvelopeBuilder {
  EnvelopeBuilder() {
    const std::vector<std::uint8_t> room(maxEnvelopeBytes);
    const std::span<const std::uint8_t> built = buildAny({.body = room}, {});
    usual_.assign(built.begin(), built.end());
    const wire::Envelope& table = *wire::GetEnvelope(built.data());
    headerAt_ = reinterpret_cast<const std::uint8_t*>(table.header()) - built.data();
    bodyAt_ = table.body()->data() - built.data();
  }

  const wire::Envelope& build(const Envelope& envelope) {
    const EnvelopeHeader& from = envelope.header;
    const wire::Header header{from.sequence, from.ack,   from.ackBits,   from.epoch,
                              from.tick,     from.input, from.inputLead, from.flags};
    const bool isUsual = envelope.reliable.empty() && envelope.unreliable.empty() && !envelope.body.empty() &&
                         envelope.body.size() <= maxEnvelopeBytes;
    flat = isUsual ? buildUsual(envelope.body, header) : buildAny(envelope, header);
    return *wire::GetEnvelope(flat.data());
  }

  std::span<const std::uint8_t> flat;  ///< The last that was built.
  std::vector<std::uint8_t> stripped;

 private:
  std::span<const std::uint8_t> buildAny(const Envelope& envelope, const wire::Header& header) {
    const auto part = [this](std::span<const std::uint8_t> bytes) {
      return bytes.empty() ? 0 : builder_.CreateVector(bytes.data(), bytes.size());
    };
    builder_.Clear();
    const auto body = part(envelope.body);
    const auto reliable = part(envelope.reliable);
    const auto unreliable = part(envelope.unreliable);
    builder_.Finish(wire::CreateEnvelope(builder_, &header, body, reliable, unreliable));
    return {builder_.GetBufferPointer(), builder_.GetSize()};
  }

  /// With a body alone, which comes last in the buffer, every table is laid out alike.
  std::span<const std::uint8_t> buildUsual(std::span<const std::uint8_t> body, const wire::Header& header) {
    constexpr std::size_t sizeBytes = sizeof(flatbuffers::uoffset_t);
    std::memcpy(&usual_[headerAt_], &header, sizeof header);
    flatbuffers::WriteScalar(&usual_[bodyAt_ - sizeBytes], static_cast<flatbuffers::uoffset_t>(body.size()));
    std::memmove(&usual_[bodyAt_], body.data(), body.size());
    return {usual_.data(), bodyAt_ + body.size() + flatbuffers::PaddingBytes(body.size(), sizeBytes)};
  }

  flatbuffers::FlatBufferBuilder builder_{maxEnvelopeBytes + 128};
  std::vector<std::uint8_t> usual_;
  std::size_t headerAt_ = 0, bodyAt_ = 0;
};

namespace {

constexpr std::uint8_t usualFlags =
    EnvelopeFlags::snapshot | EnvelopeFlags::first | EnvelopeFlags::whole | EnvelopeFlags::synced;
constexpr std::uint16_t allAcknowledged = 0xffff;
constexpr unsigned closeSequences = 1U << 7;
constexpr unsigned tickOrder = 14;
constexpr unsigned partOrder = 6;

Envelope envelopeIn(const wire::Envelope& table) {
  const auto part = [](const flatbuffers::Vector<std::uint8_t>* vector) {
    return vector ? std::span{vector->data(), vector->size()} : std::span<const std::uint8_t>{};
  };
  const wire::Header& header = *table.header();
  return {.header = {header.sequence(), header.ack(), header.ack_bits(), header.epoch(), header.tick(),
                     header.input(), header.input_lead(), header.flags()},
          .body = part(table.body()),
          .reliable = part(table.reliable()),
          .unreliable = part(table.unreliable())};
}

/// With `BitWriter` or `BitReader`, for `codeHeader`. Each call takes the value to write, and gives the one
/// that is.
struct HeaderWriter : BitWriter {
  using BitWriter::BitWriter;
  std::uint32_t bits(std::uint32_t value, unsigned count) { return write(value, count), value; }
  std::uint32_t golomb(std::uint32_t value, unsigned order) { return writeGolomb(value, order), value; }
};
struct HeaderReader : BitReader {
  using BitReader::BitReader;
  std::uint32_t bits(std::uint32_t /*value*/, unsigned count) { return read(count); }
  std::uint32_t golomb(std::uint32_t /*value*/, unsigned order) { return readGolomb(order); }
};

/// The body has no size here, since it is all that follows the other two parts.
template <class Coder>
void codeHeader(Coder& coder, EnvelopeHeader& header, std::uint32_t& reliable, std::uint32_t& unreliable) {
  const auto is = [&](bool holds) { return coder.bits(holds ? 1 : 0, 1) != 0; };
  for (std::uint16_t* counter : {&header.sequence, &header.input})
    *counter = static_cast<std::uint16_t>(coder.bits(*counter, 16));
  // Where both ends send at one rate, their sequences stay close.
  const auto apart = static_cast<std::uint16_t>(header.ack - header.sequence + closeSequences / 2);
  header.ack = static_cast<std::uint16_t>(header.sequence - closeSequences / 2 +
                                          coder.bits(apart, is(apart < closeSequences) ? 7 : 16));
  header.tick = coder.golomb(header.tick, tickOrder);
  header.epoch = static_cast<std::uint16_t>(coder.golomb(header.epoch, 1));
  header.inputLead = static_cast<std::int8_t>(unzigzag(coder.golomb(zigzag(header.inputLead), 1)));
  header.flags = is(header.flags == usualFlags) ? usualFlags
                 : is(header.flags == 0)        ? 0
                                                : static_cast<std::uint8_t>(coder.bits(header.flags, 8));
  header.ackBits = is(header.ackBits == allAcknowledged)
                       ? allAcknowledged
                       : static_cast<std::uint16_t>(coder.bits(header.ackBits, 16));
  if (is(reliable + unreliable == 0)) return;
  reliable = coder.golomb(reliable, partOrder);
  unreliable = coder.golomb(unreliable, partOrder);
}

}  // namespace

EnvelopeWriter::EnvelopeWriter() : builder_(std::make_unique<EnvelopeBuilder>()) {}
EnvelopeWriter::~EnvelopeWriter() = default;
EnvelopeWriter::EnvelopeWriter(EnvelopeWriter&&) noexcept = default;
EnvelopeWriter& EnvelopeWriter::operator=(EnvelopeWriter&&) noexcept = default;

std::span<const std::uint8_t> EnvelopeWriter::write(const Envelope& envelope) {
  Envelope built = envelopeIn(builder_->build(envelope));
  std::vector<std::uint8_t>& bytes = builder_->stripped;
  bytes.resize(std::max<std::size_t>(bytes.size(), flatSize() + maxEnvelopeOverhead));
  HeaderWriter out{bytes};
  auto reliable = static_cast<std::uint32_t>(built.reliable.size()),
       unreliable = static_cast<std::uint32_t>(built.unreliable.size());
  codeHeader(out, built.header, reliable, unreliable);
  std::uint8_t* end = bytes.data() + out.finish().size();
  for (const std::span<const std::uint8_t> part : {built.reliable, built.unreliable, built.body})
    end = std::ranges::copy(part, end).out;
  return {bytes.data(), end};
}

std::size_t EnvelopeWriter::flatSize() const { return builder_->flat.size(); }

EnvelopeReader::EnvelopeReader() : builder_(std::make_unique<EnvelopeBuilder>()) {}
EnvelopeReader::~EnvelopeReader() = default;
EnvelopeReader::EnvelopeReader(EnvelopeReader&&) noexcept = default;
EnvelopeReader& EnvelopeReader::operator=(EnvelopeReader&&) noexcept = default;

std::optional<Envelope> EnvelopeReader::read(std::span<const std::uint8_t> bytes) {
  HeaderReader in{bytes};
  EnvelopeHeader header;
  std::uint32_t reliable = 0, unreliable = 0;
  codeHeader(in, header, reliable, unreliable);
  const std::span<const std::uint8_t> parts = bytes.last(in.bitsLeft() / 8);
  if (in.failed() || bytes.size() > maxEnvelopeBytes || std::uint64_t{reliable} + unreliable > parts.size())
    return std::nullopt;

  const wire::Envelope& table = builder_->build({header, parts.subspan(reliable + unreliable),
                                                 parts.first(reliable), parts.subspan(reliable, unreliable)});
  flatbuffers::Verifier verifier{builder_->flat.data(), builder_->flat.size()};
  if (!wire::VerifyEnvelopeBuffer(verifier)) return std::nullopt;
  return envelopeIn(table);
}

}  // namespace matchwood
