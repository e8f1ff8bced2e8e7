// Where every item is: a SQLite file, which several servers can share. A match only shows what is here.
//
// No item can be duplicated, because:
// - It is in one row, and moves in one transaction. Checkpoints and journals hold only pictures of it.
// - A job that runs again finds its receipt, and changes nothing.
// - A match numbers what it yields. One that has gone back to a checkpoint offers those numbers in vain.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "outpost/items.hpp"

namespace outpost {

class Database;

/// A *holder* names a backpack or a chest. Any thread may call. A failure throws, and changes nothing.
class Vault {
 public:
  /// In memory, until `open`.
  Vault();
  ~Vault();
  void open(const std::filesystem::path& file);

  [[nodiscard]] Slots read(const std::string& holder);
  void discard(const std::string& holder);

  // Each acts once for each `job`, and gives the reason why it did not, or else nothing.

  /// Makes an item: the one with that number, from 1, among those of its kind from `source`.
  std::string yield(const std::string& job, const std::string& source, std::int64_t number, Item item,
                    const std::string& to);
  /// Destroys one.
  std::string spend(const std::string& job, Item item, const std::string& from);
  /// Moves what a slot holds, if that is still `item`.
  std::string move(const std::string& job, Item item, const std::string& from, int slot,
                   const std::string& to);

 private:
  std::string once(const std::string& job, const std::function<std::string()>& change);

  std::mutex mutex_;
  std::unique_ptr<Database> database_;
};

}  // namespace outpost
