// A snapshot is decoded whole before any of it is shown or stored, so a refused one changes nothing.
#include "matchwood/replication/replica.hpp"

#include <stdexcept>
#include <unordered_map>

#include "replica/shown.hpp"

namespace matchwood {

using replication::Baselines;
using replication::ReceivedPage;
using replication::Section;

struct Replica::State {
  /// What the replica does with snapshots of its own epoch.
  enum class Phase : std::uint8_t { BeforeFirstEpoch, Following, AwaitingNextEpoch };

  replication::Shown shown;
  std::optional<replication::PageLayout> layout;
  std::unordered_map<std::uint32_t, ReceivedPage> pages;
  std::vector<Section>
      sections;  // the first `decoded` are this snapshot's; the rest are kept for their memory
  std::size_t decoded = 0;

  Phase phase = Phase::BeforeFirstEpoch;
  std::uint64_t epoch = 0;
  std::uint64_t tick = 0;
  bool synced = false;
  bool reconciling = false;
  bool notifying = false;
  bool clearWanted = false;
  ReplicaStats stats;

  void forgetPages() {
    pages.clear();
    tick = 0;
    synced = false;
  }

  void refuseInCallback(const char* call) const {
    if (notifying)
      throw std::logic_error(std::string{"Replica::"} + call + " was called from one of its callbacks");
  }

  /// Runs the callbacks, and then any `clear` that is waiting, so that entities outlive their callbacks.
  void notify(bool nowSynced) {
    std::exception_ptr error;
    notifying = true;
    shown.notify(nowSynced, error);
    while (std::exchange(clearWanted, false)) {
      if (phase == Phase::Following) phase = Phase::AwaitingNextEpoch;
      reconciling = false;
      forgetPages();
      shown.dropAll(DespawnReason::Reset);
      shown.notify(false, error);
    }
    notifying = false;
    if (error) std::rethrow_exception(error);
  }

  /// False for an older epoch.
  bool follow(std::uint16_t wireEpoch) {
    const bool isFirst = phase == Phase::BeforeFirstEpoch;
    const std::uint64_t named = isFirst ? wireEpoch : widen(wireEpoch, epoch);
    if (!isFirst && named <= epoch) return named == epoch;
    epoch = named;
    phase = Phase::Following;
    forgetPages();
    if (std::exchange(reconciling, false)) {
      shown.unlistAll();
    } else {
      shown.dropAll(DespawnReason::Reset);
    }
    return true;
  }

  ApplyResult decodeSection(BitReader& in, std::uint64_t at, Section& section, bool& verified) const {
    const auto header = replication::SectionHeader::read(in);
    in.align();
    const auto ages = replication::BaselineAges::read(in);
    if (in.failed()) return ApplyResult::Malformed;
    section.page = header.page;
    section.ages = ages;
    section.part = replication::slotsOf(header.part);

    Baselines common{.ages = ages};
    Baselines secret{.ages = ages};
    const auto page = pages.find(header.page);
    const auto name = [&](std::uint64_t age, const replication::Frame* Baselines::* which) {
      const auto* version = page == pages.end() ? nullptr : page->second.find(at - age, section.part);
      if (!version) return false;
      common.*which = &version->common;
      secret.*which = &version->secret;
      return true;
    };
    if (ages.newer != 0 && !name(ages.newer, &Baselines::newer)) return ApplyResult::NoBaseline;
    if (ages.older != 0 && !name(std::uint64_t{ages.newer} + ages.older, &Baselines::older)) {
      return ApplyResult::NoBaseline;
    }

    decodeLayer(*layout, common, section.part, in, section.common);
    in.align();
    section.secret.clear();
    if (header.hasSecret) decodeLayer(*layout, secret, section.part, in, section.secret);
    in.align();
    const std::uint32_t expected = header.hasChecksum ? in.read(32) : 0;
    if (in.failed()) return ApplyResult::Malformed;
    verified |= header.hasChecksum;
    const bool agrees = !header.hasChecksum || expected == checksum(section.secret, section.part,
                                                                    checksum(section.common, section.part));
    return agrees ? ApplyResult::Stored : ApplyResult::Desync;
  }

  ApplyResult decode(std::span<const std::uint8_t> bytes, std::uint64_t at, bool& verified) {
    BitReader in{bytes};
    for (decoded = 0; in.bitsLeft() > 0; ++decoded) {
      if (decoded == sections.size()) sections.emplace_back();
      const ApplyResult result = decodeSection(in, at, sections[decoded], verified);
      if (result != ApplyResult::Stored) return result;
    }
    return ApplyResult::Stored;
  }

