#include "netcode/step_scene.hpp"

#include "netcode/precision.hpp"

namespace matchwood::client_detail {

void readSharedInput(const ReplicaEntity* entity, const TypeInfo& type, std::vector<Word>& out) {
  thread_local std::string name, of;
  if (name.empty() || of != type.name()) name = attaching::sharedInputName(of = type.name());
  out = type.defaults.words;
  if (const auto shared = entity ? entity->find(name) : std::nullopt)
    convertValue(*shared, {type.root, out.data()});
}

void StepScene::begin(const TypeInfo& type, const Word* input) {
  static const Word nothing = 0;  // for an input without fields
  inputType_ = &type;
  input_ = input ? input : &nothing;
  entities_.clear();
  for (const auto& actor : cast.all()) {
    actor->carriedTo.reset();
    if (actor->working) entities_.push_back(actor->id);
  }
}

void StepScene::end() {
  input_ = nullptr;
  for (const auto& actor : cast.all()) actor->working = nullptr;
}

Actor* StepScene::actorOf(NetId id) const {
  Actor* actor = cast.find(id);
  return actor && actor->working ? actor : nullptr;
}

std::optional<FieldView> StepScene::stored(NetId id, std::size_t component) {
  const Actor* actor = actorOf(id);
  if (const StateLayout::Part* part = actor ? cast.layout.partOf(component) : nullptr)
    return actor->has[part->index] ? std::optional<FieldView>{part->in(actor->working)} : std::nullopt;
  hasReadReplica = true;
  const ReplicaEntity* entity = id == NetId::MatchState ? &replica.state() : replica.find(id);
  return entity ? entity->find(component) : std::nullopt;
}

std::optional<FieldView> StepScene::find(NetId id, std::size_t component) {
  const std::optional<FieldView> found = stored(id, component);
  const StateLayout::Part* position = cast.layout.position;
  const Entity handle = remoteHandle(id);
  if (!found || !position || component != position->component || actorOf(id) || !baseOf(handle)) return found;
  // It is not predicted, but what it rides on may be.
  otherPosition_.resize(position->type->words());
  const FieldRef carried{position->type->root, otherPosition_.data()};
  convertValue(*found, carried);
  pose().write(*carry(handle), carried);
  return carried;
}

std::optional<FieldRef> StepScene::edit(NetId id, std::size_t component) {
  const StateLayout::Part* part = cast.layout.partOf(component);
  if (!part) {
    throw std::logic_error("the step changes \"" + replica.schema()->components[component].name() +
                           "\", which is not among the predicted components");
  }
  Actor* actor = actorOf(id);
  return actor && actor->has[part->index] ? std::optional{part->in(actor->working)} : std::nullopt;
}

FieldView StepScene::inputOf(NetId id) {
  if (const Actor* actor = cast.find(id))
    return {inputType_->root, actor->own ? input_ : actor->input.data()};
  hasReadReplica = true;
  const ReplicaEntity* entity = replica.find(id);
  if (entity && cast.layout.isOwn(*entity)) return {inputType_->root, input_};
  readSharedInput(entity, *inputType_, otherInput_);
  return {inputType_->root, otherInput_.data()};
}

const PoseWords& StepScene::pose() const {
  if (!cast.layout.pose) throw std::logic_error("the server has not called declareStage");
  return *cast.layout.pose;
}

bool StepScene::setBase(Entity rider, Entity base, const std::optional<Pose>& local) {
  if (!cast.layout.position)
    throw std::logic_error("to attach, predict \"" + shape().component + "\" in a group");
  return attach(rider, base, local);
}

std::optional<Pose> StepScene::poseOf(Entity entity) {
  const std::optional<attaching::Place> place = carry(entity);
  return place ? std::optional{attaching::poseOf(*place)} : std::nullopt;
}

void StepScene::carryAll() {
  if (!cast.layout.position) return;
  for (const NetId id : entities_) {
    if (baseOf(remoteHandle(id))) carry(remoteHandle(id));
  }
}

std::optional<attaching::Place> StepScene::readPlace(Entity entity) {
  const std::optional<FieldView> position = stored(netIdOf(entity), pose().component);
  return position ? std::optional{pose().read(*position)} : std::nullopt;
}

std::optional<Attachment> StepScene::readAttachment(Entity entity) {
  const std::optional<FieldView> found = stored(netIdOf(entity), pose().attachment);
  if (!found) return std::nullopt;
  Attachment held = attachmentIn(*found);
  const Actor* actor = actorOf(netIdOf(entity));
  held.wasCarried = actor && actor->carriedTo;
  if (held.wasCarried) held.carriedTo = *actor->carriedTo;
  return held;
}

bool StepScene::moves(Entity entity) const { return cast.layout.position && actorOf(netIdOf(entity)); }

void StepScene::writePlace(Entity entity, const attaching::Place& place) {
  pose().write(place, *edit(netIdOf(entity), pose().component));
}

void StepScene::writeAttachment(Entity entity, const Attachment& held) {
  setAttachment(held, *edit(netIdOf(entity), pose().attachment));
  actorOf(netIdOf(entity))->carriedTo = held.wasCarried ? std::optional{held.carriedTo} : std::nullopt;
}

}  // namespace matchwood::client_detail
