#include "matchwood/server/lag_compensation.hpp"

#include <unordered_map>

#include "match/simulation.hpp"
#include "match/stage_memory.hpp"
#include "matchwood/protocol/blend.hpp"
#include "matchwood/protocol/native.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::chrono::seconds longestRewind{5};

/// Before, from, to and after.
using PastValues = std::array<PastValue, 4>;

PastValues shifted(PastValues values, std::size_t bytes) {
  for (PastValue& past : values) {
    if (past.value) past.value = static_cast<const std::byte*>(past.value) + bytes;
  }
  return values;
}

bool holdsFloats(const Member& member) {
  return isFloat(member.native) || std::ranges::any_of(member.children, holdsFloats);
}

/// Appends bytes that are the same for equal keys, which are integers, text, and structs and arrays of them.
void spellKey(const Member& key, const std::byte* parent, std::string& out) {
  const std::byte* at = parent + key.offset;
  if (key.native == Native::String) {
    const auto& text = *reinterpret_cast<const std::string*>(at);
    out.append(std::to_string(text.size())).append(":").append(text);
  } else if (key.children.empty()) {
    out.append(reinterpret_cast<const char*>(at), key.size);
  }
  for (std::size_t item = 0; item < (key.native == Native::Array ? key.arrayLength : 1); ++item) {
    for (const Member& child : key.children) spellKey(child, at + item * child.size, out);
  }
}

/// A map's values, by key.
std::unordered_map<std::string, const std::byte*> valuesIn(const Member& map, const void* at) {
  std::vector<const void*> items;
  if (at) map.keyed->list(at, items);
  const Member& entry = map.children.front();
  std::unordered_map<std::string, const std::byte*> values;
  for (const void* item : items) {
    std::string key;
    spellKey(entry.children.front(), static_cast<const std::byte*>(item), key);
    values.emplace(std::move(key), static_cast<const std::byte*>(item) + entry.children.back().offset);
  }
  return values;
}

/// The options of a vector or a collection hold for its items, unless they have their own.
const FieldOptions& optionsOf(const Member& item, const FieldOptions& outer) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): both are parts of a game's declarations
  return item.options.angleSteps || item.options.step ? item.options : outer;
}

/// Blends one value into another, member by member.
struct PastBlend {
  double tick, share;

  void number(const Member& member, const FieldOptions& options, const PastValues& around,
              std::byte* out) const {
    const auto point = [&](const PastValue& past) -> std::optional<blend::Point> {
      if (!past.value) return std::nullopt;
      return blend::Point{past.tick, loadFloat(member.native, past.value)};
    };
    const blend::Point from = *point(around[1]);
    const blend::Point to = *point(around[2]);
    const double change =
        options.angleSteps ? blend::angleBetween(from.value, to.value) : to.value - from.value;
    const bool jumps = !options.angleSteps && std::abs(change) > blend::leastJump(options.step.value_or(0)) &&
                       blend::isJump(point(around[0]), from, to, point(around[3]));
    if (!jumps) storeFloat(member.native, from.value + share * change, out);
  }

  void rotation(const Member& member, const PastValues& around, std::byte* out) const {
    std::array<blend::Rotation, 2> ends{};
    for (std::size_t axis = 0; axis < member.children.size(); ++axis) {
      const Member& child = member.children[axis];
      for (const std::size_t end : {0, 1})
        ends[end][axis] = loadFloat(child.native, shifted(around, child.offset)[1 + end].value);
    }
    const blend::Rotation between = blend::slerp(ends[0], ends[1], share);
    for (std::size_t axis = 0; axis < between.size(); ++axis) {
      storeFloat(member.children[axis].native, between[axis], out + member.children[axis].offset);
    }
  }

  void list(const Member& member, const FieldOptions& options, const PastValues& around,
            std::byte* out) const {
    const ListAccess& access = *member.list;
    const Member& item = member.children.front();
    const std::size_t size = access.size(out);
    auto* items = static_cast<std::byte*>(access.resize(out, size));
    for (std::size_t index = 0; index < std::min(size, access.size(around[2].value)); ++index) {
      PastValues lists = around;
      for (PastValue& past : lists)
        past.value = past.value && index < access.size(past.value) ? access.data(past.value) : nullptr;
      any(item, optionsOf(item, options), shifted(lists, index * item.size), items + index * item.size);
    }
  }

