#include <random>
#include <set>
#include <thread>

#include "netcode/replay_window.hpp"
#include "transport/fixtures.hpp"

namespace matchwood::transport::test {

class Connected : public testing::Test {
 protected:
  /// The datagram in which the client sends `payload`, not yet delivered.
  Buffer sealed(const Buffer& payload) {
    Capture capture;
    client.send(payload, network.now, capture);
    return capture.sent.back();
  }
  void arrive(Bytes bytes) { network.toServer(clientAddress(0), bytes, network.down); }

  Network network;
  NetcodeClient& client = network.connect();
  Connection& peer = *network.accepted.at(0).connection;
  const DropCounts& drops = network.server.drops();
};

TEST_F(Connected, PayloadsOfEverySizeArriveBothWaysAlignedAndDated) {
  for (const std::size_t size : {1, 7, 8, 100, 1199, 1200}) {
    for (auto [from, to] : {std::pair<Connection*, Connection*>{&client, &peer}, {&peer, &client}}) {
      for (int i = 0; i < 2; ++i)
        from->send(pattern(size, i), network.now, from == &client ? network.up : network.down);
      network.run(10ms);
      for (int i = 0; i < 2; ++i) {
        const Payload payload = to->receive().value();
        EXPECT_EQ(copyOf(payload.bytes), pattern(size, i));
        EXPECT_EQ(payload.arrived, network.now);
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(payload.bytes.data()) % 8, 0U);
      }
      EXPECT_FALSE(to->receive());
    }
  }
}

TEST_F(Connected, APayloadThatNoPacketCanCarryThrows) {
  EXPECT_THROW(client.send({}, network.now, network.up), std::invalid_argument);
  EXPECT_THROW(peer.send(pattern(1201), network.now, network.down), std::invalid_argument);
}

TEST_F(Connected, TrafficCountsWholeDatagrams) {
  const Traffic sender = client.traffic();
  const Traffic receiver = peer.traffic();
  arrive(sealed(pattern(100)));
  receiveAll(peer);
  EXPECT_EQ(client.traffic().bytesSent - sender.bytesSent, 118U);
  EXPECT_EQ(peer.traffic().bytesReceived - receiver.bytesReceived, 118U);
}

TEST_F(Connected, EachKindOfBadDatagramIsCountedAndTheRealOneStillArrives) {
  const Buffer real = sealed(pattern(50));
  const auto withPrefix = [&](std::uint8_t prefix) {
    Buffer bytes = real;
    bytes[0] = prefix;
    return bytes;
  };
  Buffer oversized = real;
  oversized.resize(1219);
  const std::vector<std::pair<Buffer, Drop>> cases{
      {copyOf(Bytes{real}.first(17)), Drop::Truncated},
      {copyOf(Bytes{real}.first(18)), Drop::Truncated},
      {copyOf(Bytes{real}.first(60)), Drop::Forged},
      {oversized, Drop::Garbage},
      {withPrefix(0x1a), Drop::Garbage},  // No such type
      {withPrefix(0x12), Drop::Garbage},  // A challenge, which is for clients
      {withPrefix(0x16), Drop::Garbage},  // A disconnect with content
      {withPrefix(0x05), Drop::Garbage},
      {withPrefix(0x95), Drop::Garbage},
      {withPrefix(0x85), Drop::Forged},  // A huge sequence, which must not move the replay window
  };
  for (const auto& [bytes, cause] : cases) {
    const std::uint64_t before = drops[cause];
    arrive(bytes);
    EXPECT_FALSE(peer.receive());
    EXPECT_EQ(drops[cause], before + 1) << name(cause) << " with prefix " << int{bytes[0]};
  }
  network.toServer(clientAddress(1), real, network.down);
  arrive(real);
  arrive(real);
  EXPECT_EQ(receiveAll(peer), Buffers{pattern(50)});
  EXPECT_EQ(drops[Drop::UnknownSender], 1U);
  EXPECT_EQ(drops[Drop::Replayed], 1U);
  EXPECT_EQ(drops.total(), cases.size() + 2);
}

TEST_F(Connected, NoMutationOfADatagramIsAccepted) {
  std::mt19937 random{7};
  for (std::uint32_t round = 0; round < 3000; ++round) {
    const Buffer payload = pattern(1 + random() % 60, round);
    const Buffer real = sealed(payload);
    Buffer changed = real;
    if (round % 3 == 0) changed[random() % changed.size()] ^= 1 << random() % 8;
    if (round % 3 == 1) changed.resize(random() % real.size());
    if (round % 3 == 2) changed = pattern(random() % 1300, round);
    arrive(changed);
    arrive(real);
    ASSERT_EQ(receiveAll(peer), Buffers{payload});
  }
  EXPECT_EQ(drops.total(), 3000U);
}

TEST_F(Connected, AFloodFromASpoofedAddressCrowdsOutNothing) {
  Buffer forged = sealed(pattern(1200));
  forged.back() ^= 1;
  Buffers payloads;
  for (int i = 0; i < 20; ++i) {
    for (int copy = 0; copy < 100; ++copy) arrive(forged);
    arrive(sealed(payloads.emplace_back(pattern(1200, i))));
  }
  EXPECT_EQ(receiveAll(peer), payloads);
  EXPECT_EQ(drops[Drop::Forged], 2000U);
}

