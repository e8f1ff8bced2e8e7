#include "netcode/typed_stage.hpp"

#include "matchwood/protocol/items.hpp"

namespace matchwood::client_detail {

TypedStage::TypedStage(const Client& client, const std::type_info& input, std::function<void(Stage&)> step,
                       GroupPredictor::Outside outside)
    : client_(client),
      input_(client.inputDeclaration(input)),
      step_(std::move(step)),
      outside_(std::move(outside)) {}

PredictorHooks TypedStage::hooksOf(const std::shared_ptr<TypedStage>& stage) {
  PredictorHooks hooks{.save = stage->outside_.save};
  hooks.bind = [stage](std::span<const TypeInfo* const> /*state*/, const TypeInfo& input) {
    stage->kinds_.clear();
    if (input.name() != stage->input_.name()) return false;
    stage->inputs_.emplace(Kind{.type = nullptr, .component = 0, .declared = Codec{stage->input_, input}});
    return true;
  };
  if (stage->step_) {
    hooks.step = [stage](PredictionStep& step) {
      stage->begin(&step);
      stage->step_(*stage);
      stage->writeBack();
    };
  }
  if (stage->outside_.restore) {
    hooks.restore = [stage](std::optional<std::size_t> slot, std::span<const FieldRef> /*state*/) {
      stage->begin(nullptr);
      stage->outside_.restore(slot, *stage);
    };
  }
  return hooks;
}

PredictionStep& TypedStage::running() const {
  if (!now_) throw std::logic_error("only a step has a tick, and restore is none");
  return *now_;
}

void TypedStage::begin(PredictionStep* step) {
  now_ = step;
  ++serial_;
  written_.clear();
  positions_.clear();
  constexpr std::size_t untrimmedSlots = 256;
  const std::size_t most = untrimmedSlots + 2 * client_.replica().entities().size();
  const auto trim = [most](Kind& kind) {
    if (kind.slots.size() > most) kind.slots = {};
  };
  std::ranges::for_each(kinds_, trim);
  trim(*inputs_);
}

TypedStage::Kind& TypedStage::kindOf(const StageType& type) {
  for (Kind& known : kinds_) {
    if (known.type == &type) return known;
  }
  const Schema& schema = *client_.replica().schema();
  const Declaration& declaration = client_.replica().declarationOf(*type.type);
  const std::size_t component = placeOf(schema, declaration.name()).component;
  Kind& kind = kinds_.emplace_back(Kind{
      .type = &type, .component = component, .declared = Codec{declaration, schema.components[component]}});
  if (const StateLayout::Part* part = scene->cast.layout.partOf(component)) {
    kind.exact.emplace(declaration, *part->type);
    kind.exactRoot = &part->type->root;
  }
  return kind;
}

void TypedStage::decode(const StageType& type, const FieldView& exact, void* value) {
  kindOf(type).exact->fromWords(exact.at(), value, &RemoteRefs::plain());
}

void TypedStage::load(const Kind& kind, Slot& slot, const FieldView& value) {
  const FieldInfo& root = value.info();
  if (slot.root == &root && sameValue(root, slot.source.at(), value.at())) return;
  if (!slot.object) slot.object = kind.type->make();
  const Codec& codec = &root == kind.exactRoot ? *kind.exact : kind.declared;
  codec.fromWords(value.at(), slot.object.get(), &RemoteRefs::plain());
  copyValue(root, value.at(), slot.source.roomFor(root));
  slot.root = &root;
}

void TypedStage::list(const StageType& type, bool writes, std::vector<Entity>& out) {
  if (writes) {
    std::ranges::transform(scene->entities(), std::back_inserter(out), remoteHandle);
    return;
  }
  const Replica& replica = client_.replica();
  Kind& kind = kindOf(type);
  scene->hasReadReplica = true;
  if (std::exchange(kind.listedAt, replica.stats().stored) != replica.stats().stored) {
    thread_local std::vector<std::pair<PlayerId, NetId>> ranked;
    ranked.clear();
    for (const ReplicaEntity* entity : replica.entities()) {
      if (entity->find(kind.component)) ranked.emplace_back(entity->owner(), entity->id());
    }
    std::ranges::sort(ranked);
    kind.listed.clear();
    for (const auto& [owner, id] : ranked) kind.listed.push_back(remoteHandle(id));
  }
  out.insert(out.end(), kind.listed.begin(), kind.listed.end());
}

void* TypedStage::reach(const StageType& type, Entity entity, bool writes) {
  Kind& kind = kindOf(type);
  const NetId id = entity ? netIdOf(entity) : NetId::MatchState;
  if (writes && !scene->edit(id, kind.component)) return nullptr;
  auto found = kind.slots.find(id);
  if (found == kind.slots.end() || found->second.loadedIn != serial_) {
    const std::optional<FieldView> value = scene->find(id, kind.component);
    if (!value) return nullptr;
    found = kind.slots.try_emplace(id).first;
    load(kind, found->second, *value);
    found->second.loadedIn = serial_;
    const std::optional<PoseWords>& pose = scene->cast.layout.pose;
    if (pose && (kind.component == pose->component || kind.component == pose->attachment))
      positions_.push_back({&kind, id, &found->second});
  }
  Slot& slot = found->second;
  if (writes && std::exchange(slot.writtenIn, serial_) != serial_) written_.push_back({&kind, id, &slot});
  if (writes) slot.root = nullptr;
  return slot.object.get();
}

const void* TypedStage::inputOf(const StageType& type, Entity entity) {
  if (*type.type != *input_.type)
    throw std::invalid_argument("the step reads another input than \"" + input_.name() + '"');
  inputs_->type = &type;
  Slot& slot = inputs_->slots[netIdOf(entity)];
  load(*inputs_, slot, scene->inputOf(netIdOf(entity)));
  return slot.object.get();
}

void TypedStage::writeBack() {
  for (const auto& [kind, id, slot] : written_) {
    kind->exact->toWords(slot->object.get(), scene->edit(id, kind->component)->data(),
                         {&RemoteRefs::plain()});
    slot->root = nullptr;
  }
}

void TypedStage::readRiders() {
  for (const auto& [kind, id, slot] : positions_) load(*kind, *slot, *scene->find(id, kind->component));
  // The step may still hold these, and write to them.
  for (const Use& use : written_) use.slot->root = nullptr;
}

bool TypedStage::setBase(Entity rider, Entity base, const std::optional<Pose>& local) {
  const bool mayChange = local || baseOf(rider) != base;
  if (mayChange) writeBack();
  const bool done = scene->setBase(rider, base, local);
  if (mayChange) readRiders();
  return done;
}

std::optional<Pose> TypedStage::poseOf(Entity entity) {
  writeBack();
  const std::optional<Pose> pose = scene->poseOf(entity);
  if (baseOf(entity)) readRiders();
  return pose;
}

void TypedStage::carry() {
  writeBack();
  scene->carryAll();
  readRiders();
}

}  // namespace matchwood::client_detail
