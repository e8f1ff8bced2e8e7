// The author's calls on a match, a player and a reply.
#include "match/simulation.hpp"
#include "matchwood/protocol/inputs.hpp"

namespace matchwood {

using hosting::Participant;
namespace wish = hosting::wish;

World& Match::world() const { return *simulation_->world; }
const Game& Match::game() const { return simulation_->game; }
const MatchSetup& Match::setup() const { return simulation_->setup; }
std::uint64_t Match::tick() const { return simulation_->tick; }
MatchState Match::state() const { return simulation_->state(); }
Replicator& Match::replicator() const { return simulation_->replicator; }
std::span<Player* const> Match::players() const { return simulation_->players; }
std::span<Player* const> Match::spectators() const { return simulation_->spectators; }
Player* Match::player(PlayerId id) const { return simulation_->find(id); }

std::string Match::option(std::string_view name, std::string_view fallback) const {
  const auto found = setup().options.find(name);
  return found != setup().options.end() ? found->second : std::string{fallback};
}

void Match::onAdmit(Callback<std::optional<std::string>(const PlayerInfo&)> hook) {
  simulation_->admitHooks.push_back(std::move(hook));
}
void Match::onJoin(Callback<void(Player&)> hook) { simulation_->joinHooks.push_back(std::move(hook)); }
void Match::onDrop(Callback<void(Player&)> hook) { simulation_->dropHooks.push_back(std::move(hook)); }
void Match::onResume(Callback<void(Player&)> hook) { simulation_->resumeHooks.push_back(std::move(hook)); }
void Match::onSpectate(Callback<void(Player&)> hook) {
  simulation_->spectateHooks.push_back(std::move(hook));
}
void Match::onStart(Callback<void()> hook) { simulation_->startHooks.push_back(std::move(hook)); }
void Match::onDrain(Callback<void()> hook) { simulation_->drainHooks.push_back(std::move(hook)); }
void Match::onClose(Callback<void(EndReason)> hook) { simulation_->closeHooks.push_back(std::move(hook)); }
void Match::addLeaveHook(Callback<void(Player&, EndReason)> hook) {
  simulation_->leaveHooks.push_back(std::move(hook));
}
void Match::onNoShow(Callback<void(const PlayerInfo&)> hook) {
  simulation_->noShowHooks.push_back(std::move(hook));
}
void Match::onMoveFailed(Callback<void(Player&, const std::string&)> hook) {
  simulation_->moveFailedHooks.push_back(std::move(hook));
}
void Match::onCommand(std::string name, Callback<std::string(const std::string&)> handler) {
  simulation_->commands[std::move(name)] = std::make_shared<decltype(handler)>(std::move(handler));
}

void Match::lock() { simulation_->wishes.emplace_back(wish::Lock{true}); }
void Match::unlock() { simulation_->wishes.emplace_back(wish::Lock{false}); }
void Match::close(std::string message) { simulation_->wishes.emplace_back(wish::Close{std::move(message)}); }

void Match::tell(std::string matchId, std::string command, std::string argument) {
  simulation_->wishes.emplace_back(
      wish::Tell{std::move(matchId), {0, std::move(command), std::move(argument)}});
}

void Match::moveTogether(std::span<Player* const> players, JoinOptions where, Properties data) {
  wish::Move move{{}, std::move(where), std::move(data)};
  for (const Player* each : players) move.players.push_back(each->id());
  simulation_->wishes.emplace_back(std::move(move));
}

void Match::addJob(Callback<std::string()> work, Callback<void(const JobResult&)> done) {
  const std::uint64_t number = ++simulation_->jobsStarted;
  if (done) simulation_->awaitedJobs.emplace(number, std::move(done));
  simulation_->wishes.emplace_back(wish::Job{number, std::move(work)});
}

void Match::useInput(const std::type_info& type) {
  if (!simulation_->settingUp) throw std::logic_error("call useInput in the match's set-up function");
  const auto& inputs = simulation_->game.declared().inputs;
  const auto found = std::ranges::find_if(inputs, [&](const auto& input) { return *input.type == type; });
  if (found == inputs.end()) {
    throw std::invalid_argument(std::string{"useInput: declare "} + type.name() + " with Game::input");
  }
  simulation_->input = static_cast<std::uint16_t>(found - inputs.begin());
}

void Match::setHandler(const std::type_info& type, bool request, MessageHandler handler) {
  const std::uint16_t index = simulation_->messageIndex(type, Sender::Client);
  const auto& messages = simulation_->game.declared().messages;
  if (messages[index].reply.has_value() != request) {
    throw std::invalid_argument(
        '"' + messages[index].codec.type().name() + "\" is handled with " +
        (request ? "onMessage, as it is no request" : "onRequest, as it is a request"));
  }
  simulation_->handlers.resize(messages.size());
  simulation_->handlers[index] = std::make_shared<MessageHandler>(std::move(handler));
}

void Match::send(const std::type_info& type, const void* message, std::optional<TeamId> team,
                 std::optional<Entity> about) {
  hosting::Outgoing outgoing{.type = simulation_->messageIndex(type, Sender::Server), .team = team};
  if (about) outgoing.about = replicator().netId(*about);
  if (outgoing.about != NetId::None) simulation_->post(std::move(outgoing), message);
}

void Match::setRule(std::function<bool(const Player&, Entity)> rule) {
  if (!rule) return replicator().setRule({});
  replicator().setRule(
      [simulation = simulation_, body = std::move(rule)](const Viewer& viewer, Entity entity) {
        return body(simulation->viewedBy(viewer), entity);
      });
}

void Reply::send(const std::type_info& type, const void* answer) const {
  const auto& messages = simulation_->game.declared().messages;
  const std::uint16_t index = *messages[type_].reply;
  if (*messages[index].type != type) {
    throw std::invalid_argument("the answer to \"" + messages[type_].codec.type().name() +
                                "\" is not of the type that Game::request declared");
  }
  const Participant* asker = simulation_->find(player_);
  if (!asker || asker->visit != visit_) return;
  simulation_->post({.kind = MessageKind::Answer, .type = index, .request = request_, .player = player_},
                    answer);
}

void Reply::refuse(std::string_view reason) const {
  const Participant* asker = simulation_->find(player_);
  if (!asker || asker->visit != visit_) return;
  simulation_->post({.kind = MessageKind::Refusal,
                     .type = type_,
                     .request = request_,
                     .player = player_,
                     .reason = std::string{reason}},
                    nullptr);
}

PlayerId Player::id() const { return Participant::of(*this).playerId; }
const PlayerInfo& Player::info() const { return Participant::of(*this).about; }
bool Player::connected() const { return Participant::of(*this).isConnected; }
Match& Player::match() const { return Participant::of(*this).simulation->match; }
World& Player::world() const { return *Participant::of(*this).simulation->world; }
TeamId Player::team() const { return Participant::of(*this).teamId; }
bool Player::inputIsFresh() const { return Participant::of(*this).freshInput; }

double Player::viewTick() const {
  return static_cast<double>(Participant::of(*this).viewTime) / viewTimePerTick;
}

Entity Player::entity() const {
  const Entity controlled = Participant::of(*this).controlled;
  return world().alive(controlled) ? controlled : Entity{};
}

void Player::control(Entity entity) {
  if (isSpectator()) throw std::logic_error("a spectator cannot control an entity");
  Participant& self = Participant::of(*this);
  world().addComponent(entity, Owner{id()});
  if (team() != TeamId::None) world().addComponent(entity, Team{team()});
  if (self.inputValue) self.simulation->inputType()->access->add(world(), entity, self.inputValue.get());
  self.controlled = entity;
}

const void* Player::input(const std::type_info& type) const {
  const Participant& self = Participant::of(*this);
  if (isSpectator()) throw std::logic_error("a spectator has no input");
  if (!self.inputValue || *self.simulation->inputType()->type != type) {
    throw std::invalid_argument(std::string{type.name()} + " is not the input type of \"" +
                                self.simulation->type.name + "\": see Game::input and Match::useInput");
  }
  return self.inputValue.get();
}

void Player::setTeam(TeamId team) {
  Participant& self = Participant::of(*this);
  self.teamId = team;
  if (self.viewer) self.viewer->setTeam(team);
  world().query<const Owner, Optional<Team>>().each([&](Entity entity, const Owner& owner, Team* has) {
    if (owner.player != id()) return;
    if (has) {
      has->id = team;
    } else {
      world().commands().addComponent(entity, Team{team});
    }
  });
}

void Player::setFocus(Entity entity) {
  Participant& self = Participant::of(*this);
  self.focus = entity;
  if (self.viewer) self.viewer->setFocus(entity);
}

void Player::setBudget(std::size_t bytesPerSecond) {
  if (bytesPerSecond < minBudget) {
    throw std::invalid_argument("a budget is at least " + std::to_string(minBudget) + " bytes a second");
  }
  Participant& self = Participant::of(*this);
  self.budget = bytesPerSecond;
  if (self.viewer) self.viewer->setBudget(bytesPerSecond);
}

void Player::send(const std::type_info& type, const void* message) {
  hosting::Simulation& simulation = *Participant::of(*this).simulation;
  simulation.post({.type = simulation.messageIndex(type, Sender::Server), .player = id()}, message);
}

void Player::kick(std::string reason) {
  Participant::of(*this).simulation->wishes.emplace_back(wish::Kick{id(), std::move(reason)});
}

void Player::moveTo(JoinOptions where, Properties data) {
  match().moveTogether(std::array{this}, std::move(where), std::move(data));
}

}  // namespace matchwood
