// Reads and checks a TOML file. A mistake throws std::invalid_argument, whose message starts "FILE:LINE: ".
//
//   const TomlFile file{path, "a scenario"};
//   file.root().allow({"clients"});
//   const std::int64_t clients = file.root().at("clients").wholeNumber({1, 1000});
#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <matchwood/support/values.hpp>

namespace matchwood {

/// A value in a `TomlFile`, which must outlive it.
class TomlEntry {
 public:
  TomlEntry(const toml::node& node, std::string key, const std::string& file)
      : node_{&node}, key_{std::move(key)}, file_{&file} {}

  [[nodiscard]] const toml::node& node() const { return *node_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  /// "FILE:LINE"
  [[nodiscard]] std::string origin() const;
  [[noreturn]] void fail(std::string_view why) const;
  [[noreturn]] void mustBe(std::string_view what) const;

  /// Only of a string: as a number, 1.10 would come back as "1.1".
  [[nodiscard]] std::string text() const;
  /// A string, number or boolean, as text.
  [[nodiscard]] std::string scalar() const;
  /// What `reader` makes of `scalar()`. If it throws BadValue, the message shows the value unless `secret`.
  template <class Reader>
  auto read(const Reader& reader, bool secret = false) const {
    try {
      return reader(scalar());
    } catch (const BadValue& expected) {
      refuse(expected, secret);
    }
  }
  [[nodiscard]] bool boolean() const { return read(readBoolean); }
  [[nodiscard]] double share() const { return read(readShare); }
  [[nodiscard]] double number(ValueRange range) const;
  [[nodiscard]] std::int64_t wholeNumber(ValueRange range) const;
  [[nodiscard]] transport::Duration duration(ValueRange seconds = {}) const;
  /// The position of its text among `names`.
  [[nodiscard]] std::size_t choice(std::initializer_list<std::string_view> names) const;

  /// Of a list.
  [[nodiscard]] std::vector<TomlEntry> items() const;

  // Of a table.
  [[nodiscard]] std::vector<TomlEntry> members() const;
  /// Fails if it has any other key.
  void allow(std::initializer_list<std::string_view> keys) const;
  [[nodiscard]] std::optional<TomlEntry> find(const std::string& key) const;
  [[nodiscard]] TomlEntry at(const std::string& key) const;

 private:
  [[noreturn]] void refuse(const BadValue& expected, bool secret) const;

  const toml::node* node_;
  std::string key_;
  const std::string* file_;
};

class TomlFile {
 public:
  /// `kind` names the whole file in messages. Its key `format`, if it has one, must be `format`.
  TomlFile(const std::filesystem::path& file, std::string kind, int format = 1);
  TomlFile(const TomlFile&) = delete;
  TomlFile& operator=(const TomlFile&) = delete;

  [[nodiscard]] const TomlEntry& root() const { return root_; }

 private:
  std::string name_;
  toml::table table_;
  TomlEntry root_;
};

/// Without a byte order mark. Throws std::invalid_argument: "cannot read FILE: " and the cause.
std::string readTextFile(const std::filesystem::path& file);

}  // namespace matchwood
