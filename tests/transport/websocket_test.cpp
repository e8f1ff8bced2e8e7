#include <matchwood/transport/websocket.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

namespace websocket_test {

using namespace matchwood::transport;
using namespace std::chrono_literals;
using Data = std::vector<std::uint8_t>;

struct Pipe {
  std::deque<std::uint8_t> bytes;
  std::size_t capacity = 1 << 20;
  bool ended = false;

  void add(const Data& more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
};

struct PipeEnd final : ByteStream {
  PipeEnd(Pipe& from, Pipe& to) : in(from), out(to) {}
  ~PipeEnd() override { out.ended = true; }

  std::optional<std::size_t> read(MutableBytes into) override {
    if (in.bytes.empty() && in.ended) return std::nullopt;
    const auto count = static_cast<std::ptrdiff_t>(std::min(into.size(), in.bytes.size()));
    std::copy_n(in.bytes.begin(), count, into.begin());
    in.bytes.erase(in.bytes.begin(), in.bytes.begin() + count);
    return count;
  }
  std::optional<std::size_t> write(Bytes bytes) override {
    const Bytes taken = bytes.first(std::min(bytes.size(), out.capacity - out.bytes.size()));
    out.add({taken.begin(), taken.end()});
    return taken.size();
  }

  Pipe &in, &out;
};

struct WebSocket : testing::Test, DatagramSink {
  WebSocket() {
    server.update(now, *this);
    drain(client);
  }
  void send(const Datagram& /*datagram*/) override { FAIL() << "a WebSocket sends no datagram"; }

  static std::vector<Data> drain(Connection& connection) {
    std::vector<Data> payloads;
    while (const auto payload = connection.receive()) {
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(payload->bytes.data()) % 8, 0U);
      payloads.emplace_back(payload->bytes.begin(), payload->bytes.end());
    }
    return payloads;
  }

  Time now = Time{} + 1h;
  Pipe up, down;
  WebSocketConnection server{std::make_unique<PipeEnd>(up, down), {.clock = [this] { return now; }}};
  WebSocketConnection client{std::make_unique<PipeEnd>(down, up),
                             {.server = false, .clock = [this] { return now; }}};
};

TEST_F(WebSocket, CarriesPayloadsBothWaysAndAllOfThemBeforeAGoodbye) {
  const std::vector<Data> payloads{Data(1, 7), Data(125, 8), Data(126, 9), Data(maxPayloadBytes, 10)};
  for (const Data& payload : payloads)
    EXPECT_TRUE(server.send(payload, now, *this) && client.send(payload, now, *this));
  EXPECT_EQ(drain(client), payloads);
  client.close(*this);
  EXPECT_EQ(drain(server), payloads);
  EXPECT_EQ(server.state(), ConnectionState::ClosedByPeer);
}

TEST_F(WebSocket, APageThatGoesAwayHasDroppedAndNotLeft) {
  client.abandon();
  drain(server);
  EXPECT_EQ(server.state(), ConnectionState::TimedOut);
}

TEST_F(WebSocket, ARefusalReadsAsDenied) {
  server.refuse();
  drain(client);
  EXPECT_EQ(client.state(), ConnectionState::Denied);
}

TEST_F(WebSocket, ASlowReaderLosesWholePayloadsAndThenGetsTheNewest) {
  down.capacity = 2500;
  for (std::uint8_t number = 0; number < 100; ++number)
    EXPECT_EQ(server.send(Data(1000, number), now, *this), number < 3);
  EXPECT_TRUE(server.backedUp(now));
  EXPECT_EQ(drain(client).size(), 2U);
  EXPECT_TRUE(server.send(Data(1000, 100), now, *this));
  EXPECT_EQ(drain(client), (std::vector{Data(1000, 2), Data(1000, 100)}));
  EXPECT_FALSE(server.backedUp(now));
}

TEST_F(WebSocket, KeepAlivesHoldItOpenAndSilenceEndsIt) {
  const auto run = [&](Duration time, bool clientRuns) {
    for (const Time until = now + time; now < until; now += 50ms) {
      for (Connection* side : {&server, clientRuns ? &client : &server}) {
        EXPECT_TRUE(drain(*side).empty());
        side->update(now, *this);
      }
    }
  };
  run(20s, true);
  EXPECT_TRUE(server.isOpen() && !server.backedUp(now));
  run(2s, false);
  EXPECT_TRUE(server.isOpen() && server.backedUp(now));
  run(4s, false);
  EXPECT_EQ(server.state(), ConnectionState::TimedOut);
}

TEST_F(WebSocket, AFloodIsReadAPieceAtATime) {
  for (int count = 0; count < 1000; ++count) client.send(Data(94, 1), now, *this);
  EXPECT_EQ(drain(server).size(), 8192U / 100);
}

TEST_F(WebSocket, APeerThatPingsAndNeverReadsIsCutOff) {
  down.capacity = 0;
  for (int count = 0; count < 3000; ++count) up.add({0x89, 0x80, 0, 0, 0, 0});
  drain(server);
  EXPECT_TRUE(server.isOpen());
  drain(server);
  EXPECT_FALSE(server.isOpen());
}

struct BadFrame : WebSocket, testing::WithParamInterface<Data> {};

TEST_P(BadFrame, EndsTheConnection) {
  up.add(GetParam());
  EXPECT_TRUE(drain(server).empty());
  EXPECT_EQ(server.state(), ConnectionState::TimedOut);
}

INSTANTIATE_TEST_SUITE_P(WebSocket, BadFrame,
                         testing::Values(Data{0x82, 0xfe, 0x04, 0xb1, 0, 0, 0, 0, 1},  // 1,201 B
                                         Data{0x82, 0xff, 0x40, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                              1},                            // 2^62 B
                                         Data{0x81, 0x81, 0, 0, 0, 0, 'a'},  // text
                                         Data{0x82, 0x01, 1}));              // not masked

}  // namespace websocket_test
