// Converts between a field of many objects and its column in a saved scene.
#pragma once

#include "matchwood/replication/scene_serializer.hpp"
#include "saved_scene_generated.h"

namespace matchwood::saving {

constexpr std::uint32_t formatVersion = 2;

/// Where each object, or each object's member, begins.
using Places = std::vector<std::byte*>;

/// What one save or load covers.
struct Plan {
  std::vector<const RegisteredType*> components;
  std::vector<const RegisteredType*> resources;
  std::set<const void*> skipped;
  std::set<std::string> retired;              ///< What a file may have, and is then dropped.
  std::set<const RegisteredType*> ofPlayers;  ///< The components that mean nothing in another match.
  bool coversRandom = false;
};

std::uint64_t checksumOf(std::span<const std::uint8_t> bytes);
/// The same for every file that one match saves, and says nothing of its seed.
inline std::uint64_t originOf(const World& world) {
  return world.seed().kind() == Seed::Kind::Secret ? Random{world.seed().derive("saved scenes")}() : 0;
}
/// Whether the world itself has bound it, rather than an ancestor or nobody.
bool isOwned(const World& world, const RegisteredType& resource);
[[noreturn]] void refuseDamaged(const std::string& what);

/// The verifier aligns a vector's length, which leaves 8-byte items free to be misaligned.
template <class T>
void checkAligned(const flatbuffers::Vector<T>& values) {
  if (values.size() != 0 && reinterpret_cast<std::uintptr_t>(values.Data()) % sizeof(T) != 0) {
    refuseDamaged("its numbers are misaligned");
  }
}

struct ColumnWriter {
  flatbuffers::FlatBufferBuilder& builder;
  const World& world;
  std::span<const std::uint32_t> numberByIndex;  // from 1

  flatbuffers::Offset<saved::Column> write(const Member& member, const Places& places);
};

/// Throws SceneFileError. A column that has been read once without error can be read again without any.
class ColumnReader {
 public:
  /// `budget` is the size of the file: no honest one holds more items and bytes of text than that.
  ColumnReader(std::span<const Entity> entities, const std::set<std::string>& retired, std::size_t budget)
      : entities_{entities}, retired_{retired}, budget_{budget} {}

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

  std::span<const Entity> entities_;
  const std::set<std::string>& retired_;
  std::size_t budget_;
};

}  // namespace matchwood::saving
