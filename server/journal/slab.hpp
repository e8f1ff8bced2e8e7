// A short-lived file that is mapped into memory. What is copied into it is the kernel's at once, so it
// survives the process, and no system call is made. Its pages are made ready beforehand, and it is deleted
// before the kernel would start to store them, so copying does not wait for a disk either.
//
//   slab  = Head | entry...
//   entry = Entry | its bytes, padded to 8
#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <memory>

#include "journal/frames.hpp"

namespace matchwood::recording {

class Slab {
 public:
  static constexpr std::array<char, 8> signature{'M', 'W',  'A',  'H',
                                                 'D', '\r', '\n', 1};  ///< Ends in the version.

  /// In this machine's byte order, which is little-endian on all that are supported.
  struct Head {
    std::array<char, 8> start;
    std::array<char, 40> boot;  ///< The kernel's id of this run of the machine.
    std::uint64_t used;         ///< By whole transactions.
    std::uint32_t overflowed;   ///< Later ones were lost for want of room.
    std::uint32_t closed;       ///< The process stopped as planned, and this is its last.
  };

  struct Entry {
    /// Files store these numbers.
    enum class Kind : std::uint32_t {
      Bytes,  ///< Of a journal from `offset`. Without any, the journal reaches that far.
      List,   ///< The journal lives, and is `offset` long. Its file's name, a zero and its summary follow.
      Drop,
    };

    std::uint64_t journal;
    std::uint64_t offset;
    std::uint32_t size;
    Kind kind;

    [[nodiscard]] std::size_t span() const { return sizeof(Entry) + (std::size_t{size} + 7) / 8 * 8; }
  };

  /// Throws std::system_error, as on a full disk.
  Slab(std::filesystem::path path, std::size_t bytes);
  ~Slab();
  Slab(const Slab&) = delete;
  Slab& operator=(const Slab&) = delete;

  [[nodiscard]] std::size_t used() const { return head().used; }
  [[nodiscard]] bool overflowed() const { return head().overflowed != 0; }
  [[nodiscard]] bool hasRoomFor(std::size_t bytes) const {
    return !overflowed() && bytes <= size_ - sizeof(Head) - used();
  }
  /// Whole or not at all, wherever the process ends.
  void append(ByteSpan entries);
  void markOverflowed() { head().overflowed = 1; }
  void markClosed() { head().closed = 1; }
  void deleteFile() const;

  static const std::array<char, 40>& thisBoot();

 private:
  [[nodiscard]] Head& head() const { return *static_cast<Head*>(memory_); }

  const std::filesystem::path path_;
  const std::size_t size_;
  void* memory_;
};

}  // namespace matchwood::recording
