// The calls that turn on interpolation and prediction, and the callbacks that those lead to.
#include <algorithm>
#include <bit>

#include "handles.hpp"

using namespace matchwood;
using namespace matchwood::c_api;

namespace {

/// Zero keeps the default, and a negative number stands for none.
void setTime(std::chrono::milliseconds& time, int32_t given) {
  if (given != 0) time = std::chrono::milliseconds{std::max(given, 0)};
}

InterpolationOptions interpolationOptionsOf(const mw_interpolation& given) {
  InterpolationOptions options{.teleports = textsOf(given.teleports),
                               .detectTeleports = !given.no_teleport_detection,
                               .blended = textsOf(given.blended),
                               .stepped = textsOf(given.stepped)};
  setTime(options.maxExtrapolation, given.max_extrapolation_ms);
  setTime(options.extraDelay, given.extra_delay_ms);
  return options;
}

PredictionOptions predictionOptionsOf(const mw_prediction& given) {
  PredictionOptions options{.teleports = textsOf(given.teleports),
                            .lookAhead = !given.no_look_ahead,
                            .spawnKey = textOf(given.spawn_key),
                            .input = textOf(given.input)};
  setTime(options.smoothing, given.smoothing_ms);
  if (given.snap_distance != 0) options.snapDistance = std::max(0.0, given.snap_distance);
  return options;
}

/// Of `given`, the hooks use only the callbacks and `user`.
PredictorHooks hooksOf(Session& session, const mw_prediction& given) {
  const auto names = std::make_shared<const std::vector<std::string>>(textsOf(given.components));
  PredictorHooks hooks;
  if (given.step) {
    hooks.step = [&session, given, names](PredictionStep& step) {
      Records& records = session.records;
      const Loan loan{records, {.components = names.get(), .state = step.state, .step = &step}};
      const mw_step lent{step.number, records.lentRecord(Source::State),
                         records.lentRecord(Source::StepInput), step.delta, step.replaying};
      if (!session.destroyed) given.step(given.user, &lent);
    };
  }
  if (given.save) {
    hooks.save = [&session, given](std::size_t slot) {
      if (!session.destroyed) given.save(given.user, static_cast<int32_t>(slot));
    };
  }
  if (given.restore) {
    hooks.restore = [&session, given, names](std::optional<std::size_t> slot,
                                             std::span<const FieldRef> state) {
      const Loan loan{session.records, {.components = names.get(), .state = state}};
      const mw_record lent = session.records.lentRecord(Source::State);
      if (!session.destroyed)
        given.restore(given.user, slot ? static_cast<int32_t>(*slot) : MW_NO_SLOT, &lent);
    };
  }
  return hooks;
}

void emitEventsOf(AnyPredictor& predictor, Session& session) {
  predictor.onCorrection([&session](const Correction& correction) {
    session.emit({.number = static_cast<std::int64_t>(correction.tick),
                  .distance = correction.distance,
                  .kind = MW_EVENT_CORRECTION,
                  .entity = static_cast<mw_entity>(correction.entity)});
  });
  predictor.onSpawnSettled([&session](std::int64_t key, NetId entity) {
    session.emit({.number = key, .kind = MW_EVENT_SETTLED, .entity = static_cast<mw_entity>(entity)});
  });
}

/// Runs `body(PredictionStep&, Records&)` for the step whose state that is.
template <class Body>
mw_status inStep(mw_record state, const Body& body) {
  return withSession(state.client, [&](Session& session) {
    const Lent& lent = session.records.lent;
    const auto place = std::bit_cast<Place>(state);
    if (!lent.step || place.source != Source::State || place.serial != lent.serial)
      throw BadHandle{"the record is not the state of a step that is running"};
    return body(*lent.step, session.records);
  });
}

}  // namespace

mw_status mw_interpolate(mw_client client, const mw_interpolation* options) {
  return withSession(client, [&](Session& session) {
    if (session.records.interpolation) throw std::logic_error("the client interpolates already");
    const ClientState state = session.client.state();
    // Entities that are shown already would be shown a second time.
    if (state == ClientState::Playing || !session.client.replica().entities().empty())
      throw std::logic_error("set up interpolation before joining");
    Interpolation& view = session.records.interpolation.emplace(
        session.client, interpolationOptionsOf(options ? *options : mw_interpolation{}));
    view.onSpawn([&session](const InterpolatedEntity& entity) {
      session.emitAbout(MW_EVENT_SHOW, Source::Shown, entity.id());
    });
    view.onMessage([&session](const Record& message, std::uint64_t tick) {
      session.emit({.number = static_cast<std::int64_t>(tick), .kind = MW_EVENT_SHOW_MESSAGE}, message);
    });
    view.onDespawn([&session](const InterpolatedEntity& entity, DespawnReason reason) {
      const Loan loan{session.records, {.hidden = &entity}};
      session.emitAbout(MW_EVENT_HIDE, Source::Shown, entity.id(), reason);
    });
  });
}

