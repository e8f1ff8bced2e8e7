// Compares a match's state with the hashes in its file. It pairs the file's parts with this build's, by name
// and fields.
#pragma once

#include "journal/reader.hpp"
#include "journal/state_hasher.hpp"

namespace matchwood::recording {

class Comparison {
 public:
  /// By the reader's header as it is now.
  Comparison(const Game& game, const Reader& reader);

  /// Takes the hashes of the frame that the reader is at. False if it has none.
  bool expect(const Reader& reader);
  /// The names of the parts that differ from the last that were taken.
  std::vector<std::string> compare(World& world);

  std::vector<std::string> uncompared;

 private:
  StateHasher hasher_;
  std::vector<std::optional<std::uint32_t>> here_;  // by recorded part
  std::vector<bool> isCompared_;                    // by this build's
  PartHashes expected_, actual_;
};

}  // namespace matchwood::recording
