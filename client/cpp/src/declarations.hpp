// A client's own structs for inputs and messages, and the server's schema that they are matched to by name.
#pragma once

#include "matchwood/client/client.hpp"
#include "matchwood/protocol/codec.hpp"

namespace matchwood::client_detail {

struct Binding {
  Declaration declaration;
  std::shared_ptr<void> held;  ///< For an input: the value last set.
  std::optional<Codec> codec;
  std::uint16_t index = 0;  ///< In the schema's list.
};

/// Whether a value of one means the same as a value of the other, which may be from another schema.
[[nodiscard]] bool isAlike(const FieldInfo& one, const FieldInfo& other);
/// Where `schema` has a client's message of another schema, unless that has changed or gone.
[[nodiscard]] std::optional<std::uint16_t> findAlike(const Schema& schema, const MessageInfo& message);

class Declarations {
 public:
  /// `replica` is given each schema too, unless it is null.
  explicit Declarations(Replica* replica) : replica_(replica) {}

  void addInput(Declaration declaration, std::shared_ptr<void> held) {
    inputs_.push_back({std::move(declaration), std::move(held)});
  }
  void addMessage(Declaration declaration) { messages_.push_back({std::move(declaration)}); }

  /// Takes up the server's schema, or says why the client cannot play there. `ahead` is one that came
  /// before the welcome.
  [[nodiscard]] std::optional<Ending> accept(const control::Welcome& welcome,
                                             const std::vector<std::uint8_t>& ahead);
  /// Before a join, which may lead to another server.
  void forgetSchema();
  /// Empties the replica, for a server whose epochs need not follow those that it has seen.
  void restartReplica();
  /// Whether the client has a schema, and that welcome is for another.
  [[nodiscard]] bool isReplacedBy(const control::Welcome& welcome) const {
    return schema_ && welcome.schemaDigest != digest_;
  }
  /// Whether that is a message of a schema which a resume replaced, and the present one has none like it.
  [[nodiscard]] bool isOutdated(const TypeInfo& message) const;
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] const std::shared_ptr<const Schema>& schema() const { return schema_; }
  [[nodiscard]] std::uint32_t ticksPerSecond() const { return ticksPerSecond_; }

  [[nodiscard]] std::span<const Binding> inputs() const { return inputs_; }
  /// Each gives the first of that C++ type, and throws if there is none.
  [[nodiscard]] const Binding& input(const std::type_info& type) const;
  const Binding& message(const std::type_info& type) const;
  /// Null unless the message of that name is declared as that type.
  [[nodiscard]] const Binding* findMessage(const std::type_info& type, std::string_view name) const;

 private:
  Replica* replica_;
  std::vector<Binding> inputs_, messages_;
  std::shared_ptr<const Schema> schema_;
  std::vector<std::shared_ptr<const Schema>> replaced_;  // the game may hold records of their types
  std::uint64_t digest_ = 0;
  std::uint32_t ticksPerSecond_ = 0;
};

}  // namespace matchwood::client_detail
