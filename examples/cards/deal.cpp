#include "deal.hpp"

#include <algorithm>
#include <iterator>

namespace cards {

Deal::Deal(const Cards& deck) {
  for (int at = 0; at < deckSize; ++at) {
    hands_.at(at / handSize).push_back(deck.at(at));
    if (deck.at(at) == twoOfClubs) leader_ = at / handSize;
  }
  for (Cards& held : hands_) std::ranges::sort(held);
}

std::optional<std::string_view> Deal::objection(int chair, Card card) const {
  const auto holds = [&](auto such) { return std::ranges::any_of(hand(chair), such); };
  if (trickIsFull() || chair != turn()) return "It is not your turn";
  if (!std::ranges::binary_search(hand(chair), card)) return "You do not hold that card";
  if (trick_.empty()) {
    if (tricks_ == 0 && card != twoOfClubs) return "The two of clubs leads";
    const auto isNoHeart = [](Card held) { return suitOf(held) != Suit::Hearts; };
    if (!heartsBroken_ && !isNoHeart(card) && holds(isNoHeart)) return "No heart has been played yet";
    return std::nullopt;
  }
  const auto follows = [&](Card held) { return suitOf(held) == suitOf(trick_.front()); };
  if (!follows(card) && holds(follows)) return "You must follow suit";
  const auto isHarmless = [](Card held) { return pointsOf(held) == 0; };
  if (tricks_ == 0 && !isHarmless(card) && holds(isHarmless)) return "No points on the first trick";
  return std::nullopt;
}

Cards Deal::playable(int chair) const {
  Cards legal;
  std::ranges::copy_if(hand(chair), std::back_inserter(legal),
                       [&](Card card) { return !objection(chair, card); });
  return legal;
}

Card Deal::advice() const {
  // Sheds the most dangerous card that cannot take the trick, or else plays low.
  return std::ranges::max(playable(turn()), {}, [&](Card card) {
    const int rank = card % handSize;
    const bool loses = !trick_.empty() && (suitOf(card) != suitOf(trick_.front()) || card < bestOfTrick());
    return loses ? handSize * pointsOf(card) + rank : -1 - rank - pointsOf(card);
  });
}

void Deal::play(Card card) {
  std::erase(hands_.at(turn()), card);
  trick_.push_back(card);
  if (suitOf(card) == Suit::Hearts) heartsBroken_ = true;
}

void Deal::gather() {
  leader_ = turn();
  for (const Card card : trick_) taken_.at(leader_) += pointsOf(card);
  trick_.clear();
  ++tricks_;
}

int Deal::turn() const {
  const auto place = trickIsFull() ? std::ranges::find(trick_, bestOfTrick()) : trick_.end();
  return (leader_ + static_cast<int>(place - trick_.begin())) % chairs;
}

int Deal::points(int chair) const {
  constexpr int all = 26;
  return over() && std::ranges::max(taken_) == all ? all - taken_.at(chair) : taken_.at(chair);
}

Card Deal::bestOfTrick() const {
  return std::ranges::max(trick_, {},
                          [&](Card card) { return suitOf(card) == suitOf(trick_.front()) ? card : -1; });
}

}  // namespace cards
