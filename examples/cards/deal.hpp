// The rules of one deal of Hearts, without the passing of cards. They know nothing of players or networks.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cards {

/// 13 × suit + rank, where the ranks run from two to ace.
using Card = std::uint8_t;
using Cards = std::vector<Card>;
enum class Suit { Clubs, Diamonds, Spades, Hearts };

inline constexpr int chairs = 4, handSize = 13, deckSize = 52;
inline constexpr Card twoOfClubs = 0, queenOfSpades = 36;

constexpr Suit suitOf(Card card) { return static_cast<Suit>(card / handSize); }
constexpr int pointsOf(Card card) {
  return card == queenOfSpades ? 13 : suitOf(card) == Suit::Hearts ? 1 : 0;
}

class Deal {
 public:
  /// Before any cards are dealt.
  Deal() = default;
  /// Gives the first thirteen cards to chair 0, and so on.
  explicit Deal(const Cards& deck);

  /// Why that chair may not play that card now, or nothing if it may.
  [[nodiscard]] std::optional<std::string_view> objection(int chair, Card card) const;
  [[nodiscard]] Cards playable(int chair) const;
  /// A sensible card for the chair whose turn it is.
  [[nodiscard]] Card advice() const;

  /// Plays a card to which there is no objection.
  void play(Card card);
  /// Gives a full trick to its winner, who leads the next.
  void gather();

  [[nodiscard]] const Cards& hand(int chair) const { return hands_.at(chair); }
  [[nodiscard]] const Cards& trick() const { return trick_; }
  [[nodiscard]] int leader() const { return leader_; }
  [[nodiscard]] bool trickIsFull() const { return trick_.size() == chairs; }
  /// Who plays next; of a full trick, who takes it.
  [[nodiscard]] int turn() const;
  [[nodiscard]] bool over() const { return tricks_ == handSize; }
  /// One for each heart taken, and thirteen for the queen. Whoever takes all 26 gives them to the others.
  [[nodiscard]] int points(int chair) const;

 private:
  [[nodiscard]] Card bestOfTrick() const;

  std::array<Cards, chairs> hands_;
  std::array<int, chairs> taken_{};
  Cards trick_;
  int leader_ = 0;
  int tricks_ = 0;
  bool heartsBroken_ = false;
};

}  // namespace cards
