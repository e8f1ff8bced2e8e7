// A client written from the protocol alone, which can also say what the real one never would.
#include "host/dots.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/netcode_client.hpp"
#include "matchwood/transport/secrets.hpp"

namespace dots {
namespace {

namespace transport = mw::transport;
using Buffer = std::vector<std::uint8_t>;

class RawPeer : public DotsTest {
 protected:
  void SetUp() override {
    addType("dots", {}, [this](mw::Match& match) {
      match.onMessage<Chat>([this](mw::Player&, const Chat& chat) { chats.push_back(chat.text); });
    });
    // The harness's links belong to a client, so a frozen one lends its own.
    lender = &join("lender");
    server().onDatagram([this](const transport::Datagram& datagram) { address = datagram.from; });
    server().tick(4);
    lender->leave();
    server().run(1s);
    server().onDatagram({});
    server().freeze(*lender);
    netcode.emplace(*transport::fromBase64(reserve()->ticket), server().now(), address);
    exchange(20);
    ASSERT_TRUE(joined);
  }

  /// Each tick, reads what has come and sends a packet.
  void exchange(int ticks, mw::Envelope envelope = {}) {
    for (int tick = 0; tick < ticks; ++tick) {
      server().tick();
      transport::DatagramSink& out = server().uplink(*lender).at(server().now());
      while (const auto datagram = server().downlink(*lender).receive(server().now())) {
        netcode->deliver(*datagram, server().now(), out);
      }
      while (const auto payload = netcode->receive()) take(*reader.read(payload->bytes));
      netcode->update(server().now(), out);
      if (netcode->state() != transport::ConnectionState::Connected) continue;
      const transport::PacketHeader numbers = channel.beginPacket(server().now()).header;
      envelope.header.sequence = numbers.sequence;
      envelope.header.ack = numbers.ack;
      envelope.header.ackBits = numbers.ackBits;
      envelope.header.epoch = joined ? static_cast<std::uint16_t>(joined->epoch) : 0;
      std::array<std::uint8_t, 500> room{};
      if (envelope.reliable.empty()) envelope.reliable = std::span{room}.first(channel.writeReliable(room));
      netcode->send(writer.write(envelope), server().now(), out);
      envelope.reliable = {};
    }
  }

  void take(const mw::Envelope& envelope) {
    const mw::EnvelopeHeader& header = envelope.header;
    const auto receipt = channel.receive({header.sequence, header.ack, header.ackBits}, server().now());
    channel.readReliable(receipt.sequence, envelope.reliable);
    channel.acknowledge(receipt.sequence);
    epoch = header.epoch;
    while (const auto bytes = channel.nextMessage()) {
      const auto message = mw::control::decode(*bytes);
      if (message && std::holds_alternative<mw::control::Joined>(*message))
        joined = get<mw::control::Joined>(*message);
      if (message && std::holds_alternative<mw::control::Ended>(*message))
        ended = get<mw::control::Ended>(*message);
    }
  }

  void say(const Buffer& message) { ASSERT_EQ(channel.sendMessage(message), transport::SendStatus::Queued); }

