// Counts the values that had to be changed to fit their fields, and logs the first of each field.
#pragma once

#include <mutex>
#include <set>
#include <shared_mutex>

#include "host/log.hpp"
#include "session/scratch.hpp"

namespace matchwood::hosting {

/// One for a host. Safe on any thread.
class RepairLog {
 public:
  void note(std::string_view matchId, const FieldInfo& field, Repair repair) {
    static constexpr std::array<std::pair<Count, const char*>, 4> kinds{
        {{Count::ValuesClamped, "was out of its range, and was clamped"},
         {Count::ValuesNotANumber, "was not a number"},
         {Count::ValuesTruncated, "was too long, and was cut"},
         {Count::ValuesBadText, "was not UTF-8"}}};
    const auto& [count, text] = kinds.at(static_cast<std::size_t>(repair) - 1);
    ++Scratch::ofThisThread().counts[count];
    if (const std::shared_lock lock{mutex_}; logged_.contains(&field)) return;
    if (const std::scoped_lock lock{mutex_}; !logged_.insert(&field).second) return;
    log(Severity::Warning, matchId, "a value of \"" + field.path + "\" " + text + "; more are only counted");
  }

 private:
  std::shared_mutex mutex_;
  std::set<const FieldInfo*> logged_;
};

}  // namespace matchwood::hosting
