#include "match/ledger.hpp"

namespace matchwood::hosting {
namespace {

Fields<ecs_detail::SceneImage> sceneImageFields() {
  using Image = ecs_detail::SceneImage;
  using ecs_detail::Slot;
  const Fields<Image::Source> source{field("kind", &Image::Source::kind),
                                     field("words", &Image::Source::words),
                                     field("draws", &Image::Source::draws)};
  return {field("slots", &Image::slots)
              .of({field("row", &Slot::row), field("table", &Slot::table),
                   field("generation", &Slot::generation)}),
          field("slot_capacity", &Image::slotCapacity),
          field("first_free", &Image::firstFree),
          field("first_spare", &Image::firstSpare),
          field("spare_from", &Image::spareFrom),
          field("highest", &Image::highest),
          field("generation_by_run", &Image::generationByRun),
          field("links", &Image::links)
              .of({field("child", &Image::Link::child), field("parent", &Image::Link::parent)}),
          field("uids", &Image::uids)
              .of({field("index", &Image::Identity::index), field("uid", &Image::Identity::uid)}),
          field("seed", &Image::seed).of(source),
          field("random", &Image::random).of(source),
          field("uid_source", &Image::uidSource).of(source),
          field("child_seed_uses", &Image::childSeedUses),
          field("child_seed_era", &Image::childSeedEra),
          field("tick", &Image::tick),
          field("ticks_since_trim", &Image::ticksSinceTrim),
          field("state", &Image::state)};
}

Fields<Ledger::Person> personFields() {
  using Person = Ledger::Person;
  using Steered = SteeredList::Image;
  const Fields<PlayerInfo> info{
      field("user_id", &PlayerInfo::userId),  field("name", &PlayerInfo::name),
      field("profile", &PlayerInfo::profile), field("data", &PlayerInfo::data),
      field("guest", &PlayerInfo::guest),     field("spectator", &PlayerInfo::spectator),
      field("party", &PlayerInfo::party)};
  const Fields<Steered> steered{
      field("items", &Steered::items)
          .of({field("entity", &Steered::Item::entity), field("way", &Steered::Item::way),
               field("kind", &Steered::Item::kind)}),
      field("sweep_at", &Steered::sweepAt), field("character_kind", &Steered::characterKind)};
  return {field<Person>("id", &Person::playerId),
          field<Person>("team", &Person::teamId),
          field<Person>("connected", &Person::isConnected),
          field<Person>("fresh_input", &Person::freshInput),
          field<Person>("input_tick", &Person::inputTick),
          field<Person>("view_time", &Person::viewTime),
          field<Person>("budget", &Person::budget),
          field<Person>("queued", &Person::queued),
          field<Person>("focus", &Person::focus),
          field<Person>("failures", &Person::failures),
          field<Person>("last_failure", &Person::lastFailure),
          field<Person>("info", &Person::about).of(info),
          field("steered", &Person::steered).of(steered),
          field("input", &Person::input),
          field("state", &Person::state)};
}

Fields<Ledger> ledgerFields() {
  using Timing = Timers::Timing;
  using Backlog = Ledger::Backlog;
  using Past = Ledger::Past;
  const Fields<Timing> timing{field("id", &Timing::id), field("start", &Timing::start),
                              field("ticks", &Timing::ticks), field("round", &Timing::round),
                              field("due", &Timing::due)};
  const Fields<Past::Frame> frame{field("tick", &Past::Frame::tick),
                                  field("entities", &Past::Frame::entities),
                                  field("values", &Past::Frame::values)};
  return {field("match_type", &Ledger::matchType),
          field("tick", &Ledger::tick),
          field("jobs_started", &Ledger::jobsStarted),
          field("rules_added", &Ledger::rulesAdded),
          field("started", &Ledger::started),
          field("paused", &Ledger::paused),
          field("scene", &Ledger::scene).of(sceneImageFields()),
          field("tables", &Ledger::tables),
          field("resources", &Ledger::resources),
          field("people", &Ledger::people).of(personFields()),
          field("bots", &Ledger::bots)
              .of({field("added", &Bots::Image::added), field("short_since", &Bots::Image::shortSince)}),
          field("timers", &Ledger::timers)
              .of({field("now", &Timers::Image::now), field("added", &Timers::Image::added),
                   field("made_by_set_up", &Timers::Image::madeBySetUp).of(timing),
                   field("left_of_set_up", &Timers::Image::leftOfSetUp).of(timing)}),
          field("timer_groups", &Ledger::timerGroups)
              .of({field("timings", &Ledger::TimerGroup::timings).of(timing),
                   field("data", &Ledger::TimerGroup::data)}),
          field("backlogs", &Ledger::backlogs)
              .of({field("reader", &Backlog::reader), field("entities", &Backlog::entities),
                   field("event_count", &Backlog::eventCount), field("events", &Backlog::events)}),
          field("pasts", &Ledger::pasts)
              .of({field("name", &Past::name), field("frames", &Past::frames).of(frame)})};
}

}  // namespace

const Member& Ledger::root() {
  static const Member described = declare<Ledger>("(match)", ledgerFields()).root;
  return described;
}

}  // namespace matchwood::hosting
