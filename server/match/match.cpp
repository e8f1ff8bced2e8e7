// The author's calls on a match, a player and a reply.
#include <algorithm>

#include "match/simulation.hpp"
#include "matchwood/protocol/inputs.hpp"

namespace matchwood {

using hosting::Participant;
namespace request = hosting::request;

namespace {

/// What stands behind a player, for a call that uses anything that the match's turn may change.
template <class Self>
auto& behind(Self* player) {
  auto& participant =
      *static_cast<std::conditional_t<std::is_const_v<Self>, const Participant, Participant>*>(player);
  participant.simulation->reach();
  return participant;
}

hosting::MatchHooks& hooksOf(hosting::Simulation* simulation) { return simulation->reach().hooks(); }

void askHost(hosting::Simulation* simulation, hosting::HostRequest request) {
  simulation->reach().outbox().requests.push_back(std::move(request));
}

void updateView(const Participant& player) {
  if (hosting::ViewControl* views = player.simulation->views()) views->update(player);
}

[[noreturn]] void refuseEmptyRule(const std::string& call) {
  throw std::invalid_argument(call + " needs a function. To end a rule, give its id to removeRule");
}

void give(Participant& player, Entity entity, hosting::SteeredList::Way way) {
  if (player.about.spectator) throw std::logic_error("a spectator cannot control an entity");
  player.simulation->ownership().give(player, entity, way);
}

/// The position of a message that goes that way. Throws if there is none.
std::uint16_t messageIndex(const Game& game, const std::type_info& wanted, Sender from) {
  const std::vector<hosting::MessageType>& messages = game.declared().messages;
  const auto found = std::ranges::find_if(
      messages, [&](const auto& message) { return message.withTemporary && *message.type == wanted; });
  if (found == messages.end()) {
    throw std::invalid_argument(std::string{"the type "} + wanted.name() +
                                " is not a message: declare it with Game::message or Game::request");
  }
  if (found->options.from != Sender::Both && found->options.from != from) {
    throw std::invalid_argument("the message \"" + found->codec.type().name() +
                                "\" is declared as only from " +
                                (from == Sender::Server ? "clients" : "the server"));
  }
  return static_cast<std::uint16_t>(found - messages.begin());
}

const RegisteredType& timerType(const Game& game, const TypeKey& wanted) {
  for (const hosting::KeptType& type : game.declared().kept) {
    if (type.role == hosting::Kept::Timer && type.key == &wanted) return type;
  }
  throw std::invalid_argument("a timer takes a function without parameters, or data: declare " +
                              std::string{wanted.name} + " with Game::timer");
}

}  // namespace

World& Match::world() const { return simulation_->reach().world(); }
const Game& Match::game() const { return simulation_->game(); }
const MatchSetup& Match::setup() const { return simulation_->setup(); }
std::uint64_t Match::tick() const { return simulation_->reach().tick(); }
MatchState Match::state() const { return simulation_->reach().state(); }
bool Match::replaying() const { return simulation_->reach().replaying(); }
std::span<Player* const> Match::players() const { return simulation_->reach().roster().players(); }
std::span<Player* const> Match::spectators() const { return simulation_->reach().roster().spectators(); }
Player* Match::player(PlayerId id) const { return simulation_->reach().roster().find(id); }

std::string Match::option(std::string_view name, std::string_view fallback) const {
  const auto found = setup().options.find(name);
  return found != setup().options.end() ? found->second : std::string{fallback};
}

void Match::onAdmit(Callback<std::optional<std::string>(const PlayerInfo&)> hook) {
  hooksOf(simulation_).admit.push_back(std::move(hook));
}
void Match::onJoin(Callback<void(Player&)> hook) { hooksOf(simulation_).join.push_back(std::move(hook)); }
void Match::onDrop(Callback<void(Player&)> hook) { hooksOf(simulation_).drop.push_back(std::move(hook)); }
void Match::onResume(Callback<void(Player&)> hook) { hooksOf(simulation_).resume.push_back(std::move(hook)); }
void Match::onSpectate(Callback<void(Player&)> hook) {
  hooksOf(simulation_).spectate.push_back(std::move(hook));
}
void Match::onCreate(Callback<void()> hook) { hooksOf(simulation_).create.push_back(std::move(hook)); }
void Match::onRestore(Callback<void()> hook) { hooksOf(simulation_).restore.push_back(std::move(hook)); }
void Match::onStart(Callback<void()> hook) { hooksOf(simulation_).start.push_back(std::move(hook)); }
void Match::onDrain(Callback<void()> hook) { hooksOf(simulation_).drain.push_back(std::move(hook)); }
void Match::onClose(Callback<void(EndReason)> hook) { hooksOf(simulation_).close.push_back(std::move(hook)); }
void Match::addLeaveHook(Callback<void(Player&, EndReason)> hook) {
  hooksOf(simulation_).leave.push_back(std::move(hook));
}
void Match::onNoShow(Callback<void(const PlayerInfo&)> hook) {
  hooksOf(simulation_).noShow.push_back(std::move(hook));
}
void Match::onMoveFailed(Callback<void(Player&, const std::string&)> hook) {
  hooksOf(simulation_).moveFailed.push_back(std::move(hook));
}
void Match::onCommand(std::string name, Callback<std::string(const std::string&)> handler) {
  hooksOf(simulation_).commands[std::move(name)] = std::make_shared<decltype(handler)>(std::move(handler));
}

void Match::lock() { askHost(simulation_, request::Lock{true}); }
void Match::unlock() { askHost(simulation_, request::Lock{false}); }
void Match::close(std::string message) { askHost(simulation_, request::Close{std::move(message)}); }

void Match::tell(std::string matchId, std::string command, std::string argument) {
  askHost(simulation_, request::Tell{std::move(matchId), {0, std::move(command), std::move(argument)}});
}

void Match::moveTogether(std::span<Player* const> players, JoinOptions where, Properties data) {
  request::Move move{{}, std::move(where), std::move(data)};
  for (const Player* each : players) move.players.push_back(each->id());
  askHost(simulation_, std::move(move));
}

void Match::addJob(Callback<std::string(const JobId&)> work, Callback<void(const JobResult&)> done,
                   std::source_location where) {
  simulation_->reach().startJob(std::move(work), std::move(done), where);
}

void Match::fillWithBots(const BotRules& rules) { setBots(rules, nullptr, {}); }
void Match::setBots(const BotRules& rules, const std::type_info* input,
                    Callback<void(Player&, void*)> think) {
  simulation_->reach().useBots(rules, input, std::move(think));
}

void Match::useInput(const std::type_info& type) { simulation_->reach().useInput(type); }

void Match::setHandler(const std::type_info& type, bool request, MessageHandler handler) {
  const std::uint16_t index = messageIndex(game(), type, Sender::Client);
  const auto& messages = game().declared().messages;
  if (messages[index].reply.has_value() != request) {
    throw std::invalid_argument(
        '"' + messages[index].codec.type().name() + "\" is handled with " +
        (request ? "onMessage, as it is no request" : "onRequest, as it is a request"));
  }
  auto& handlers = hooksOf(simulation_).messages;
  handlers.resize(messages.size());
  handlers[index] = std::make_shared<MessageHandler>(std::move(handler));
}

void Match::send(const std::type_info& type, const void* message, std::optional<TeamId> team,
                 std::optional<Entity> about) {
  hosting::Outgoing outgoing{.type = messageIndex(game(), type, Sender::Server), .team = team};
  hosting::ViewControl* views = simulation_->reach().listeningViews();
  if (about && views)
    outgoing.about = EntitySerial{static_cast<Word>(views->codecContext().refs->idOf(&*about))};
  if (outgoing.about != EntitySerial::None) simulation_->post(std::move(outgoing), message);
}

void Match::setInterest(const std::type_info& position, const Interest& interest) {
  ++hooksOf(simulation_).interestsSet;
  if (auto* views = simulation_->views()) views->setInterest(position, interest);
}
RuleId Match::setRule(std::function<bool(const Player&, Entity)> rule, std::source_location where) {
  if (!rule) refuseEmptyRule("setRule");
  const RuleId id = simulation_->reach().nextRule();
  if (auto* views = simulation_->views()) views->addRule(id, std::move(rule), where);
  return id;
}
RuleId Match::setTeamRule(std::function<bool(TeamId, Entity)> rule, std::source_location where) {
  if (!rule) refuseEmptyRule("setTeamRule");
  const RuleId id = simulation_->reach().nextRule();
  if (auto* views = simulation_->views()) views->addTeamRule(id, std::move(rule), where);
  return id;
}
TimerId Match::after(std::chrono::duration<double> delay, Callback<void()> work, std::source_location where) {
  return simulation_->reach().timers().add(delay.count() * game().ticksPerSecond(), false,
                                           {.work = std::move(work), .where = where});
}
TimerId Match::every(std::chrono::duration<double> period, Callback<void()> work,
                     std::source_location where) {
  return simulation_->reach().timers().add(period.count() * game().ticksPerSecond(), true,
                                           {.work = std::move(work), .where = where});
}
TimerId Match::addTimer(std::chrono::duration<double> time, bool repeats, const TypeKey& type,
                        std::shared_ptr<const void> data) {
  hosting::Timers::Task task = simulation_->reach().taskFor(timerType(game(), type), std::move(data));
  return simulation_->timers().add(time.count() * game().ticksPerSecond(), repeats, std::move(task));
}
void Match::setTimerHandler(const TypeKey& type, Callback<void(const void*)> handler) {
  hooksOf(simulation_).timers[&timerType(game(), type)] =
      std::make_shared<decltype(handler)>(std::move(handler));
}
bool Match::cancel(TimerId timer) { return simulation_->reach().timers().cancel(timer); }

void Match::removeRule(RuleId rule) {
  hooksOf(simulation_).rules.erase(rule);
  if (auto* views = simulation_->views()) views->removeRule(rule);
}

hosting::Simulation* Reply::reach() const {
  hosting::ThreadRole::refuseInJob();
  const hosting::ThreadRole& role = hosting::ThreadRole::current();
  hosting::Simulation* simulation = simulation_.lock().get();
  if (!simulation) return nullptr;
  if (role.stepping ? role.stepping != simulation : !role.servesHost) {
    throw std::logic_error(
        "a Reply was used outside its match, which may be running. Bring the result in through a job or a "
        "command, and answer there");
  }
  return simulation->reach().roster().find(player_) ? simulation : nullptr;
}

void Reply::send(const std::type_info& type, const void* answer) const {
  hosting::Simulation* simulation = reach();
  if (!simulation) return;
  const auto& messages = simulation->game().declared().messages;
  const std::uint16_t index = *messages[type_].reply;
  if (*messages[index].type != type) {
    throw std::invalid_argument("the answer to \"" + messages[type_].codec.type().name() +
                                "\" is not of the type that Game::request declared");
  }
  simulation->post({.kind = MessageKind::Answer, .type = index, .request = request_, .player = player_},
                   answer);
}

void Reply::refuse(std::string_view reason) const {
  if (hosting::Simulation* simulation = reach()) {
    simulation->post({.kind = MessageKind::Refusal, .type = type_, .request = request_, .player = player_},
                     &reason);
  }
}

PlayerId Player::id() const { return static_cast<const Participant*>(this)->playerId; }
const PlayerInfo& Player::info() const { return static_cast<const Participant*>(this)->about; }
bool Player::connected() const { return behind(this).isConnected; }
Match& Player::match() const { return behind(this).simulation->match(); }
World& Player::world() const { return behind(this).simulation->world(); }
TeamId Player::team() const { return behind(this).teamId; }
std::size_t Player::queuedBytes() const { return behind(this).queued; }
bool Player::inputIsFresh() const { return behind(this).freshInput; }
double Player::viewTick() const { return static_cast<double>(behind(this).viewTime) / viewTimePerTick; }

Entity Player::entity() const { return behind(this).steered.last(world(), id()); }

void Player::adopt(Entity spawned) { give(behind(this), spawned, hosting::SteeredList::Way::Spawned); }
void Player::control(Entity entity) { give(behind(this), entity, hosting::SteeredList::Way::Controlled); }
void Player::steer(Entity entity) { give(behind(this), entity, hosting::SteeredList::Way::Borrowed); }

void Player::release(Entity entity) {
  Participant& self = behind(this);
  self.simulation->ownership().release(self, entity);
}

const void* Player::input(const std::type_info& type) const {
  const Participant& self = behind(this);
  if (isSpectator()) throw std::logic_error("a spectator has no input");
  if (!self.inputValue || *self.simulation->inputType()->type != type) {
    throw std::invalid_argument(std::string{type.name()} + " is not the input type of \"" +
                                self.simulation->type().name + "\": see Game::input and Match::useInput");
  }
  return self.inputValue.get();
}

void Player::setTeam(TeamId team) {
  Participant& self = behind(this);
  self.teamId = team;
  updateView(self);
  world().query<const Owner, Optional<const Borrowed>, Optional<Team>>().each(
      [&](Entity entity, const Owner& owner, const Borrowed* loan, Team* has) {
        if ((loan ? loan->from : owner.player) != id()) return;
        if (has) {
          has->id = team;
        } else {
          world().commands().addComponent(entity, Team{team});
        }
      });
}

void Player::setFocus(Entity entity) { behind(this).focus = entity; }

void Player::setBudget(std::size_t bytesPerSecond) {
  if (bytesPerSecond < minBudget) {
    throw std::invalid_argument("a budget is at least " + std::to_string(minBudget) + " bytes a second");
  }
  Participant& self = behind(this);
  self.budget = bytesPerSecond;
  updateView(self);
}

void Player::send(const std::type_info& type, const void* message) {
  hosting::Simulation& simulation = *behind(this).simulation;
  simulation.post({.type = messageIndex(simulation.game(), type, Sender::Server), .player = id()}, message);
}

void Player::kick(std::string reason) {
  askHost(behind(this).simulation, request::Kick{id(), std::move(reason)});
}

void Player::moveTo(JoinOptions where, Properties data) {
  match().moveTogether(std::array{this}, std::move(where), std::move(data));
}

}  // namespace matchwood