  void map(const Member& member, const FieldOptions& options, const PastValues& around,
           std::byte* out) const {
    const Member& value = member.children.front().children.back();
    const auto in = [&](std::size_t time) { return valuesIn(member, around[time].value); };
    const std::array maps{in(0), in(1), in(2), in(3)};
    for (const auto& [key, place] : valuesIn(member, out)) {
      PastValues values = around;
      for (std::size_t time = 0; time < maps.size(); ++time) {
        const auto found = maps[time].find(key);
        values[time].value = found != maps[time].end() ? found->second : nullptr;
      }
      if (values[1].value && values[2].value)
        any(value, optionsOf(value, options), values, const_cast<std::byte*>(place));
    }
  }

  void variant(const Member& member, PastValues around, std::byte* out) const {
    const std::size_t index = member.variant->held(out).first;
    for (PastValue& past : around) {
      if (!past.value) continue;
      const auto [then, held] = member.variant->held(past.value);
      past.value = then == index ? held : nullptr;
    }
    const Member& held = member.children[index];
    if (around[2].value)
      any(held, held.options, around, static_cast<std::byte*>(member.variant->choose(out, index)));
  }

  /// Keys never blend, and neither does what is there at only one of the two ticks.
  void any(const Member& member, const FieldOptions& options, const PastValues& around,
           std::byte* out) const {
    if (isFloat(member.native)) return number(member, options, around, out);
    if (member.native == Native::Set || !holdsFloats(member)) return;
    if (member.native == Native::Quaternion) return rotation(member, around, out);
    if (member.list) return list(member, options, around, out);
    if (member.keyed) return map(member, options, around, out);
    if (member.variant) return variant(member, around, out);
    const bool isArray = member.native == Native::Array;
    for (std::size_t index = 0; index < (isArray ? member.arrayLength : member.children.size()); ++index) {
      const Member& child = member.children[isArray ? 0 : index];
      const std::size_t offset = isArray ? index * child.size : child.offset;
      any(child, member.native == Native::Struct ? child.options : optionsOf(child, options),
          shifted(around, offset), out + offset);
    }
  }
};

}  // namespace

Rewinder::Rewinder(const Match& match, const LagOptions& options, const PastAccess& access)
    : match_(&match),
      maxTicks_(static_cast<double>(options.maxRewind.count()) * match.game().ticksPerSecond() / 1000) {
  if (options.maxRewind.count() < 0 || options.maxRewind > longestRewind) {
    throw std::invalid_argument("maxRewind is from 0 to 5 s");
  }
  match.simulation_->reach().notePast(access);
  if (findType(match.game().components(), attaching::shapeName))
    riders_ = std::make_shared<WorldRiders>(match);
}

void Rewinder::captureRiders() {
  if (auto* memory = riders_ ? match_->world().tryGet<StageMemory>() : nullptr)
    memory->capture(*match_, *riders_, depth());
}

void Rewinder::placeAsSeen(PlayerId viewer, Entity entity, double tick, const std::type_info& type,
                           void* value) const {
  if (!riders_ || type != riders_->positionType() || maxTicks_ == 0) return;
  const auto* memory = std::as_const(match_->world()).tryGet<StageMemory>();
  if (!memory) return;
  if (const auto place = memory->seen(*match_, *riders_, viewer, entity, tick, riders_->read(value)))
    riders_->write(*place, value);
}

double Rewinder::bounded(double tick) const {
  const auto now = static_cast<double>(match_->tick());
  return std::isnan(tick) ? now : std::clamp(tick, now - maxTicks_, now);
}

// One more than a rewind can reach, to tell whether the oldest motion is a teleport.
std::size_t Rewinder::depth() const { return static_cast<std::size_t>(std::ceil(maxTicks_)) + 2; }

const Member* Rewinder::membersOf(const std::type_info& type) const {
  const TypeRegistry& types = match_->game().registry();
  const std::optional<std::size_t> component = types.findComponent(type);
  return component ? &types.typeOf(*component).root : nullptr;
}

void Rewinder::blend(const Member& member, const PastValues& around, double tick, void* out) {
  const PastBlend between{tick, (tick - around[1].tick) / (around[2].tick - around[1].tick)};
  between.any(member, member.options, around, static_cast<std::byte*>(out));
}

}  // namespace matchwood::hosting
