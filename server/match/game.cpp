#include "matchwood/server/game.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "matchwood/protocol/inputs.hpp"
#include "matchwood/protocol/messages.hpp"
#include "matchwood/replication/archive.hpp"

namespace matchwood {
namespace {

constexpr std::uint32_t maxTicksPerSecond = 1000;
constexpr std::uint32_t maxSeats = 65'535;
constexpr std::size_t maxMatchTypeNameBytes = 64;
constexpr std::size_t maxMessageTypes = 4096;

void expectOf(bool holds, const std::string& name, const std::string& fault) {
  if (!holds) throw std::invalid_argument('"' + name + "\" " + fault);
}

void expectSize(const TypeInfo& type, std::size_t limit, const char* what) {
  expectOf(type.maxPackedBytes() <= limit, type.name(),
           "can take " + std::to_string(type.maxPackedBytes()) + " bytes, and " + what + " takes at most " +
               std::to_string(limit));
}

template <class Type>
void expectNewName(const std::vector<Type>& types, const std::string& name) {
  for (const Type& type : types) expectOf(type.codec.type().name() != name, name, "is declared twice");
}

hosting::MessageType describeMessage(const hosting::Declared& declared, const Declaration& declaration,
                                     const MessageOptions& options, hosting::WithTemporary withTemporary) {
  const std::string& name = declaration.name();
  expectNewName(declared.messages, name);
  expectOf(declared.messages.size() < maxMessageTypes, name,
           "is one too many: a game has at most 4096 messages");
  for (const hosting::MessageType& other : declared.messages) {
    expectOf(!withTemporary || !other.withTemporary || *other.type != *declaration.type, name,
             "has the C++ type of \"" + other.codec.type().name() + "\": each message needs its own");
  }
  expectOf(options.perSecond > 0 && options.burst > 0, name, "needs a perSecond and a burst above 0");
  const Codec codec{declaration};
  if (options.reliable) {
    expectSize(codec.type(), maxReliableMessageBytes, "a message");
  } else {
    expectSize(codec.type(), maxUnreliableMessageBytes, "an unreliable message");
  }
  return {declaration.type, codec, options, withTemporary, std::nullopt, codec.type().root.hasReferences};
}

}  // namespace

Game::Game(std::string name, const GameOptions& options) : name_(std::move(name)), options_(options) {
  expectOf(options.ticksPerSecond >= 1 && options.ticksPerSecond <= maxTicksPerSecond, name_,
           "needs a ticksPerSecond from 1 to 1000");
  expectOf(options.seatsPerUser >= 1, name_, "needs a seatsPerUser of at least 1");
}

void Game::addInput(const Declaration& declaration, const hosting::InputAccess& access) {
  expectNewName(declared_.inputs, declaration.name());
  const Codec codec{declaration, describe(declaration, Layout::Flat)};
  expectSize(codec.type(), maxInputBytes, "an input");
  const FieldInfo& root = codec.type().root;
  declared_.inputs.push_back({declaration.type, codec, &access, root.hasReferences});
}

void Game::addMessage(const Declaration& declaration, const MessageOptions& options,
                      hosting::WithTemporary withTemporary) {
  declared_.messages.push_back(describeMessage(declared_, declaration, options, withTemporary));
}

void Game::addRequest(const Declaration& request, const Declaration& answer, MessageOptions options,
                      hosting::WithTemporary withTemporary) {
  expectOf(options.reliable && options.from != Sender::Server, request.name(),
           "is a request, so it is reliable and comes from a client");
  options.from = Sender::Client;
  hosting::MessageType asked = describeMessage(declared_, request, options, withTemporary);
  hosting::MessageType answered = describeMessage(declared_, answer, {.from = Sender::Server}, nullptr);
  asked.reply = static_cast<std::uint16_t>(declared_.messages.size() + 1);
  declared_.messages.push_back(std::move(asked));
  declared_.messages.push_back(std::move(answered));
}

void Game::addKept(hosting::KeptType type) {
  for (const hosting::KeptType& other : declared_.kept) {
    if (other.role != type.role) continue;
    expectOf(other.name() != type.name(), type.name(), "is declared twice");
    expectOf(other.key != type.key, type.name(), "has the same C++ type as \"" + other.name() + '"');
  }
  const std::string fault = saving::whyUnfit({&type}, !declared_.rebuilt.contains(type.key));
  expectOf(fault.empty(), type.name(), "cannot be kept in a checkpoint: " + fault);
  declared_.kept.push_back(std::move(type));
}

void Game::match(std::string name, const MatchRules& rules, std::function<void(Match&)> setUp) {
  expectOf(!name.empty() && name.size() <= maxMatchTypeNameBytes, name, "needs a name of 1 to 64 bytes");
  expectOf(!matchType(name), name, "is declared twice");
  expectOf(setUp != nullptr, name, "needs a set-up function");
  expectOf(rules.seats >= 1 && rules.seats <= maxSeats, name, "needs from 1 to 65535 seats");
  expectOf(rules.minPlayers <= rules.seats, name, "has a minPlayers above its seats");
  expectOf(rules.snapshotInterval >= 1 && rules.snapshotInterval <= maxTicksPerSecond, name,
           "needs a snapshotInterval from 1 to 1000 ticks");
  expectOf(rules.budget >= minBudget, name, "needs a budget of at least " + std::to_string(minBudget));
  expectOf(rules.grace.count() >= 0 && rules.grace <= std::chrono::days{7}, name,
           "needs a grace of 0 to 7 days");
  expectOf(rules.keepWhenEmpty.count() >= 0 && rules.keepWhenEmpty <= std::chrono::years{100}, name,
           "needs a keepWhenEmpty of 0 to 100 years");
  expectOf(rules.checkpoints || !rules.persistent, name, "is persistent, so it needs checkpoints");
  if (const auto& rating = rules.rating) {
    expectOf(std::isfinite(rating->unrated) && std::isfinite(rating->perSecond) && rating->perSecond >= 0 &&
                 rating->within >= 0 && rating->limit >= rating->within,
             name,
             "needs a rating rule whose numbers are not negative, and whose limit is at least `within`");
    expectOf(rating->perSecond == 0 || rules.minPlayers >= 2 || rules.merge == MergeRule::WhileOpen, name,
             "never waits for players, so its rating rule would never widen: give it a minPlayers of 2 or "
             "more, or MergeRule::WhileOpen");
  }
  matchTypes_.push_back({std::move(name), rules, std::move(setUp)});
}

void Game::authenticate(std::function<void(const JoinOptions&, AuthReply)> hook) {
  declared_.authenticate = std::move(hook);
}

void Game::onStart(std::function<void(World&)> hook) { declared_.startHooks.push_back(std::move(hook)); }

const MatchType* Game::matchType(std::string_view name) const {
  const auto found = std::ranges::find(matchTypes_, name, &MatchType::name);
  return found != matchTypes_.end() ? &*found : nullptr;
}

Schema Game::schema() const {
  Schema schema{.game = name_, .components = components()};
  for (const hosting::InputType& input : declared_.inputs) schema.inputs.push_back(input.codec.type());
  for (const hosting::MessageType& message : declared_.messages) {
    schema.messages.push_back({message.codec.type(), message.options.from != Sender::Server,
                               message.options.from != Sender::Client, message.options.reliable,
                               message.reply});
  }
  return schema;
}

SceneSerializer serializerFor(const Match& match) {
  SceneSerializer serializer{match.world(), match.game()};
  serializer.skip<Match>();
  for (const std::string& path : match.game().declared().retired) serializer.retire(path);
  return serializer;
}

struct AuthReply::State {
  ~State() { answer(ApiError{ErrorCode::Internal, "authentication gave no answer"}); }

  void answer(Outcome<Identity> outcome) {
    if (!answered.exchange(true)) deliver(std::move(outcome));
  }

  std::function<void(Outcome<Identity>)> deliver;
  std::atomic<bool> answered = false;
};

AuthReply::AuthReply(std::function<void(Outcome<Identity>)> deliver) : state_(std::make_shared<State>()) {
  state_->deliver = std::move(deliver);
}

void AuthReply::accept(Identity identity) const { state_->answer(std::move(identity)); }
void AuthReply::refuse(std::string reason) const {
  state_->answer(ApiError{ErrorCode::Unauthorized, std::move(reason)});
}

}  // namespace matchwood
