// Decodes snapshots on a client. `Replica::State::apply` finds each section's baselines among the versions
// that `ReceivedPage` keeps, decodes against them, and hands the result to `ReplicaEntities`.
//
// A snapshot is decoded whole before any of it is shown or stored, so a refused one changes nothing.
#include "matchwood/replication/replica.hpp"

#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "matchwood/support/trim.hpp"
#include "replica/replica_entities.hpp"

namespace matchwood::replication {

/// The versions of one page that the server may name as baselines, and who is shown in its slots.
class ReceivedPage {
 public:
  struct Version {
    std::uint64_t tick = 0;
    Slots known = 0;  ///< The parts that have arrived and may yet be named. Without any it is spare.
    PageFrame common;
    PageFrame secret;
  };

  /// The version at `tick`, if all of `part` arrived and it is still kept.
  [[nodiscard]] const Version* find(std::uint64_t tick, Slots part) const;
  /// Keeps a section as a baseline. Takes its frames, and leaves it others to reuse.
  void store(std::uint64_t tick, Section& section);

  ShownSlots& shown() { return shown_; }
  /// Whether it was empty by `tick`, has had no news since, and so holds no baseline that may be named.
  [[nodiscard]] bool isBlankSince(std::uint64_t tick) const { return nameable_ == 0 && newest_ <= tick; }

 private:
  void forgetPassed(std::uint64_t tick, const Section& section);

  ShownSlots shown_;
  Slots nameable_ = 0;  // those whose newest section had any entity
  std::uint64_t newest_ = 0;
  std::vector<Version> versions_;  // at most the newest `keptVersions`, in no order
};

const ReceivedPage::Version* ReceivedPage::find(std::uint64_t tick, Slots part) const {
  const auto found = std::ranges::find(versions_, tick, &Version::tick);
  return found != versions_.end() && (found->known & part) == part ? &*found : nullptr;
}

/// Once the server has named an older baseline for some slots, it names none before it. As long again is
/// kept, for snapshots that this one overtook.
void ReceivedPage::forgetPassed(std::uint64_t tick, const Section& section) {
  if (section.ages.older == 0) return;
  const std::uint64_t kept = 2 * (std::uint64_t{section.ages.newer} + section.ages.older);
  for (Version& version : versions_) {
    if (version.tick + kept < tick) version.known &= ~section.part;
  }
}

void ReceivedPage::store(std::uint64_t tick, Section& section) {
  Slots news = section.part;
  if (tick < newest_) {
    for (const unsigned slot : EachSlot{section.part}) {
      if (shown_.ticks[slot] > tick) news &= ~slotBit(slot);
    }
  }
  nameable_ = section.common.present != 0 ? nameable_ | news : nameable_ & ~news;
  newest_ = std::max(newest_, tick);

  forgetPassed(tick, section);
  auto version = std::ranges::find(versions_, tick, &Version::tick);
  if (version != versions_.end()) {
    PageFrame both;
    combine(version->common, section.common, both);
    std::swap(version->common, both);
    combine(version->secret, section.secret, both);
    std::swap(version->secret, both);
    version->known |= section.part;
    return;
  }
  version = std::ranges::find(versions_, Slots{0}, &Version::known);
  if (version == versions_.end() && versions_.size() < keptVersions) {
    version = versions_.emplace(versions_.end());
  } else if (version == versions_.end()) {
    version = std::ranges::min_element(versions_, {}, &Version::tick);
    if (version->tick > tick) return;
  }
  version->tick = tick;
  version->known = section.part;
  std::swap(version->common, section.common);
  std::swap(version->secret, section.secret);
}

}  // namespace matchwood::replication

namespace matchwood {

using replication::Baselines;
using replication::ReceivedPage;
using replication::Section;

struct Replica::State {
  /// What the replica does with snapshots of its own epoch.
  enum class Phase : std::uint8_t { BeforeFirstEpoch, Following, AwaitingNextEpoch };

  replication::ReceivedStreams streams;
  replication::ReplicaEntities entities{streams};
  std::optional<replication::PageLayout> layout;
  std::unordered_map<std::uint32_t, ReceivedPage> pages;
  // The first `decoded` are this snapshot's; the rest are kept for their memory.
  std::vector<Section> sections;
  std::size_t decoded = 0;
  std::vector<replication::Piece> pieces;
  std::vector<NetId> streamed;  // the entities that this snapshot's pieces gave a new value

