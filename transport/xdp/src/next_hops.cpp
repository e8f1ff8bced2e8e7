#include "next_hops.hpp"

namespace matchwood::xdp {
namespace {

constexpr std::chrono::seconds answerLife{5};
constexpr std::chrono::milliseconds askInterval{50};
/// In one interval. The others are asked for again by their next datagram.
constexpr std::size_t maxQuestions = 4096;

}  // namespace

NextHops::NextHops(unsigned interface, std::function<void(const Interface&)> onInterface)
    : index_{interface}, onInterface_{std::move(onInterface)}, kernel_{interface} {
  startOver();
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void NextHops::find(std::span<const Datagram> datagrams, std::span<std::optional<Hop>> hops) {
  const std::shared_lock lock{answersMutex_};
  for (std::size_t index = 0; index < datagrams.size(); ++index) {
    const Ends ends{datagrams[index].from, datagrams[index].to.withPort(0)};
    const auto answer = answers_.find(ends);
    hops[index] = answer != answers_.end() ? answer->second : std::nullopt;
    if (answer != answers_.end()) continue;
    const std::scoped_lock asking{questionsMutex_};
    if (questions_.size() < maxQuestions) questions_.insert(ends);
  }
}

void NextHops::run(const std::stop_token& stop) {
  for (transport::Time due; !stop.stop_requested();) {
    if (kernel_.awaitChange(askInterval)) startOver();
    if (transport::Time::clock::now() < due) continue;
    due = transport::Time::clock::now() + askInterval;
    renew();
  }
}

void NextHops::startOver() {
  Answers old;
  {
    const std::scoped_lock lock{answersMutex_};
    old.swap(answers_);
  }
  expiries_.clear();
  interface_ = Interface::read(index_);
  onInterface_(interface_);
}

void NextHops::renew() {
  const transport::Time now = transport::Time::clock::now();
  if (interface_.mtu == 0) startOver();  // the process may only have been out of descriptors
  std::unordered_set<Ends, Hash> questions;
  {
    const std::scoped_lock lock{questionsMutex_};
    questions.swap(questions_);
  }
  Answers fresh;
  for (const Ends& ends : questions) {
    if (answers_.contains(ends)) continue;
    const bool isPlain = interface_.mtu >= maxFrameBytes - ipOffset && !ends.from.isWildcard() &&
                         ends.from.isV4() == ends.to.isV4();
    const std::optional<Mac> mac = isPlain ? kernel_.nextHop(ends.from, ends.to) : std::nullopt;
    fresh.emplace(ends, mac ? std::optional{Hop{*mac, interface_.mac}} : std::nullopt);
    expiries_.emplace_back(now + answerLife, ends);
  }
  if (expiries_.empty() || (fresh.empty() && expiries_.front().first > now)) return;

  const std::scoped_lock lock{answersMutex_};
  for (; !expiries_.empty() && expiries_.front().first <= now; expiries_.pop_front())
    answers_.erase(expiries_.front().second);
  answers_.merge(fresh);
}

}  // namespace matchwood::xdp
