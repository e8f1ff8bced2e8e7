// A player who holds a real seat and says what no honest client would, beside one who plays.
#include <deque>

#include "host/dots.hpp"
#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/transport/secrets.hpp"

namespace dots {
namespace {

using Lie = std::vector<std::uint8_t>;

/// Stands where a WebSocket would, with both directions in the test's hands.
struct OpenWire final : mw::transport::Connection {
  using State = mw::transport::ConnectionState;

  std::optional<mw::transport::Payload> receive() override {
    if (up.empty()) return std::nullopt;
    reading = std::move(up.front());
    up.pop_front();
    return mw::transport::Payload{reading, now};
  }
  bool send(mw::transport::Bytes bytes, mw::transport::Time /*now*/,
            mw::transport::DatagramSink& /*out*/) override {
    down.emplace_back(bytes.begin(), bytes.end());
    return true;
  }
  void update(mw::transport::Time time, mw::transport::DatagramSink& /*out*/) override { now = time; }
  void close(mw::transport::DatagramSink& /*out*/) override { closed = true; }
  [[nodiscard]] State state() const override { return closed ? State::Closed : State::Connected; }
  [[nodiscard]] mw::transport::Traffic traffic() const override { return {}; }

  std::deque<Lie> up, down;
  Lie reading;
  mw::transport::Time now;
  bool closed = false;
};

struct LiarsAim {
  mw::Entity target;
};

class Liar : public DotsTest {
 protected:
  Liar() {
    game.input<LiarsAim>("aim", {mw::field("target", &LiarsAim::target)});
    addType("dots", {.spectators = 1}, [this](mw::Match& match) {
      match.onMessage<Chat>([this](mw::Player&, const Chat& chat) { chats.push_back(chat.text); });
    });
    addType("range", {}, [](mw::Match& match) { match.useInput<LiarsAim>(); });
    honest = &join("ann");
  }

  /// Whatever was tried, the honest player was never dropped, and still steers and sees the truth.
  void TearDown() override {
    EXPECT_EQ(xOf(*honest), 100);
    honest->setInput(Steer{.dx = 1});
    server().run(200ms);
    honest->setInput(Steer{});
    server().run(500ms);
    EXPECT_GT(xOf(*honest), 105);
    EXPECT_NEAR(shownX(*honest, *honest), xOf(*honest), 0.01);
    EXPECT_EQ(std::ranges::count(events, "drop ann"), 0);
    DotsTest::TearDown();
  }

  mw::JoinReply socketSeat(mw::JoinOptions where = {.match = "dots"}) {
    where.name = "liar";
    where.transport = mw::TransportKind::WebSocket;
    return *reserve(where);
  }
  bool opensASocket(const std::string& ticket) {
    return host().connect(ticket, std::make_shared<OpenWire>(), {}, server().now());
  }
  bool connectsOverUdp(const std::string& ticket) {
    mw::Client& client = addClient();
    client.connect(ticket);
    return reaches(client, ClientState::Playing, 2s);
  }

  void enter(const mw::JoinOptions& where = {.match = "dots"}) {
    seat = socketSeat(where);
    wire->now = server().now();
    ASSERT_TRUE(host().connect(seat.ticket, wire, {}, server().now()));
    say(mw::control::Hello{});
    for (int tick = 0; tick < 10; ++tick) tell({});
  }

  void say(const mw::control::Message& message) {
    ASSERT_EQ(channel.sendMessage(mw::control::encode(message)), mw::transport::SendStatus::Queued);
    std::array<std::uint8_t, 1000> room{};
    channel.beginPacket(server().now());
    tell({.reliable = std::span{room}.first(channel.writeReliable(room))});
  }

  /// Sends one packet with true numbers, unless it has an ack of its own.
  void post(mw::Envelope envelope) {
    const mw::transport::PacketHeader numbers = channel.beginPacket(server().now()).header;
    envelope.header.sequence = numbers.sequence;
    envelope.header.epoch = epoch;
    if (envelope.header.ackBits == 0) {
      envelope.header.ack = numbers.ack;
      envelope.header.ackBits = numbers.ackBits;
    }
    const mw::transport::Bytes bytes = writer.write(envelope);
    wire->up.emplace_back(bytes.begin(), bytes.end());
  }

  /// Posts, lets a tick pass, and reads what came.
  void tell(const mw::Envelope& envelope) {
    post(envelope);
    server().tick();
    for (const Lie& bytes : std::exchange(wire->down, {})) {
      const mw::Envelope heard = reader.read(bytes).value();
      const mw::EnvelopeHeader& header = heard.header;
      channel.acknowledge(channel.receive({header.sequence, header.ack, header.ackBits}, wire->now).sequence);
      epoch = header.epoch;
    }
  }

