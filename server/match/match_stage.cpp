#include "matchwood/server/match_stage.hpp"

#include "match/stage_memory.hpp"
#include "matchwood/protocol/field_path.hpp"

namespace matchwood {
namespace {

attaching::Shape poseShapeOf(const ComponentInfo& info, const StageOptions& options) {
  const auto refuse = [&](const std::string& need) {
    throw std::invalid_argument("declareStage cannot use \"" + info.name() + "\": it needs " + need);
  };
  const std::vector<FieldInfo>& fields = info.root.children;
  const auto vector = std::ranges::find(fields, FieldKind::Vector, &FieldInfo::kind);
  const std::string holder = info.root.find("x") || vector == fields.end() ? "" : '.' + vector->name;
  attaching::Shape shape{.component = info.name()};
  for (std::size_t axis = 0; axis < shape.axes.size(); ++axis) {
    const std::string path = holder + '.' + "xyz"[axis];
    const FieldInfo* number = placeIn(info.root, path).field;
    if (number && number->isFloat()) shape.axes.at(axis) = path;
  }
  if (shape.axes[0].empty() || shape.axes[1].empty() || info.matchWide)
    refuse("a component with the floats x and y, or with a vector of floats");

  const auto turns = [](const FieldInfo& each) {
    return each.kind == FieldKind::Angle || each.kind == FieldKind::Quaternion;
  };
  const auto first = std::ranges::find_if(fields, turns);
  const std::string name = options.rotation.value_or(first != fields.end() ? first->name : "");
  if (name.empty()) return shape;
  shape.rotation = '.' + name;
  const FieldInfo* rotation = placeIn(info.root, shape.rotation).field;
  if (!rotation || !turns(*rotation)) refuse("a quaternion or an angle called \"" + name + '"');
  if (rotation->kind == FieldKind::Angle) shape.up = shape.axes[2].empty() ? Axis::Z : options.up;
  return shape;
}

/// As fine as the position, and reaching across all of its range.
Field<Attachment, Vec3> localPositionLike(const FieldInfo& root, const attaching::Shape& shape) {
  constexpr double mostSteps = 0x1p31;
  double step = HUGE_VAL;
  double reach = 0;
  for (const std::string& path : shape.axes) {
    if (path.empty()) continue;
    const FieldInfo& axis = *placeIn(root, path).field;
    step = std::min(step, axis.kind == FieldKind::Fixed ? axis.step : 0);
    reach = std::hypot(reach, axis.max - axis.min);
  }
  auto at = field("at", &Attachment::at);
  if (step > 0 && 2 * reach < mostSteps * step) at.range(-std::ceil(reach), std::ceil(reach)).step(step);
  return at;
}

struct Appender final : ValueSink {
  void take(std::span<const Entity> entities, const void* values, std::size_t /*stride*/) override {
    if (out) out->insert(out->end(), entities.begin(), entities.end());
    value = values;
  }
  std::vector<Entity>* out = nullptr;
  const void* value = nullptr;
};

const hosting::InputType& declaredInput(const Game& game, const std::type_info& type) {
  for (const hosting::InputType& input : game.declared().inputs) {
    if (*input.type == type) return input;
  }
  throw std::invalid_argument(std::string{"declare "} + type.name() + " with Game::input first");
}

}  // namespace

void hosting::declareStage(Game& game, const std::type_info& position, const StageOptions& options) {
  const ComponentInfo& info = game.components()[game.registry().componentOf(position, "declareStage()")];
  const attaching::Shape shape = poseShapeOf(info, options);
  const Audience audience = info.audience;  // a base and an offset give the position away
  constexpr double facingStep = 0.0002;
  game.replicate<Attachment>(std::string{attaching::attachmentName},
                             {field("base", &Attachment::base), localPositionLike(info.root, shape),
                              field("facing", &Attachment::facing).step(facingStep)},
                             audience);
  game.predict<Attachment>();
  // No entity has it: its labels tell clients which fields are the pose.
  struct PoseFields {
    enum class Role : std::uint8_t {} role{};
  };
  game.replicate<PoseFields>(std::string{attaching::shapeName},
                             {field("role", &PoseFields::role).labels(shape.labels())});
  StageMemory::declare(game);
}

std::string hosting::sharedInputName(const Game& game, const std::type_info& input) {
  return attaching::sharedInputName(declaredInput(game, input).codec.type().name());
}

void runStage(Match& match, std::function<void(Stage&)> step) {
  using hosting::StageMemory;
  World& world = match.world();
  const auto stage = std::make_shared<MatchStage>(match);
  if (step) {
    world.registerSystem("stage", [stage, body = std::move(step)](World& /*all of it*/) {
      stage->carry();
      body(*stage);
      stage->carry();
    });
  }
  if (world.tryGet<StageMemory>()) return;
  world.bindResource(StageMemory{});
  world.registerSystem(Schedule::Last, "carry", [stage](World& /*all of it*/) { stage->carry(); });
  match.onMessage<hosting::PredictionClaims>([&world](Player& from, const hosting::PredictionClaims& claims) {
    world.get<StageMemory>().claim(from, claims);
  });
}

MatchStage::MatchStage(Match& match)
    : match_(match), riders_(std::make_unique<hosting::WorldRiders>(match)) {}
MatchStage::~MatchStage() = default;

Entity MatchStage::baseOf(Entity entity) {
  const Entity base = riders_->baseOf(entity);
  return match_.world().alive(base) ? base : Entity{};
}

std::optional<Pose> MatchStage::poseOf(Entity entity) {
  const std::optional<attaching::Place> place = riders_->carry(entity);
  return place ? std::optional{attaching::poseOf(*place)} : std::nullopt;
}

bool MatchStage::setBase(Entity rider, Entity base, const std::optional<Pose>& local) {
  return riders_->attach(rider, base, local);
}

void MatchStage::carry() {
  carried_.clear();
  match_.world().query<const Attachment>().each([this](Entity rider, const Attachment& held) {
    if (held.base) carried_.push_back(rider);
  });
  for (const Entity rider : carried_) riders_->carry(rider);
}

const RegisteredType& MatchStage::registered(const StageType& type) {
  for (const auto& [asked, found] : known_) {
    if (asked == &type) return *found;
  }
  const TypeRegistry& types = match_.game().registry();
  return *known_.emplace_back(&type, &types.typeOf(types.componentOf(*type.type, "A stage"))).second;
}

void MatchStage::list(const StageType& type, bool /*writes*/, std::vector<Entity>& out) {
  World& world = match_.world();
  const auto first = static_cast<std::ptrdiff_t>(out.size());
  Appender sink;
  sink.out = &out;
  registered(type).access->read(world, sink);
  const auto rank = [&world](Entity entity) {
    const auto* owner = world.tryGet<const Owner>(entity);
    return std::pair{owner ? owner->player : PlayerId::None, entity.index()};
  };
  const auto owned = std::partition(out.begin() + first, out.end(),
                                    [&](Entity entity) { return rank(entity).first == PlayerId::None; });
  std::ranges::sort(owned, out.end(), {}, rank);
}

void* MatchStage::reach(const StageType& type, Entity entity, bool writes) {
  const RegisteredType& found = registered(type);
  if (found.isResource == static_cast<bool>(entity)) return nullptr;
  if (writes) return found.access->findToWrite(match_.world(), entity);
  if (entity) return const_cast<void*>(found.access->find(match_.world(), entity));
  Appender sink;
  found.access->read(match_.world(), sink);
  return const_cast<void*>(sink.value);
}

const void* MatchStage::inputOf(const StageType& type, Entity entity) {
  return declaredInput(match_.game(), *type.type).access->find(match_.world(), entity);
}

}  // namespace matchwood
