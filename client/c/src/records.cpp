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
const Entity* entityIn(const World& world, const Entity* leaving, NetId id) {
  if (id == NetId::MatchState) return &world.state();
  return leaving && leaving->id() == id ? leaving : world.find(id);
}

template <class World, class Entity>
std::optional<FieldView> componentIn(const World& world, const Entity* leaving, NetId id, std::size_t index) {
  const Entity* entity = entityIn(world, leaving, id);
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

mw_record Records::lentRecord(Source source, NetId id) const {
  return std::bit_cast<mw_record>(
      Place{handle_, source, static_cast<std::uint32_t>(id), lent.serial, source == Source::Item ? 1U : 0U});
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
    case Source::Item:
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
  // In the step of one entity, what other predictions have is still read from those.
  const bool isStaged = layer == Source::Predicted && lent.step != nullptr;
  if (isStaged &&
      (lent.state.empty() || (lent.step->entities().front() == id && indexIn(*lent.components, route))))
    return lent.step->find(id, route.type->name());
  if (const auto found =
          layer == Source::Predicted && group ? group->predicted(id, route.type->name()) : std::nullopt)
    return found;
  for (const auto& [names, predictor] : predictions) {
    if (layer == Source::Replica || predictor.entity() != id) continue;
    if (const auto index = indexIn(names, route))
      return layer == Source::Shown ? predictor.shown(*index) : predictor.predicted(*index);
  }
  if (layer == Source::Shown && interpolation)
    return componentIn(*interpolation, lent.hidden, id, route.index);
  return componentIn(client_.replica(), lent.despawned, id, route.index);
}

std::optional<FieldView> Records::rootOf(const Place& place, const Route& route) const {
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
      if (const auto index = indexIn(*lent.components, route); index && !lent.state.empty())
        root = lent.state[*index];
      break;
    case Source::StepInput:
      if (&lent.step->input.info() == &route.type->root)
        root = place.id == 0 ? lent.step->input : lent.step->inputOf(NetId{place.id});
      break;
    default:
      root = component(place.source, NetId{place.id}, route);
  }
  return root;
}

std::optional<FieldView> Records::inLentItem(const Place& place, const Route& route) const {
  if (!lent.item) throw BadHandle{"the record is no item of an event"};
  const FieldView part = place.id == 0 ? lent.item->value : lent.item->previous.value_or(lent.item->value);
  // Only structs lead to a collection that is watched.
  const FieldInfo* collection = &route.type->root;
  std::size_t done = 0;
  while (!collection->hasItems()) collection = &collection->children[route.steps[done++].member];
  const FieldInfo& item = collection->children.front();
  const FieldInfo& value = collection->kind == FieldKind::Map ? item.children.back() : item;
  if (&value != &part.info()) return std::nullopt;
  const ValueAt at =
      &value == &item ? part.at() : ValueAt{part.at().words - value.offset, part.at().boxes - value.firstBox};
  return route.follow({item, at, &client_.replica().refs()}, place.item, done + 1);
}

std::optional<FieldView> Records::find(const Place& place, const Route& route) const {
  check(place);
  if (place.source == Source::Item) return inLentItem(place, route);
  const std::optional<FieldView> root = rootOf(place, route);
  return root ? route.follow(*root, place.item) : std::nullopt;
}

std::optional<FieldRef> Records::reach(const Place& place, const Route& route) {
  check(place);
  if (place.source == Source::Predicted && lent.step) {
    const std::optional<FieldRef> own = lent.step->edit(NetId{place.id}, route.type->name());
    return own ? std::optional{route.reach(*own, place.item)} : std::nullopt;
  }
  const bool stepping = place.source == Source::State && lent.step != nullptr;
  if (place.source != Source::Input && place.source != Source::Draft && !stepping)
    throw std::invalid_argument("only the input, a new message and a step's state can be written");
  const std::optional<FieldView> root = rootOf(place, route);
  if (!root) return std::nullopt;
  // These three own their roots, though not what is in their boxes.
  const MutableAt own{const_cast<Word*>(root->at().words), const_cast<BoxRef*>(root->at().boxes)};
  return route.reach({root->info(), own}, place.item);
}

std::optional<mw_record> Records::previousItem(Place place) const {
  check(place);
  if (place.source != Source::Item || !lent.item)
    throw std::invalid_argument("the record is not from MW_EVENT_ITEM");
  place.id = 1;
  return lent.item->previous ? std::optional{std::bit_cast<mw_record>(place)} : std::nullopt;
}

template <class Read>
auto Records::aboutEntity(const Place& place, const Read& read) const {
  check(place);
  if (place.source > Source::Shown || place.lists > 0) throw std::invalid_argument("the record is no entity");
  const auto about = [&](const auto* entity) { return entity ? std::optional{read(*entity)} : std::nullopt; };
  if (place.source == Source::Shown && interpolation)
    return about(entityIn(*interpolation, lent.hidden, NetId{place.id}));
  return about(entityIn(client_.replica(), lent.despawned, NetId{place.id}));
}

std::optional<NetId> Records::parentOf(const Place& place) const {
  return aboutEntity(place, [](const auto& entity) { return entity.parent(); });
}

std::optional<std::vector<NetId>> Records::childrenOf(const Place& place) const {
  return aboutEntity(place, [](const auto& entity) { return entity.children(); });
}

}  // namespace matchwood::c_api
