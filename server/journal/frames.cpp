#include "journal/frames.hpp"

#include <flatbuffers/base.h>
#include <sodium.h>

#include <algorithm>
#include <cstring>

#include "matchwood/server/recording.hpp"

namespace matchwood::recording {
namespace {

bool isSize(std::uint32_t size, std::uint32_t check) { return check == ~size && size <= maxFrameBytes; }

}  // namespace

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
  version_ = start.back();
  if (version_ == 0 || version_ > formatVersion) {
    throw RecordingError{"it has format version " + std::to_string(version_) +
                         ", and this build reads versions 1 to " + std::to_string(formatVersion)};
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

void FrameReader::seek(std::uint64_t offset) {
  left_ = left_ + offset_ - offset;
  offset_ = offset;
  in_.seekg(static_cast<std::streamoff>(offset));
}

FrameReader::Frame FrameReader::readFrame() {
  alignas(std::uint32_t) FramePrefix prefix;
  if (!read(prefix)) return Frame::Cut;
  const auto size = flatbuffers::ReadScalar<std::uint32_t>(prefix.data());
  if (!isSize(size, flatbuffers::ReadScalar<std::uint32_t>(&prefix[4]))) return Frame::Damaged;
  if (size > left_) return Frame::Cut;
  body_.resize(size);
  read(body_);
  return prefixFor(body_) == prefix ? Frame::Intact : Frame::Damaged;
}

/// Whether this is what a power cut leaves: no intact frame follows, or a sector of zeros comes first, since
/// a disk may store later blocks before earlier ones.
bool FrameReader::isTail(std::uint64_t damage) {
  constexpr std::size_t sectorBytes = 512;
  constexpr int maxFalseStarts = 16;  // each costs a check of up to `maxFrameBytes`
  seek(damage);
  std::uint64_t lastEight = 0;
  std::size_t zeros = 0;
  int falseStarts = 0;
  for (std::uint8_t byte = 0; zeros < sectorBytes && read({&byte, 1});) {
    zeros = byte == 0 ? zeros + 1 : 0;
    lastEight = lastEight >> 8U | std::uint64_t{byte} << 56U;
    const auto size = static_cast<std::uint32_t>(lastEight);
    const std::uint64_t reached = offset_;
    if (reached <= damage + 8 || size == 0 || !isSize(size, lastEight >> 32U)) continue;
    seek(reached - 8);
    if (readFrame() == Frame::Intact || ++falseStarts > maxFalseStarts) return false;
    seek(reached);
  }
  return true;
}

std::optional<ByteSpan> FrameReader::next() {
  const std::uint64_t start = offset_;
  const Frame frame = readFrame();
  if (frame == Frame::Intact) return body_;
  if (frame == Frame::Damaged) {
    if (!isTail(start)) damaged("the frame at byte " + std::to_string(start) + " fails its check");
    damagedAt_ = start;
    left_ = 0;
  } else if (!damagedAt_) {
    seek(start);
  }
  return std::nullopt;
}

void FrameReader::refresh() {
  if (damagedAt_) return;
  left_ = std::max(static_cast<std::uint64_t>(in_.seekg(0, std::ios::end).tellg()), offset_) - offset_;
  seek(offset_);
}

}  // namespace matchwood::recording
