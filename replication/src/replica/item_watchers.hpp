// The callbacks for items, which are worked out by comparing a collection with what was shown before.
#pragma once

#include <deque>
#include <exception>

#include "matchwood/protocol/field_path.hpp"
#include "matchwood/replication/replica.hpp"

namespace matchwood::replication {

class ItemWatchers {
 public:
  using Callback = std::function<void(const ReplicaEntity&, const ItemChange&)>;

  // Both throw `std::invalid_argument` for a path that is no collection in the schema, which may be null.
  void add(std::string path, Callback callback, const Schema* schema);
  void bind(const Schema* schema);

  [[nodiscard]] bool empty() const { return all_.empty(); }
  [[nodiscard]] bool watches(std::size_t component) const;
  /// `before` is null if the entity lacked the component. It keeps the first error that a callback throws.
  void tell(const ReplicaEntity& entity, std::size_t component, const Quantized* before,
            std::exception_ptr& error) const;

 private:
  struct Watcher {
    std::string path;
    Callback callback;
    FieldPlace place;
  };
  std::deque<Watcher> all_;
};

}  // namespace matchwood::replication
