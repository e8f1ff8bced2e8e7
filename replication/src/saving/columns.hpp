// Converts between a field of many objects and its column in a saved scene.
#pragma once

#include <functional>

#include "matchwood/replication/archive.hpp"
#include "saving/files.hpp"

namespace matchwood::saving {

/// What one save or load covers.
struct Plan {
  std::vector<const RegisteredType*> components;
  std::vector<const RegisteredType*> resources;
  std::set<const void*> skipped;
  std::set<std::string> retired;              ///< What a file may have, and is then dropped.
  std::set<const RegisteredType*> ofPlayers;  ///< The components that mean nothing in another match.
  bool coversRandom = false;
};

/// The same for every file that one match saves, and says nothing of its seed.
inline std::uint64_t originOf(const World& world) {
  return world.seed().kind() == Seed::Kind::Secret ? Random{world.seed().derive("saved scenes")}() : 0;
}
/// Whether the world itself has bound it, rather than an ancestor or nobody.
bool isOwned(const World& world, const RegisteredType& resource);
/// Throws `std::invalid_argument`, naming the field, if saving it would lose data unnoticed.
void checkSavable(const RegisteredType& type);

/// The verifier aligns a vector's length, which leaves 8-byte items free to be misaligned.
template <class T>
void checkAligned(const flatbuffers::Vector<T>& values) {
  if (values.size() != 0 && reinterpret_cast<std::uintptr_t>(values.Data()) % sizeof(T) != 0) {
    refuseDamaged("its numbers are misaligned");
  }
}

struct ColumnWriter {
  flatbuffers::FlatBufferBuilder& builder;
  std::function<std::int64_t(Entity)> numberOf;

  flatbuffers::Offset<saved::Column> write(const Member& member, const Places& places);
};

/// Throws SceneFileError. A column that has been read once without error can be read again without any.
class ColumnReader {
 public:
  /// Gives nothing for a number that stands for no entity.
  using EntityOf = std::function<std::optional<Entity>(std::uint64_t number)>;

  /// `budget` is the size of the file: no honest one holds more items and bytes of text than that.
  ColumnReader(EntityOf entityOf, const std::set<std::string>& retired, std::size_t budget)
      : entityOf_{std::move(entityOf)}, retired_{retired}, budget_{budget} {}

  /// Sets the members that the column has, and leaves the others.
  void read(const saved::Column& column, const Member& member, const Places& places, const std::string& path);
  /// Refuses something that the game does not declare, unless it has been retired.
  void checkRetired(const std::string& path) const;
  void spend(std::size_t amount);

 private:
  void readStruct(const saved::Column& column, const Member& member, const Places& places,
                  const std::string& path);
  void readList(const saved::Column& column, const Member& member, const Places& places,
                const std::string& path);
  void readKeyed(const saved::Column& column, const Member& member, const Places& places,
                 const std::string& path);
  void readVariant(const saved::Column& column, const Member& member, const Places& places,
                   const std::string& path);
  [[nodiscard]] Entity entityNumbered(std::int64_t number, const std::string& path) const;

  EntityOf entityOf_;
  const std::set<std::string>& retired_;
  std::size_t budget_;
};

}  // namespace matchwood::saving