  Phase phase = Phase::BeforeFirstEpoch;
  std::uint64_t epoch = 0;
  std::uint64_t tick = 0;
  std::uint64_t trimmedAt = 0;
  std::uint64_t oldestSafeTick = 0;  // an older snapshot may be of a page that has been forgotten
  bool synced = false;
  bool reconciling = false;
  bool notifying = false;
  bool clearWanted = false;
  ReplicaStats stats;

  void forgetPages() {
    pages.clear();
    streams.clear();
    tick = trimmedAt = oldestSafeTick = 0;
    synced = false;
  }

  /// Now and then, forgets the pages that a peak left empty.
  void trimIfDue() {
    constexpr std::uint64_t ticksBetweenTrims = 256;
    constexpr std::size_t untrimmedPages = 16;
    if (tick < trimmedAt + ticksBetweenTrims) return;
    const std::uint64_t lastTrim = std::exchange(trimmedAt, tick);
    const auto isBlank = [lastTrim](const auto& entry) { return entry.second.isBlankSince(lastTrim); };
    if (static_cast<std::size_t>(std::ranges::count_if(pages, isBlank)) > untrimmedPages) {
      std::erase_if(pages, isBlank);
      oldestSafeTick = lastTrim + 1;
      sections = std::vector<Section>{};
    }
    trimBuckets(pages);
    entities.trim();
  }

  void refuseInCallback(const char* call) const {
    if (notifying)
      throw std::logic_error(std::string{"Replica::"} + call + " was called from one of its callbacks");
  }

  /// Runs the callbacks, and then any `clear` that is waiting, so that entities outlive their callbacks.
  void notify(bool nowSynced) {
    std::exception_ptr error;
    notifying = true;
    entities.notify(nowSynced, error);
    while (std::exchange(clearWanted, false)) {
      if (phase == Phase::Following) phase = Phase::AwaitingNextEpoch;
      reconciling = false;
      forgetPages();
      entities.dropAll(DespawnReason::Reset);
      entities.notify(false, error);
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
      entities.unlistAll();
    } else {
      entities.dropAll(DespawnReason::Reset);
    }
    return true;
  }

  /// One layer of the last of `sections`.
  ApplyResult decodeSection(const replication::SectionHeader& header, RangeDecoder& in, std::uint64_t at) {
    Section& section = sections[decoded - 1];
    const bool isSecret = header.kind == replication::SectionKind::Secret;
    Baselines baselines{.ages = header.ages};
    const auto page = pages.find(header.page);
    const auto name = [&](std::uint64_t age, const replication::PageFrame*& frame) {
      const auto* version = page == pages.end() ? nullptr : page->second.find(at - age, section.part);
      if (version) frame = isSecret ? &version->secret : &version->common;
      return version != nullptr;
    };
    if (header.ages.newer != 0 && !name(header.ages.newer, baselines.newer)) return ApplyResult::NoBaseline;
    if (header.ages.older != 0 &&
        !name(std::uint64_t{header.ages.newer} + header.ages.older, baselines.older))
      return ApplyResult::NoBaseline;
    const bool agrees = decodeLayer(*layout, header, baselines, static_cast<std::uint32_t>(at), in,
                                    isSecret ? section.secret : section.common);
    return agrees ? ApplyResult::Stored : ApplyResult::Desync;
  }

  void startSection(const replication::SectionHeader& header) {
    if (decoded == sections.size()) sections.emplace_back();
    Section& section = sections[decoded++];
    section.page = header.page;
    section.ages = header.ages;
    section.part = replication::slotsOf(header.part);
    section.secret.clear();
  }

  ApplyResult decode(std::span<const std::uint8_t> bytes, std::uint64_t at, bool& verified) {
    using replication::SectionKind;
    pieces.clear();
    decoded = 0;
    for (replication::SectionHeader header{SectionKind::Piece}; !bytes.empty();) {
      RangeDecoder in{bytes};
      const SectionKind kind = replication::codeSectionKind(in, SectionKind{});
      if (kind == SectionKind::Secret && header.kind != SectionKind::Common) return ApplyResult::Malformed;
      if (kind != SectionKind::Secret) header = {};
      header.kind = kind;
      ApplyResult result = ApplyResult::Stored;
      if (kind == SectionKind::Piece) {
        bytes = pieces.emplace_back().read(in);
      } else {
        replication::codeSectionHeader(in, header);
        if (in.failed()) return ApplyResult::Malformed;
        if (kind == SectionKind::Common) startSection(header);
        result = decodeSection(header, in, at);
        if (result == ApplyResult::NoBaseline) return result;
        verified |= header.hasChecksum;
        bytes = in.finish();
      }
      if (in.failed()) return ApplyResult::Malformed;
      if (result != ApplyResult::Stored) return result;
    }
    return ApplyResult::Stored;
  }

