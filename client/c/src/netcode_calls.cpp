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
    predictor.onCorrection([&session](const Correction& correction) {
      session.emit({.number = static_cast<std::int64_t>(correction.tick),
                    .distance = correction.distance,
                    .kind = MW_EVENT_CORRECTION});
    });
    predictor.onSpawnSettled([&session](std::int64_t key, NetId entity) {
      session.emit({.number = key, .kind = MW_EVENT_SETTLED, .entity = static_cast<mw_entity>(entity)});
    });
    session.records.predictions.push_back({components, std::move(predictor)});
  });
}

mw_status mw_follow(mw_client client, mw_entity entity) {
  return withSession(client, [&](Session& session) {
    if (session.records.predictions.empty()) throw std::logic_error("the client does not predict");
    for (Predicted& predicted : session.records.predictions) predicted.predictor.follow(NetId{entity});
  });
}

mw_status mw_expect_spawn(mw_record state, int64_t key, bool* is_new) {
  return withSession(state.client, [&](Session& session) {
    const Lent& lent = session.records.lent;
    const auto place = std::bit_cast<Place>(state);
    if (!lent.step || place.source != Source::State || place.serial != lent.serial)
      throw BadHandle{"the record is not the state of a step that is running"};
    bool& result = required(is_new, "is_new");
    result = lent.step->spawn(key);
  });
}
