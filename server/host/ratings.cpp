#include "host/ratings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace matchwood::hosting {

double ratingOf(const PlayerInfo& player, const RatingRule& rule) {
  // So that one wild number leaves nothing behind in a sum.
  constexpr double widest = 1e9;
  const auto found = player.data.find(rule.key);
  if (found == player.data.end()) return rule.unrated;
  const std::string& text = found->second;
  double rating = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rating);
  const bool isNumber = error == std::errc{} && end == text.data() + text.size() && std::isfinite(rating);
  return isNumber ? std::clamp(rating, -widest, widest) : rule.unrated;
}

double reachAfter(transport::Duration waited, const RatingRule& rule) {
  return std::min(rule.limit, rule.within + rule.perSecond * std::chrono::duration<double>(waited).count());
}

}  // namespace matchwood::hosting
