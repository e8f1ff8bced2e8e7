#include "matchwood/server/lag_compensation.hpp"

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
      any(item, options, shifted(lists, index * item.size), items + index * item.size);
    }
  }

  /// The `options` of a vector, array or list hold for its items.
  void any(const Member& member, const FieldOptions& options, const PastValues& around,
           std::byte* out) const {
    if (isFloat(member.native)) return number(member, options, around, out);
    if (member.native == Native::Quaternion) return rotation(member, around, out);
    if (member.native == Native::List) return list(member, options, around, out);
    const bool isArray = member.native == Native::Array;
    for (std::size_t index = 0; index < (isArray ? member.arrayLength : member.children.size()); ++index) {
      const Member& child = member.children[isArray ? 0 : index];
      const std::size_t offset = isArray ? index * child.size : child.offset;
      any(child, member.native == Native::Struct ? child.options : options, shifted(around, offset),
          out + offset);
    }
  }
};

}  // namespace

Rewinder::Rewinder(const Match& match, const LagOptions& options)
    : match_(&match),
      maxTicks_(static_cast<double>(options.maxRewind.count()) * match.game().ticksPerSecond() / 1000) {
  if (options.maxRewind.count() < 0 || options.maxRewind > longestRewind) {
    throw std::invalid_argument("maxRewind is from 0 to 5 s");
  }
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
