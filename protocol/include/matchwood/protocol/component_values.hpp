// The components of one entity, in as little memory as they need.
#pragma once

#include "matchwood/protocol/schema.hpp"

namespace matchwood {

/// Each component has two words before its own: its number with its count of boxes, and its count of words.
class ComponentValues {
 public:
  struct Entry {
    std::uint32_t component;
    ValueAt value;
  };

  class Iterator {
   public:
    explicit Iterator(ValueAt at) : at_(at) {}
    Entry operator*() const { return {at_.words[0] % mostNumbers, {at_.words + headerWords, at_.boxes}}; }
    Iterator& operator++() {
      at_ = {at_.words + headerWords + at_.words[1], at_.boxes + at_.words[0] / mostNumbers};
      return *this;
    }
    bool operator==(const Iterator& other) const { return at_.words == other.at_.words; }

   private:
    ValueAt at_;
  };

  /// Numbers must rise. It gives zeros to be filled in, and ends the pointers to the others.
  MutableAt append(std::uint32_t component, std::uint32_t words = 0, std::uint32_t boxes = 0) {
    const std::size_t start = all_.words.size();
    all_.words.resize(start + headerWords + words);
    all_.words[start] = component + boxes * mostNumbers;
    all_.words[start + 1] = words;
    if (boxes > 0) all_.boxes.resize(all_.boxes.size() + boxes);
    return {all_.words.data() + start + headerWords, all_.boxes.data() + all_.boxes.size() - boxes};
  }
  MutableAt append(std::uint32_t component, const FieldInfo& root) {
    return append(component, root.words, root.boxes);
  }
  void clear() {
    all_.words.clear();
    all_.boxes.clear();
  }
  std::span<BoxRef> boxes() { return all_.boxes; }

  [[nodiscard]] Iterator begin() const { return Iterator{all_.at()}; }
  [[nodiscard]] Iterator end() const { return Iterator{all_.words.data() + all_.words.size()}; }
  [[nodiscard]] std::optional<ValueAt> find(std::size_t component) const {
    for (const Entry entry : *this) {
      if (entry.component == component) return entry.value;
    }
    return std::nullopt;
  }
  /// For writing to a value that it gave.
  MutableAt writable(ValueAt own) { return {const_cast<Word*>(own.words), const_cast<BoxRef*>(own.boxes)}; }
  [[nodiscard]] const Word* memory() const { return all_.words.data(); }
  /// Boxes count as equal only when they are shared.
  bool operator==(const ComponentValues&) const = default;

 private:
  static constexpr std::size_t headerWords = 2;
  /// A replica also notes which components are streamed, under numbers past the schema's.
  static constexpr Word mostNumbers = 2 * maxComponentTypes;

  Quantized all_;
};

}  // namespace matchwood
