#include "activity.hpp"

#include <cstring>

namespace matchwood {
namespace ecs_detail {

PackedName packName(std::string_view name) {
  PackedName packed{};
  name.copy(reinterpret_cast<char*>(packed.data()), sizeof packed - 1);
  return packed;
}

void SharedName::copyTo(char* text) const noexcept {
  for (std::size_t i = 0; i < nameWords; ++i) {
    const std::uint64_t word = words_[i].load(std::memory_order_relaxed);
    std::memcpy(text + i * sizeof word, &word, sizeof word);
  }
}

Activity ActivitySlot::read() const noexcept {
  Activity activity;
  scene.copyTo(activity.scene);
  system.copyTo(activity.system);
  activity.tick = tick.load(std::memory_order_relaxed);
  activity.tasks = tasks.load(std::memory_order_relaxed);
  return activity;
}

}  // namespace ecs_detail

Activity currentActivity() noexcept {
  const ecs_detail::ActivitySlot* slot = ecs_detail::thisThread.activity;
  return slot != nullptr ? slot->read() : Activity{};
}

}  // namespace matchwood
