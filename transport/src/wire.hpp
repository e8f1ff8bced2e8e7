// Little-endian integers and byte runs, written to and read from a span.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <concepts>
#include <cstring>

#include <matchwood/transport/bytes.hpp>

namespace matchwood::transport {

static_assert(std::endian::native == std::endian::little, "integers are copied to the wire as they are");

/// The caller makes sure of the room.
class WireWriter {
 public:
  explicit WireWriter(MutableBytes buffer) : buffer_(buffer) {}

  template <std::integral T>
  void put(T value) {
    std::memcpy(claim(sizeof value).data(), &value, sizeof value);
  }
  void put(Bytes bytes) { std::ranges::copy(bytes, claim(bytes.size()).begin()); }
  /// The next `size` bytes, for the caller to fill.
  MutableBytes claim(std::size_t size) {
    assert(size <= room());
    used_ += size;
    return buffer_.subspan(used_ - size, size);
  }

  std::size_t room() const { return buffer_.size() - used_; }
  Bytes written() const { return buffer_.first(used_); }

 private:
  MutableBytes buffer_;
  std::size_t used_ = 0;
};

/// Reading past the end gives zeros or nothing, and clears ok().
class WireReader {
 public:
  explicit WireReader(Bytes bytes) : rest_(bytes) {}

  Bytes take(std::size_t size) {
    if (size > rest_.size()) {
      ok_ = false;
      return rest_ = {};
    }
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  /// Anything that is plain bytes, such as an integer.
  template <class T>
  T get() {
    T value{};
    if (const Bytes bytes = take(sizeof value); !bytes.empty())
      std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    return value;
  }

  Bytes rest() const { return rest_; }
  bool ok() const { return ok_; }

 private:
  Bytes rest_;
  bool ok_ = true;
};

}  // namespace matchwood::transport
