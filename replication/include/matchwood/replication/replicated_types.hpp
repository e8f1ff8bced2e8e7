// The components and match-wide state that a game replicates. One list serves all of its matches.
#pragma once

#include "matchwood/ecs/world.hpp"
#include "matchwood/protocol/codec.hpp"
#include "matchwood/protocol/field.hpp"
#include "matchwood/replication/components.hpp"

namespace matchwood {

/// Each declaration throws `std::invalid_argument`, naming the field, if it is wrong.
class ReplicatedTypes {
 public:
  /// Receives a run of stored values. For a tag, `values` is null.
  class Sink {
   public:
    virtual void take(std::span<const Entity> entities, const void* values, std::size_t stride) = 0;
    virtual void removed(std::uint32_t entityIndex) = 0;

   protected:
    ~Sink() = default;
  };

  /// How one type is read from a world.
  struct Source {
    Declaration declaration;
    Codec codec;
    void (*read)(World&, Sink&);
    Subscription (*watch)(World&, Sink&);  ///< Null for match-wide state.
  };

  /// `Owner` is always the first component, under the name "owner".
  ReplicatedTypes();

  /// Every entity that has a declared component is replicated. A type without members is a tag.
  template <class T>
  void replicate(std::string name, const Fields<T>& fields = {}, Audience audience = Audience::Everyone) {
    add(declare<T>(std::move(name), fields), {.audience = audience}, &readComponent<T>, &watchComponent<T>);
  }

  /// Match-wide state, such as the score: the match's resource of type T, sent to everyone while it is bound.
  template <class T>
  void replicateState(std::string name, const Fields<T>& fields) {
    add(declare<T>(std::move(name), fields), {.matchWide = true}, &readState<T>, nullptr);
  }

  /// Also sends a replicated component at full precision to its entity's owner, if that client predicts.
  template <class T>
  void predict() {
    addExactCopy(typeid(T));
  }

  /// Who learns which player owns an entity; everyone who sees the entity, by default.
  void revealOwnersTo(Audience audience) { components_.front().audience = audience; }

  /// For the schema. `sources()` is in the same order.
  [[nodiscard]] const std::vector<ComponentInfo>& components() const { return components_; }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  /// Throws if the type was not declared; `use` says what needed it.
  [[nodiscard]] std::size_t indexOf(const std::type_info& type, std::string_view use) const;

  /// Hands the sink every stored T.
  template <class T>
  static void readComponent(World& world, Sink& sink) {
    if constexpr (std::is_empty_v<T>) {
      world.query<With<T>>().chunks(
          [&](std::span<const Entity> entities) { sink.take(entities, nullptr, 0); });
    } else {
      world.query<const T>().chunks([&](std::span<const Entity> entities, std::span<const T> values) {
        sink.take(entities, values.data(), sizeof(T));
      });
    }
  }

  /// Hands the sink the resource T, with no entity and a stride of 0.
  template <class T>
  static void readState(World& world, Sink& sink) {
    sink.take({}, std::as_const(world).template tryGet<T>(), 0);
  }

 private:
  struct Traits {
    Audience audience = Audience::Everyone;
    bool matchWide = false;
    std::optional<std::uint16_t> exactOf;
  };

  void add(Declaration declaration, Traits traits, void (*read)(World&, Sink&),
           Subscription (*watch)(World&, Sink&));
  void addExactCopy(const std::type_info& type);

  template <class T>
  static Subscription watchComponent(World& world, Sink& sink) {
    return world.onComponentRemoved<T>(
        [&sink](const RemovalEvent& event, const T& /*value*/) {
          if (event.reason == RemovalReason::ComponentRemove) sink.removed(event.entity.index);
        },
        {.includeTeardown = false});
  }

  std::vector<ComponentInfo> components_;
  std::vector<Source> sources_;
};

}  // namespace matchwood
