#include "matchwood/protocol/envelope.hpp"

#include "envelope_generated.h"

namespace matchwood {

struct EnvelopeWriter::Builder : flatbuffers::FlatBufferBuilder {
  Builder() : flatbuffers::FlatBufferBuilder(maxEnvelopeBytes + 128) {}

  flatbuffers::Offset<flatbuffers::Vector<std::uint8_t>> part(std::span<const std::uint8_t> bytes) {
    if (bytes.empty()) return {};
    return CreateVector(bytes.data(), bytes.size());
  }
};

EnvelopeWriter::EnvelopeWriter() : builder_(std::make_unique<Builder>()) {}
EnvelopeWriter::~EnvelopeWriter() = default;
EnvelopeWriter::EnvelopeWriter(EnvelopeWriter&&) noexcept = default;
EnvelopeWriter& EnvelopeWriter::operator=(EnvelopeWriter&&) noexcept = default;

std::span<const std::uint8_t> EnvelopeWriter::write(const Envelope& envelope) {
  const EnvelopeHeader& from = envelope.header;
  const wire::Header header{from.sequence, from.ack,   from.ackBits,   from.epoch,
                            from.tick,     from.input, from.inputLead, from.flags};
  builder_->Clear();
  const auto body = builder_->part(envelope.body);
  const auto reliable = builder_->part(envelope.reliable);
  const auto unreliable = builder_->part(envelope.unreliable);
  builder_->Finish(wire::CreateEnvelope(*builder_, &header, body, reliable, unreliable));
  return {builder_->GetBufferPointer(), builder_->GetSize()};
}

std::optional<Envelope> EnvelopeReader::read(std::span<const std::uint8_t> bytes) {
  if (bytes.empty() || bytes.size() > aligned_.size()) return std::nullopt;
  std::memcpy(aligned_.data(), bytes.data(), bytes.size());
  flatbuffers::Verifier verifier{aligned_.data(), bytes.size()};
  if (!wire::VerifyEnvelopeBuffer(verifier)) return std::nullopt;

  const auto part = [](const flatbuffers::Vector<std::uint8_t>* vector) {
    return vector ? std::span{vector->data(), vector->size()} : std::span<const std::uint8_t>{};
  };
  const wire::Envelope& table = *wire::GetEnvelope(aligned_.data());
  const wire::Header& header = *table.header();
  return Envelope{.header = {header.sequence(), header.ack(), header.ack_bits(), header.epoch(),
                             header.tick(), header.input(), header.input_lead(), header.flags()},
                  .body = part(table.body()),
                  .reliable = part(table.reliable()),
                  .unreliable = part(table.unreliable())};
}

}  // namespace matchwood
