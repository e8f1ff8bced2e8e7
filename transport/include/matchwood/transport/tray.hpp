// Datagrams that wait in memory, one after the other.
#pragma once

#include <matchwood/transport/datagram.hpp>
#include <utility>
#include <vector>

namespace matchwood::transport {

class Tray : public DatagramSink {
 public:
  void send(const Datagram& datagram) override {
    heads_.push_back({datagram.from, datagram.to, datagram.bytes.size()});
    bytes_.insert(bytes_.end(), datagram.bytes.begin(), datagram.bytes.end());
  }

  /// Gives each to `visit`, oldest first. Their bytes stay in place until the tray is filled again.
  template <class Visit>
  void empty(Visit&& visit) {
    const std::uint8_t* at = bytes_.data();
    for (const Head& head : heads_)
      visit(Datagram{head.from, head.to, {std::exchange(at, at + head.size), head.size}});
    heads_.clear();
    bytes_.clear();
  }

  void swapDatagrams(Tray& other) {
    heads_.swap(other.heads_);
    bytes_.swap(other.bytes_);
  }

 private:
  struct Head {
    Address from, to;
    std::size_t size;
  };
  std::vector<Head> heads_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace matchwood::transport
