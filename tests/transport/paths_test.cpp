// A connection whose path changes: to another address, or to one that loses large datagrams.
#include <random>

#include <matchwood/transport/path_mtu.hpp>

#include <thread>
#include "netcode/hints.hpp"
#include "netcode/pieces.hpp"

#include "transport/fixtures.hpp"

namespace matchwood::transport::test {
namespace {

/// One client behind a NAT, and the server.
class Paths : public testing::Test {
 protected:
  void run(Duration duration) {
    for (const Time end = network.now + duration; network.now < end;) {
      const Time now = network.now += 10ms;
      client.update(now, network.up.at(now));
      peer.update(now, network.down.at(now));
      network.server.update(now, network.down);
      while (const auto datagram = network.up.receive(now)) {
        if (seen) seen(copyOf(datagram->bytes));
        network.toServer(outside, datagram->bytes, network.down);
      }
      while (const auto datagram = network.down.receive(now)) {
        if (datagram->to != outside) astray.push_back(copyOf(datagram->bytes));
        if (datagram->to == outside || relays) client.deliver(*datagram, now, network.up);
      }
    }
  }

  /// The client's next probe, which is not delivered.
  Buffer probe() {
    Capture capture;
    network.now += 260ms;
    client.update(network.now, capture);
    EXPECT_TRUE(netcode::isOfType(capture.sent.back(), netcode::PacketType::Probe));
    return capture.sent.back();
  }