  mw::Client* lender = nullptr;
  transport::Address address;
  std::optional<transport::NetcodeClient> netcode;
  transport::Channel channel;
  mw::EnvelopeReader reader;
  mw::EnvelopeWriter writer;
  std::optional<mw::control::Joined> joined;
  std::optional<mw::control::Ended> ended;
  std::uint16_t epoch = 0;
  Strings chats;
};

TEST_F(RawPeer, OfAnotherProtocolIsToldBothVersions) {
  say(mw::control::encode(mw::control::Hello{.protocol = 0}));
  exchange(10);
  ASSERT_TRUE(ended);
  EXPECT_EQ(ended->reason, EndReason::Incompatible);
  EXPECT_EQ(ended->message, "the client speaks protocol 0 and the server speaks protocol 2");
}

TEST_F(RawPeer, ReachesTheGameOnlyWithValidMessages) {
  say(mw::control::encode(mw::control::Hello{}));
  // Plain, type 0, epoch 1, tick 0, then a 16-bit length and the text.
  say({1, 0, 0, 1, 0, 0, 0, 0, 0, 2, 0, 'h', 'i'});
  say({1, 0, 0, 1, 0, 0, 0, 0, 0, 2, 0, 0xff, 0xfe});
  say({1, 0, 0, 1, 0, 0, 0, 0, 0, 9, 0, 'h', 'i'});
  say({1, 7, 0, 1, 0, 0, 0, 0, 0, 2, 0, 'h', 'i'});
  say({3, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 2, 0, 'h', 'i'});
  say({1, 0});
  say({0, 1, 2, 3, 4, 5, 6, 7, 8});
  exchange(5);
  EXPECT_EQ(chats, Strings{"hi"});
  EXPECT_EQ(count(Count::MalformedPackets), 6U);
  EXPECT_FALSE(ended);
}

TEST_F(RawPeer, SteersWithTheDocumentedBits) {
  // Newest first. A view time of the header's tick (1, then eight zeros), dx = 4 of 0 to 4, no fire, no more.
  const Buffer body{0b0000'0001, 0b0000'1000};
  exchange(1, {.header = {.input = 1}, .body = body});
  exchange(1);
  EXPECT_EQ(host().find(joined->matchId)->player(joined->player)->input<Steer>().dx, 1);
}

TEST_F(RawPeer, RandomBytesInEveryPartEndNoMatch) {
  mw::Client& bob = join("bob");
  mw::Random random{3};
  say(mw::control::encode(mw::control::Hello{}));
  const auto noise = [&] {
    Buffer bytes(random.integer(1, 60));
    for (std::uint8_t& byte : bytes) byte = random.chance(0.5) ? random() : random() % 3;
    return bytes;
  };
  for (int round = 0; round < 2000; ++round) {
    const Buffer body = noise(), unreliable = noise();
    Buffer message = noise();
    message[0] &= 0x7f;  // above that it is a piece, which ends the seat
    say(message);
    const mw::EnvelopeHeader header{
        .tick = static_cast<std::uint32_t>(random()),
        .input = static_cast<std::uint16_t>(random.chance(0.9) ? round : random())};
    exchange(1, {.header = header, .body = body, .unreliable = unreliable});
  }
  EXPECT_GT(count(Count::MalformedPackets), 2000U);
  EXPECT_FALSE(ended);

  exchange(10, {.reliable = Buffer{0xff}});
  ASSERT_TRUE(ended);
  EXPECT_EQ(ended->reason, EndReason::BadData);
  EXPECT_EQ(bob.state(), ClientState::Playing);
}

TEST_F(RawPeer, AskingToResyncStartsOneNewEpoch) {
  exchange(10, {.header = {.flags = mw::EnvelopeFlags::resync}});
  EXPECT_EQ(epoch, joined->epoch + 1);
  EXPECT_EQ(count(Count::Resyncs), 1U);
}

TEST(JoinJson, ARequestSurvivesTheTripAndAFaultNamesItsKey) {
  const mw::JoinOptions sent{.match = "dots",
                             .mode = mw::JoinMode::Create,
                             .options = {{"map", "\"é\""}},
                             .isPrivate = true,
                             .partySize = 3,
                             .name = "Zoë",
                             .credentials = "token"};
  EXPECT_EQ(toJson(*mw::parseJoinOptions(toJson(sent))), toJson(sent));
  EXPECT_EQ(
      mw::parseJoinOptions("\xef\xbb\xbf{\"match\":\"a\",\"code\":null,\"options\":{\"n\":3,\"b\":true}}\r\n")
          ->options,
      (mw::Properties{{"n", "3"}, {"b", "true"}}));

  const std::pair<std::string, std::string> faults[] = {
      {"", "the body is not valid JSON"},
      {std::string(100'000, '['), "the body is not valid JSON"},
      {"[]", "the body must be a JSON object"},
      {R"({"match":7})", R"("match" must be a string)"},
      {R"({"match":"a","privat":true})", R"("privat" is not a key of a join request)"},
      {R"({"match":"a","party_size":-1})", R"("party_size" must be a whole number from 0 to 4294967295)"},
      {R"({"match":"a","name":"a\nb"})", R"("name" has a control character)"},
      {R"({"match":"a","name":")" + std::string(65, 'n') + "\"}", R"("name" is longer than 64 bytes)"},
      {R"({"match":"a","options":{"k":[]}})", R"("options" may hold only strings, numbers and booleans)"},
      {R"({"future":1,"protocol":9})", "the client speaks protocol 9 and the server speaks protocol 2"}};
  for (const auto& [json, message] : faults) EXPECT_EQ(mw::parseJoinOptions(json).error().message, message);
}

TEST(JoinJson, AnErrorKeepsItsCodeAndAStrangeAnswerIsExplained) {
  const mw::ApiError error =
      mw::parseJoinReply(503, toJson(mw::ApiError{ErrorCode::Draining, "bye", 2s})).error();
  EXPECT_EQ(error.code, ErrorCode::Draining);
  EXPECT_EQ(error.retryAfter, 2s);
  EXPECT_EQ(mw::parseJoinReply(502, "<html>").error().message, "the server answered with HTTP status 502");
  EXPECT_FALSE(mw::parseJoinReply(200, "<html>"));
}

}  // namespace
}  // namespace dots
