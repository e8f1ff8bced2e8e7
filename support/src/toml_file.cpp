#include <matchwood/support/toml_file.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

namespace matchwood {
namespace {

toml::table parseToml(const std::string& file) {
  try {
    return toml::parse(readTextFile(file), file);
  } catch (const toml::parse_error& fault) {
    throw std::invalid_argument{
        fmt::format("{}:{}: {}", file, fault.source().begin.line, fault.description())};
  }
}

}  // namespace

std::string readTextFile(const std::filesystem::path& file) {
  std::ifstream stream{file, std::ios::binary};
  std::string text;
  for (std::string line; std::getline(stream, line);) text += line + '\n';
  if (!stream.eof()) {
    const std::string cause = errno == EISDIR ? "it is a folder" : std::generic_category().message(errno);
    throw std::invalid_argument{fmt::format("cannot read {}: {}", file.string(), cause)};
  }
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

TomlFile::TomlFile(const std::filesystem::path& file, std::string kind, int format)
    : name_{file.string()}, table_(parseToml(name_)), root_{table_, std::move(kind), name_} {
  const std::optional<TomlEntry> given = root_.find("format");
  if (given && given->scalar() != std::to_string(format))
    given->mustBe(fmt::format("{}, the only one that this program reads", format));
}

std::string TomlEntry::origin() const {
  return fmt::format("{}:{}", *file_, std::max<toml::source_index>(1, node_->source().begin.line));
}

void TomlEntry::fail(std::string_view why) const {
  throw std::invalid_argument{fmt::format("{}: {}", origin(), why)};
}

void TomlEntry::mustBe(std::string_view what) const { fail(fmt::format("{} must be {}", key_, what)); }

void TomlEntry::refuse(const BadValue& expected, bool secret) const {
  mustBe(secret ? expected.what() : fmt::format("{}, not {:?}", expected.what(), scalar()));
}

std::string TomlEntry::text() const {
  if (!node_->is_string()) mustBe("a string, in quotes");
  return scalar();
}

std::string TomlEntry::scalar() const {
  if (const auto* string = node_->as_string()) return string->get();
  if (const auto* whole = node_->as_integer()) return fmt::to_string(whole->get());
  if (const auto* real = node_->as_floating_point()) return fmt::to_string(real->get());
  if (const auto* truth = node_->as_boolean()) return truth->get() ? "true" : "false";
  mustBe("a single string, number or boolean");
}

double TomlEntry::number(ValueRange range) const {
  return read([range](std::string_view value) { return readNumber(value, range); });
}

std::int64_t TomlEntry::wholeNumber(ValueRange range) const {
  return read([range](std::string_view value) { return readWholeNumber(value, range); });
}

transport::Duration TomlEntry::duration(ValueRange seconds) const {
  return read([seconds](std::string_view value) { return readDuration(value, seconds); });
}

std::size_t TomlEntry::choice(std::initializer_list<std::string_view> names) const {
  return read([names](std::string_view value) {
    const auto* found = std::ranges::find(names, value);
    if (found == names.end()) throw BadValue{fmt::format("one of \"{}\"", fmt::join(names, "\", \""))};
    return static_cast<std::size_t>(found - names.begin());
  });
}

std::vector<TomlEntry> TomlEntry::items() const {
  if (!node_->is_array()) mustBe(fmt::format("a list: write [[{0}]] or {0} = [...]", key_));
  std::vector<TomlEntry> entries;
  for (const toml::node& item : *node_->as_array()) entries.emplace_back(item, "each of " + key_, *file_);
  return entries;
}

std::vector<TomlEntry> TomlEntry::members() const {
  if (!node_->is_table()) mustBe("a table");
  std::vector<TomlEntry> entries;
  for (const auto& [key, value] : *node_->as_table())
    entries.emplace_back(value, std::string{key.str()}, *file_);
  return entries;
}

void TomlEntry::allow(std::initializer_list<std::string_view> keys) const {
  for (const TomlEntry& member : members()) {
    if (std::ranges::count(keys, member.key()) == 0)
      member.fail(fmt::format("unknown key {:?}; here there can be {}", member.key(), fmt::join(keys, ", ")));
  }
}

std::optional<TomlEntry> TomlEntry::find(const std::string& key) const {
  const toml::node* found = node_->is_table() ? node_->as_table()->get(key) : nullptr;
  return found ? std::optional{TomlEntry{*found, key, *file_}} : std::nullopt;
}

TomlEntry TomlEntry::at(const std::string& key) const {
  const std::optional<TomlEntry> found = find(key);
  if (!found) fail(fmt::format("{} needs the key {:?}", key_, key));
  return *found;
}

}  // namespace matchwood
