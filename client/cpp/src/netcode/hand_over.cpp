#include "netcode/hand_over.hpp"

#include "netcode/precision.hpp"

namespace matchwood::client_detail {
namespace {

constexpr double fadesPerLead = 2;
constexpr std::chrono::milliseconds claimsAtMostEvery{50}, claimsAtLeastEvery{250};

}  // namespace

void HandOver::overlay(transport::Time now, double elapsedTicks) {
  group_->show(now);
  if (!group_->cast.ids().empty()) {
    const double lead = static_cast<double>(group_->newestTick()) + 1 - view_->timeline.tick();
    view_->handOverTicks = fadesPerLead * std::max(1.0, lead);
  }
  const auto isBack = [](const Actor& actor) {
    return actor.role != Actor::Role::Chosen && actor.share == 0;
  };
  bool anyIsBack = false;
  for (const auto& actor : group_->cast.all()) {
    if (const InterpolatedEntity* entity = view_->find(actor->id)) {
      show(*actor, *entity, elapsedTicks / view_->handOverTicks);
    } else {
      actor->share = actor->role == Actor::Role::Chosen ? 1 : 0;
    }
    anyIsBack |= isBack(*actor);
  }
  if (anyIsBack) group_->release(isBack, false);
  claim(now);
}

void HandOver::show(Actor& actor, const InterpolatedEntity& entity, double stride) {
  const StateLayout& layout = group_->cast.layout;
  const double goal = actor.role == Actor::Role::Chosen ? 1 : 0;
  mixed_ = actor.shown;
  if (actor.share < 1 || goal < 1) {
    past_ = actor.shown;
    double apart = 0;
    for (const StateLayout::Part& part : layout.parts) {
      const std::optional<FieldView> value = entity.find(part.component);
      if (!value || !actor.has[part.index]) continue;
      convertValue(*value, part.in(past_.data()));
      apart = std::max(apart, difference(*part.declared, part.in(past_.data()), part.in(actor.shown.data())));
    }
    // What is at rest needs no fading, and what has teleported must have none.
    const bool isAtOnce = apart == 0 || layout.teleports(past_.data(), actor.shown.data());
    actor.share = isAtOnce ? goal : std::clamp(goal, actor.share - stride, actor.share + stride);
    if (actor.share == 0) return;
    if (actor.share < 1)
      layout.blend(nullptr, actor.shown.data(), past_.data(), 1 - actor.share, mixed_.data());
  }
  for (const StateLayout::Part& part : layout.parts) {
    if (const auto out = actor.has[part.index] ? view_->overwrite(actor.id, part.component) : std::nullopt)
      convertValue(part.in(mixed_.data()), *out);
  }
}

void HandOver::claim(transport::Time now) {
  Client& client = view_->client;
  if (client.state() != ClientState::Playing || now < claimedAt_ + claimsAtMostEvery) return;
  if (schema_ != view_->schema) {
    message_.reset();
    schema_ = view_->schema;
    if (findType(schema_->messages, attaching::claimsName))
      message_ = client.newMessage(attaching::claimsName);
  }
  if (!message_ || !group_->cast.layout.position || client.matchState() == MatchState::Paused) return;
  claims_.clear();
  for (const bool own : {true, false}) {
    for (const auto& actor : group_->cast.all()) {
      if (actor->own == own && claims_.size() < attaching::mostClaims)
        claims_.emplace_back(actor->id, std::lround(actor->share * attaching::wholeShare));
    }
  }
  if (claims_ == claimed_ && (claims_.empty() || now < claimedAt_ + claimsAtLeastEvery)) return;
  claimed_ = claims_;
  claimedAt_ = now;
  FieldRef list = (*message_)["entities"];
  list.resize(claims_.size());
  for (std::size_t index = 0; index < claims_.size(); ++index) {
    list[index]["entity"].setEntity(claims_[index].first);
    list[index]["share"].setInteger(claims_[index].second);
  }
  client.sendRecord(*message_);
}

}  // namespace matchwood::client_detail
