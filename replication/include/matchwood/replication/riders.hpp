// How attached entities are carried. The server, lag compensation and the client share these rules. A game
// uses them through `Stage`.
#pragma once

#include <optional>

#include "matchwood/protocol/schema.hpp"
#include "matchwood/replication/attachment.hpp"

namespace matchwood::attaching {

// What a game with a stage has in its schema.
inline constexpr std::string_view attachmentName = "attachment";
inline constexpr std::string_view shapeName = "(pose)";
inline constexpr std::string_view claimsName = "(predicted)";
inline std::string sharedInputName(const std::string& input) { return "(shared " + input + ")"; }

inline constexpr std::size_t mostClaims = 160;
/// A claim's share of prediction, when none of the entity is interpolated.
inline constexpr int wholeShare = 255;
/// The most bases below one rider.
inline constexpr int deepestNesting = 64;

[[nodiscard]] Place placeOf(const Pose& pose);
[[nodiscard]] Pose poseOf(const Place& place);
[[nodiscard]] inline Place localOf(const Attachment& held) { return placeOf({held.at, held.facing}); }
[[nodiscard]] Place compose(const Place& base, const Place& local);
/// What `compose` needs to get from `base` to `world`.
[[nodiscard]] Place relative(const Place& base, const Place& world);
[[nodiscard]] Place mix(const Place& from, const Place& to, double share);
/// A shift moves and turns a place where it stands, along the world's axes.
[[nodiscard]] Place shifted(const Place& place, const Place& shift);
[[nodiscard]] Place shiftBetween(const Place& from, const Place& to);

/// Which fields of which component are an entity's pose. Paths start with a dot, and are empty for none.
struct Shape {
  std::string component;
  std::array<std::string, 3> axes;
  std::string rotation;
  std::optional<Axis> up;  ///< If the rotation is an angle.

  /// Nothing if the game has no stage.
  static std::optional<Shape> in(const std::vector<ComponentInfo>& components);
  /// As the schema carries it.
  [[nodiscard]] std::vector<std::string> labels() const;

  [[nodiscard]] std::array<double, 4> facingOf(double angle) const;
  /// From 0 up to 2π.
  [[nodiscard]] double angleOf(const std::array<double, 4>& facing) const;
  /// Without what these fields cannot hold.
  [[nodiscard]] Place flattened(Place place) const;
};

/// Over any store of entities.
class Riders {
 public:
  /// See `Stage::attach`.
  bool attach(Entity rider, Entity base, const std::optional<Pose>& local);
  /// Brings an entity and its bases up to date, and gives its place in the world.
  std::optional<Place> carry(Entity entity);
  [[nodiscard]] Entity baseOf(Entity entity);

 protected:
  ~Riders() = default;

  [[nodiscard]] virtual const Shape& shape() const = 0;
  virtual std::optional<Place> readPlace(Entity entity) = 0;
  virtual std::optional<Attachment> readAttachment(Entity entity) = 0;
  /// Whether it may be written.
  [[nodiscard]] virtual bool moves(Entity entity) const = 0;
  virtual void writePlace(Entity entity, const Place& place) = 0;
  virtual void writeAttachment(Entity entity, const Attachment& held) = 0;
  /// Its base is not there, or stands on it.
  virtual void lostBase(Entity entity) = 0;

 private:
  enum class Footing : std::uint8_t { Firm, OnItself, TooDeep };
  Footing footingOf(Entity rider, Entity base);
};

}  // namespace matchwood::attaching
