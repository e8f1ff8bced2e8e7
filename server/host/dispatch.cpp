#include "host/dispatch.hpp"

namespace matchwood::hosting {

void Dispatch::run(Crew& crew, std::span<Visit> visits, Scratch& own, Send send) {
  constexpr std::size_t runLength = 32;
  forEachRun(crew, visits.size(), runLength, [&](std::size_t first, std::size_t end) {
    Scratch& scratch = Scratch::ofThisThread();
    if (&scratch != &own) return seal(visits.subspan(first, end - first), scratch, send);
    send(visits.subspan(first, end - first), own);
    sendSealed(own);
  });
  sendSealed(own);
}

void Dispatch::seal(std::span<Visit> run, Scratch& scratch, Send send) {
  std::unique_ptr<Parcel> parcel = spares_.take();
  scratch.sink = parcel.get();
  send(run, scratch);
  scratch.sink = nullptr;
  parcel->counts = std::exchange(scratch.counts, {});
  parcel->linkSamples.swap(scratch.linkSamples);
  const std::scoped_lock lock{mutex_};
  sealed_.push_back(std::move(parcel));
}

void Dispatch::sendSealed(Scratch& own) {
  if (const std::scoped_lock lock{mutex_}; !sealed_.empty()) leaving_.swap(sealed_);
  for (std::unique_ptr<Parcel>& parcel : leaving_) {
    parcel->empty([&own](const transport::Datagram& datagram) { own.sink->send(datagram); });
    std::ranges::transform(own.counts.values, parcel->counts.values, own.counts.values.begin(), std::plus{});
    own.linkSamples.insert(own.linkSamples.end(), parcel->linkSamples.begin(), parcel->linkSamples.end());
    parcel->linkSamples.clear();
    spares_.giveBack(std::move(parcel));
  }
  leaving_.clear();
}

}  // namespace matchwood::hosting
