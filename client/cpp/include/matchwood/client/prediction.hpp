// Moves the player's own entity at once, with the step function that the server runs.
//
//   const auto step = [](Position& at, const Steer& steer, mw::PredictionStep& tick) {
//     move(at, steer, tick.delta);
//   };
//   mw::Prediction<Steer, Position> own{client, step};
//   client.poll(now);
//   if (const auto at = own.shown<Position>()) draw(*at);
//
// Declare the input and the components to the client first. Only declared members carry from step to step.
#pragma once

#include <tuple>

#include "matchwood/client/predictor.hpp"

namespace matchwood {

template <class Input, class... Ts>
class Prediction : public Predictor {
 public:
  /// Advances the components by one tick, as the server does.
  using Step = std::function<void(Ts&..., const Input&, PredictionStep&)>;
  /// For state outside the components: see `PredictorHooks`.
  struct Outside {
    std::function<void(std::size_t slot)> save;
    std::function<void(std::optional<std::size_t> slot, const Ts&...)> restore;
  };

  Prediction(Client& client, Step step, PredictionOptions options = {}, Outside outside = {})
      : Prediction(client, std::make_shared<Typed>(Typed{std::move(step), std::move(outside)}),
                   std::move(options)) {}

  /// After the newest input. Nothing while there is no entity.
  template <class T>
  [[nodiscard]] std::optional<T> predicted() const {
    return decode<T>(Predictor::predicted(indexOf<T>()));
  }
  /// For drawing: between ticks, and with corrections smoothed.
  template <class T>
  [[nodiscard]] std::optional<T> shown() const {
    return decode<T>(Predictor::shown(indexOf<T>()));
  }

 private:
  struct Typed {
    Step step;
    Outside outside;
    std::vector<Codec> codecs;  // the components', then the input's
    std::tuple<Ts...> values;   // kept for the memory of their lists and strings
    Input input;

    void load(std::span<const FieldRef> state) {
      (codecs[indexOf<Ts>()].fromWords(state[indexOf<Ts>()].at(), &std::get<Ts>(values),
                                       &RemoteRefs::plain()),
       ...);
    }
    void run(PredictionStep& tick) {
      load(tick.state);
      codecs.back().fromWords(tick.input.at(), &input, &RemoteRefs::plain());
      step(std::get<Ts>(values)..., input, tick);
      (codecs[indexOf<Ts>()].toWords(&std::get<Ts>(values), tick.state[indexOf<Ts>()].data(),
                                     {&RemoteRefs::plain()}),
       ...);
    }
  };

  Prediction(Client& client, const std::shared_ptr<Typed>& typed, PredictionOptions options)
      : Predictor(client, {client.replica().declarationOf(typeid(Ts)).name()...}, hooksFor(client, typed),
                  std::move(options)),
        typed_(typed) {}

  static PredictorHooks hooksFor(const Client& client, const std::shared_ptr<Typed>& typed) {
    PredictorHooks hooks{.step = [typed](PredictionStep& tick) { typed->run(tick); },
                         .save = typed->outside.save};
    hooks.bind = [typed, &client, declared = client.inputDeclaration(typeid(Input))](
                     std::span<const TypeInfo* const> state, const TypeInfo& input) {
      if (input.name() != declared.name()) return false;
      typed->codecs = {Codec{client.replica().declarationOf(typeid(Ts)), *state[indexOf<Ts>()]}...,
                       Codec{declared, input}};
      return true;
    };
    if (!typed->outside.restore) return hooks;
    hooks.restore = [typed](std::optional<std::size_t> slot, std::span<const FieldRef> state) {
      typed->load(state);
      typed->outside.restore(slot, std::get<Ts>(typed->values)...);
    };
    return hooks;
  }

  template <class T>
  static constexpr std::size_t indexOf() {
    static_assert((std::is_same_v<T, Ts> + ...) == 1, "name one of the predicted components");
    std::size_t index = 0;
    static_cast<void>(((std::is_same_v<T, Ts> || (++index, false)) || ...));
    return index;
  }

  template <class T>
  std::optional<T> decode(const std::optional<FieldView>& view) const {
    if (!view) return std::nullopt;
    T value{};
    typed_->codecs[indexOf<T>()].fromWords(view->at(), &value, &RemoteRefs::plain());
    return value;
  }

  std::shared_ptr<Typed> typed_;
};

}  // namespace matchwood