  ApplyResult apply(const EnvelopeHeader& header, std::span<const std::uint8_t> bytes) {
    if (!layout) return ApplyResult::NoBaseline;
    if (!follow(header.epoch)) return ApplyResult::Late;
    if (phase != Phase::Following) return ApplyResult::NoBaseline;

    const std::uint64_t at = tick == 0 ? header.tick : widen(header.tick, tick);
    bool verified = false;
    const ApplyResult result = decode(bytes, at, verified);
    if (result == ApplyResult::Desync) phase = Phase::AwaitingNextEpoch;
    if (result != ApplyResult::Stored) return result;

    const std::span<Section> arrived{sections.data(), decoded};
    // An entity can move between pages, so one that only a late snapshot lists may have been destroyed since.
    const auto introduces = [&](const Section& section) {
      return shown.introduces(pages[section.page], section, at);
    };
    if (at < tick && std::ranges::any_of(arrived, introduces)) return ApplyResult::Late;

    for (Section& section : arrived) {
      ReceivedPage& page = pages[section.page];
      shown.show(page, section, at);
      page.store(at, section);
    }
    shown.dropReleased();
    tick = std::max(tick, at);
    if ((header.flags & EnvelopeFlags::whole) != 0) shown.wholeTick = std::max(shown.wholeTick, at);
    if (verified) ++stats.verified;
    return ApplyResult::Stored;
  }

  void count(ApplyResult result) {
    switch (result) {
      case ApplyResult::Stored:
        ++stats.stored;
        break;
      case ApplyResult::Malformed:
        ++stats.malformed;
        break;
      case ApplyResult::Desync:
        ++stats.desyncs;
        break;
      default:
        ++stats.refused;
    }
  }
};

Replica::Replica() : state_(std::make_unique<State>()) {}
Replica::~Replica() = default;

void Replica::add(Declaration declaration) { state_->shown.declare(std::move(declaration)); }

std::optional<std::string> Replica::setSchema(std::shared_ptr<const Schema> schema) {
  state_->refuseInCallback("setSchema");
  clear();
  state_->phase = State::Phase::BeforeFirstEpoch;
  state_->layout.reset();
  std::optional<std::string> mismatch = state_->shown.start(std::move(schema));
  if (state_->shown.schema) state_->layout.emplace(state_->shown.schema->components);
  return mismatch;
}

ApplyResult Replica::apply(const EnvelopeHeader& header, std::span<const std::uint8_t> pages) {
  State& state = *state_;
  state.refuseInCallback("apply");
  const ApplyResult result = state.apply(header, pages);
  state.count(result);
  const bool nowSynced =
      result == ApplyResult::Stored && !state.synced && (header.flags & EnvelopeFlags::synced) != 0;
  if (nowSynced) {
    state.synced = true;
    state.shown.dropUnlisted();
  }
  state.notify(nowSynced);
  return result;
}

void Replica::clear() {
  state_->clearWanted = true;
  if (!state_->notifying) state_->notify(false);
}

void Replica::reconcileNextEpoch() { state_->reconciling = true; }

void Replica::onSpawn(std::function<void(const ReplicaEntity&)> callback) {
  state_->shown.spawnCallbacks.push_back(std::move(callback));
}

void Replica::onChange(std::function<void(const ReplicaEntity&, const ComponentInfo&)> callback) {
  state_->shown.changeCallbacks.push_back(std::move(callback));
}

void Replica::onDespawn(std::function<void(const ReplicaEntity&, DespawnReason)> callback) {
  state_->shown.despawnCallbacks.push_back(std::move(callback));
}

void Replica::onSynced(std::function<void()> callback) {
  state_->shown.syncedCallbacks.push_back(std::move(callback));
}

const ComponentInfo* Replica::componentOf(const std::type_info& type) const {
  const std::size_t component = state_->shown.binding(type).component;
  return schema() ? &schema()->components[component] : nullptr;
}

const Declaration& Replica::declarationOf(const std::type_info& type) const {
  return state_->shown.binding(type).declaration;
}

const std::shared_ptr<const Schema>& Replica::schema() const { return state_->shown.schema; }
std::span<const ReplicaEntity* const> Replica::entities() const { return state_->shown.entities(); }
const ReplicaEntity* Replica::find(NetId id) const { return state_->shown.find(id); }
const ReplicaEntity& Replica::state() const { return state_->shown.state(); }
const EntityRefs& Replica::refs() const { return state_->shown; }
std::uint64_t Replica::epoch() const { return state_->epoch; }
std::uint64_t Replica::tick() const { return state_->tick; }
bool Replica::synced() const { return state_->synced; }
const ReplicaStats& Replica::stats() const { return state_->stats; }

}  // namespace matchwood
