// A client whose server has been replaced by one that knows nothing of it.
#include "netcode/hints.hpp"
#include "transport/fixtures.hpp"

namespace matchwood::transport::test {
namespace {

class Restart : public testing::Test {
 protected:
  /// Runs the client against the new server, and gives how long it stayed open.
  Duration runUntilEnded(NetcodeClient& client) {
    const Time start = network.now;
    while (client.isOpen()) {
      Capture up, down;
      client.update(network.now += 10ms, up);
      for (const Buffer& bytes : up.sent) {
        successor.receive({clientAddress(0), serverAddress, bytes}, network.now, down);
        for (const Buffer& reply : std::exchange(down.sent, {})) {
          EXPECT_LT(reply.size(), bytes.size());
          client.deliver({serverAddress, clientAddress(0), reply}, network.now, down);
        }
      }
    }
    return network.now - start;
  }

  /// Answers all that the client sends with `forge(that)`, while the real server goes on.
  template <class Forge>
  void runWithForger(NetcodeClient& client, Duration duration, Forge forge) {
    for (const Time end = network.now + duration; network.now < end;) {
      Capture up;
      client.update(network.now + 10ms, up);
      for (const Buffer& bytes : up.sent) {
        client.deliver({serverAddress, clientAddress(0), forge(bytes)}, network.now + 10ms, network.up);
        network.up.send({clientAddress(0), serverAddress, bytes});
      }
      network.run(10ms);
    }
  }

  Network network;
  NetcodeServer successor{Network::reachable({}), network.now};
};

TEST_F(Restart, AConnectedClientLearnsOfItWellWithinASecond) {
  NetcodeClient& client = network.connect();
  EXPECT_LT(runUntilEnded(client), 600ms);
  EXPECT_EQ(client.state(), ConnectionState::Forgotten);
}

TEST_F(Restart, SoDoesOneThatHoldsATicket) {
  NetcodeClient& client = network.add();
  EXPECT_LT(runUntilEnded(client), 400ms);
  EXPECT_EQ(client.state(), ConnectionState::Forgotten);
}

TEST_F(Restart, SoDoesOneThatHasBeenChallenged) {
  NetcodeClient& client = network.add();
  Capture up, down;
  client.update(network.now, up);
  network.toServer(clientAddress(0), up.sent.at(0), down);
  client.deliver({serverAddress, clientAddress(0), down.sent.at(0)}, network.now, up);
  ASSERT_TRUE(netcode::isOfType(up.sent.back(), netcode::PacketType::Response));
  EXPECT_LT(runUntilEnded(client), 500ms);
  EXPECT_EQ(client.state(), ConnectionState::Forgotten);
}

TEST_F(Restart, HintsFromSomeoneOnThePathEndNeitherAHandshakeNorAConnectionThatIsAlive) {
  for (LinkSimulator* link : {&network.up, &network.down}) link->setConditions({.delay = 100ms});
  NetcodeClient& client = network.add();
  int probes = 0;
  const auto forge = [&](const Buffer& bytes) {
    probes += netcode::isOfType(bytes, netcode::PacketType::Probe) ? 1 : 0;
    return netcode::hintFor(bytes);
  };
  for (int outage = 0; outage < 5; ++outage) {
    runWithForger(client, 1s, forge);
    network.down.blackout(network.now, network.now + 350ms);
  }
  EXPECT_GE(probes, 4);
  EXPECT_EQ(client.state(), ConnectionState::Connected);
}

TEST_F(Restart, HintsFromSomeoneWhoHasNotSeenTheProbesDoNotEvenEndAnOutage) {
  NetcodeClient& client = network.connect();
  network.down.blackout(network.now, network.now + 3s);
  runWithForger(client, 4s, [](Buffer bytes) {
    bytes.back() ^= 1U;
    return netcode::hintFor(bytes);
  });
  EXPECT_EQ(client.state(), ConnectionState::Connected);
  EXPECT_GT(client.drops()[Drop::Forged], 20U);
}

}  // namespace
}  // namespace matchwood::transport::test
