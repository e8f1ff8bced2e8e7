// What all the journals of one state folder share. It lasts as long as any of them, as in a job that hangs.
//
//   lock                 held by the server that uses the folder
//   N.ahead              the write-ahead slabs
//   crashed              the match whose code ended the last process
//   journals/ID-N.mwrec  one for each match
//   worlds/ID.mwrec      a persistent world's last checkpoint
//   kept/                the journals of matches that crashed or could not be restored
//   arrivals/ID          each move that this server has agreed to, until the other server knows
#pragma once

#include "journal/file_shape.hpp"
#include "journal/write_ahead.hpp"
#include "matchwood/server/state_folder.hpp"

namespace matchwood::recording {

struct Desk {
  Desk(const Game& its, const StateOptions& given) : game(its), options(given), shape(its, given.build) {}

  [[nodiscard]] std::filesystem::path journalPath(const std::string& name) const {
    return options.folder / "journals" / name;
  }
  [[nodiscard]] std::filesystem::path worldPath(const std::string& id) const {
    return options.folder / "worlds" / (id + ".mwrec");
  }
  [[nodiscard]] std::filesystem::path arrivalPath(const std::string& id) const {
    return options.folder / "arrivals" / id;
  }
  static std::string nameFor(const std::string& id, std::uint64_t serial) {
    return id + '-' + std::to_string(serial) + ".mwrec";
  }

  const Game& game;
  const StateOptions options;
  const FileShape shape;
  WriteAhead ahead;
  std::optional<Spool> spool;  ///< Unless there is no folder.
  std::atomic<std::uint64_t> nextSerial = 1;
  std::atomic<bool> stopped = false;
};

/// Whether a match's or a move's id can be part of a file's name.
inline bool isPlainId(std::string_view id) {
  constexpr std::size_t longest = 64;
  return !id.empty() && id.size() <= longest && std::ranges::all_of(id, [](char letter) {
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z');
  });
}

}  // namespace matchwood::recording
