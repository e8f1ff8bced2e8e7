// A value in a scenario file, which knows its name and its line and says them when it is wrong.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <matchwood/transport/units.hpp>

namespace matchwood::load {

class Entry {
 public:
  Entry(const toml::node& node, std::string key, const std::string& file)
      : node_{&node}, key_{std::move(key)}, file_{&file} {}

  [[nodiscard]] const toml::node& node() const { return *node_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::string origin() const {
    return fmt::format("{}:{}", *file_, std::max<toml::source_index>(1, node_->source().begin.line));
  }
  [[noreturn]] void fail(std::string_view why) const {
    throw std::invalid_argument{fmt::format("{}: {}", origin(), why)};
  }
  [[noreturn]] void mustBe(std::string_view what) const { fail(fmt::format("{} must be {}", key_, what)); }

  [[nodiscard]] std::string text() const {
    return required(node_->value_exact<std::string>(), "text in quotes");
  }
  [[nodiscard]] bool boolean() const { return required(node_->value_exact<bool>(), "true or false"); }

  [[nodiscard]] double number(double low, double high) const {
    const std::optional<double> value = node_->is_number() ? node_->value<double>() : std::nullopt;
    if (!value || !(*value >= low && *value <= high))
      mustBe(fmt::format("a number from {} to {}", low, high));
    return *value;
  }

  [[nodiscard]] std::size_t whole(std::int64_t low, std::int64_t high) const {
    const std::optional<std::int64_t> value = node_->value_exact<std::int64_t>();
    if (!value || *value < low || *value > high)
      mustBe(fmt::format("a whole number from {} to {}", low, high));
    return static_cast<std::size_t>(*value);
  }

  [[nodiscard]] transport::Duration duration(transport::Duration least = {}) const {
    const transport::Duration time = required(transport::parseDuration(textOrZero()),
                                              R"(a duration with its unit, such as "100ms" or "5m")");
    if (time < least) mustBe("at least " + transport::formatDuration(least));
    return time;
  }

  [[nodiscard]] double share() const {
    return required(transport::parseShare(textOrZero()), R"(from "0%" to "100%")");
  }

  /// The position of its text among `names`.
  [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> names) const {
    const auto* found = std::ranges::find(names, node_->value_or(std::string_view{}));
    if (found == names.end()) mustBe(fmt::format("one of \"{}\"", fmt::join(names, "\", \"")));
    return static_cast<std::size_t>(found - names.begin());
  }

  [[nodiscard]] std::vector<Entry> items() const {
    if (!node_->is_array()) mustBe(fmt::format("a list: write [[{0}]] or {0} = [...]", key_));
    std::vector<Entry> entries;
    for (const toml::node& item : *node_->as_array()) entries.emplace_back(item, "each of " + key_, *file_);
    return entries;
  }

  [[nodiscard]] std::vector<Entry> members() const {
    if (!node_->is_table()) mustBe("a table");
    std::vector<Entry> entries;
    for (const auto& [key, value] : *node_->as_table())
      entries.emplace_back(value, std::string{key.str()}, *file_);
    return entries;
  }

  /// Fails unless it is a table with no other keys.
  void allow(std::initializer_list<std::string_view> keys) const {
    for (const Entry& member : members()) {
      if (std::ranges::count(keys, member.key()) == 0)
        member.fail(
            fmt::format("unknown key {:?}; here there can be {}", member.key(), fmt::join(keys, ", ")));
    }
  }

  [[nodiscard]] std::optional<Entry> find(const std::string& key) const {
    const toml::node* found = node_->is_table() ? node_->as_table()->get(key) : nullptr;
    return found ? std::optional{Entry{*found, key, *file_}} : std::nullopt;
  }

  [[nodiscard]] Entry at(const std::string& key) const {
    const std::optional<Entry> found = find(key);
    if (!found) fail(fmt::format("{} needs the key {:?}", key_, key));
    return *found;
  }

 private:
  template <class T>
  [[nodiscard]] T required(const std::optional<T>& value, std::string_view what) const {
    if (!value) mustBe(what);
    return *value;
  }

  /// Zero needs no unit, and so no quotes.
  [[nodiscard]] std::string textOrZero() const {
    return node_->value_exact<std::int64_t>() == 0 ? "0" : node_->value_or(std::string{});
  }

  const toml::node* node_;
  std::string key_;
  const std::string* file_;
};

}  // namespace matchwood::load
