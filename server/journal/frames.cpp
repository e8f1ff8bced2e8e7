#include "journal/frames.hpp"

#include <flatbuffers/base.h>
#include <sodium.h>

#include <algorithm>
#include <cstring>

#include "matchwood/server/recording.hpp"

namespace matchwood::recording {

std::uint64_t checksum(ByteSpan bytes) {
  constexpr std::array<std::uint8_t, crypto_shorthash_siphash24_KEYBYTES> noKey{};
  std::uint64_t hash = 0;
  crypto_shorthash_siphash24(reinterpret_cast<std::uint8_t*>(&hash), bytes.data(), bytes.size(),
                             noKey.data());
  return flatbuffers::EndianScalar(hash);
}

std::uint64_t checksum(std::string_view text) {
  return checksum({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

FramePrefix prefixFor(ByteSpan body) {
  FramePrefix prefix;
  const auto put = [&](std::size_t at, std::uint64_t value) {
    const std::uint32_t stored = flatbuffers::EndianScalar(static_cast<std::uint32_t>(value));
    std::memcpy(&prefix[at], &stored, sizeof stored);
  };
  put(0, body.size());
  put(4, ~body.size());
  put(8, checksum(body));
  return prefix;
}

void damaged(const std::string& how) { throw RecordingError{"the recording is damaged: " + how}; }

FrameReader::FrameReader(const std::filesystem::path& file) {
  std::error_code error;
  left_ = std::filesystem::file_size(file, error);
  if (!error) in_.open(file, std::ios::binary);
  if (!in_.is_open())
    throw RecordingError{"it cannot be read: " + (error ? error.message() : std::strerror(errno))};

  std::array<std::uint8_t, fileStart.size()> start{};
  if (!read(start) || !std::equal(start.begin(), start.end() - 1, fileStart.begin())) {
    throw RecordingError{"it is not a Matchwood recording"};
  }
  if (start.back() != formatVersion) {
    throw RecordingError{"it has format version " + std::to_string(start.back()) +
                         ", and this build reads version " + std::to_string(formatVersion)};
  }
}

bool FrameReader::read(std::span<std::uint8_t> into) {
  if (into.size() > left_) return false;
  if (!in_.read(reinterpret_cast<char*>(into.data()), std::ssize(into))) {
    throw RecordingError{"it cannot be read past byte " + std::to_string(offset_)};
  }
  left_ -= into.size();
  offset_ += into.size();
  return true;
}

std::optional<ByteSpan> FrameReader::next() {
  const std::uint64_t start = offset_;
  const auto failCheck = [start] {
    damaged("the frame at byte " + std::to_string(start) + " fails its check");
  };
  alignas(std::uint32_t) FramePrefix prefix;
  if (!read(prefix)) return std::nullopt;
  const auto size = flatbuffers::ReadScalar<std::uint32_t>(prefix.data());
  if (flatbuffers::ReadScalar<std::uint32_t>(&prefix[4]) != ~size || size > maxFrameBytes) failCheck();
  if (size > left_) return std::nullopt;
  body_.resize(size);
  read(body_);
  if (prefixFor(body_) != prefix) failCheck();
  return body_;
}

}  // namespace matchwood::recording
