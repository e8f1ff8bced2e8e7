#include <matchwood/ecs/random.hpp>

#include <utility>

#include "chacha.hpp"
#include "errors.hpp"

namespace matchwood {
namespace {

/// The cipher's nonce, which keeps the uses of one key apart.
enum Purpose : std::uint64_t { Draws, LabelLength, LabelBytes, Number };

thread_local Seed::Kind numberedKind = Seed::Kind::Chosen;

/// Draw number `index`, from 0, of SplitMix64.
std::uint64_t splitMix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

Seed::Words nextKey(const Seed::Words& key, std::uint64_t input, Purpose purpose) {
  const auto block = ecs_detail::chacha8(key, input, purpose);
  return {block[0], block[1], block[2], block[3]};
}

}  // namespace

Seed::Seed(std::uint64_t number) : words_{number}, kind_{numberedKind} {}

Seed Seed::derive(std::string_view label) const {
  if (kind_ == Kind::SplitMix) {
    std::uint64_t seed = splitMix(words_[0], 0);
    for (const char letter : label) seed = splitMix(seed ^ static_cast<unsigned char>(letter), 0);
    return {kind_, {seed}};
  }
  // The length goes first, or the seed of one label would give away those of the labels that start with it.
  Words key = nextKey(words_, label.size(), LabelLength);
  for (std::size_t at = 0; at < label.size(); at += 8) {
    std::uint64_t bytes = 0;
    for (const char letter : label.substr(at, 8)) bytes = bytes << 8U | static_cast<unsigned char>(letter);
    key = nextKey(key, bytes, LabelBytes);
  }
  return {kind_, key};
}

std::uint64_t Seed::number() const {
  const bool isNumber = kind_ != Kind::Secret && words_ == Words{words_[0]};
  return isNumber ? words_[0] : nextKey(words_, 0, Number)[0];
}

NumberedSeedsAre::NumberedSeedsAre(Seed::Kind kind) : before_{std::exchange(numberedKind, kind)} {}
NumberedSeedsAre::~NumberedSeedsAre() { numberedKind = before_; }

void Random::throwClosed() {
  ecs_detail::misuse(
      {"The scene's Random inside parallelEach, where the order of draws would be left to chance. Use "
       "Batch::random()"});
}

void Random::fillBlock() {
  const std::uint64_t number = state_.draws / block_.size();
  if (state_.seed.kind() != Seed::Kind::SplitMix) {
    block_ = ecs_detail::chacha8(state_.seed.words(), number, Draws);
    return;
  }
  for (std::size_t i = 0; i < block_.size(); ++i)
    block_[i] = splitMix(state_.seed.words()[0], number * block_.size() + i);
}

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  if (high < low) {
    ecs_detail::misuse({"Random::integer: ", std::to_string(high), " is below ", std::to_string(low)});
  }
  const std::uint64_t count = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
  std::uint64_t bits = (*this)();
  if (count == 0) return static_cast<std::int64_t>(bits);
  // The lowest 2^64 mod count values would make some results likelier than others.
  while (bits < (0 - count) % count) bits = (*this)();
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(low) + bits % count);
}

}  // namespace matchwood