  Network network;
  NetcodeClient& client = network.connect();
  Connection& peer = *network.accepted.at(0).connection;
  const DropCounts& drops = network.server.drops();
  Address outside = clientAddress(0);
  const Address stranger = addressOf("192.0.2.66:666");
  std::function<void(const Buffer&)> seen;
  Buffers astray;
  bool relays = false;  // whether what goes astray reaches the client too
};

TEST_F(Paths, AConnectionFollowsItsClientWithinASecondAgainAndAgain) {
  for (LinkSimulator* link : {&network.up, &network.down})
    link->setConditions({.delay = 100ms, .jitter = 10ms, .duplication = 0.2});
  for (const Address& next :
       {clientAddress(7), addressOf("[2001:db8::1]:5"), clientAddress(0), clientAddress(7)}) {
    run(1s);
    outside = next;
    run(900ms);
    ASSERT_EQ(peer.peerAddress(), next);
    client.send(Buffer{1}, network.now, network.up);
    peer.send(Buffer{2}, network.now, network.down);
    run(200ms);
    EXPECT_EQ(receiveAll(peer), Buffers{Buffer{1}});
    EXPECT_EQ(receiveAll(client), Buffers{Buffer{2}});
  }
  network.accepted.at(0).connection->close(network.down);
  run(300ms);
  EXPECT_EQ(network.server.connectionCount(), 0U);
}

TEST_F(Paths, CopiesThatWinEveryRaceMoveNothingWhileTheClientIsWhereItWas) {
  // The client hears only through the copier, so it probes, and echoes the copier's cookie.
  relays = true;
  int probes = 0;
  seen = [&](const Buffer& bytes) {
    Capture reply;
    network.toServer(stranger, bytes, reply);
    for (const Buffer& sent : reply.sent)
      client.deliver({serverAddress, outside, sent}, network.now, network.up);
    probes += static_cast<int>(reply.sent.size());
  };
  network.down.blackout(network.now, network.now + 3s);
  for (int round = 0; round < 400; ++round) {
    run(10ms);
    ASSERT_EQ(peer.peerAddress(), outside);
  }
  EXPECT_GT(probes, 20);
  EXPECT_LT(probes, 150) << "echoes must not multiply";
  EXPECT_TRUE(astray.empty());
}

TEST_F(Paths, CopiesFromAnAddressThatDoesNotReceiveNeitherTakeTheConnectionNorHoldItBack) {
  std::size_t copiedBytes = 0;
  Capture replies;
  seen = [&](const Buffer& bytes) {
    for (int copy = 0; copy < 10; ++copy) network.toServer(stranger, bytes, replies);
    copiedBytes += 10 * bytes.size();
    ASSERT_NE(peer.peerAddress(), stranger);
    for (const Buffer& reply : std::exchange(replies.sent, {})) ASSERT_LT(reply.size(), bytes.size());
  };
  outside = clientAddress(5);
  run(500ms);
  EXPECT_EQ(peer.peerAddress(), outside);
  EXPECT_GT(copiedBytes, 0U);
}

TEST_F(Paths, ARecordedMoveCannotBePlayedAgain) {
  Buffers recorded;
  seen = [&](const Buffer& bytes) { recorded.push_back(bytes); };
  outside = clientAddress(5);
  run(300ms);
  ASSERT_EQ(peer.peerAddress(), outside);
  seen = nullptr;
  outside = clientAddress(6);
  run(400ms);
  ASSERT_EQ(peer.peerAddress(), outside);

  Capture replies;
  network.now += 300ms;
  for (const Buffer& bytes : recorded) network.toServer(clientAddress(5), bytes, replies);
  EXPECT_EQ(peer.peerAddress(), outside);
  network.now += 1s;
  replies.sent.clear();
  for (const Buffer& bytes : recorded) network.toServer(clientAddress(5), bytes, replies);
  EXPECT_TRUE(replies.sent.empty());
}

TEST_F(Paths, NoMutationOfAProbeGetsMoreThanAHintAndOneWithoutAKnownIdIsNotEvenOpened) {
  const Buffer real = probe();
  Capture replies;
  for (std::size_t bit = 0; bit < 8 * real.size(); ++bit) {
    Buffer changed = real;
    changed[bit / 8] ^= 1 << bit % 8;
    const std::uint64_t unknown = drops[Drop::UnknownSender];
    network.toServer(stranger, changed, replies);
    if (bit / 8 >= 2 && bit / 8 < 10) {
      EXPECT_EQ(drops[Drop::UnknownSender], unknown + 1);
      EXPECT_EQ(std::exchange(replies.sent, {}), Buffers{copyOf(netcode::hintFor(changed))});
    }
  }
  EXPECT_TRUE(replies.sent.empty());
  EXPECT_EQ(drops.total(), 8 * real.size());
  network.toServer(stranger, real, replies);
  EXPECT_EQ(replies.sent.size(), 1U);
}

TEST_F(Paths, AReplayedReplyKeepsNoClientWaiting) {
  Capture reply, unheard;
  network.toServer(outside, probe(), reply);
  for (int round = 0; round < 52; ++round) {
    client.deliver({serverAddress, outside, reply.sent.at(0)}, network.now, unheard);
    client.update(network.now += 100ms, unheard);
  }
  EXPECT_EQ(client.state(), ConnectionState::TimedOut);
}

TEST_F(Paths, AClientTakesOverTheAddressOfAnotherOnlyOnceThatIsSilent) {
  NetcodeClient& other = network.connect();
  Connection& otherPeer = *network.accepted.at(1).connection;
  outside = clientAddress(1);
  for (int round = 0; round < 10; ++round) {
    Capture sent;
    other.send(Buffer{1}, network.now, sent);
    network.toServer(clientAddress(1), sent.sent.back(), network.down);
    run(100ms);
  }
  EXPECT_EQ(peer.peerAddress(), clientAddress(0));
  run(500ms);
  EXPECT_EQ(peer.peerAddress(), outside);
  otherPeer.close(network.down);
  run(6s);
  EXPECT_TRUE(peer.isOpen() && client.isOpen());
  EXPECT_EQ(network.server.connectionCount(), 1U);
}

TEST_F(Paths, AServerThatTimesAClientOutTellsIt) {
  network.up.blackout(network.now, Time::max());
  run(5200ms);
  receiveAll(client);
  EXPECT_EQ(client.state(), ConnectionState::ClosedByPeer);
}

TEST_F(Paths, WhatWaitedThroughAPauseIsReadButShowsNoLife) {
  peer.send(Buffer{7}, network.now, network.down);
  network.now += 5s;
  network.deliver();
  EXPECT_EQ(receiveAll(client), Buffers{Buffer{7}});
  client.update(network.now, network.up);
  EXPECT_EQ(client.state(), ConnectionState::TimedOut);
}

TEST_F(Paths, PiecesAreJoinedInAnyOrderAndALostOneLosesOnlyItsPayload) {
  std::mt19937 random{5};
  for (std::uint32_t round = 0; round < 300; ++round) {
    Capture pieces;
    Buffers payloads;
    for (std::uint32_t index = 0; index < 8; ++index) {
      payloads.push_back(pattern(index == 1 ? 1200 : 3 + random() % 1198, 8 * round + index));
      client.sendInPieces(payloads.back(), 2 + random() % 2, network.now, pieces);
    }
    payloads.pop_back();
    pieces.sent.pop_back();
    pieces.sent.push_back(pieces.sent.front());
    std::ranges::shuffle(pieces.sent, random);
    for (const Buffer& piece : pieces.sent) network.toServer(outside, piece, network.down);
    Buffers received = receiveAll(peer);
    std::ranges::sort(received);
    std::ranges::sort(payloads);
    ASSERT_EQ(received, payloads);
  }
  EXPECT_THROW(client.sendInPieces(pattern(900), 4, network.now, network.up), std::invalid_argument);
}

TEST(Pieces, NoneIsValidThatCouldMakeAPayloadTooLarge) {
  const auto isValid = [](std::uint8_t first, std::size_t bytes) {
    return netcode::PieceJoiner::isValid(Buffer(1 + bytes, first));
  };
  EXPECT_TRUE(isValid(0x21, 600) && isValid(0x32, 400));
  for (const std::uint8_t first : {0x00, 0x10, 0x22, 0x33, 0x40}) EXPECT_FALSE(isValid(first, 1));
  EXPECT_FALSE(isValid(0x30, 401));
}

/// Sends 30 payloads a second, which are acknowledged 100 ms later if they arrive.
struct Mtu : Paths {
  /// The share of payloads that arrive.
  double stream(Duration duration, const std::function<std::size_t()>& size) {
    const std::uint64_t before = sequence;
    double arrived = 0;
    for (const Time end = network.now + duration; network.now < end;) {
      mtu.send(peer, pattern(size()), ++sequence, {.roundTrip = 100ms}, network.now, network.down);
      run(30ms);
      acks.push_back(receiveAll(client).empty() ? 0 : sequence);
      arrived += acks.back() != 0 ? 1 : 0;
      mtu.acknowledge(std::array{acks.front()});
      acks.pop_front();
    }
    return arrived / static_cast<double>(sequence - before);
  }

