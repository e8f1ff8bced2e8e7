#include <matchwood/service/flag_values.hpp>

#include <matchwood/transport/units.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <sstream>
#include <utility>

#include <matchwood/service/settings.hpp>
#include <matchwood/support/toml_file.hpp>

namespace matchwood::serving {
namespace {

using TextList = std::vector<std::string>;

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

// Each throws BadValue.
void parseValue(const Flag& /*flag*/, const std::string& text, bool& value) { value = readBoolean(text); }

void parseValue(const Flag& flag, const std::string& text, int& value) {
  const std::int64_t number = readWholeNumber(text, {flag.min, flag.max});
  if (!std::in_range<int>(number))
    throw BadValue{number < 0 ? fmt::format("at least {}", INT_MIN) : fmt::format("at most {}", INT_MAX)};
  value = static_cast<int>(number);
}

void parseValue(const Flag& flag, const std::string& text, double& value) {
  value = readNumber(text, {flag.min, flag.max});
}

void parseValue(const Flag& flag, const std::string& text, transport::Duration& value) {
  value = readDuration(text, {flag.min, flag.max});
}

void parseValue(const Flag& flag, const std::string& text, std::string& value) {
  if (const std::string expected = flag.check ? flag.check(text) : ""; !expected.empty())
    throw BadValue{expected};
  value = text;
}

void parseValue(const Flag& /*flag*/, const std::string& text, std::filesystem::path& value) { value = text; }

void parseValue(const Flag& flag, const std::string& text, TextList& value) {
  value.clear();
  std::istringstream items{text};
  for (std::string item; std::getline(items, item, ',');)
    parseValue(flag, trimmed(item), value.emplace_back());
}

void assign(const Flag& flag, const std::string& text) {
  std::visit([&](auto* value) { parseValue(flag, trimmed(text), *value); }, flag.target);
}

void setFromEntry(const Flag& flag, const TomlEntry& entry, const std::filesystem::path& folder) {
  if (auto* const* list = std::get_if<TextList*>(&flag.target); list != nullptr && entry.node().is_array()) {
    (*list)->clear();
    for (const TomlEntry& item : entry.items())
      item.read([&](const std::string& text) { parseValue(flag, text, (*list)->emplace_back()); },
                flag.secret);
    return;
  }
  const bool takesText = std::holds_alternative<std::string*>(flag.target);
  entry.read([&](const std::string& text) { assign(flag, takesText ? entry.text() : text); }, flag.secret);
  if (auto* const* path = std::get_if<std::filesystem::path*>(&flag.target); path && !(*path)->empty()) {
    **path = folder / **path;
  }
}

const Flag& flagFor(const TomlEntry& entry, std::span<const Flag> flags) {
  for (const Flag& flag : flags) {
    if (keyOf(flag) == entry.key()) return flag;
    if (flag.name == entry.key())
      entry.fail(fmt::format("{:?} is spelled {} in a file", flag.name, keyOf(flag)));
  }
  entry.fail(fmt::format("{:?} is not a setting; --print-config lists them", entry.key()));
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

void setFromText(const Flag& flag, const std::string& text, const std::string& source) {
  try {
    assign(flag, text);
  } catch (const BadValue& expected) {
    throw SettingsError{fmt::format("{} must be {}{}", source, expected.what(),
                                    flag.secret ? "" : fmt::format(", not {:?}", text))};
  }
}

void setFromFile(std::span<const Flag> flags, const std::filesystem::path& file) {
  try {
    const TomlFile settings{file, "the settings", configFormat};
    for (const TomlEntry& entry : settings.root().members()) {
      if (entry.key() != "format") setFromEntry(flagFor(entry, flags), entry, file.parent_path());
    }
  } catch (const std::invalid_argument& fault) {
    throw SettingsError{fault.what()};
  }
}

std::string valueOf(const Flag& flag) {
  return std::visit([](const auto* value) { return tomlOf(*value); }, flag.target);
}

}  // namespace matchwood::serving
