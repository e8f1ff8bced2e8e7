#include "matchwood/testing/lockstep.hpp"

namespace matchwood::testing {

Lockstep::Lockstep(const std::vector<transport::DatagramSink*>& sinks)
    : ownSink_(sinks.at(0)), crew_(sinks.size()), together_(std::ssize(sinks)) {
  for (transport::DatagramSink* sink : std::span{sinks}.subspan(1)) {
    threads_.emplace_back([this, sink] {
      for (together_.arrive_and_wait(); host_ != nullptr; together_.arrive_and_wait()) takeTurns(*sink);
    });
  }
}

Lockstep::~Lockstep() { together_.arrive_and_wait(); }

void Lockstep::runTurn(const std::function<void()>& turn) {
  if (host_ == nullptr) return turn();
  mutex_.unlock();
  turn();
  mutex_.lock();
}

void Lockstep::takeTurns(transport::DatagramSink& sink) {
  {
    const std::scoped_lock lock{mutex_};
    while (host_->runTurn(sink, now_)) {
    }
  }
  together_.arrive_and_wait();
}

const TickReport* Lockstep::tickIfDue(Host& host, transport::Time now) {
  if (threads_.empty()) return host.tickIfDue(now);
  const bool ticked = host.beginTick(now);
  host_ = &host;
  now_ = now;
  together_.arrive_and_wait();
  takeTurns(*ownSink_);
  host_ = nullptr;
  host.settle(now);
  return ticked ? &host.takeReport() : nullptr;
}

}  // namespace matchwood::testing
