#include "network.hpp"

namespace matchwood::client_detail {

void Network::setConditions(const transport::LinkConditions& up, const transport::LinkConditions& down) {
  if (!link_) {
    link_ = std::make_unique<Simulated>(Simulated{transport::LinkSimulator{up, 2 * seed_},
                                                  transport::LinkSimulator{down, 2 * seed_ + 1}, up, down});
  }
  // TCP fits its segments to the path.
  const auto met = [this](transport::LinkConditions conditions) {
    if (io_ != udp_) conditions.mtu = transport::LinkConditions{}.mtu;
    return conditions;
  };
  link_->up.setConditions(met(up));
  link_->down.setConditions(met(down));
  link_->askedUp = up;
  link_->askedDown = down;
}

void Network::release() {
  if (link_) link_->up.forward(transport::Time::max(), *io_);
}

void Network::open(std::span<const transport::Address> servers, std::shared_ptr<DatagramIo> stream) {
  release();
  io_ = stream ? std::move(stream) : udp_;
  if (const std::unique_ptr<Simulated> old = std::move(link_)) {
    seed_ += 0x9e3779b97f4a7c15;  // or each attempt would meet the same losses
    setConditions(old->askedUp, old->askedDown);
  }
  io_->open(servers);
}

transport::DatagramSink& Network::out(transport::Time now) {
  if (link_) return link_->up.at(now);
  return *io_;
}

void Network::receive(transport::Time now, transport::DatagramSink& into) {
  if (!link_) return io_->drain(into);
  io_->drain(link_->down.at(now));
  link_->down.forward(now, into);
}

void Network::flush(transport::Time now) {
  if (link_) link_->up.forward(now, *io_);
}

}  // namespace matchwood::client_detail
