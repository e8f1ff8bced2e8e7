// A recording as a file: a signature, a version, and then frames that can each be checked alone.
//
//   frame = size (4 B) | check of the size (4 B) | check of the body (4 B) | body
//
// The size has a check of its own so that a damaged one is not taken for a file that was cut short.
#pragma once

#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>
#include <vector>

namespace matchwood::recording {

using ByteSpan = std::span<const std::uint8_t>;

inline constexpr std::uint8_t formatVersion = 3;
inline constexpr std::array<std::uint8_t, 8> fileStart{'M', 'W', 'R', 'E', 'C', '\r', '\n', formatVersion};
inline constexpr std::size_t maxFrameBytes = std::size_t{16} << 20U;

using FramePrefix = std::array<std::uint8_t, 12>;
FramePrefix prefixFor(ByteSpan body);

/// The same on every platform and in every release. It guards against accidents, not against forgery.
std::uint64_t checksum(ByteSpan bytes);
std::uint64_t checksum(std::string_view text);

/// Throws a RecordingError that says so.
[[noreturn]] void damaged(const std::string& how);

/// Every call throws RecordingError.
class FrameReader {
 public:
  explicit FrameReader(const std::filesystem::path& file);

  [[nodiscard]] std::uint8_t version() const { return version_; }

  /// The next body, valid until the next call. Nothing at the end, where the file was cut, or where its tail
  /// is damaged. Damage further in throws.
  std::optional<ByteSpan> next();
  /// Where the first frame of a damaged tail starts, once `next` has reached it.
  [[nodiscard]] std::optional<std::uint64_t> damagedAt() const { return damagedAt_; }

  /// For a file that is still being written: takes in what has been added.
  void refresh();
  /// How many of its bytes are in no frame that has been read.
  [[nodiscard]] std::uint64_t left() const { return left_; }

 private:
  enum class Frame : std::uint8_t { Intact, Cut, Damaged };

  bool read(std::span<std::uint8_t> into);
  void seek(std::uint64_t offset);
  Frame readFrame();
  bool isTail(std::uint64_t damage);

  std::ifstream in_;
  std::uint64_t left_ = 0;
  std::uint64_t offset_ = 0;
  std::uint8_t version_ = 0;
  std::optional<std::uint64_t> damagedAt_;
  std::vector<std::uint8_t> body_;
};

}  // namespace matchwood::recording
