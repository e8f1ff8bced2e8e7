#include <gtest/gtest.h>

#include <matchwood/protocol/bits.hpp>
#include <matchwood/protocol/envelope.hpp>
#include <random>

namespace matchwood {
namespace {

std::vector<std::uint8_t> copied(std::span<const std::uint8_t> bytes) { return {bytes.begin(), bytes.end()}; }

TEST(Envelopes, KeepTheirPartsWithinTheStatedOverhead) {
  EnvelopeWriter writer;
  EnvelopeReader reader;
  for (std::size_t sizes = 0; sizes < 125; ++sizes) {
    const std::vector<std::uint8_t> body(sizes % 5, 1), reliable(sizes / 5 % 5, 2), unreliable(sizes / 25, 3);
    const auto bytes =
        writer.write({{.sequence = 9, .tick = 70'000, .inputLead = -3}, body, reliable, unreliable});
    EXPECT_LE(bytes.size(), body.size() + reliable.size() + unreliable.size() + maxEnvelopeOverhead);
    const Envelope read = reader.read(bytes).value();
    EXPECT_EQ(read.header.tick, 70'000U);
    EXPECT_EQ(read.header.inputLead, -3);
    EXPECT_EQ(copied(read.body), body);
    EXPECT_EQ(copied(read.reliable), reliable);
    EXPECT_EQ(copied(read.unreliable), unreliable);
  }
}

TEST(Envelopes, AnyHeaderSurvivesAndAUsualOneTakesEightBytes) {
  EnvelopeWriter writer;
  EnvelopeReader reader;
  std::mt19937 random{1};
  const auto some = [&] { return static_cast<std::uint32_t>(random() >> random() % 32) - random() % 2; };
  const auto fields = [](const EnvelopeHeader& h) {
    return std::tuple{h.sequence, h.ack, h.ackBits, h.epoch, h.tick, h.input, h.inputLead, h.flags};
  };
  for (int round = 0; round < 5000; ++round) {
    const auto word = [&] { return static_cast<std::uint16_t>(some()); };
    const EnvelopeHeader header{word(),
                                word(),
                                word(),
                                word(),
                                static_cast<std::uint32_t>(some()),
                                word(),
                                static_cast<std::int8_t>(some()),
                                static_cast<std::uint8_t>(some())};
    ASSERT_EQ(fields(reader.read(writer.write({header})).value().header), fields(header));
  }
  EXPECT_EQ(writer
                .write({{.sequence = 65'530,
                         .ack = 3,
                         .ackBits = 0xffff,
                         .epoch = 1,
                         .tick = 9000,
                         .input = 8000,
                         .flags = 15}})
                .size(),
            8U);
}

// The body is all that follows the other parts, and the connection's seal proves its length.
TEST(Envelopes, OneThatIsCutBeforeItsBodyIsRefused) {
  EnvelopeWriter writer;
  EnvelopeReader reader;
  const std::vector<std::uint8_t> part(40, 7);
  const auto bytes = writer.write({.reliable = part, .unreliable = part});
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(reader.read(bytes.first(size))) << size;
}

TEST(Envelopes, ATruncatedCounterWidensToTheNearestValue) {
  EXPECT_EQ(widen(std::uint16_t{2}, 0x1fffe), 0x20002U);
  EXPECT_EQ(widen(std::uint16_t{0xfffe}, 0x20002), 0x1fffeU);
  EXPECT_EQ(widen(std::uint16_t{0xfffe}, 1), 0xfffeU);
}

TEST(Bits, AnyValueSurvivesAnyGolombOrder) {
  std::mt19937 random{1};
  std::vector<std::pair<std::uint32_t, unsigned>> values{{~0U, 0}, {~0U, 31}, {0, 31}};
  for (int made = 0; made < 2000; ++made) values.emplace_back(random() >> (random() % 32), random() % 32);
  std::vector<std::uint8_t> buffer(values.size() * 9);
  BitWriter out{buffer};
  for (const auto& [value, order] : values) out.writeGolomb(value, order);
  BitReader in{out.finish()};
  for (const auto& [value, order] : values) ASSERT_EQ(in.readGolomb(order), value);
  EXPECT_FALSE(in.failed());
  in.read(8);
  EXPECT_TRUE(in.failed());
}

TEST(Bits, AFullBufferIsReported) {
  std::array<std::uint8_t, 2> buffer{};
  BitWriter out{buffer};
  out.write(0, 17);
  EXPECT_TRUE(out.finish().empty());
  EXPECT_TRUE(out.overflowed());
}

}  // namespace
}  // namespace matchwood
