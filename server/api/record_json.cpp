#include "api/record_json.hpp"

#include <fmt/format.h>

#include <matchwood/protocol/packing.hpp>

#include "api/value_json.hpp"

namespace matchwood::serving {
namespace {

constexpr Paging eventsShown{.limit = 200};
constexpr std::size_t mostBitsShown = std::size_t{8} * 4096;

std::string shortened(std::string_view text) { return fmt::format("{:.512}", text); }

}  // namespace

Json eventJson(const record::Event& event) {
  constexpr std::array kinds{"join",     "drop",    "resume", "leave",  "no_show", "move_failed", "message",
                             "job_done", "command", "pause",  "queued", "drain",   "close"};
  static_assert(kinds.size() == std::variant_size_v<record::Event>);
  Json json{{"event", kinds[event.index()]}};
  std::visit(
      [&json]<class Event>(const Event& held) {
        if constexpr (requires { held.player; }) json["player"] = held.player;
        if constexpr (requires { held.info; }) json["name"] = held.info.name;
        if constexpr (requires { name(held.reason); }) json["text"] = name(held.reason);
        if constexpr (std::is_same_v<Event, record::MoveFailed>) json["text"] = shortened(held.reason);
        if constexpr (std::is_same_v<Event, record::JobDone>)
          json.update({{"name", held.result.ok ? "ok" : "failed"}, {"text", shortened(held.result.text)}});
        if constexpr (std::is_same_v<Event, record::Command>)
          json.update({{"name", held.name}, {"text", shortened(held.argument)}});
        if constexpr (std::is_same_v<Event, record::Pause>) json["text"] = held.paused ? "paused" : "resumed";
        if constexpr (std::is_same_v<Event, record::Queued>) json["text"] = fmt::format("{} B", held.bytes);
      },
      event);
  return json;
}

Json eventsJson(const Game& game, const TickRecord& record) {
  Json events = Json::array();
  for (const record::Event& event : eventsShown.of(record.events)) {
    events.push_back(eventJson(event));
    const auto* message = std::get_if<record::Message>(&event);
    if (message == nullptr) continue;
    const TypeInfo& type = game.declared().messages[message->type].codec.type();
    events.back()["name"] = type.name();
    Quantized value;
    if (!record.readMessage(*message, type.root, value)) continue;
    if (const std::size_t bits = packedBits(type.root, value.at()); bits > mostBitsShown) {
      events.back()["text"] = fmt::format("{} B, too large to show", bits / 8);
    } else {
      events.back()["value"] = fieldJson({type.root, value.at()});
    }
  }
  return events;
}

std::map<PlayerId, Json> inputsJson(const hosting::InputType* type, const TickRecord& record) {
  std::map<PlayerId, Json> inputs;
  for (const record::Input& input : record.inputs)
    inputs[input.player] = fieldJson({type->codec.type().root, record.words.data() + input.firstWord});
  return inputs;
}

}  // namespace matchwood::serving
