// Carries a capture's ids over to the one that takes its place, as after a restart.
#include <algorithm>
#include <unordered_map>

#include "replicator/capture.hpp"

namespace matchwood::replication {

void Capture::takeIds(GivenIds& given, bool all) {
  given.nextSerial = nextSerial_;
  given.nextInOrder = ids_.next();
  given.entries.clear();
  if (newIds_ && !all) return given.entries.swap(*newIds_);
  newIds_.emplace();
  for (const CapturedEntity& captured : captured_) {
    if (captured.entity && captured.id != NetId::None)
      given.entries.push_back({captured.entity.id(), captured.id});
  }
}

void Capture::restoreIds(const GivenIds& given) {
  struct Restored {
    Entity entity;
    NetId id;
    EntitySerial serial;
  };
  std::unordered_map<std::uint64_t, NetId> newest;
  for (const auto& [entity, id] : given.entries) newest[entity] = id;
  std::vector<Restored> living;
  for (const auto& [number, id] : newest) {
    const Entity entity{world_.uid(), static_cast<std::uint32_t>(number),
                        static_cast<std::uint16_t>(number >> 32U)};
    if (world_.alive(entity)) living.push_back({entity, id, EntitySerial::None});
  }
  // A masked id follows from its serial. Any new serial does for one that is in order.
  nextSerial_ = std::max(nextSerial_, given.nextSerial);
  std::ranges::sort(living, {}, &Restored::id);
  for (Restored& each : living) {
    const bool masked = static_cast<Word>(each.id) >= firstMaskedId;
    each.serial = masked ? ids_.serialOf(each.id) : issueSerial();
    if (masked) continue;
    ids_.skipTo(static_cast<Word>(each.id));
    ids_.issueInOrder(each.serial);
  }
  ids_.skipTo(given.nextInOrder);
  for (const Restored& each : living) {
    const Place known = placeOfIndex(each.entity.index());
    const Place place = known != noPlace ? known : addPlace(each.entity.index());
    captured_[place].entity = each.entity;
    captured_[place].serial = each.serial;
    captured_[place].id = each.id;
    issued_.push_back({each.serial, place});
  }
  std::ranges::sort(issued_, {}, &Issued::serial);
}

}  // namespace matchwood::replication