  ApplyResult apply(const EnvelopeHeader& header, std::span<const std::uint8_t> bytes) {
    if (!layout) return ApplyResult::NoBaseline;
    if (!follow(header.epoch)) return ApplyResult::Late;
    if (phase != Phase::Following) return ApplyResult::NoBaseline;

    const std::uint64_t at = tick == 0 ? header.tick : widen(header.tick, tick);
    if (at < oldestSafeTick) return ApplyResult::Late;
    bool verified = false;
    const ApplyResult result = decode(bytes, at, verified);
    if (result == ApplyResult::Desync) phase = Phase::AwaitingNextEpoch;
    if (result != ApplyResult::Stored) return result;

    const std::span<Section> arrived{sections.data(), decoded};
    // An entity can move between pages, so one that only a late snapshot lists may have been destroyed since.
    const auto introduces = [&](const Section& section) {
      return entities.introduces(pages[section.page].shown(), section, at);
    };
    const auto opens = [&](const replication::Piece& piece) { return streams.opens(piece); };
    if (at < tick && (std::ranges::any_of(arrived, introduces) || std::ranges::any_of(pieces, opens)))
      return ApplyResult::Late;

    streamed.clear();
    for (const replication::Piece& piece : pieces) {
      if (streams.take(piece, at, entities.schema()->components, streamed)) continue;
      phase = Phase::AwaitingNextEpoch;
      return ApplyResult::Desync;
    }

    for (Section& section : arrived) {
      ReceivedPage& page = pages[section.page];
      entities.show(page.shown(), section, at);
      page.store(at, section);
    }
    for (const NetId id : streamed) entities.showStreamed(id);
    entities.dropReleased();
    tick = std::max(tick, at);
    if ((header.flags & EnvelopeFlags::whole) != 0) entities.confirmAll(at);
    if (verified) ++stats.verified;
    trimIfDue();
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

void Replica::add(Declaration declaration) { state_->entities.declare(std::move(declaration)); }

std::optional<std::string> Replica::setSchema(std::shared_ptr<const Schema> schema) {
  state_->refuseInCallback("setSchema");
  clear();
  state_->phase = State::Phase::BeforeFirstEpoch;
  state_->layout.reset();
  std::optional<std::string> mismatch = state_->entities.start(std::move(schema));
  if (state_->entities.schema()) state_->layout.emplace(state_->entities.schema()->components);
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
    state.entities.dropUnlisted();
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
  state_->entities.onSpawn(std::move(callback));
}

void Replica::onChange(std::function<void(const ReplicaEntity&, const ComponentInfo&)> callback) {
  state_->entities.onChange(std::move(callback));
}

void Replica::onDespawn(std::function<void(const ReplicaEntity&, DespawnReason)> callback) {
  state_->entities.onDespawn(std::move(callback));
}

void Replica::onItem(std::string path,
                     std::function<void(const ReplicaEntity&, const ItemChange&)> callback) {
  state_->entities.onItem(std::move(path), std::move(callback));
}
void Replica::onSynced(std::function<void()> callback) { state_->entities.onSynced(std::move(callback)); }

const ComponentInfo* Replica::componentOf(const std::type_info& type) const {
  const std::size_t component = state_->entities.binding(type).component;
  return schema() ? &schema()->components[component] : nullptr;
}

const Declaration& Replica::declarationOf(const std::type_info& type) const {
  return state_->entities.binding(type).declaration;
}

const std::shared_ptr<const Schema>& Replica::schema() const { return state_->entities.schema(); }
std::span<const ReplicaEntity* const> Replica::entities() const { return state_->entities.entities(); }
const ReplicaEntity* Replica::find(NetId id) const { return state_->entities.find(id); }
const ReplicaEntity& Replica::state() const { return state_->entities.state(); }
const EntityRefs& Replica::refs() const { return state_->entities; }
std::optional<EntityCopies> Replica::readCopies(std::span<const std::uint8_t> bytes,
                                                std::uint64_t tick) const {
  return state_->entities.readCopies(bytes, tick);
}

void Replica::withCopies(const EntityCopies& copies, const std::function<void()>& work) {
  struct Loan {
    replication::ReplicaEntities& to;
    ~Loan() { to.lend({}); }
  } const loan{state_->entities};
  loan.to.lend(copies);
  work();
}

std::uint64_t Replica::epoch() const { return state_->epoch; }
std::uint64_t Replica::tick() const { return state_->tick; }
bool Replica::synced() const { return state_->synced; }
const ReplicaStats& Replica::stats() const { return state_->stats; }

}  // namespace matchwood
