// The poses and attachments of a match's entities.
#pragma once

#include "matchwood/replication/riders.hpp"
#include "matchwood/server/game.hpp"

namespace matchwood::hosting {

class WorldRiders final : public attaching::Riders {
 public:
  /// Throws if the game has no stage.
  explicit WorldRiders(const Match& match);

  [[nodiscard]] const std::type_info& positionType() const { return *position_->type; }
  // Of an object of that type.
  [[nodiscard]] attaching::Place read(const void* position) const;
  void write(const attaching::Place& place, void* position) const;

  std::optional<attaching::Place> readPlace(Entity entity) override;
  std::optional<Attachment> readAttachment(Entity entity) override;

 private:
  struct Number {
    Native native;
    std::size_t offset;
  };

  [[nodiscard]] const attaching::Shape& shape() const override { return shape_; }
  [[nodiscard]] bool moves(Entity /*entity*/) const override { return true; }
  void writePlace(Entity entity, const attaching::Place& place) override;
  void writeAttachment(Entity entity, const Attachment& held) override;
  void lostBase(Entity entity) override { writeAttachment(entity, {}); }
  void addNumbers(std::string_view path, std::vector<Number>& out) const;

  World& world_;
  attaching::Shape shape_;
  const RegisteredType* position_ = nullptr;
  std::vector<Number> axes_, rotation_;
};

}  // namespace matchwood::hosting
