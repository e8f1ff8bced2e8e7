// What a record's handle stands for, and whether it still does.
#pragma once

#include "fields.hpp"
#include "matchwood/client/group_prediction.hpp"

namespace matchwood::c_api {

/// The first three are the layers.
enum class Source : std::uint32_t {
  Replica = MW_REPLICA,
  Predicted = MW_PREDICTED,
  Shown = MW_SHOWN,
  Input,
  Draft,
  Message,
  State,
  StepInput,
  Item,
};

/// An `mw_record`, opened.
struct Place {
  mw_client client{};
  Source source{};
  std::uint32_t id = 0;      ///< An entity's, the index of a draft's type, or 1 for an item as it was.
  std::uint32_t serial = 0;  ///< Tells it from what is there later.
  std::uint32_t lists = 0;   ///< How many it is inside of.
  std::uint32_t item = 0;    ///< See `Route::follow`.
};

/// What a callback can reach for as long as it runs.
struct Lent {
  std::uint32_t serial = 0;
  const Record* message = nullptr;
  const ReplicaEntity* despawned = nullptr;
  const InterpolatedEntity* hidden = nullptr;
  const std::vector<std::string>* components = nullptr;  ///< The names of `state`.
  std::span<const FieldRef> state;
  PredictionStep* step = nullptr;
  const ItemChange* item = nullptr;
};

struct Predicted {
  std::vector<std::string> components;
  Predictor predictor;
};

class Records {
 public:
  Records(mw_client handle, Client& client) : handle_(handle), client_(client) {}

  // From the client.
  void joined(const control::Joined& session);
  void spawned();

  [[nodiscard]] mw_record entity(Source layer, NetId id) const;
  /// One of the lent sources.
  [[nodiscard]] mw_record lentRecord(Source source, NetId id = NetId::None) const;
  /// Nothing before the first schema.
  std::optional<mw_record> draft(mw_field type);
  /// Makes the handle stale, and gives the message.
  const Record& takeDraft(const Place& place);

  /// Null before the first schema. Throws if the field is not one for the place.
  const Route* route(const Place& place, mw_field field);
  /// Nothing if the record lacks the route's type.
  [[nodiscard]] std::optional<FieldView> find(const Place& place, const Route& route) const;
  /// Throws unless the record can be written. Nothing if it lacks the route's type.
  [[nodiscard]] std::optional<FieldRef> reach(const Place& place, const Route& route);
  /// Nothing for an item that was added or removed.
  [[nodiscard]] std::optional<mw_record> previousItem(Place place) const;
  /// Nothing if the entity is not there.
  [[nodiscard]] std::optional<NetId> parentOf(const Place& place) const;
  [[nodiscard]] std::optional<std::vector<NetId>> childrenOf(const Place& place) const;
  /// Hands the input that was set to the client.
  void applyInput();

  std::optional<Interpolation> interpolation;
  std::vector<Predicted> predictions;
  std::optional<GroupPredictor> group;
  Lent lent;

 private:
  struct Draft {
    std::optional<Record> message;
    std::uint32_t serial = 0;  // zero unless it is being written
  };
  friend class Loan;

  /// False before the first.
  bool followSchema();
  /// Throws `BadHandle` if it is stale.
  void check(const Place& place) const;
  [[nodiscard]] std::optional<FieldView> component(Source layer, NetId id, const Route& route) const;
  [[nodiscard]] std::optional<FieldView> rootOf(const Place& place, const Route& route) const;
  [[nodiscard]] std::optional<FieldView> inLentItem(const Place& place, const Route& route) const;
  /// Gives `read(entity)`, whichever kind the place's layer has.
  template <class Read>
  [[nodiscard]] auto aboutEntity(const Place& place, const Read& read) const;

  mw_client handle_;
  Client& client_;
  std::shared_ptr<const Schema> schema_;
  Routes routes_;
  std::vector<Record> inputs_;  // the client's own does not outlast a resume
  std::vector<Draft> drafts_;
  std::uint32_t lastSerial_ = 0;
  std::uint32_t generation_ = 0;  // of entities' ids
  std::uint64_t epoch_ = 0;
  std::string matchId_;
};

/// Lends for one callback.
class Loan {
 public:
  Loan(Records& records, const Lent& lent) : records_(records) {
    records.lent = lent;
    records.lent.serial = ++records.lastSerial_;
  }
  ~Loan() { records_.lent = {}; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  Records& records_;
};

/// Throws `std::invalid_argument` for a number that is no layer.
Source layerOf(std::int32_t layer);

}  // namespace matchwood::c_api
