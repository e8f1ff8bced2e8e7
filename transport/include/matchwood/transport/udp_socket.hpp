// The transport's only I/O: a non-blocking UDP socket, and batches that read or write many datagrams
// per system call. Buffers belong to the batches, so a socket costs a descriptor and about 100 bytes.
#pragma once

#include <memory>
#include <vector>

#include <matchwood/transport/datagram.hpp>

namespace matchwood::transport {

/// Takes many datagrams at once, from any thread.
class BatchSink {
 public:
  virtual ~BatchSink() = default;
  virtual void send(std::span<const Datagram> datagrams) = 0;
};

/// Any number of threads may send at once, while one reads.
class UdpSocket final : public DatagramSink, public BatchSink {
 public:
  /// Binds a server's socket and asks for kernel buffers of `bufferBytes`. Port 0 picks a free one, and
  /// [::] serves IPv4 too. Throws std::runtime_error with one line for the user, as for a port in use.
  static UdpSocket listen(const Address& address, std::size_t bufferBytes = std::size_t{8} << 20);
  /// The same with `count` sockets on one port, among which the kernel shares out the senders. The port is
  /// still refused to a second server. Outside Linux it gives one socket.
  static std::vector<UdpSocket> listenTogether(const Address& address, std::size_t count,
                                               std::size_t bufferBytes = std::size_t{8} << 20);
  /// A client's socket on a free port, able to reach `servers`. Throws likewise.
  static UdpSocket toReach(std::span<const Address> servers);

  ~UdpSocket() override;
  UdpSocket(UdpSocket&&) noexcept;
  UdpSocket& operator=(UdpSocket&&) noexcept;

  /// Sends one datagram now.
  void send(const Datagram& datagram) override;
  /// Sends many now. One that the kernel refuses is counted, and does not stop the rest.
  void send(std::span<const Datagram> datagrams) override;
  /// Sleeps until a datagram waits (true), or until the deadline or a signal (false).
  bool waitReadable(Time deadline) const;

  /// The bound address, with the port that was picked.
  const Address& localAddress() const;
  /// The receive buffer that the kernel granted to listen(), which may be less than was asked for.
  std::size_t receiveBufferBytes() const;
  /// Datagrams that the kernel dropped before they were read. Always 0 outside Linux.
  std::uint64_t kernelDrops() const;
  /// Datagrams that the kernel refused to send.
  std::uint64_t sendFailures() const;
  Traffic traffic() const;

 private:
  friend class ReceiveBatch;
  struct State;
  explicit UdpSocket(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// Room for reading, about 100 kB. Keep one per thread, and use it for any number of sockets.
class ReceiveBatch {
 public:
  static constexpr std::size_t capacity = 64;

  ReceiveBatch();
  ~ReceiveBatch();
  ReceiveBatch(ReceiveBatch&&) noexcept;
  ReceiveBatch& operator=(ReceiveBatch&&) noexcept;

  /// Up to `capacity` waiting datagrams, valid until the next read(). Never blocks.
  std::span<const Datagram> read(UdpSocket& socket);

  /// Visits waiting datagrams and returns how many. It stops after about `limit`, so that a flood cannot
  /// hold the caller.
  template <std::invocable<const Datagram&> Visit>
  std::size_t drain(UdpSocket& socket, Visit&& visit, std::size_t limit = 16'384) {
    std::size_t count = 0;
    std::span<const Datagram> datagrams;
    do {
      datagrams = read(socket);
      for (const Datagram& datagram : datagrams) visit(datagram);
      count += datagrams.size();
    } while (datagrams.size() == capacity && count < limit);
    return count;
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Gathers datagrams for a socket, which must outlive it. Keep one per thread.
class SendBatch final : public DatagramSink {
 public:
  static constexpr std::size_t capacity = 64;

  explicit SendBatch(BatchSink& socket);
  ~SendBatch() override { flush(); }
  SendBatch(const SendBatch&) = delete;
  SendBatch& operator=(const SendBatch&) = delete;

  /// Copies the datagram, flushing first if the batch is full.
  void send(const Datagram& datagram) override;
  /// Sends what has been gathered.
  void flush();
  void hurry() override { flush(); }

 private:
  BatchSink& socket_;
  std::vector<Datagram> datagrams_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace matchwood::transport