  mw::Match& match() { return *host().find(seat.matchId); }
  mw::Player& liar() { return *match().player(seat.player); }
  float liarsX() { return match().world().get<Position>(liar().entity()).x; }

  /// A piece of the reliable stream, counted from after the hello.
  static Lie segment(std::size_t offset, const Lie& bytes) {
    offset += 4 + mw::control::encode(mw::control::Hello{}).size();
    Lie whole{static_cast<std::uint8_t>(offset),
              static_cast<std::uint8_t>(offset >> 8U),
              0,
              0,
              static_cast<std::uint8_t>(bytes.size()),
              0};
    std::ranges::copy(bytes, std::back_inserter(whole));
    return whole;
  }

  const Lie fullAhead{0b0000'0001, 0b0000'1000};  // one input, with dx = 1
  mw::Client* honest = nullptr;
  mw::JoinReply seat;
  std::shared_ptr<OpenWire> wire = std::make_shared<OpenWire>();
  mw::transport::Channel channel;
  mw::EnvelopeReader reader;
  mw::EnvelopeWriter writer;
  std::uint16_t epoch = 0;
  Strings chats;
};

TEST_F(Liar, WhoAcknowledgesPacketsNeverSentIsNotHeardAndThenDropped) {
  enter();
  for (std::uint16_t input = 1; input <= 60; ++input)
    tell({.header = {.ack = 20'000, .ackBits = 0xffff, .input = input}, .body = fullAhead});
  EXPECT_EQ(count(Count::MalformedPackets), 60U);
  EXPECT_EQ(liarsX(), 100);

  for (int tick = 0; tick < 600; ++tick) tell({.header = {.ack = 20'000, .ackBits = 1}});
  EXPECT_TRUE(wire->closed);
  EXPECT_EQ(events.back(), "drop liar");
}

TEST_F(Liar, WithInputsFromTheFarFutureGetsOneATickAndNoViewOfIt) {
  enter();
  std::uint16_t input = 0;
  for (const int leap : {1, 31, 33, 30'000}) {
    const float before = liarsX();
    for (int tick = 0; tick < 60; ++tick) {
      for (int packet = 0; packet < 3; ++packet) {
        input = static_cast<std::uint16_t>(input + leap);
        post({.header = {.tick = 2'000'000'000, .input = input}, .body = fullAhead});
      }
      tell({});
      ASSERT_LE(liar().viewTick(), static_cast<double>(match().tick()));
    }
    EXPECT_EQ(liarsX() - before, 60) << leap;
  }
  for (int tick = 0; tick < 60; ++tick) tell({});
  EXPECT_EQ(liar().input<Steer>().dx, 0);
}

TEST_F(Liar, WhoOnlyWatchesSteersNothing) {
  enter({.match = "dots", .spectate = true});
  for (std::uint16_t input = 1; input <= 30; ++input) tell({.header = {.input = input}, .body = fullAhead});
  EXPECT_EQ(host().stats().spectators, 1U);
  EXPECT_EQ(count(Count::InputsSkipped), 0U);
  EXPECT_EQ(xOf(*honest), 100);
}

TEST_F(Liar, CannotNameInAnInputAnEntityThatItDoesNotSee) {
  enter({.match = "range"});
  const mw::Entity seen = match().world().spawn(Position{});
  const mw::Entity hidden = match().world().spawn(Position{}, mw::Visibility{mw::Audience::Nobody});
  for (int tick = 0; tick < 10; ++tick) tell({});

  const mw::Schema schema = game.schema();
  mw::InputRing inputs{schema.inputs.back()};
  const auto aimAt = [&](mw::NetId id) {
    inputs.push(std::array{static_cast<mw::Word>(id)}, 0);
    std::array<std::uint8_t, 200> room{};
    tell({.header = {.input = static_cast<std::uint16_t>(inputs.newest())},
          .body = inputs.write(inputs.newest() - 1, 0, room)});
    EXPECT_TRUE(liar().inputIsFresh());
    return liar().input<LiarsAim>().target;
  };
  EXPECT_EQ(aimAt(server().netIdOf(match(), seen)), seen);
  EXPECT_EQ(aimAt(server().netIdOf(match(), hidden)), mw::Entity{});
  EXPECT_EQ(aimAt(mw::NetId{1'000'000}), mw::Entity{});
}

TEST_F(Liar, WhoAnnouncesAnOversizedMessageLosesItsSeat) {
  enter();
  tell({.reliable = segment(0, {0, 0, 1, 0})});  // 65,536 B, and a chat takes 60,000
  tell({});
  EXPECT_EQ(events.back(), "bad_data liar");
  EXPECT_EQ(host().stats().players + host().stats().dropped, 1U);
}

TEST_F(Liar, WhoNeverFinishesAMessageHoldsUpOnlyItsOwn) {
  enter();
  const Lie chat{13, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 2, 0, 'h', 'i'};
  tell({.reliable = segment(0, {chat.begin(), chat.end() - 1})});
  for (std::uint16_t gap = 1; gap <= 500; ++gap) tell({.reliable = segment(gap * 40, chat)});
  honest->send(Chat{"hello"});
  server().run(200ms);
  EXPECT_EQ(chats, Strings{"hello"});

  tell({.reliable = segment(0, chat)});
  tell({});
  EXPECT_EQ(chats, (Strings{"hello", "hi"}));
}

TEST_F(Liar, WhoAcknowledgesNothingIsDroppedWithTheReasonInTheLog) {
  enter();
  for (int tick = 0; tick < 620; ++tick) {
    post({});
    server().tick();
  }
  EXPECT_EQ(count(Count::SlowClients), 1U);
  EXPECT_EQ(events.back(), "drop liar");
  EXPECT_TRUE(logged("dropped: its client acknowledged nothing for 10s"));
}

TEST_F(Liar, GainsOnlyABoundedBurstByLyingAboutWhenItSent) {
  enter();
  for (int tick = 0; tick < 60 * 100; ++tick) tell({});
  std::vector<std::uint8_t> buffer;
  const mw::TypeInfo& chat = game.declared().messages[0].codec.type();
  const mw::Quantized empty = mw::Quantized::blank(chat.root);
  std::size_t offset = 0;
  for (std::uint32_t sentMs = 0; sentMs < 100'000; sentMs += 50) {
    const auto message = writeMessage({.epoch = epoch, .sentMs = sentMs}, chat, empty.at(), buffer);
    Lie framed{static_cast<std::uint8_t>(message.size()), 0, 0, 0};
    std::ranges::copy(message, std::back_inserter(framed));
    post({.reliable = segment(std::exchange(offset, offset + framed.size()), framed)});
  }
  server().run(100ms);
  EXPECT_NEAR(chats.size(), 40 + 20 * 40, 10)
      << "a burst, and the rate over the grace period and two timeouts";
}

TEST_F(Liar, CannotSpeakAsTheServer) {
  enter();
  say(mw::control::Ended{});
  say(mw::control::Joined{.player = honest->session().player});
  EXPECT_EQ(count(Count::MalformedPackets), 2U);
  EXPECT_EQ(events, (Strings{"join ann", "join liar"}));
}

TEST_F(Liar, CannotUseATicketTwice) {
  const std::string forSocket = socketSeat().ticket, forUdp = reserve()->ticket;
  EXPECT_TRUE(opensASocket(forSocket));
  EXPECT_FALSE(opensASocket(forSocket));
  EXPECT_TRUE(connectsOverUdp(forUdp));
  EXPECT_FALSE(connectsOverUdp(forUdp));
  EXPECT_EQ(count(Count::Resumes), 0U);
}

TEST_F(Liar, CannotUseAnExpiredTicketThoughItsSeatIsStillThere) {
  enter();
  const std::string ticket = socketSeat({.resume = seat.resume}).ticket;
  for (int tick = 0; tick < 601; ++tick) tell({});
  EXPECT_FALSE(opensASocket(ticket));
  EXPECT_FALSE(wire->closed);
}

TEST_F(Liar, CannotUseATicketAfterAKick) {
  enter();
  const std::string ticket = reserve({.resume = seat.resume})->ticket;
  ASSERT_TRUE(host().kick(seat.matchId, seat.player, "cheating"));
  EXPECT_FALSE(connectsOverUdp(ticket));
}

TEST_F(Liar, CannotUseATicketOnTheOtherTransportOrAResumeSecretAsOne) {
  using mw::transport::Base64;
  const mw::JoinReply forSocket = socketSeat();
  const std::string forUdp = reserve()->ticket;
  EXPECT_FALSE(opensASocket(toBase64(mw::transport::fromBase64(forUdp).value(), Base64::Url)));
  EXPECT_FALSE(opensASocket(forSocket.resume.substr(forSocket.resume.find('.') + 1)));
  // With a seat of its own, since a client gives up a ticket that it cannot use.
  EXPECT_FALSE(
      connectsOverUdp(mw::transport::toBase64(fromBase64(socketSeat().ticket, Base64::Url).value())));
  EXPECT_TRUE(opensASocket(forSocket.ticket));
  EXPECT_TRUE(connectsOverUdp(forUdp));
}

}  // namespace
}  // namespace dots
