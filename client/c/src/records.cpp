#include "records.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace matchwood::c_api {
namespace {

Space spaceOf(Source source) {
  if (source == Source::Input || source == Source::StepInput) return Space::Inputs;
  return source == Source::Draft || source == Source::Message ? Space::Messages : Space::Components;
}

std::optional<std::size_t> indexIn(const std::vector<std::string>& names, const Route& route) {
  const auto found = std::ranges::find(names, route.type->name());
  return found != names.end() ? std::optional<std::size_t>{found - names.begin()} : std::nullopt;
}

/// From the replica or the interpolation. `leaving` is in its despawn callback, and no longer in the world.
template <class World, class Entity>
std::optional<FieldView> componentIn(const World& world, const Entity* leaving, NetId id, std::size_t index) {
  if (id == NetId::MatchState) return world.state().find(index);
  const Entity* entity = leaving && leaving->id() == id ? leaving : world.find(id);
  return entity ? entity->find(index) : std::nullopt;
}

}  // namespace

Source layerOf(std::int32_t layer) {
  if (layer < MW_REPLICA || layer > MW_SHOWN)
    throw std::invalid_argument(std::to_string(layer) + " is not MW_REPLICA, MW_PREDICTED or MW_SHOWN");
  return static_cast<Source>(layer);
}

bool Records::followSchema() {
  if (schema_ == client_.replica().schema()) return schema_ != nullptr;
  routes_ = {};
  inputs_.clear();
  drafts_.clear();
  schema_ = client_.replica().schema();
  if (!schema_) return false;
  for (const TypeInfo& input : schema_->inputs) inputs_.emplace_back(input);
  drafts_.resize(schema_->messages.size());
  return true;
}

void Records::joined(const control::Joined& session) {
  if (std::exchange(matchId_, session.matchId) != session.matchId || !session.reconcile) ++generation_;
  epoch_ = session.epoch;
  if (followSchema()) applyInput();
}

void Records::spawned() {
  if (std::exchange(epoch_, client_.replica().epoch()) != client_.replica().epoch()) ++generation_;
}

void Records::applyInput() {
  Record* held = client_.inputRecord();
  if (!held) return;
  std::ranges::copy(inputs_.at(*client_.session().input).words(), held->words().begin());
  client_.inputRecordChanged();
}

mw_record Records::entity(Source layer, NetId id) const {
  return std::bit_cast<mw_record>(Place{handle_, layer, static_cast<std::uint32_t>(id), generation_});
}

mw_record Records::lentRecord(Source source) const {
  return std::bit_cast<mw_record>(Place{handle_, source, 0, lent.serial});
}

std::optional<mw_record> Records::draft(mw_field type) {
  const Route* found = route({.source = Source::Draft}, type);
  if (!found) return std::nullopt;
  if (!found->steps.empty()) throw std::invalid_argument('"' + pathOf(type) + "\" is a field, not a message");
  Draft& made = drafts_[found->index];
  made.message.emplace(*found->type);
  made.serial = ++lastSerial_;
  return std::bit_cast<mw_record>(
      Place{handle_, Source::Draft, static_cast<std::uint32_t>(found->index), made.serial});
}

const Record& Records::takeDraft(const Place& place) {
  followSchema();
  check(place);
  if (place.source != Source::Draft || place.lists > 0)
    throw std::invalid_argument("the record is not from mw_new_message");
  drafts_[place.id].serial = 0;
  return *drafts_[place.id].message;
}

void Records::check(const Place& place) const {
  switch (place.source) {
    case Source::Replica:
    case Source::Predicted:
    case Source::Shown:
      if (place.serial == generation_ || NetId{place.id} == NetId::MatchState) return;
      throw BadHandle{"the entity's record is from before a reset, or from another match"};
    case Source::Input:
      return;
    case Source::Draft:
      if (place.id < drafts_.size() && place.serial != 0 && place.serial == drafts_[place.id].serial) return;
      throw BadHandle{"the message was sent, or a newer one of its type was made"};
    case Source::Message:
    case Source::State:
    case Source::StepInput:
      if (place.serial != 0 && place.serial == lent.serial) return;
      throw BadHandle{"the record was valid only in its callback"};
  }
  throw BadHandle{"the record's handle is not from this library"};
}

const Route* Records::route(const Place& place, mw_field field) {
  if (!followSchema()) {
    pathOf(field);
    return nullptr;
  }
  const Route& found = routes_.find(*schema_, spaceOf(place.source), field);
  if (found.lists == place.lists) return &found;
  throw std::invalid_argument('"' + pathOf(field) + "\" is inside " + std::to_string(found.lists) +
                              " lists, and the record is inside " + std::to_string(place.lists) +
                              ": each mw_item goes into one");
}

std::optional<FieldView> Records::component(Source layer, NetId id, const Route& route) const {
  if (id == NetId::None) return std::nullopt;
  for (const auto& [names, predictor] : predictions) {
    if (layer == Source::Replica || predictor.entity() != id) continue;
    if (const auto index = indexIn(names, route))
      return layer == Source::Shown ? predictor.shown(*index) : predictor.predicted(*index);
  }
  if (layer == Source::Shown && interpolation)
    return componentIn(*interpolation, lent.hidden, id, route.index);
  return componentIn(client_.replica(), lent.despawned, id, route.index);
}

std::optional<FieldView> Records::find(const Place& place, const Route& route) const {
  check(place);
  std::optional<FieldView> root;
  switch (place.source) {
    case Source::Input:
      root = inputs_[route.index].root();
      break;
    case Source::Draft:
      if (place.id == route.index) root = drafts_[place.id].message->root();
      break;
    case Source::Message:
      if (&lent.message->type() == route.type) root = lent.message->root();
      break;
    case Source::State:
      if (const auto index = indexIn(*lent.components, route)) root = lent.state[*index];
      break;
    case Source::StepInput:
      if (&lent.step->input.info() == &route.type->root) root = lent.step->input;
      break;
    default:
      root = component(place.source, NetId{place.id}, route);
  }
  return root ? std::optional{route.follow(*root, place.item)} : std::nullopt;
}

}  // namespace matchwood::c_api
