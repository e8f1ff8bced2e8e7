// A match's tick, from its packets to its snapshots.
#include "host/room.hpp"

#include "host/log.hpp"

namespace matchwood::hosting {
namespace {

/// So that one long hiccup does not count as a slow match.
constexpr std::uint32_t minTicksToJudge = 8;

constexpr std::uint64_t ticksPerFootprint = 60;
constexpr std::size_t maxListedSeats = 32;

struct RepairKind {
  Count count;
  const char* text;
};
constexpr std::array<RepairKind, 4> repairKinds{
    {{Count::ValuesClamped, "was out of its range, and was clamped"},
     {Count::ValuesNotANumber, "was not a number"},
     {Count::ValuesTruncated, "was too long, and was cut"},
     {Count::ValuesBadText, "was not UTF-8"}}};

}  // namespace

Room::Room(const RoomContext& context, World& root, MatchSetup setup, std::uint64_t number, Worker& idle)
    : simulation(context.game, root, std::move(setup)), serial(number), context_(context), worker_(&idle) {
  simulation.world->userData = this;
  simulation.codecContext.onRepair = [this](const FieldInfo& field, Repair repair) {
    noteRepair(field, repair);
  };
  simulation.replicator.onRepair(simulation.codecContext.onRepair);
  announced_ = simulation.state();
  record.tick = 1;
}

void Room::runTick(SceneTask& task, Worker& worker) {
  worker_ = &worker;
  ++worker.roomsRun;
  if (verdict) return worker.needReview.push_back(this);
  const Instant started = context_.options.clock();

  receiveAll();
  step(&task);
  sendAll();
  if ((record.tick + serial) % ticksPerFootprint == 1) listFootprints();

  const Instant ended = context_.options.clock();
  worker.matchSamples.push_back({started - context_.due, ended - started});
  judgeSpeed(started, ended);
  if (context_.now >= nextReview || !simulation.wishes.empty()) worker.needReview.push_back(this);
}

// While one seat's packets are opened, the memory of the next seats, and a share of the scene's, is on its
// way.
void Room::receiveAll() {
  constexpr std::size_t seatsAhead = 3;
  const bool snapshot = isSnapshotTick(record.tick);
  const std::size_t shares = std::clamp<std::size_t>(seats.size(), 1, maxListedSeats);
  for (std::size_t share = 0; share < seatsAhead; ++share) seatMemory_.prefetchShare(share, shares);
  for (std::size_t index = 0; index < seats.size(); ++index) {
    seatMemory_.prefetchShare(index + seatsAhead, shares);
    sceneMemory_.prefetchShare(index, shares);
    if (snapshot) snapshotMemory_.prefetchShare(index, shares);
    if (index + 1 < seats.size()) {
      if (const auto& inputs = seats[index + 1]->visit.inputs) inputs->prefetchNext();
    }
    if (seats[index]->link) receive(*seats[index]);
  }
}

void Room::listFootprints() {
  std::vector<std::span<const std::byte>>& out = worker_->memory;
  const auto add = [&out](const auto* first, std::size_t count = 1) {
    out.push_back(std::as_bytes(std::span{first, count}));
  };
  out.clear();
  add(this);
  add(seats.data(), seats.size());
  add(record.inputs.data(), record.inputs.capacity());
  add(record.words.data(), record.words.capacity());
  for (const auto& seat : std::span{seats}.first(std::min(seats.size(), maxListedSeats))) {
    if (!seat->link || !seat->visit.viewer) continue;
    out.emplace_back(reinterpret_cast<const std::byte*>(seat.get()),
                     reinterpret_cast<const std::byte*>(&seat->room));
    seat->link->listMemory(out);
    seat->visit.viewer->listMemory(out);
    if (seat->visit.inputs) seat->visit.inputs->listMemory(out);
  }
  seatMemory_.assign(out);

  out.clear();
  simulation.listMemory(out, maxListedSeats);
  sceneMemory_.assign(out);

  out.clear();
  simulation.replicator.listMemory(out, maxListedSeats);
  snapshotMemory_.assign(out);
}

void Room::runLastTick(EndReason reason) {
  record.events.emplace_back(record::Close{reason});
  step(nullptr);
}

void Room::step(SceneTask* task) {
  // Also when the game throws, no event may be applied twice.
  struct Turn {
    TickRecord& page;
    ~Turn() {
      ++page.tick;
      page.events.clear();
      page.inputs.clear();
      page.words.clear();
      page.references.clear();
    }
  } const turn{record};

  std::ranges::sort(record.references, {}, &record::Reference::id);
  if (recorder) recorder->beforeTick(record);
  simulation.step(record, task);
  if (recorder) recorder->afterTick(simulation.match);
}

void Room::judgeSpeed(Instant started, Instant ended) {
  const bool slow = ended - started > context_.timestep;
  if (slow_.ticks == 0 && !slow) return;
  if (slow_.ticks++ == 0) slow_.start = started;
  slow_.slowTicks += slow ? 1 : 0;
  if (ended - slow_.start < context_.options.slowMatchPatience || slow_.ticks < minTicksToJudge) return;
  if (2 * slow_.slowTicks > slow_.ticks) {
    log(Severity::Error, id(),
        std::to_string(slow_.slowTicks) + " of its last " + std::to_string(slow_.ticks) +
            " ticks each took longer than a timestep");
    verdict = {EndReason::TooSlow, "the match could not keep up with the server's tick"};
    reviewAt(context_.now);
  }
  slow_ = {};
}

void Room::noteRepair(const FieldInfo& field, Repair repair) {
  const RepairKind& kind = repairKinds.at(static_cast<std::size_t>(repair) - 1);
  ++worker_->counts[kind.count];
  if (std::ranges::find(repairedFields_, &field) != repairedFields_.end()) return;
  repairedFields_.push_back(&field);
  if (!context_.isFirstRepair(field.path)) return;
  log(Severity::Warning, id(), "a value of \"" + field.path + "\" " + kind.text + "; more are only counted");
}

void Room::endVisit(Seat& seat) {
  if (seat.visit.viewer) {
    seat.lastEpoch = seat.visit.viewer->epoch();
    simulation.detach(*seat.visit.player);
  }
  seat.visit = {};
}

Seat* Room::seatOf(PlayerId player) const {
  const auto found = std::ranges::lower_bound(seats, player, {}, &Seat::player);
  return found != seats.end() && (*found)->player == player ? found->get() : nullptr;
}

std::uint32_t Room::seatsTaken() const {
  auto taken = static_cast<std::uint32_t>(seats.size()) - spectatorCount;
  for (const Party& party : parties) taken += party.seats;
  return taken;
}

MatchSummary Room::summary() const {
  MatchSummary summary{.id = id(),
                       .type = simulation.type.name,
                       .options = simulation.setup.options,
                       .state = paused ? MatchState::Paused : simulation.state(),
                       .seats = rules().seats,
                       .spectators = spectatorCount,
                       .locked = locked,
                       .isPrivate = isPrivate(),
                       .tick = simulation.tick};
  for (const auto& seat : seats) {
    if (seat->info.spectator) continue;
    summary.players += seat->state == SeatState::Connected ? 1 : 0;
    summary.dropped += seat->state == SeatState::Dropped ? 1 : 0;
  }
  summary.reserved = seatsTaken() - summary.players - summary.dropped;
  return summary;
}

}  // namespace matchwood::hosting
