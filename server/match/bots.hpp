// The players that the server plays itself. They come, go and think inside the simulation, by its state
// alone, so no record holds them and a replay makes them again.
#pragma once

#include "match/roster.hpp"

namespace matchwood::hosting {

class Bots {
 public:
  using Think = Callback<void(Player&, void* input)>;
  /// What a checkpoint holds.
  struct Image {
    std::uint32_t added = 0;
    std::uint64_t shortSince = 0;  ///< The tick from which a seat has been empty, or 0.
  };

  explicit Bots(const Roster& roster) : roster_(roster) {}

  /// `input` is the type that `think` gives.
  void configure(std::uint32_t players, std::uint64_t waitTicks, const std::type_info* input, Think think);
  /// Throws unless they think in that type, or not at all.
  void checkInput(const InputType* type) const;

  /// Oldest first.
  [[nodiscard]] std::span<Player* const> all() const;
  /// One that must go, if that many people are about to join; or null.
  [[nodiscard]] Player* surplus(std::size_t arriving) const;
  /// The join of one that is due in this tick, if any. Ask in each tick, until there is none.
  [[nodiscard]] std::optional<record::Join> next(std::uint64_t tick);
  /// Gives each its input for this tick, as it would have come from a client.
  void think(const InputType& type, std::uint64_t tick);

  Image image;

 private:
  const Roster& roster_;
  std::uint32_t players_ = 0;
  std::uint64_t waitTicks_ = 0;
  const std::type_info* input_ = nullptr;
  Think think_;
};

}  // namespace matchwood::hosting
