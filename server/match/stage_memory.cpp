#include "match/stage_memory.hpp"

namespace matchwood::hosting {
namespace {

/// Clients repeat their claims four times a second.
bool isCurrent(std::uint64_t claimedAt, const Match& match) {
  return claimedAt <= match.tick() && match.tick() - claimedAt <= match.game().ticksPerSecond();
}

}  // namespace

void StageMemory::declare(Game& game) {
  using attaching::Place;
  const Fields<Place> place{field("at", &Place::at), field("facing", &Place::facing)};
  game.save<Attachment>(
      "(carried)", {field("to", &Attachment::carriedTo).of(place), field("was", &Attachment::wasCarried)});
  const Fields<Row> row{field("entity", &Row::entity), field("base", &Row::base),
                        field("world", &Row::world).of(place), field("local", &Row::local).of(place)};
  const Fields<Frame> frame{field("tick", &Frame::tick), field("rows", &Frame::rows).of(row)};
  const Fields<Claim> claim{field("player", &Claim::player), field("entity", &Claim::entity),
                            field("tick", &Claim::tick), field("share", &Claim::share)};
  game.saveState<StageMemory>(
      "(stage)", {field("frames", &StageMemory::frames_).of(frame),
                  field("claims", &StageMemory::claims_).of(claim), field("depth", &StageMemory::depth_)});
  using Item = PredictionClaims::Item;
  const Fields<Item> item{field("entity", &Item::entity), field("share", &Item::share)};
  game.message<PredictionClaims>(
      std::string{attaching::claimsName},
      {field("entities", &PredictionClaims::entities).maxItems(attaching::mostClaims).of(item)},
      {.from = Sender::Client, .reliable = false, .perSecond = 30, .fromSpectators = true});
}

void StageMemory::claim(const Player& player, const PredictionClaims& claims) {
  const Match& match = player.match();
  const auto id = static_cast<std::uint64_t>(player.id());
  std::erase_if(claims_, [&](const Claim& old) { return old.player == id || !isCurrent(old.tick, match); });
  auto at = std::ranges::lower_bound(claims_, id, {}, &Claim::player);
  const auto first = at - claims_.begin();
  for (const auto& [entity, share] : claims.entities) {
    if (!entity) continue;
    const double part = static_cast<double>(share) / attaching::wholeShare;
    at = claims_.insert(at, {id, entity.id(), match.tick(), part}) + 1;
  }
  std::ranges::sort(claims_.begin() + first, at, {},
                    [](const Claim& each) { return std::pair{each.entity, each.share}; });
}

std::optional<StageMemory::Row> StageMemory::rowOf(WorldRiders& riders, Entity entity) {
  const std::optional<attaching::Place> place = riders.readPlace(entity);
  if (!place) return std::nullopt;
  const Attachment held = riders.readAttachment(entity).value_or(Attachment{});
  return Row{entity.id(), held.base ? held.base.id() : noBase, *place, attaching::localOf(held)};
}

void StageMemory::capture(const Match& match, WorldRiders& riders, std::uint64_t depth) {
  depth_ = std::max(depth_, depth);
  // A scene that was loaded brings the frames of another time.
  std::erase_if(frames_, [&](const Frame& frame) { return frame.tick >= match.tick(); });
  if (frames_.size() < depth_) {
    frames_.emplace_back();
  } else {
    std::ranges::rotate(frames_, frames_.begin() + 1);
  }
  frames_.back().tick = match.tick();
  std::vector<Row>& rows = frames_.back().rows;
  rows.clear();
  match.world().query<const Attachment>().each([&](Entity rider, const Attachment& held) {
    if (!held.base) return;
    for (const Entity entity : {rider, held.base}) {
      if (const std::optional<Row> row = rowOf(riders, entity)) rows.push_back(*row);
    }
  });
  std::ranges::sort(rows, {}, &Row::entity);
  rows.erase(std::ranges::unique(rows, {}, &Row::entity).begin(), rows.end());
}

// As on a client, what is between two bases has none.
StageMemory::Row StageMemory::mixed(const Row& from, const Row& to, double share) {
  if (share >= 1) return to;
  return {from.entity, from.base == to.base ? from.base : noBase, mix(from.world, to.world, share),
          mix(from.local, to.local, share)};
}

std::optional<StageMemory::Row> StageMemory::rowAt(std::uint64_t entity, double tick) const {
  if (frames_.empty()) return std::nullopt;
  const auto tickOf = [](const Frame& frame) { return static_cast<double>(frame.tick); };
  const auto in = [entity](const Frame& frame) {
    const auto found = std::ranges::lower_bound(frame.rows, entity, {}, &Row::entity);
    return found != frame.rows.end() && found->entity == entity ? std::optional{*found} : std::nullopt;
  };
  const auto next = std::ranges::upper_bound(frames_, tick, {}, tickOf);
  if (next == frames_.begin()) return in(*next);
  const Frame& last = *(next - 1);
  const std::optional<Row> from = in(last);
  if (!from || next == frames_.end() || tickOf(last) == tick) return from;
  const Row to = in(*next).value_or(Row{entity, noBase, from->world, {}});
  return mixed(*from, to, (tick - tickOf(last)) / (tickOf(*next) - tickOf(last)));
}

/// One player's screen.
struct StageMemory::Sight {
  const StageMemory& memory;
  const Match& match;
  WorldRiders& riders;
  std::uint64_t player;
  double tick;

  [[nodiscard]] double shareOf(std::uint64_t entity) const {
    const auto key = [](const Claim& claim) { return std::pair{claim.player, claim.entity}; };
    const auto found = std::ranges::lower_bound(memory.claims_, std::pair{player, entity}, {}, key);
    const bool holds = found != memory.claims_.end() && key(*found) == std::pair{player, entity};
    return holds && isCurrent(found->tick, match) ? found->share : 0;
  }

  [[nodiscard]] std::optional<attaching::Place> placeOf(std::uint64_t id, std::optional<Row> row,
                                                        int depth) const {
    const double share = shareOf(id);
    const Entity entity{match.world().uid(), static_cast<std::uint32_t>(id),
                        static_cast<std::uint16_t>(id >> 32U)};
    // A base that had no rider then has no past here, and the present is the nearest.
    if (const std::optional<Row> now = share > 0 || !row ? rowOf(riders, entity) : std::nullopt)
      row = row ? mixed(*row, *now, share) : now;
    if (!row) return std::nullopt;
    if (row->base == noBase || depth == attaching::deepestNesting) return row->world;
    const auto base = placeOf(row->base, memory.rowAt(row->base, tick), depth + 1);
    return base ? compose(*base, row->local) : row->world;
  }
};

std::optional<attaching::Place> StageMemory::seen(const Match& match, WorldRiders& riders, PlayerId viewer,
                                                  Entity entity, double tick,
                                                  const attaching::Place& past) const {
  const Sight sight{*this, match, riders, static_cast<std::uint64_t>(viewer), tick};
  Row row = rowAt(entity.id(), tick).value_or(Row{.entity = entity.id()});
  if (row.base == noBase && sight.shareOf(entity.id()) == 0) return std::nullopt;
  row.world = past;
  return sight.placeOf(entity.id(), row, 0);
}

}  // namespace matchwood::hosting
