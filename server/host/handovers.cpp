#include "host/handovers.hpp"

namespace matchwood::hosting {

void Handovers::noteJoin(const Stay& stay, const std::string& userId) {
  if (const auto found = byUser_.find(userId); found != byUser_.end()) awaited_[stay] = found->second;
}

void Handovers::noteLeave(const Stay& stay, const std::string& userId, transport::Duration overdueAt) {
  open_[stay] = byUser_[userId].emplace_back(
      std::make_shared<Handover>(Handover{userId, stay.first, overdueAt, false, {}, stay.second}));
  savers_[stay] = userId;
}

void Handovers::noteEarlierJoin(const Stay& stay, const std::string& userId) {
  noteJoin(stay, userId);
  if (const auto awaited = awaited_.find(stay); awaited != awaited_.end())
    std::erase_if(awaited->second, [&](const auto& each) { return each->matchId == stay.first; });
}

std::map<PlayerId, std::string> Handovers::saversOf(const std::string& matchId) const {
  std::map<PlayerId, std::string> users;
  for (auto each = savers_.lower_bound({matchId, PlayerId::None});
       each != savers_.end() && each->first.first == matchId; ++each)
    users.emplace(each->first.second, each->second);
  return users;
}

Handovers::List Handovers::takeAwaited(const Stay& stay) {
  auto entry = awaited_.extract(stay);
  return entry ? std::move(entry.mapped()) : List{};
}

std::shared_ptr<Handover> Handovers::takeOpen(const Stay& stay) {
  auto entry = open_.extract(stay);
  return entry ? std::move(entry.mapped()) : nullptr;
}

std::map<PlayerId, std::shared_ptr<Handover>> Handovers::takeAllOpen(const std::string& matchId) {
  const Stay first{matchId, PlayerId::None};
  for (auto each = awaited_.lower_bound(first); each != awaited_.end() && each->first.first == matchId;)
    each = awaited_.erase(each);
  std::map<PlayerId, std::shared_ptr<Handover>> taken;
  for (auto each = open_.lower_bound(first); each != open_.end() && each->first.first == matchId;) {
    taken.emplace(each->first.second, std::move(each->second));
    each = open_.erase(each);
  }
  return taken;
}

void Handovers::finish(Handover& handover) {
  handover.finished = true;
  savers_.erase({handover.matchId, handover.player});
  const auto user = byUser_.find(handover.userId);
  std::erase_if(user->second, [](const auto& each) { return each->finished; });
  if (user->second.empty()) byUser_.erase(user);
}

}  // namespace matchwood::hosting