  PathMtu mtu;
  std::uint64_t sequence = 0;
  std::deque<std::uint64_t> acks{0, 0};
  std::mt19937 random{9};
  std::function<std::size_t()> full = [] { return maxPayloadBytes; };
  std::function<std::size_t()> mixed = [this] { return 1 + random() % maxPayloadBytes; };
};

TEST_F(Mtu, LargePayloadsGoInPiecesWithinASecondAndWholeAgainOnceThePathWidens) {
  for (const std::size_t size : {1200, 1000, 576}) {
    for (const auto& payloads : {full, mixed}) {
      network.down.setConditions({.mtu = size});
      stream(payloads.target_type() == full.target_type() ? 1s : 8s, payloads);
      EXPECT_GT(stream(20s, payloads), 0.97) << size;
      network.down.setConditions({});
      EXPECT_EQ(stream(17s, full), 1);
      EXPECT_EQ(mtu.limit(), maxPayloadBytes);
    }
  }
}

TEST_F(Mtu, RandomLossIsSeldomTakenForANarrowPathAndAnOutageNotForLong) {
  network.down.setConditions({.loss = 0.1});
  const std::uint64_t before = peer.traffic().datagramsSent;
  stream(60s, mixed);
  EXPECT_LT(peer.traffic().datagramsSent - before, sequence * 102 / 100);

  network.down.setConditions({});
  network.down.blackout(network.now, network.now + 2s);
  stream(5s, full);
  EXPECT_EQ(mtu.limit(), maxPayloadBytes);
}

TEST(KeepAlive, AnnouncesWhatTheReferenceClientAcceptsHoweverManyAreConnected) {
  for (const std::uint32_t most : {1U, 256U, 257U, 32'832U}) {
    for (const std::uint32_t index : {0U, most / 2, most - 1}) {
      const auto [sentIndex, sentMost] =
          std::bit_cast<std::array<std::uint32_t, 2>>(netcode::writeKeepAlive(index, most));
      EXPECT_LE(sentMost, 256U);
      EXPECT_LT(sentIndex, sentMost);
      if (most <= 256) {
        EXPECT_EQ(std::pair(sentIndex, sentMost), std::pair(index, most));
      }
    }
  }
}

}  // namespace
TEST(Routes, OtherThreadsDeliverWhileConnectionsComeAndGo) {
  Network network;
  NetcodeClient& steady = network.connect();
  Capture wire;
  for (std::uint32_t index = 0; index < 200; ++index) steady.send(pattern(20, index), network.now, wire);
  const Buffer request(1086);

  const auto deliverHalf = [&, now = network.now](std::size_t first) {
    for (std::size_t index = first; index < wire.sent.size(); index += 2) {
      // The second is for a connection that comes and goes meanwhile, and fails to open there.
      const std::array<Datagram, 3> batch{{{clientAddress(0), serverAddress, wire.sent[index]},
                                           {clientAddress(1 + index / 20), serverAddress, wire.sent[index]},
                                           {clientAddress(0), serverAddress, request}}};
      std::vector<Datagram> rest;
      network.server.route(batch, now, rest);
      ASSERT_FALSE(rest.empty());
      EXPECT_EQ(rest.back().bytes.data(), request.data());
      EXPECT_NE(rest.front().bytes.data() == request.data(), rest.size() == 2);
      std::this_thread::yield();
    }
  };
  {
    const std::jthread even{deliverHalf, 0}, odd{deliverHalf, 1};
    for (int count = 0; count < 10; ++count) {
      network.connect();
      network.accepted.pop_back();
    }
    network.run(300ms);
  }
  EXPECT_EQ(receiveAll(*network.accepted.front().connection).size(), 200U);
  EXPECT_EQ(network.server.connectionCount(), 1U);
}

}  // namespace matchwood::transport::test
