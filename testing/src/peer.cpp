#include "peer.hpp"

namespace matchwood::testing {

/// A join or a leave over HTTP. It takes the links' delays, and none of their losses.
class Peer::Call final : public HttpCall {
 public:
  Call(Peer& peer, bool isLeave, std::string json)
      : peer_(&peer),
        isLeave_(isLeave),
        json_(std::move(json)),
        due_(peer.clock_->now() + peer.up.conditions().delay) {}

  std::optional<HttpResponse> poll(transport::Time now) override {
    if (now < due_) return std::nullopt;
    if (now < peer_->offlineUntil) return HttpResponse{0, "the network is down"};
    if (!response_ && now < peer_->serverStalledUntil) return std::nullopt;
    if (!response_) ask(peer_->clock_->now());
    if (response_->status == 0) return std::nullopt;
    if (!std::exchange(returning_, true)) due_ = now + peer_->down.conditions().delay;
    if (now < due_) return std::nullopt;
    if (peer_->repliesToLose == 0) return *response_;
    --peer_->repliesToLose;
    return HttpResponse{0, "the reply was lost"};
  }

 private:
  void ask(transport::Time now) {
    response_ = std::make_shared<HttpResponse>();
    const auto answer = [response = response_](const Outcome<JoinReply>& outcome) {
      *response = outcome ? HttpResponse{200, toJson(*outcome)}
                          : HttpResponse{httpStatus(outcome.error().code), toJson(outcome.error())};
    };
    if (isLeave_) {
      const Outcome<std::vector<JoinClaim>> leaves = parseLeaves(json_);
      if (!leaves) return answer(leaves.error());
      *response_ = {200, R"({"freed":)" + std::to_string(peer_->host_->leave(*leaves, now)) + '}'};
      return;
    }
    Outcome<JoinOptions> options = parseJoinOptions(json_);
    if (!options) return answer(options.error());
    peer_->host_->join({.options = std::move(*options)}, now, answer);
  }

  Peer* peer_;
  bool isLeave_;
  std::string json_;
  transport::Time due_;
  std::shared_ptr<HttpResponse> response_;
  bool returning_ = false;
};

Peer::Peer(Host& host, const VirtualClock& clock, std::uint32_t number, const transport::LinkConditions& link,
           std::uint64_t seed)
    : up(link, seed),
      down(link, ~seed),
      host_(&host),
      clock_(&clock),
      address_(
          transport::Address::v4({10, static_cast<std::uint8_t>(number >> 16),
                                  static_cast<std::uint8_t>(number >> 8), static_cast<std::uint8_t>(number)},
                                 0)) {}

std::uint32_t Peer::numberOf(const transport::Address& address) {
  const transport::Address::Octets& octets = address.octets();
  return std::uint32_t{octets[13]} << 16 | std::uint32_t{octets[14]} << 8 | octets[15];
}

void Peer::deliver(const transport::Datagram& datagram) {
  if (datagram.to == address_ && !blocksUdp) down.at(clock_->now()).send(datagram);
}

void Peer::open(std::span<const transport::Address> /*servers*/) {
  address_ = address_.withPort(address_.port() % UINT16_MAX + 1);
}

void Peer::changeAddress(bool host) {
  open({});
  transport::Address::Octets octets = address_.octets();
  // The first byte only, since the others are the peer's number.
  if (host) octets[12] = octets[12] % 100 + 1;
  address_ = {octets, address_.port()};
  path_->offlineUntil = transport::Time::max();
  path_ = std::make_shared<StreamPath>();
}

std::unique_ptr<transport::ByteStream> Peer::connect(const std::string& /*url*/) {
  *path_ = {up.conditions().delay, down.conditions().delay, offlineUntil};
  return opening_.emplace_back(path_, [clock = clock_] { return clock->now(); }).clientEnd();
}

void Peer::serveStreams(transport::Duration timeout) {
  *path_ = {up.conditions().delay, down.conditions().delay, offlineUntil};
  for (auto stream = opening_.begin(); stream != opening_.end();)
    stream = stream->accept(*host_, address_, timeout) ? opening_.erase(stream) : std::next(stream);
}

void Peer::send(const transport::Datagram& datagram) {
  if (!blocksUdp) up.at(clock_->now()).send({address_, datagram.to, datagram.bytes});
}

void Peer::drain(transport::DatagramSink& into) {
  while (const std::optional<transport::Datagram> datagram = down.receive(clock_->now())) {
    if (datagram->to == address_) into.send(*datagram);
  }
}

std::unique_ptr<HttpCall> Peer::post(const std::string& url, std::string json) {
  return std::make_unique<Call>(*this, url.ends_with("/v1/leave"), std::move(json));
}

}  // namespace matchwood::testing
