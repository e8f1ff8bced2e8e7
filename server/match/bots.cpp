#include "match/bots.hpp"

#include <algorithm>

#include "matchwood/protocol/inputs.hpp"

namespace matchwood::hosting {
namespace {

/// Carries the entities that an input names through its quantizing.
class RoundTripRefs final : public EntityRefs {
 public:
  NetId idOf(const void* handle) override {
    const Entity entity = *static_cast<const Entity*>(handle);
    if (!entity) return NetId::None;
    entities_.push_back(entity);
    return NetId{static_cast<std::uint32_t>(entities_.size())};
  }
  void handleOf(NetId id, void* handle) const override {
    *static_cast<Entity*>(handle) = knows(id) ? entities_[static_cast<std::size_t>(id) - 1] : Entity{};
  }
  [[nodiscard]] bool knows(NetId id) const override {
    return static_cast<std::size_t>(id) - 1 < entities_.size();
  }

 private:
  std::vector<Entity> entities_;
};

}  // namespace

void Bots::configure(std::uint32_t players, std::uint64_t waitTicks, const std::type_info* input,
                     Think think) {
  players_ = players;
  waitTicks_ = waitTicks;
  input_ = input;
  think_ = std::move(think);
}

void Bots::checkInput(const InputType* type) const {
  if (input_ && (!type || *type->type != *input_))
    throw std::invalid_argument("fillWithBots: its function must return the match's input type");
}

std::span<Player* const> Bots::all() const {
  const std::span<Player* const> players = roster_.players();
  if (players.empty() || !players.back()->isBot()) return {};
  return {std::ranges::lower_bound(players, firstBotId, {}, &Player::id), players.end()};
}

Player* Bots::surplus(std::size_t arriving) const {
  const std::span<Player* const> bots = all();
  const std::size_t total = roster_.players().size() + arriving;
  return !bots.empty() && (total > players_ || total == bots.size()) ? bots.back() : nullptr;
}

std::optional<record::Join> Bots::next(std::uint64_t tick) {
  const std::size_t total = roster_.players().size();
  if (total >= players_ || total == all().size()) {
    image.shortSince = 0;
    return std::nullopt;
  }
  if (image.shortSince == 0) image.shortSince = tick;
  if (tick - image.shortSince < waitTicks_) return std::nullopt;
  const PlayerId id{static_cast<std::uint32_t>(firstBotId) + image.added};
  const std::string number = std::to_string(++image.added);
  return record::Join{id, {.userId = "bot-" + number, .name = "Bot " + number}};
}

void Bots::think(const InputType& type, std::uint64_t tick) {
  if (!think_) return;
  thread_local Quantized words;
  for (Player* each : all()) {
    auto& bot = static_cast<Participant&>(*each);
    think_(bot, bot.inputValue.get());
    RoundTripRefs refs;
    type.codec.toWords(bot.inputValue.get(), words.roomFor(type.codec.type().root), {.refs = &refs});
    type.access->clear(bot.inputValue.get());
    type.codec.fromWords(words.at(), bot.inputValue.get(), &refs);
    bot.inputTick = tick;
    bot.viewTime = (tick - 1) * viewTimePerTick;
    bot.freshInput = true;
  }
}

}  // namespace matchwood::hosting