mw_status mw_predict(mw_client client, const mw_prediction* options) {
  return withSession(client, [&](Session& session) {
    const mw_prediction& given = required(options, "options");
    const std::vector<std::string> components = textsOf(given.components);
    Predictor predictor{session.client, components, hooksOf(session, given), predictionOptionsOf(given)};
    emitEventsOf(predictor, session);
    session.records.predictions.push_back({components, std::move(predictor)});
  });
}

mw_status mw_follow(mw_client client, mw_entity entity) {
  return withSession(client, [&](Session& session) {
    if (session.records.predictions.empty())
      throw std::logic_error("the client does not predict with mw_predict");
    for (Predicted& predicted : session.records.predictions) predicted.predictor.follow(NetId{entity});
  });
}

mw_status mw_predict_group(mw_client client, const mw_prediction* options, mw_choice choose) {
  return withSession(client, [&](Session& session) {
    const mw_prediction& given = required(options, "options");
    Records& records = session.records;
    if (!records.interpolation)
      throw std::logic_error("a group is shown by interpolation: call mw_interpolate first");
    if (records.group) throw std::logic_error("the client predicts a group already");
    const auto choice = [&session, choose, user = given.user](const ReplicaEntity& entity, bool own) {
      return choose && !session.destroyed ? choose(user, static_cast<mw_entity>(entity.id()), own) : own;
    };
    emitEventsOf(records.group.emplace(*records.interpolation, textsOf(given.components),
                                       hooksOf(session, given), choice, predictionOptionsOf(given)),
                 session);
  });
}

mw_status mw_get_group(mw_client client, mw_entity* entities, size_t capacity, size_t* count) {
  return withSession(client, [&](Session& session) {
    const std::span<mw_entity> into = spanOf(entities, capacity, "entities");
    if (!session.records.group) throw std::logic_error("the client predicts no group");
    const std::span<const NetId> all = session.records.group->entities();
    required(count, "count") = all.size();
    std::ranges::transform(all.first(std::min(capacity, all.size())), into.begin(),
                           [](NetId id) { return static_cast<mw_entity>(id); });
  });
}

mw_status mw_expect_spawn(mw_record state, int64_t key, bool* is_new) {
  return inStep(state, [&](PredictionStep& step, Records&) {
    bool& result = required(is_new, "is_new");
    result = step.spawn(key);
  });
}

mw_status mw_step_tick(mw_record state, uint64_t* tick) {
  return inStep(state, [&](PredictionStep& step, Records&) { required(tick, "tick") = step.tick(); });
}

mw_status mw_step_input(mw_record state, mw_entity entity, mw_record* input) {
  return inStep(state, [&](PredictionStep&, Records& records) {
    required(input, "input") = records.lentRecord(Source::StepInput, NetId{entity});
  });
}

mw_status mw_attach(mw_record state, mw_entity rider, mw_entity base, const mw_pose* local) {
  return inStep(state, [&](PredictionStep& step, Records&) -> mw_status {
    const auto offset = local ? std::optional{std::bit_cast<Pose>(*local)} : std::nullopt;
    if (step.attach(NetId{rider}, NetId{base}, offset)) return MW_OK;
    return report(MW_ABSENT,
                  {"the rider is not predicted, one of the two has no position, or the base stands on it"});
  });
}

mw_status mw_get_pose(mw_record state, mw_entity entity, mw_pose* pose) {
  return inStep(state, [&](PredictionStep& step, Records&) -> mw_status {
    const std::optional<Pose> found = step.poseOf(NetId{entity});
    required(pose, "pose") = std::bit_cast<mw_pose>(found.value_or(Pose{}));
    return found ? mw_status{MW_OK} : report(MW_ABSENT, {"the entity is not there, or has no position"});
  });
}

mw_status mw_carry(mw_record state) {
  return inStep(state, [](PredictionStep& step, Records&) { step.carry(); });
}