TEST_F(Connected, AnUnreadInboxIsBoundedAndRecovers) {
  for (int i = 0; i < 100; ++i) arrive(sealed(pattern(1200)));
  EXPECT_EQ(receiveAll(peer).size(), 39U);
  EXPECT_EQ(drops[Drop::InboxFull], 61U);
  arrive(sealed({1}));
  EXPECT_EQ(receiveAll(peer).size(), 1U);
}

TEST_F(Connected, AnIdleConnectionLivesOnTenKeepAlivesASecond) {
  const std::uint64_t before = peer.traffic().datagramsSent;
  network.run(20s);
  EXPECT_EQ(peer.traffic().datagramsSent - before, 200U);
  EXPECT_TRUE(client.isOpen() && peer.isOpen());
}

TEST_F(Connected, SilenceTimesOutBothSidesWhateverIsReplayed) {
  const Buffer old = sealed({1});
  arrive(old);
  network.up.blackout(network.now, Time::max());
  network.down.blackout(network.now, Time::max());
  for (int i = 0; i < 49; ++i) {
    network.run(100ms);
    arrive(old);
  }
  EXPECT_TRUE(client.isOpen() && peer.isOpen());
  network.run(400ms);
  EXPECT_EQ(client.state(), ConnectionState::TimedOut);
  EXPECT_EQ(peer.state(), ConnectionState::TimedOut);
  EXPECT_EQ(network.server.connectionCount(), 0U);
  EXPECT_FALSE(peer.send(old, network.now, network.down));
}

TEST_F(Connected, WhatWasSentBeforeAGoodbyeIsReadBeforeTheStateChanges) {
  peer.send(Buffer{42}, network.now, network.down);
  peer.close(network.down);
  network.run(300ms);
  EXPECT_EQ(peer.state(), ConnectionState::Closed);
  EXPECT_EQ(client.state(), ConnectionState::Connected);
  EXPECT_EQ(receiveAll(client), Buffers{Buffer{42}});
  EXPECT_EQ(client.state(), ConnectionState::ClosedByPeer);
}

TEST_F(Connected, LettingGoOfAConnectionClosesIt) {
  network.accepted.clear();
  network.run(300ms);
  EXPECT_EQ(client.state(), ConnectionState::ClosedByPeer);
  EXPECT_EQ(network.server.connectionCount(), 0U);
}

TEST(Connection, AKeepAliveLeadsEachPayloadUntilTheClientIsHeard) {
  Network network;
  NetcodeClient& client = network.add();
  network.run(10ms);
  network.down.blackout(network.now, network.now + 11ms);
  network.run(10ms);
  ASSERT_EQ(client.state(), ConnectionState::Connecting);

  network.now += 10ms;
  Connection& peer = *network.accepted.at(0).connection;
  peer.send(Buffer{1}, network.now, network.down.at(network.now));
  network.run(30ms);
  EXPECT_EQ(receiveAll(client), Buffers{Buffer{1}});
  Capture capture;
  peer.send(Buffer{2}, network.now, capture);
  EXPECT_EQ(capture.sent.size(), 1U);
}

TEST(Connection, WorkersUseDifferentConnectionsAtOnce) {
  Network network;
  for (int i = 0; i < 4; ++i) network.connect();
  for (NetcodeClient& client : network.clients) client.send(pattern(40), network.now, network.up);
  while (auto datagram = network.up.receive(network.now)) {
    for (int copy = 0; copy < 2; ++copy) network.toServer(datagram->from, datagram->bytes, network.down);
  }
  {
    std::vector<std::jthread> workers;
    workers.reserve(network.accepted.size());
    for (const Accepted& peer : network.accepted) {
      workers.emplace_back(
          [&connection = *peer.connection] { EXPECT_EQ(receiveAll(connection), Buffers{pattern(40)}); });
    }
  }
  EXPECT_EQ(network.server.drops()[Drop::Replayed], 4U);
}

TEST(ReplayWindow, AgreesWithRememberingEverythingUpToTheLastSequence) {
  std::mt19937_64 random{3};
  for (const std::uint64_t start : {std::uint64_t{0}, ~std::uint64_t{0} - 20'000}) {
    netcode::ReplayWindow window;
    std::set<std::uint64_t> seen{start};
    window.markSeen(start);
    for (int i = 0; i < 5000; ++i) {
      const std::uint64_t newest = *seen.rbegin();
      const std::uint64_t sequence = i % 20 == 0 ? newest + std::min(~newest, random() % 300)
                                                 : newest - std::min(newest, random() % 300);
      const bool fresh = !seen.contains(sequence) && (sequence > newest || newest - sequence < 256);
      ASSERT_EQ(window.isFresh(sequence), fresh) << sequence;
      if (!fresh) continue;
      window.markSeen(sequence);
      seen.insert(sequence);
    }
  }
}

TEST(Drops, EveryCauseHasItsOwnLabel) {
  std::set<std::string_view> labels{""};
  for (std::size_t cause = 0; cause < dropCauseCount; ++cause) labels.insert(name(static_cast<Drop>(cause)));
  EXPECT_EQ(labels.size(), dropCauseCount + 1);
}

}  // namespace matchwood::transport::test
