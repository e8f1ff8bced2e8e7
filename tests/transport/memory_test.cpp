#include <matchwood/transport/udp_socket.hpp>

#include "support/heap.hpp"
#include "transport/channel_pair.hpp"

namespace matchwood::transport::test {
namespace {

/// Reads a connection's packets into its channel, and sends one with a reliable message.
std::size_t exchange(Connection& connection, Channel& channel, Time now, DatagramSink& out) {
  std::size_t messages = 0;
  PacketHeader header;
  while (auto payload = connection.receive()) {
    std::memcpy(static_cast<void*>(&header), payload->bytes.data(), sizeof header);
    const Receipt receipt = channel.receive(header, payload->arrived);
    channel.readReliable(receipt.sequence, payload->bytes.subspan(sizeof header));
    channel.acknowledge(receipt.sequence);
    while (channel.nextMessage()) ++messages;
  }
  std::array<std::uint8_t, 200> packet{};
  EXPECT_EQ(channel.sendMessage(Bytes{packet}.first(50)), SendStatus::Queued);
  header = channel.beginPacket(now).header;
  std::memcpy(packet.data(), &header, sizeof header);
  const std::size_t used = channel.writeReliable(MutableBytes{packet}.subspan(sizeof header));
  connection.send(Bytes{packet}.first(sizeof header + used), now, out);
  connection.update(now, out);
  return messages;
}

}  // namespace

TEST(TransportMemory, AWarmRoundOverRealSocketsAllocatesNothing) {
  Time now;
  UdpSocket serverSocket = UdpSocket::listen(addressOf("127.0.0.1:0"));
  NetcodeServer server{{.publicAddresses = {serverSocket.localAddress()}}, now};
  NetcodeClient client{server.issueTicket({}, now).bytes, now};
  UdpSocket clientSocket = UdpSocket::toReach(client.serverAddresses());
  ReceiveBatch in;
  SendBatch out{serverSocket};
  Channel serverChannel, clientChannel;
  std::optional<Accepted> peer;
  std::size_t messages = 0;
  const auto round = [&] {
    now += 33ms;
    messages += exchange(client, clientChannel, now, clientSocket);
    serverSocket.waitReadable(Time::clock::now() + 1s);
    in.drain(serverSocket, [&](const Datagram& datagram) {
      if (auto accepted = server.receive(datagram, now, out)) peer = accepted;
    });
    if (peer) messages += exchange(*peer->connection, serverChannel, now, out);
    server.update(now, out);
    out.flush();
    clientSocket.waitReadable(Time::clock::now() + 1s);
    in.drain(clientSocket, [&](const Datagram& datagram) { client.deliver(datagram, now, clientSocket); });
  };
  for (int i = 0; i < 50; ++i) round();

  messages = 0;
  const std::int64_t before = heap::allocations();
  for (int i = 0; i < 300; ++i) round();
  EXPECT_EQ(heap::allocations() - before, 0);
  EXPECT_EQ(messages, 600U);
}

TEST(TransportMemory, AConnectionAndItsChannelIdleUnder3kBEvenAfterABurst) {
  constexpr int count = 20;
  Network network;
  for (int i = 0; i < count; ++i) network.connect();
  std::vector<Channel> channels(count);
  for (int i = 0; i < count; ++i) {
    Channel remote;
    ASSERT_EQ(channels[i].sendMessage(pattern(20'000)), SendStatus::Queued);
    ASSERT_EQ(remote.sendMessage(pattern(20'000)), SendStatus::Queued);
    for (int packet = 0; packet < 25; ++packet) {
      for (auto [from, to] : {std::pair{&remote, &channels[i]}, std::pair{&channels[i], &remote}}) {
        Buffer room(1100);
        const Receipt receipt = to->receive(from->beginPacket(network.now).header, network.now);
        to->readReliable(receipt.sequence, Bytes{room}.first(from->writeReliable(room)));
        to->acknowledge(receipt.sequence);
      }
      network.clients[i].send(pattern(1100), network.now, network.up);
    }
    network.deliver();
    EXPECT_EQ(receiveAll(*network.accepted[i].connection).size(), 25U);
    EXPECT_TRUE(channels[i].nextMessage());
    EXPECT_FALSE(channels[i].nextMessage());
  }
  network.run(2s);

  network.down.setConditions({.loss = 1});
  const std::int64_t held = heap::liveBytes();
  channels.clear();
  network.accepted.clear();
  network.server.update(network.now + 1s, network.down);
  EXPECT_EQ(network.server.connectionCount(), 0U);
  EXPECT_GT((held - heap::liveBytes()) / count, 1000);
  EXPECT_LT((held - heap::liveBytes()) / count, 3000);
}

TEST(TransportMemory, ConnectionsThatComeAndGoLeaveNothing) {
  Network network;
  const auto wave = [&] {
    for (int i = 0; i < 20; ++i) network.add();
    network.run(50ms);
    EXPECT_EQ(network.accepted.size(), 20U);
    network.accepted.clear();
    network.run(12s);
    network.clients.clear();
    network.up = LinkSimulator{};
    network.down = LinkSimulator{};
  };
  wave();
  const std::int64_t warm = heap::liveBytes();
  for (int i = 0; i < 10; ++i) wave();
  EXPECT_LE(heap::liveBytes(), warm + 100);
}

TEST(TransportMemory, AnAnnouncedLengthReservesNothing) {
  Channel channel;
  const Buffer announcement = segment(0, {0, 0, 4, 0});
  const std::int64_t before = heap::liveBytes();
  EXPECT_EQ(channel.readReliable(1, announcement), ReadStatus::Stored);
  EXPECT_LT(heap::liveBytes() - before, 100);
}

TEST(TransportMemory, APeerThatSendsWithoutEndHoldsOneMessageAndOneWindow) {
  Channel channel{{.maxReceiveBytes = 4096}};
  const std::int64_t before = heap::liveBytes();
  std::uint32_t offset = 0;
  while (channel.readReliable(1, segment(offset, Buffer(1000))) == ReadStatus::Stored)
    ASSERT_LT(offset += 1000, 100'000U);
  EXPECT_LT(heap::liveBytes() - before, 4096 + 32 * 1024 + 100);
}

TEST(TransportMemory, AClientSocketCostsUnder400Bytes) {
  const UdpSocket server = UdpSocket::listen(addressOf("127.0.0.1:0"));
  const std::int64_t before = heap::liveBytes();
  const UdpSocket client = UdpSocket::toReach({&server.localAddress(), 1});
  EXPECT_LT(heap::liveBytes() - before, 400);
}

}  // namespace matchwood::transport::test
