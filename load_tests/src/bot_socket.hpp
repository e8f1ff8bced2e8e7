// A bot's UDP socket and simulated link. The kernel stamps each datagram as it arrives, so a bot can sleep
// from one of its packets to the next and still know when everything came. Linux only.
#pragma once

#include <matchwood/client/client.hpp>

namespace matchwood::load {

class BotSocket final : public DatagramIo {
 public:
  BotSocket(const std::optional<transport::LinkConditions>& link, std::uint64_t seed);
  ~BotSocket() override { close(); }
  BotSocket(const BotSocket&) = delete;
  BotSocket& operator=(const BotSocket&) = delete;

  void open(std::span<const transport::Address> servers) override;
  void send(const transport::Datagram& datagram) override;
  /// Gives only the datagram that `replay` is at, and makes no system call.
  void drain(transport::DatagramSink& into) override;

  /// Reads what came up to `now`, and calls `poll` with each datagram's time of arrival.
  void replay(transport::Time now, const std::function<void(transport::Time)>& poll);
  /// Sends what the link has held long enough.
  void flush(transport::Time now);
  /// When `flush` next has work.
  [[nodiscard]] transport::Time flushDue() const;

 private:
  struct Link {
    transport::LinkSimulator up, down;
  };

  void close();
  void transmit(const transport::Datagram& datagram);

  int handle_ = -1;
  bool v4_ = true;
  std::optional<transport::Address> peer_;
  std::unique_ptr<Link> link_;
  transport::Time now_;
  std::optional<transport::Datagram> current_;
};

}  // namespace matchwood::load
