#include <matchwood/service/flag_values.hpp>

#include <matchwood/transport/units.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include <matchwood/service/settings.hpp>

namespace matchwood::serving {
namespace {

using TextList = std::vector<std::string>;

[[noreturn]] void refuseValue(const Flag& flag, std::string_view expected, const std::string& text) {
  if (flag.secret) throw std::invalid_argument{fmt::format("must be {}", expected)};
  throw std::invalid_argument{fmt::format("must be {}, not {:?}", expected, text)};
}

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

void parseValue(const Flag& flag, const std::string& text, bool& value) {
  value = text == "true" || text == "1";
  if (!value && text != "false" && text != "0") refuseValue(flag, "true or false", text);
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void parseValue(const Flag& flag, const std::string& text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && value >= flag.min && value <= flag.max)
    return;

  std::string expected = std::is_integral_v<Number> ? "a whole number" : "a number";
  if (flag.min > Flag{}.min) expected += fmt::format(" from {}", flag.min);
  if (flag.max < Flag{}.max) expected += fmt::format(" up to {}", flag.max);
  refuseValue(flag, expected, text);
}

void parseValue(const Flag& flag, const std::string& text, transport::Duration& value) {
  const auto duration = transport::parseDuration(text);
  if (!duration) refuseValue(flag, "a duration with its unit, such as 250ms, 30s or 5m", text);
  const double seconds = std::chrono::duration<double>{*duration}.count();
  if (seconds < flag.min) refuseValue(flag, fmt::format("at least {}s", flag.min), text);
  if (seconds > flag.max) refuseValue(flag, fmt::format("at most {}s", flag.max), text);
  value = *duration;
}

void parseValue(const Flag& flag, const std::string& text, std::string& value) {
  if (const std::string expected = flag.check ? flag.check(text) : ""; !expected.empty()) {
    refuseValue(flag, expected, text);
  }
  value = text;
}

void parseValue(const Flag& /*flag*/, const std::string& text, std::filesystem::path& value) { value = text; }

void parseValue(const Flag& flag, const std::string& text, TextList& value) {
  value.clear();
  std::istringstream items{text};
  for (std::string item; std::getline(items, item, ',');)
    parseValue(flag, trimmed(item), value.emplace_back());
}

std::string textOf(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw std::invalid_argument{"must be a single string, number or boolean"};
}

void setFromNode(const Flag& flag, const toml::node& node, const std::filesystem::path& folder) {
  if (auto* const* list = std::get_if<TextList*>(&flag.target); list != nullptr && node.is_array()) {
    (*list)->clear();
    for (const toml::node& item : *node.as_array()) parseValue(flag, textOf(item), (*list)->emplace_back());
    return;
  }
  // Read back as text, 1.10 would become "1.1".
  if (std::holds_alternative<std::string*>(flag.target) && !node.is_string()) {
    throw std::invalid_argument{"must be a string, in quotes"};
  }
  setFromText(flag, textOf(node));
  if (auto* const* path = std::get_if<std::filesystem::path*>(&flag.target); path && !(*path)->empty()) {
    **path = folder / **path;
  }
}

const Flag& flagWithKey(std::span<const Flag> flags, std::string_view key) {
  for (const Flag& flag : flags) {
    if (keyOf(flag) == key) return flag;
    if (flag.name == key) throw std::invalid_argument{fmt::format("is spelled {} in a file", keyOf(flag))};
  }
  throw std::invalid_argument{"is not a setting; --print-config lists them"};
}

toml::table parseFile(const std::filesystem::path& file) {
  std::error_code error;
  if (const auto status = std::filesystem::status(file, error); error || is_directory(status)) {
    throw SettingsError{
        fmt::format("cannot read {}: {}", file.string(), error ? error.message() : "it is a folder")};
  }
  try {
    return toml::parse_file(file.string());
  } catch (const toml::parse_error& fault) {
    throw SettingsError{
        fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description())};
  }
}

void checkFormat(const toml::table& table, const std::filesystem::path& file) {
  const toml::node* format = table.get("format");
  if (format == nullptr || format->value<int>() == configFormat) return;
  throw SettingsError{fmt::format("{}:{}: format must be {} (a number), the only one that this server reads",
                                  file.string(), format->source().begin.line, configFormat)};
}

std::string tomlOf(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter{toml::value{text}, toml::format_flags::allow_unicode_strings};
  return out.str();
}
std::string tomlOf(const std::filesystem::path& path) {
  return tomlOf(path.empty() ? "" : absolute(path).string());
}
std::string tomlOf(transport::Duration duration) { return tomlOf(transport::formatDuration(duration)); }
template <class Number>
  requires std::is_arithmetic_v<Number>
std::string tomlOf(Number number) {
  return fmt::format("{}", number);
}
std::string tomlOf(const TextList& list) {
  TextList items;
  for (const std::string& item : list) items.push_back(tomlOf(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

std::string keyOf(const Flag& flag) {
  std::string key = flag.name;
  std::ranges::replace(key, '-', '_');
  return key;
}

std::string variableOf(const Flag& flag) {
  std::string name = "MATCHWOOD_" + keyOf(flag);
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return name;
}

void setFromText(const Flag& flag, const std::string& text) {
  std::visit([&](auto* value) { parseValue(flag, trimmed(text), *value); }, flag.target);
}

void setFromFile(std::span<const Flag> flags, const std::filesystem::path& file) {
  const toml::table table = parseFile(file);
  checkFormat(table, file);
  for (const auto& [key, node] : table) {
    if (key == "format") continue;
    try {
      setFromNode(flagWithKey(flags, key), node, file.parent_path());
    } catch (const std::invalid_argument& fault) {
      throw SettingsError{
          fmt::format("{}:{}: {:?} {}", file.string(), key.source().begin.line, key.str(), fault.what())};
    }
  }
}

std::string valueOf(const Flag& flag) {
  return std::visit([](const auto* value) { return tomlOf(*value); }, flag.target);
}

}  // namespace matchwood::serving
