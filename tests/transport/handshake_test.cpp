#include <set>

#include "netcode/hints.hpp"
#include "transport/fixtures.hpp"

namespace matchwood::transport::test {
namespace {

/// A handshake whose packets the test carries by hand.
struct Handshake {
  Handshake(Network& given, Bytes ticket, std::size_t index)
      : network(given), address(clientAddress(index)), client(ticket, given.now, address) {
    client.update(network.now, up);
  }
  explicit Handshake(Network& given, std::size_t index = 0)
      : Handshake(given, given.server.issueTicket({}, given.now).bytes, index) {}

  void toServer(Bytes bytes) { network.toServer(address, bytes, down); }
  void toClient(Bytes bytes) { client.deliver({serverAddress, address, bytes}, network.now, up); }
  /// Carries the client's last packet, and the server's answer.
  void exchange() {
    toServer(up.sent.back());
    toClient(down.sent.back());
  }

  Network& network;
  Address address;
  NetcodeClient client;
  Capture up, down;
};

Buffer flipped(Buffer bytes, std::size_t place) {
  bytes.at(place) ^= 1;
  return bytes;
}

Buffer nonceIn(const Buffer& challenge) { return copyOf(Bytes{challenge}.subspan(9, 8)); }

}  // namespace

TEST(Handshake, ATicketConnectsAndCarriesItsUserData) {
  Network network;
  const UserData seat{7, 8, 9};
  const Ticket ticket = network.server.issueTicket(seat, network.now);
  const NetcodeClient& client = network.add(ticket.bytes);
  network.run(30ms);

  EXPECT_EQ(client.state(), ConnectionState::Connected);
  ASSERT_EQ(network.accepted.size(), 1U);
  EXPECT_EQ(network.accepted[0].userData, seat);
  EXPECT_EQ(network.accepted[0].clientId, ticket.clientId);
  EXPECT_EQ(network.accepted[0].address, clientAddress(0));
  EXPECT_EQ(network.server.handshakeCount(), 0U);
  EXPECT_EQ(network.server.drops().total() + client.drops().total(), 0U);
}

TEST(Handshake, EveryClientConnectsOnceOverABadLink) {
  Network network;
  const LinkConditions bad{.delay = 50ms, .jitter = 20ms, .loss = 0.4, .duplication = 0.2, .reordering = 0.2};
  network.up = LinkSimulator{bad, 1};
  network.down = LinkSimulator{bad, 2};
  for (int i = 0; i < 40; ++i) network.add();
  network.run(4s);
  for (const NetcodeClient& client : network.clients) EXPECT_EQ(client.state(), ConnectionState::Connected);
  EXPECT_EQ(network.accepted.size(), 40U);
}

TEST(Handshake, RepliesAreSmallerThanTheirCauseAndNeverReuseASequence) {
  Network network;
  Handshake handshake{network};
  const Buffer request = handshake.up.sent[0];
  handshake.toServer(request);
  handshake.exchange();
  handshake.exchange();

  const Buffers& replies = handshake.down.sent;
  ASSERT_EQ(replies.size(), 3U);
  EXPECT_LT(replies[0].size(), request.size());
  EXPECT_LT(replies[2].size(), handshake.up.sent[1].size());
  EXPECT_EQ(nonceIn(replies[0]), nonceIn(replies[1]));
  EXPECT_EQ(copyOf(Bytes{replies[0]}.first(9)), (Buffer{0x82, 0, 0, 0, 0, 0, 0, 0, 0x80}));
  EXPECT_EQ(copyOf(Bytes{replies[1]}.first(9)), (Buffer{0x82, 1, 0, 0, 0, 0, 0, 0, 0x80}));
  EXPECT_EQ(copyOf(Bytes{replies[2]}.first(2)), (Buffer{0x14, 0}));

  handshake.client.update(network.now, handshake.up);
  EXPECT_EQ(copyOf(Bytes{handshake.up.sent[1]}.first(2)), (Buffer{0x13, 0}));
  EXPECT_EQ(copyOf(Bytes{handshake.up.sent.at(2)}.first(2)), (Buffer{0x14, 1}));
}

TEST(Handshake, ABadRequestIsCountedByCauseAndNotAnswered) {
  Network network;
  Handshake handshake{network};
  const Buffer request = handshake.up.sent[0];
  Buffer longer = request;
  longer.push_back(0);
  const std::vector<std::pair<Buffer, Drop>> cases{
      {{}, Drop::Truncated},
      {copyOf(Bytes{request}.first(1085)), Drop::Truncated},
      {longer, Drop::Garbage},
      {Buffer(1086), Drop::Garbage},
      {flipped(request, 12), Drop::WrongVersion},  // NETCODE 1.02
      {flipped(request, 14), Drop::WrongVersion},  // The protocol id
      {flipped(request, 29), Drop::Forged},        // A later expiry
      {flipped(request, 30), Drop::Forged},        // The nonce
      {flipped(request, 500), Drop::Forged},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::uint64_t before = network.server.drops()[cause];
    handshake.toServer(bytes);
    EXPECT_EQ(network.server.drops()[cause], before + 1) << name(cause) << " at " << bytes.size() << " bytes";
  }
  EXPECT_EQ(network.server.drops().total(), cases.size());
  EXPECT_EQ(handshake.down.sent,
            Buffers(network.server.drops()[Drop::Forged], copyOf(netcode::hintFor(request))));
}

TEST(Handshake, ATicketIsGoodOnlyAtTheServerThatIssuedIt) {
  const auto key = randomBytes<32>();
  Network network{{.key = key}};
  const Network restarted;
  const Network elsewhere{{.publicAddresses = {addressOf("127.0.0.9:7777")}, .key = key}};
  for (const Network* issuer : {&restarted, &elsewhere}) {
    Handshake handshake{network, issuer->server.issueTicket({}, network.now).bytes, 0};
    handshake.toServer(handshake.up.sent[0]);
    const Buffers hint{copyOf(netcode::hintFor(handshake.up.sent[0]))};
    EXPECT_EQ(handshake.down.sent, issuer == &restarted ? hint : Buffers{});
  }
  EXPECT_EQ(network.server.drops()[Drop::Forged], 1U);
  EXPECT_EQ(network.server.drops()[Drop::WrongServer], 1U);
}

TEST(Handshake, ATicketLastsItsLifetimeWhateverTheWallClockSays) {
  for (const auto skew : {-200'000h, 0h, 200'000h}) {
    Network network{{.startDate = std::chrono::system_clock::now() + skew}};
    const Ticket ticket = network.server.issueTicket({}, network.now);
    EXPECT_GE(ticket.expires, network.now + 10s);
    EXPECT_LT(ticket.expires, network.now + 11s);
    Handshake handshake{network, ticket.bytes, 0};

    network.now = ticket.expires - 1ms;
    handshake.toServer(handshake.up.sent[0]);
    network.now = ticket.expires;
    handshake.toServer(handshake.up.sent[0]);
    EXPECT_EQ(handshake.down.sent.size(), 1U);
    EXPECT_EQ(network.server.drops()[Drop::Expired], 1U);
  }
}

TEST(Handshake, APendingTicketBelongsToOneAddressAndSaltUntilTheTimeout) {
  Network network;
  Handshake handshake{network};
  const Buffer request = handshake.up.sent[0];
  handshake.toServer(request);
  network.toServer(clientAddress(1), request, handshake.down);
  handshake.toServer(flipped(request, 1085));
  network.now += 5s;
  handshake.toServer(request);
  EXPECT_EQ(handshake.down.sent.size(), 1U);
  EXPECT_EQ(network.server.drops()[Drop::TicketUsed], 3U);
}

TEST(Handshake, ARecordedHandshakeDoesNotConnectAgain) {
  Network network;
  Handshake handshake{network};
  handshake.exchange();
  handshake.exchange();
  const Buffers recorded = handshake.up.sent;
  handshake.toServer(recorded[0]);
  network.toServer(clientAddress(1), recorded[0], handshake.down);
  EXPECT_EQ(network.server.drops()[Drop::AlreadyConnected], 2U);

  network.accepted.at(0).connection->close(handshake.down);
  for (const Buffer& bytes : recorded) handshake.toServer(bytes);
  EXPECT_EQ(network.accepted.size(), 1U);
  EXPECT_EQ(network.server.drops()[Drop::TicketUsed], 1U);
  EXPECT_EQ(network.server.drops()[Drop::UnknownSender], 1U);
}

TEST(Handshake, ADisconnectWhileHalfOpenConsumesTheTicket) {
  Network network;
  Handshake handshake{network};
  handshake.exchange();
  handshake.client.close(handshake.up);
  handshake.toServer(handshake.up.sent.back());
  EXPECT_EQ(network.server.handshakeCount(), 0U);
  handshake.toServer(handshake.up.sent[0]);
  EXPECT_EQ(network.server.drops()[Drop::TicketUsed], 1U);
}

TEST(Handshake, AClientThatWasNeverChallengedClosesSilently) {
  Network network;
  Handshake handshake{network};
  handshake.client.close(handshake.up);
  EXPECT_EQ(handshake.client.state(), ConnectionState::Closed);
  EXPECT_EQ(handshake.up.sent.size(), 1U);
}

TEST(Handshake, ForgedStepsAreDroppedAndTheRealOnesStillWork) {
  Network network;
  Handshake handshake{network};
  handshake.toServer(handshake.up.sent[0]);
  handshake.toClient(flipped(handshake.down.sent[0], 10));  // The server's nonce
  handshake.client.deliver({clientAddress(5), {}, handshake.down.sent[0]}, network.now, handshake.up);
  EXPECT_EQ(handshake.client.drops()[Drop::Forged], 1U);
  EXPECT_EQ(handshake.client.drops()[Drop::UnknownSender], 1U);

  handshake.toClient(handshake.down.sent[0]);
  handshake.toServer(flipped(handshake.up.sent.at(1), 100));
  EXPECT_EQ(network.server.drops()[Drop::Forged], 1U);
  EXPECT_TRUE(network.accepted.empty());
  handshake.exchange();
  EXPECT_EQ(handshake.client.state(), ConnectionState::Connected);
}

TEST(Handshake, AFullServerDeniesAtEitherStep) {
  Network network{{.maxConnections = 1}};
  Handshake first{network, 0};
  Handshake challenged{network, 1};
  Handshake late{network, 2};
  first.exchange();
  challenged.exchange();
  first.exchange();
  challenged.exchange();
  late.exchange();
  EXPECT_EQ(first.client.state(), ConnectionState::Connected);
  EXPECT_EQ(challenged.client.state(), ConnectionState::Denied);
  EXPECT_EQ(late.client.state(), ConnectionState::Denied);
  EXPECT_EQ(network.server.drops()[Drop::ServerFull], 2U);
}

TEST(Handshake, TheServerAdmitsByUserDataUpToTheLastStep) {
  std::set<int> seats{1, 2};
  Network network{{.admit = [&](std::uint64_t, const UserData& data) { return seats.contains(data[0]); }}};
  const auto ticket = [&](std::uint8_t seat) {
    return network.server.issueTicket({seat}, network.now).bytes;
  };
  Handshake kept{network, ticket(1), 0};
  Handshake lost{network, ticket(2), 1};
  Handshake never{network, ticket(3), 2};
  for (Handshake* handshake : {&kept, &lost, &never}) handshake->exchange();
  seats.erase(2);
  for (Handshake* handshake : {&kept, &lost}) handshake->exchange();

  EXPECT_EQ(kept.client.state(), ConnectionState::Connected);
  EXPECT_EQ(lost.client.state(), ConnectionState::Denied);
  EXPECT_EQ(never.client.state(), ConnectionState::Denied);
  EXPECT_EQ(network.server.drops()[Drop::Refused], 2U);

  seats.insert(2);
  lost.exchange();
  EXPECT_EQ(network.accepted.size(), 1U) << "a denial stands";
}

TEST(Handshake, AFullHistoryRefusesUntilTicketsExpire) {
  Network network{{.maxTicketHistory = 2}};
  network.connect();
  network.connect();
  const NetcodeClient& third = network.add();
  network.run(12s);
  EXPECT_EQ(third.state(), ConnectionState::Unreachable);
  EXPECT_GT(network.server.drops()[Drop::HistoryFull], 0U);
  network.connect();
}

TEST(Handshake, AHalfOpenConnectionEndsAfterTheTimeout) {
  Network network;
  Handshake handshake{network};
  handshake.exchange();
  network.run(4900ms);
  EXPECT_EQ(network.server.handshakeCount(), 1U);
  network.run(500ms);
  EXPECT_EQ(network.server.handshakeCount(), 0U);
  handshake.toServer(handshake.up.sent.back());
  EXPECT_TRUE(network.accepted.empty());
}

TEST(Handshake, AClientTriesTheNextAddressWithANewSalt) {
  Network network;
  const Address silent = addressOf("[::1]:9");
  Handshake handshake{network, network.server.issueTicket({}, network.now, silent).bytes, 0};
  EXPECT_EQ(handshake.up.lastTo, silent);
  for (int step = 0; step < 50; ++step) handshake.client.update(network.now += 100ms, handshake.up);
  EXPECT_EQ(handshake.up.lastTo, serverAddress);
  EXPECT_NE(handshake.up.sent.front(), handshake.up.sent.back());
  handshake.exchange();
  handshake.exchange();
  EXPECT_EQ(handshake.client.state(), ConnectionState::Connected);
}

TEST(Handshake, AClientGivesUpWhenItsTicketRunsOut) {
  Network network{{.ticketLifetime = 2s}};
  network.up.setConditions({.loss = 1});
  const NetcodeClient& client = network.add();
  network.run(1990ms);
  EXPECT_EQ(client.state(), ConnectionState::Connecting);
  EXPECT_EQ(client.traffic().datagramsSent, 20U);
  network.run(10ms);
  EXPECT_EQ(client.state(), ConnectionState::TicketExpired);
}

TEST(Handshake, AClientRefusesABadTicket) {
  Network network;
  const Buffer good = copyOf(network.server.issueTicket({}, network.now).bytes);
  const auto with = [&](std::size_t place, std::uint8_t value) {
    Buffer ticket = good;
    ticket[place] = value;
    return ticket;
  };
  // The version, created after expiry, timeouts of 0 and below, 0 and 33 addresses, and an unknown type.
  for (const Buffer& ticket :
       {Buffer{}, copyOf(Bytes{good}.first(2047)), with(11, '2'), with(28, 1), with(1085, 0),
        with(1088, 0x80), with(1089, 0), with(1089, 33), with(1093, 3)}) {
    Handshake handshake{network, ticket, 0};
    handshake.toClient(pattern(100));
    EXPECT_EQ(handshake.client.state(), ConnectionState::BadTicket);
    EXPECT_TRUE(handshake.up.sent.empty());
  }
}

TEST(Handshake, OptionsOutOfRangeThrow) {
  EXPECT_THROW(NetcodeServer({}, {}), std::invalid_argument);
  EXPECT_THROW(Network({.maxConnections = 0}), std::invalid_argument);
  EXPECT_THROW(Network({.timeout = 0s}), std::invalid_argument);
}

}  // namespace matchwood::transport::test
