#include "network.hpp"

namespace matchwood::client_detail {

void Network::setConditions(const transport::LinkConditions& up, const transport::LinkConditions& down) {
  if (link_) {
    link_->up.setConditions(up);
    link_->down.setConditions(down);
  } else {
    link_ = std::make_unique<Simulated>(
        Simulated{transport::LinkSimulator{up, 2 * seed_}, transport::LinkSimulator{down, 2 * seed_ + 1}});
  }
}

void Network::release() {
  if (link_) link_->up.forward(transport::Time::max(), *io_);
}

void Network::open(std::span<const transport::Address> servers, std::shared_ptr<DatagramIo> io) {
  release();
  if (const std::unique_ptr<Simulated> old = std::move(link_)) {
    seed_ += 0x9e3779b97f4a7c15;  // or each attempt would meet the same losses
    setConditions(old->up.conditions(), old->down.conditions());
  }
  if (io) io_ = std::move(io);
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
