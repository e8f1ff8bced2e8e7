// Predicts any entities that the client sees, and rolls them back as one, with the step that the server runs.
//
//   mw::Interpolation view{client};
//   mw::GroupPrediction<Controls, Body> group{view, step, [](const mw::ReplicaEntity& entity, bool own) {
//     return own || entity.has<Crate>();
//   }};
//   client.poll(now);
//   view.each<Body>([](const mw::InterpolatedEntity&, const Body& body) { draw(body); });
//
// The view shows those entities as predicted, and hands each over without a jump as it comes and goes.
#pragma once

#include "matchwood/client/interpolation.hpp"
#include "matchwood/client/predictor.hpp"
#include "matchwood/replication/stage.hpp"

namespace matchwood {

namespace client_detail {
class HandOver;
class TypedStage;
}  // namespace client_detail

/// By the schema alone, for bindings and tools. A C++ game uses `GroupPrediction`.
class GroupPredictor : public AnyPredictor {
 public:
  /// Asked at each snapshot about each entity that has one of the components. By default, it gives `own`.
  using Choice = std::function<bool(const ReplicaEntity& entity, bool own)>;

  /// `components` are what the step changes, and "attachment" is implied. `restore` is given no state: it
  /// reads `entities` and `predicted`.
  GroupPredictor(Interpolation& view, std::vector<std::string> components, PredictorHooks hooks,
                 Choice choice = {}, PredictionOptions options = {});

  /// One that is no longer chosen stays until it has been handed back.
  [[nodiscard]] std::span<const NetId> entities() const;
  [[nodiscard]] bool predicts(NetId entity) const;
  /// After the newest input, without smoothing. Nothing unless both entity and component are predicted.
  [[nodiscard]] std::optional<FieldView> predicted(NetId entity, std::string_view component) const;

  /// For state outside the components: see `PredictorHooks`.
  struct Outside {
    std::function<void(std::size_t slot)> save;
    std::function<void(std::optional<std::size_t> slot, Stage&)> restore;
  };

 protected:
  struct Typed {
    const std::type_info* input;
    std::vector<const std::type_info*> components;
    std::function<void(Stage&)> step;
    Outside outside;
  };
  GroupPredictor(const Typed& typed, Interpolation& view, Choice choice, PredictionOptions options);
  bool read(NetId entity, const StageType& type, void* value) const;

 private:
  GroupPredictor(const std::shared_ptr<client_detail::TypedStage>& stage, Interpolation& view, Choice choice,
                 PredictionOptions options);

  std::shared_ptr<client_detail::HandOver> handOver_;
  std::shared_ptr<client_detail::TypedStage> stage_;
};

/// `Ts` are the components that the step changes. Declare the input, and all that it reads, to the client
/// first.
template <class Input, class... Ts>
class GroupPrediction : public GroupPredictor {
 public:
  GroupPrediction(Interpolation& view, std::function<void(Stage&)> step, Choice choice = {},
                  PredictionOptions options = {}, Outside outside = {})
      : GroupPredictor({&typeid(Input), {&typeid(Ts)...}, std::move(step), std::move(outside)}, view,
                       std::move(choice), std::move(options)) {}

  template <class T>
  [[nodiscard]] std::optional<T> predicted(NetId entity) const {
    static_assert((std::is_same_v<T, Ts> || ...), "name one of the predicted components");
    T value{};
    return read(entity, stageType<T>, &value) ? std::optional{std::move(value)} : std::nullopt;
  }
};

}  // namespace matchwood
