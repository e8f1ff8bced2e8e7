// Random: a scene's source of chance, a built-in resource. Its numbers are the same on every platform.
//
//   const auto roll = world.random().integer(1, 6);
//   Random weather{world.seed().derive("weather")};  // a stream of its own, which takes none of the scene's
#pragma once

#include <matchwood/ecs/fwd.hpp>

#include <array>
#include <cstdint>
#include <string_view>

namespace matchwood {

/// The 256-bit key from which a scene's draws, its UIDs and its children's seeds all follow.
class Seed {
 public:
  using Words = std::array<std::uint64_t, 4>;

  /// Files store these numbers.
  enum class Kind : std::uint8_t {
    Chosen,    ///< From a number, so that a run can be repeated.
    Secret,    ///< Nobody may learn it, so a saved scene neither holds it nor replaces it.
    SplitMix,  ///< What version 1 files were made with. It is no cipher, and only its first word counts.
  };

  Seed(std::uint64_t number = 0);
  Seed(Kind kind, const Words& words) : words_{words}, kind_{kind} {}

  /// Another seed of the same kind for each label. It tells nothing about this one, or about any other.
  [[nodiscard]] Seed derive(std::string_view label) const;
  /// For a generator that takes a number: the chosen one, or else one that tells nothing about this seed.
  [[nodiscard]] std::uint64_t number() const;

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Words& words() const { return words_; }
  friend bool operator==(const Seed&, const Seed&) = default;

 private:
  Words words_;
  Kind kind_;
};

/// While one exists, a seed that this thread makes from a number is of this kind. The replay of a version 1
/// recording holds one, so that the game's own `setSeed(7)` and `Random{7}` draw what they drew then.
class NumberedSeedsAre {
 public:
  explicit NumberedSeedsAre(Seed::Kind kind);
  NumberedSeedsAre(const NumberedSeedsAre&) = delete;
  NumberedSeedsAre& operator=(const NumberedSeedsAre&) = delete;
  ~NumberedSeedsAre();

 private:
  Seed::Kind before_;
};

/// The key stream of the cipher ChaCha8, so no draw helps to predict another. It is also a standard random
/// bit generator, but <random>'s distributions vary by platform.
class Random {
 public:
  using result_type = std::uint64_t;

  struct State {
    Seed seed;
    std::uint64_t draws = 0;
    friend bool operator==(const State&, const State&) = default;
  };

  Random() = default;
  explicit Random(const Seed& seed) : state_{seed} {}
  explicit Random(const State& state) : state_{state} { fillBlock(); }

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  /// 64 random bits.
  result_type operator()() {
    if (closed_ == this) throwClosed();
    if (state_.draws % block_.size() == 0) fillBlock();
    return block_[state_.draws++ % block_.size()];
  }

  /// Uniform in [0, 1).
  double unit() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }
  /// Uniform between `low` and `high`.
  double uniform(double low, double high) { return low + (high - low) * unit(); }
  /// True with this probability.
  bool chance(double probability) { return unit() < probability; }
  /// Uniform in [low, high], both ends included. Throws if `high` is below `low`.
  std::int64_t integer(std::int64_t low, std::int64_t high);

  /// `Random{state()}` continues from here. Whoever has it knows every draw.
  [[nodiscard]] State state() const { return state_; }

 private:
  friend class ecs_detail::ParallelLoop;

  void fillBlock();
  [[noreturn]] static void throwClosed();

  State state_;
  const Random* closed_ = nullptr;  // itself during its scene's parallel loop, so that a copy is open
  std::array<std::uint64_t, 8> block_{};
};

}  // namespace matchwood
