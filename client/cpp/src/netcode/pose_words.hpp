// Poses and attachments in a component's words, at whatever precision those have.
#pragma once

#include "matchwood/protocol/field_path.hpp"
#include "matchwood/protocol/record.hpp"
#include "matchwood/replication/remote_refs.hpp"
#include "matchwood/replication/riders.hpp"

namespace matchwood::client_detail {

class PoseWords {
 public:
  /// Nothing if the game has no stage.
  static std::optional<PoseWords> of(const Schema& schema);

  [[nodiscard]] attaching::Place read(const FieldView& position) const;
  void write(const attaching::Place& place, const FieldRef& position) const;
  /// Between two values of one type. Other fields stay.
  void copy(const FieldView& from, const FieldRef& to) const;

  attaching::Shape shape;
  std::size_t component = 0, attachment = 0;  ///< In the schema.

 private:
  /// Each member's position in its parent.
  using Route = std::vector<std::size_t>;
  std::vector<Route> axes_;
  Route rotation_;
};

/// Also one that has not arrived.
NetId baseIn(const FieldView& attachment);
Attachment attachmentIn(const FieldView& attachment);
void setAttachment(const Attachment& held, const FieldRef& attachment);
/// `blended` lies between two attachments. An offset means nothing between two bases, so it then gets none.
void forgetBaseIfOther(const FieldView& one, const FieldView& other, const FieldRef& blended);

}  // namespace matchwood::client_detail
