#include "presses.hpp"

#include <algorithm>

namespace matchwood::client_detail {
namespace {

/// Each delays the held value by a tick.
constexpr std::size_t maxWaitingPresses = 3;

}  // namespace

Presses::Presses(const FieldInfo& root, std::span<const Word> rest) {
  for (const DiscreteField& field : discreteFields(root)) {
    const std::uint64_t value = field.read(rest);
    fields_.push_back({field, value, value, value, {}});
  }
}

bool Presses::Watched::isPress(std::uint64_t value) const {
  return taken == rest ? value != rest : field.bits > 0 && !hasAllBits(taken, value);
}

bool Presses::Watched::isRelease(std::uint64_t value) const {
  if (pressed == taken || value == pressed) return false;
  if (value == taken || value == rest) return true;
  if (field.bits == 0 || !hasAllBits(pressed, value)) return false;
  // A small number that counts down loses bits too, and must not lag for it.
  return hasAllBits(taken, value) || (field.bits >= 32 && !hasAllBits(taken | value, pressed));
}

void Presses::note(std::span<const Word> held) {
  for (Watched& watched : fields_) {
    const std::uint64_t value = watched.field.read(held);
    if (watched.isRelease(value)) {
      const auto covers = [&](std::uint64_t press) {
        return watched.field.bits >= 32 ? hasAllBits(press, watched.pressed) : press == watched.pressed;
      };
      if (watched.waiting.size() < maxWaitingPresses && std::ranges::none_of(watched.waiting, covers))
        watched.waiting.push_back(watched.pressed);
    }
    watched.pressed = watched.isPress(value) ? value : watched.taken;
  }
}

void Presses::apply(std::span<Word> input) {
  for (Watched& watched : fields_) {
    const std::uint64_t held = watched.field.read(input);
    std::uint64_t value = held;
    if (!watched.waiting.empty()) {
      value = watched.waiting.front();
      watched.waiting.erase(watched.waiting.begin());
      watched.field.write(input, value);
    }
    if (value == held) watched.taken = watched.pressed = held;
  }
}

}  // namespace matchwood::client_detail
