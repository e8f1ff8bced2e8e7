#include <matchwood/service/key_ring.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <matchwood/service/settings.hpp>
#include <sstream>

namespace matchwood::serving {
namespace {

/// No message holds a key, or a part of one.
KeyRing::Keys keysIn(const std::string& text, const std::string& file) {
  KeyRing::Keys keys;
  std::istringstream lines{text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line.erase(line.find_last_not_of(" \t\r") + 1).erase(0, line.find_first_not_of(" \t"));
    if (line.empty() || line.starts_with('#')) continue;
    const auto isControl = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
    if (line.size() < KeyRing::shortestKey || std::ranges::any_of(line, isControl)) {
      throw std::runtime_error{fmt::format("{}:{}: a key must be plain text of at least {} characters", file,
                                           number, KeyRing::shortestKey)};
    }
    keys.push_back(line);
  }
  if (keys.empty()) throw std::runtime_error{file + " holds no key"};
  return keys;
}

}  // namespace

KeyRing::KeyRing(const std::string& what, const std::string& fixed, const std::filesystem::path& file) {
  if (!fixed.empty() && !file.empty())
    throw SettingsError{fmt::format("{} is given both as a setting and as a file: remove one", what)};
  if (!fixed.empty()) current_ = {fixed};
  if (file.empty()) return;
  try {
    renewal_.emplace(what, std::vector{file},
                     [this, file](const Renewal::Texts& texts) { replace(keysIn(texts[0], file)); });
  } catch (const std::runtime_error& fault) {
    throw SettingsError{fmt::format("{}: {}", what, fault.what())};
  }
}

void KeyRing::replace(Keys keys) {
  const transport::Time now = std::chrono::steady_clock::now();
  const auto stays = [&keys](const std::string& key) { return std::ranges::count(keys, key) > 0; };
  const std::scoped_lock lock{mutex_};
  std::erase_if(removed_, [&](const Removed& each) { return each.forgotten <= now || stays(each.key); });
  for (const std::string& key : current_) {
    if (!stays(key)) removed_.insert(removed_.begin(), {key, now + overlap});
  }
  current_ = std::move(keys);
}

KeyRing::Keys KeyRing::current() const {
  const std::scoped_lock lock{mutex_};
  return current_;
}

KeyRing::Keys KeyRing::withRemoved(transport::Time now) const {
  const std::scoped_lock lock{mutex_};
  Keys keys = current_;
  for (const Removed& each : removed_) {
    if (now < each.forgotten) keys.push_back(each.key);
  }
  return keys;
}

bool bearsOneOf(const HttpRequest& request, const KeyRing::Keys& keys) {
  return std::ranges::any_of(keys, [&](const std::string& key) { return request.bears(key); });
}

}  // namespace matchwood::serving
