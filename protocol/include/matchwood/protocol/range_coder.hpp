// A range coder: each choice costs as many bits as it was unlikely, and often far less than one.
//
// The encoder and the decoder have the same calls, so that one template describes a structure for both. Each
// call takes the value to write, which the decoder ignores, and gives the value that was written or read.
// Neither throws: a fault sets a flag that stays set.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

namespace matchwood {

/// Chances count in parts of this.
inline constexpr unsigned chanceBits = 15;
inline constexpr std::uint32_t certain = 1U << chanceBits;

namespace range_detail {

/// Bytes move while the range is below this.
inline constexpr std::uint32_t leastRange = 1U << 24;

/// The fewest bytes that name a number in the range whatever bytes follow them, so that no length is needed.
struct Ending {
  Ending(std::uint32_t low, std::uint32_t range) {
    for (bytes = 1;; ++bytes) {
      const std::uint64_t unit = std::uint64_t{1} << (32 - 8 * bytes);
      value = (low + unit - 1) & ~(unit - 1);
      if (value + unit <= std::uint64_t{low} + range) return;
    }
  }
  unsigned bytes;
  std::uint64_t value;
};

}  // namespace range_detail

class RangeEncoder {
 public:
  static constexpr bool writes = true;

  explicit RangeEncoder(std::span<std::uint8_t> buffer) : buffer_(buffer) {}

  /// `chance` is that of true.
  bool flag(bool value, std::uint32_t chance) {
    const std::uint32_t split = (range_ >> chanceBits) * chance;
    narrow(value ? 0 : split, value ? split : range_ - split);
    return value;
  }
  /// One of `count` values that are equally likely, up to 65,536.
  std::uint32_t oneOf(std::uint32_t value, std::uint32_t count) {
    const std::uint32_t share = range_ / count;
    narrow(share * value, share);
    return value;
  }
  /// Symbol n has the chances from `starts[n]` up to `starts[n + 1]`.
  unsigned symbol(unsigned value, const std::uint16_t* starts) {
    const std::uint32_t share = range_ >> chanceBits;
    narrow(share * starts[value], share * (starts[value + 1] - starts[value]));
    return value;
  }

  /// All that was written, or nothing if the buffer was too small.
  std::span<const std::uint8_t> finish() {
    const auto low = static_cast<std::uint32_t>(low_);
    const range_detail::Ending ending{low, range_};
    low_ += ending.value - low;
    size_ = write(buffer_, size_, low_ >> (32 - 8 * ending.bytes), heldBits_ + 8 * ending.bytes);
    low_ = heldBits_ = 0;
    return buffer_.first(failed() ? 0 : size_);
  }
  /// To within a bit.
  [[nodiscard]] std::size_t bitsWritten() const { return 8 * size_ + heldBits_ + std::countl_zero(range_); }
  /// The same with its fraction, which is slower to work out.
  [[nodiscard]] double exactBitsWritten() const {
    return static_cast<double>(8 * size_ + heldBits_ + 32) - std::log2(range_);
  }
  void fail() { size_ = buffer_.size() + 1; }
  [[nodiscard]] bool failed() const { return size_ + heldBits_ / 8 > buffer_.size(); }

 private:
  // Whether a byte is done, and whether it carries, are as good as random. So neither is a branch: bytes wait
  // above the low 32 bits of `low_`, and leave three at a time.
  [[gnu::always_inline]] void narrow(std::uint32_t start, std::uint32_t size) {
    low_ += start;
    range_ = size;
    if (range_ < range_detail::leastRange >> 8) [[unlikely]]
      shift(8);
    shift(range_ < range_detail::leastRange ? 8 : 0);
  }
  void shift(unsigned bits) {
    low_ <<= bits;
    range_ <<= bits;
    heldBits_ += bits;
    if (heldBits_ < 24) [[likely]]
      return;
    size_ = write(buffer_, size_, low_ >> 32, std::exchange(heldBits_, 0));
    low_ = static_cast<std::uint32_t>(low_);
  }
  /// Appends so many `bits` of `bytes`, adds the carry above them to what is there, and gives the new size.
  [[gnu::noinline]] static std::size_t write(std::span<std::uint8_t> buffer, std::size_t size,
                                             std::uint64_t bytes, unsigned bits) {
    const std::size_t end = size + bits / 8;
    if (end > buffer.size()) return end;
    for (std::size_t at = end; at > size; bytes >>= 8) buffer[--at] = static_cast<std::uint8_t>(bytes);
    for (std::size_t at = size; bytes != 0 && at > 0 && ++buffer[at - 1] == 0;) --at;
    return end;
  }

  std::span<std::uint8_t> buffer_;
  std::size_t size_ = 0;
  std::uint64_t low_ = 0;
  std::uint32_t range_ = ~0U;
  unsigned heldBits_ = 0;
};

class RangeDecoder {
 public:
  static constexpr bool writes = false;

  explicit RangeDecoder(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
    for (std::size_t at = 0; at < 4; ++at) code_ = code_ << 8 | byteAt(at);
    failed_ = code_ == range_;
  }

  bool flag(bool /*value*/, std::uint32_t chance) {
    const std::uint32_t split = (range_ >> chanceBits) * chance;
    const bool value = code_ < split;
    value ? narrow(0, split) : narrow(split, range_ - split);
    return value;
  }
  std::uint32_t oneOf(std::uint32_t /*value*/, std::uint32_t count) {
    const std::uint32_t share = range_ / count;
    const std::uint32_t value = below(code_ / share, count);
    narrow(share * value, share);
    return value;
  }
  unsigned symbol(unsigned /*value*/, const std::uint16_t* starts) {
    const std::uint32_t share = range_ >> chanceBits;
    const std::uint32_t chance = below(code_ / share, certain);
    unsigned value = 0;
    while (starts[value + 1] <= chance) ++value;
    narrow(share * starts[value], share * (starts[value + 1] - starts[value]));
    return value;
  }

  /// The bytes after those that the encoder wrote.
  std::span<const std::uint8_t> finish() {
    const std::size_t size = size_ + range_detail::Ending{low_, range_}.bytes;
    failed_ |= size > bytes_.size();
    return bytes_.subspan(std::min(size, bytes_.size()));
  }
  /// For a caller that has read something impossible.
  void fail() { failed_ = true; }
  [[nodiscard]] bool failed() const { return failed_ || size_ >= bytes_.size(); }

 private:
  [[nodiscard]] std::uint8_t byteAt(std::size_t at) const { return at < bytes_.size() ? bytes_[at] : 0; }
  std::uint32_t below(std::uint32_t value, std::uint32_t count) {
    failed_ |= value >= count;
    return std::min(value, count - 1);
  }
  void narrow(std::uint32_t start, std::uint32_t size) {
    low_ += start;
    code_ -= start;
    for (range_ = size; range_ < range_detail::leastRange; range_ <<= 8) {
      code_ = code_ << 8 | byteAt(4 + size_++);
      low_ <<= 8;
    }
  }

  std::span<const std::uint8_t> bytes_;
  std::size_t size_ = 0;
  std::uint32_t low_ = 0;
  std::uint32_t range_ = ~0U;
  std::uint32_t code_ = 0;  // how far past `low_` the bytes are
  bool failed_ = false;
};

}  // namespace matchwood
