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

inline constexpr std::uint8_t formatVersion = 1;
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

  /// The next body, valid until the next call. Nothing at the end, or where the file was cut.
  std::optional<ByteSpan> next();

 private:
  bool read(std::span<std::uint8_t> into);

  std::ifstream in_;
  std::uint64_t left_ = 0;
  std::uint64_t offset_ = 0;
  std::vector<std::uint8_t> body_;
};

}  // namespace matchwood::recording
