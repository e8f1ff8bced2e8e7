// What a client has received of one page: the versions that may be named as baselines, and who is shown
// where.
#pragma once

#include "pages/page_coding.hpp"

namespace matchwood::replication {

/// One decoded section of a snapshot.
struct Section {
  std::uint32_t page = 0;
  Slots part = 0;
  BaselineAges ages;
  Frame common;
  Frame secret;
};

class ReceivedPage {
 public:
  struct Version {
    std::uint64_t tick = 0;
    Slots known = 0;  ///< The parts that have arrived and may yet be named. Without any it is spare.
    Frame common;
    Frame secret;
  };

  /// The version at `tick`, if all of `part` arrived and it is still kept.
  [[nodiscard]] const Version* find(std::uint64_t tick, Slots part) const;
  /// Keeps a section as a baseline. Takes its frames, and leaves it others to reuse.
  void store(std::uint64_t tick, Section& section);

  std::array<Word, pageSlots> shownIds{};
  std::array<std::uint64_t, pageSlots> shownTicks{};

 private:
  void forgetPassed(std::uint64_t tick, const Section& section);

  std::vector<Version> versions_;  // at most the newest `keptVersions`, in no order
};

}  // namespace matchwood::replication
