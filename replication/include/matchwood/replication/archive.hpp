// The file under a match's checkpoint: numbered columns of a game's values, and one struct, its index, that
// says what they are. Fields are described by name, as in a saved scene, but an entity keeps its handle.
#pragma once

#include "matchwood/replication/scene_serializer.hpp"

namespace matchwood::saving {

/// Where each object, or each object's member, begins.
using Places = std::vector<std::byte*>;
/// Those of one C++ type. Each is a column.
using Declarations = std::vector<const RegisteredType*>;
using ColumnNumbers = std::vector<std::uint32_t>;

/// The uids of the worlds whose handles stay valid. Any other handle comes back as one that is never alive.
struct HomeWorlds {
  std::uint64_t scene, root;
};

[[nodiscard]] Places placesFrom(const void* first, std::size_t stride, std::size_t count);

/// Why values of that type would not come back from an archive; empty if no reason can be seen.
/// With `wholly`, members that are not declared are such a reason.
[[nodiscard]] std::string whyUnfit(const Declarations& type, bool wholly);

/// Holds copies, so it can be encoded later and on any thread. The declarations must outlive it.
class Archive {
 public:
  explicit Archive(HomeWorlds home) : home_{home} {}

  ColumnNumbers add(const Declarations& type, const void* first, std::size_t stride, std::size_t count);
  ColumnNumbers add(const Declarations& type, const Places& objects);

  [[nodiscard]] std::vector<std::uint8_t> encode(const Member& indexRoot, const void* index) const;

 private:
  struct Column {
    const Member* root;
    std::shared_ptr<void> objects;
    std::size_t count;
  };

  ColumnNumbers keep(const Declarations& type, const std::shared_ptr<void>& objects, std::size_t count);

  HomeWorlds home_;
  std::vector<Column> columns_;
};

/// Throws `SceneFileError`.
class ArchiveReader {
 public:
  ArchiveReader(std::span<const std::uint8_t> bytes, HomeWorlds home, const std::set<std::string>& retired);
  ~ArchiveReader();

  void readIndex(const Member& root, void* index);
  [[nodiscard]] std::string nameOf(std::uint32_t column) const;
  /// Sets the members that the column has, and leaves the others.
  void read(std::uint32_t column, const Member& root, const Places& objects);
  /// For a column that the game does not declare. Throws unless it has been retired.
  void drop(std::uint32_t column) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace matchwood::saving
