// Bit streams, lowest bit first. Neither class throws: running off the end sets a flag that stays set.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>

namespace matchwood {

static_assert(std::endian::native == std::endian::little, "bit streams copy integers as little-endian bytes");

/// A mask of the lowest `bits` bits, for up to 63.
constexpr std::uint64_t lowBits(unsigned bits) { return (std::uint64_t{1} << bits) - 1; }

/// How many bits hold every value up to `max`.
constexpr unsigned bitsFor(std::uint64_t max) { return static_cast<unsigned>(std::bit_width(max)); }

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ...
constexpr std::uint32_t zigzag(std::int32_t value) {
  return (static_cast<std::uint32_t>(value) << 1) ^ static_cast<std::uint32_t>(value >> 31);
}
constexpr std::int32_t unzigzag(std::uint32_t value) {
  return static_cast<std::int32_t>((value >> 1) ^ (0U - (value & 1)));
}

class BitWriter {
 public:
  explicit BitWriter(std::span<std::uint8_t> buffer) : buffer_(buffer) {}

  /// Writes up to 32 bits. `value` must have no higher ones.
  void write(std::uint32_t value, unsigned bits) {
    pending_ |= std::uint64_t{value} << pendingBits_;
    pendingBits_ += bits;
    if (pendingBits_ >= 32) flush(4);
  }

  void writeBool(bool value) { write(value ? 1 : 0, 1); }

  /// Exp-Golomb. With n the top bit of `value + 2^order`: n - order zeros, a one, then the n bits below it.
  void writeGolomb(std::uint32_t value, unsigned order = 0) {
    const std::uint64_t shifted = value + (std::uint64_t{1} << order);
    const unsigned top = bitsFor(shifted) - 1;
    const unsigned zeros = top - order;
    const auto rest = static_cast<std::uint32_t>(shifted & lowBits(top));
    if (zeros + 1 + top <= 32) {
      write(((rest << 1) | 1) << zeros, zeros + 1 + top);
    } else {
      write(0, zeros);
      write(1, 1);
      write(rest, top);
    }
  }

  /// Pads to a whole byte and gives all that was written, or nothing after an overflow.
  std::span<const std::uint8_t> finish() {
    flush((pendingBits_ + 7) / 8);
    return buffer_.first(overflowed_ ? 0 : size_);
  }

  [[nodiscard]] std::size_t bitsWritten() const { return size_ * 8 + pendingBits_; }
  /// Whether the buffer was too small. Certain only after `finish`.
  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  void flush(unsigned bytes) {
    if (size_ + bytes > buffer_.size()) {
      overflowed_ = true;
    } else if (bytes > 0) {
      std::memcpy(buffer_.data() + size_, &pending_, bytes);
      size_ += bytes;
    }
    pending_ >>= 8 * bytes;
    pendingBits_ -= std::min(pendingBits_, 8 * bytes);
  }

  std::span<std::uint8_t> buffer_;
  std::size_t size_ = 0;
  std::uint64_t pending_ = 0;
  unsigned pendingBits_ = 0;
  bool overflowed_ = false;
};

class BitReader {
 public:
  explicit BitReader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  /// Reads up to 32 bits. Past the end it fails and gives zeros.
  std::uint32_t read(unsigned bits) {
    const auto value = static_cast<std::uint32_t>(peek() & lowBits(bits));
    skip(bits);
    return value;
  }

  bool readBool() { return read(1) != 0; }

  /// The reverse of `BitWriter::writeGolomb`, for an order up to 32.
  std::uint32_t readGolomb(unsigned order = 0) {
    const auto zeros = static_cast<unsigned>(std::countr_zero(peek()));
    if (zeros + order > 32) {
      fail();
      return 0;
    }
    skip(zeros + 1);
    const unsigned top = zeros + order;
    return static_cast<std::uint32_t>((read(top) | (std::uint64_t{1} << top)) - (std::uint64_t{1} << order));
  }

  /// Moves on to the next whole byte.
  void align() { position_ = (position_ + 7) & ~std::size_t{7}; }

  /// For a caller that has read something impossible.
  void fail() { failed_ = true; }

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::size_t bitsLeft() const { return bytes_.size() * 8 - position_; }

 private:
  /// At least the next 57 bits.
  [[nodiscard]] std::uint64_t peek() const {
    const std::size_t byte = position_ / 8;
    std::uint64_t window = 0;
    if (byte + 8 <= bytes_.size()) {
      std::memcpy(&window, bytes_.data() + byte, 8);
    } else {
      // Not a short memcpy: reading the whole word back would wait for its stores.
      for (std::size_t at = bytes_.size(); at > byte; --at) window = window << 8 | bytes_[at - 1];
    }
    return window >> (position_ % 8);
  }

  void skip(std::size_t bits) {
    if (bits > bitsLeft()) fail();
    position_ += std::min(bits, bitsLeft());
  }

  std::span<const std::uint8_t> bytes_;
  std::size_t position_ = 0;
  bool failed_ = false;
};

}  // namespace matchwood
