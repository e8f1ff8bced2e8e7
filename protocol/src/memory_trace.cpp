// Tells whether an object's collections have changed, from their bytes alone. Padding and undeclared members
// of items count too, so it may see a change that quantizing does not, and never the other way round.
#include <algorithm>
#include <cstring>

#include "codec_steps.hpp"

namespace matchwood::codec_detail {
namespace {

class Tracer {
 public:
  explicit Tracer(MemoryTrace& trace) : trace_(trace) {}

  void step(const Step& step, const char* parent) {
    const char* at = parent + step.offset;
    if (step.isPlain) {
      bytes(at, step.size);
    } else if (step.native == Native::String) {
      const auto& text = *reinterpret_cast<const std::string*>(at);
      bytes(text.data(), number(text.size()));
    } else if (step.variant) {
      const auto [index, held] = step.variant->held(at);
      item(step.inner[number(index)], held);
    } else if (step.keyed) {
      keyed(step, at);
    } else if (step.list) {
      items(step, static_cast<const char*>(step.list->data(at)), number(step.list->size(at)));
    } else {
      items(step, at, step.field->count);
    }
  }

  bool finish() {
    differs_ |= matched_ != trace_.size();
    trace_.resize(matched_);
    if (trace_.capacity() > 2 * trace_.size()) trace_.shrink_to_fit();
    return differs_;
  }

 private:
  void bytes(const void* from, std::size_t size) {
    if (size == 0) return;
    if (differs_ || size > trace_.size() - matched_ ||
        std::memcmp(trace_.data() + matched_, from, size) != 0) {
      differs_ = true;
      if (matched_ + size > trace_.size()) trace_.resize(matched_ + size);
      std::memcpy(trace_.data() + matched_, from, size);
    }
    matched_ += size;
  }

  std::size_t number(std::size_t value) {
    const auto narrow = static_cast<std::uint32_t>(value);
    bytes(&narrow, sizeof narrow);
    return value;
  }

  void item(const Step& of, const void* at) {
    for (const Step& each : of.inner) step(each, static_cast<const char*>(at));
  }

  void items(const Step& of, const char* first, std::size_t count) {
    if (std::ranges::all_of(of.inner, &Step::isPlain)) return bytes(first, count * of.itemSize);
    for (std::size_t index = 0; index < count; ++index) item(of, first + index * of.itemSize);
  }

  void keyed(const Step& of, const char* at) {
    // One list serves as a stack for maps inside maps.
    thread_local std::vector<const void*> listed;
    const std::size_t first = listed.size();
    of.keyed->list(at, listed);
    const std::size_t count = number(listed.size() - first);
    for (std::size_t index = 0; index < count; ++index)
      items(of, static_cast<const char*>(listed[first + index]), 1);
    listed.resize(first);
  }

  MemoryTrace& trace_;
  std::size_t matched_ = 0;
  bool differs_ = false;
};

}  // namespace

bool retrace(const std::vector<Step>& steps, const char* object, MemoryTrace& trace) {
  Tracer tracer{trace};
  for (const Step& step : steps) {
    if (step.field->boxes > 0 && !step.once) tracer.step(step, object);
  }
  return tracer.finish();
}

}  // namespace matchwood::codec_detail
