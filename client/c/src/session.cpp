#include "session.hpp"

#include <utility>

namespace matchwood::c_api {
namespace {

static_assert(MW_ENDED == static_cast<int>(ClientState::Ended) &&
              MW_MATCH_PAUSED == static_cast<int>(MatchState::Paused) &&
              MW_RESET == static_cast<int>(DespawnReason::Reset) &&
              MW_ITEM_CHANGED == static_cast<int>(ItemEvent::Changed) &&
              MW_CREATE_ONLY == static_cast<int>(JoinMode::Create) &&
              MW_MATCH_ENTITY == static_cast<int>(NetId::MatchState) &&
              MW_PREDICTION_SLOTS == predictionSlots);

/// Sets a flag for a scope.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag) { flag = true; }
  ~Raised() { flag_ = false; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;

 private:
  bool& flag_;
};

}  // namespace

Session::Session(mw_client handle, const mw_options& options)
    : client(clientOptions(options)),
      records(handle, client),
      onEvent_(options.on_event),
      user_(options.user) {
  client.onState(
      [this](ClientState state) { emit({.kind = MW_EVENT_STATE, .detail = static_cast<int>(state)}); });
  client.onJoined([this](const control::Joined& session) { records.joined(session); });
  client.onJoined([this](const control::Joined& /*session*/) { emit({.kind = MW_EVENT_JOINED}); });
  client.onMatchState(
      [this](MatchState state) { emit({.kind = MW_EVENT_MATCH_STATE, .detail = static_cast<int>(state)}); });
  client.onMessage([this](const Record& message, std::uint64_t tick) {
    emit({.number = static_cast<std::int64_t>(tick), .kind = MW_EVENT_MESSAGE}, message);
    if (!records.interpolation)
      emit({.number = static_cast<std::int64_t>(tick), .kind = MW_EVENT_SHOW_MESSAGE}, message);
  });
  client.onRefused([this](const std::string& message, const std::string& reason) {
    emit({.kind = MW_EVENT_REFUSED, .text = reason.c_str()}, message);
  });
  watchReplica();
}

ClientOptions Session::clientOptions(const mw_options& options) {
  ClientOptions made{.url = &required(options.url, "the url"),
                     .transport = options.websocket ? TransportKind::WebSocket : TransportKind::Udp,
                     .autoResume = !options.no_auto_resume};
  const CurlOptions curl{.caFile = textOf(options.ca_file)};
  if (const auto post = options.http_post) {
    const auto start = [this, post](std::uint32_t request, const std::string& url, const std::string& json) {
      const Raised inside{posting};
      if (!destroyed) post(user_, request, url.c_str(), json.c_str());
    };
    made.http = http = std::make_shared<HostHttp>(start, curl);
  } else if (!curl.caFile.empty()) {
    made.http = makeCurlHttp(curl);
  }
  return made;
}

void Session::watchReplica() {
  Replica& replica = client.replica();
  replica.onSynced([this] { emit({.kind = MW_EVENT_SYNCED}); });
  replica.onSpawn([this](const ReplicaEntity& entity) {
    records.spawned();
    emitAbout(MW_EVENT_SPAWN, Source::Replica, entity.id());
    if (!records.interpolation) emitAbout(MW_EVENT_SHOW, Source::Shown, entity.id());
  });
  replica.onDespawn([this](const ReplicaEntity& entity, DespawnReason reason) {
    const Loan loan{records, {.despawned = &entity}};
    emitAbout(MW_EVENT_DESPAWN, Source::Replica, entity.id(), reason);
    if (!records.interpolation) emitAbout(MW_EVENT_HIDE, Source::Shown, entity.id(), reason);
  });
}

void Session::watchChanges(bool watches) {
  watchesChanges_ = watches;
  // The replica compares components only once it has such a callback.
  if (!watches || !onEvent_ || std::exchange(followsChanges_, true)) return;
  client.replica().onChange([this](const ReplicaEntity& entity, const ComponentInfo& component) {
    if (!watchesChanges_ || component.exactOf) return;
    emit({.kind = MW_EVENT_CHANGE,
          .entity = static_cast<mw_entity>(entity.id()),
          .record = records.entity(Source::Replica, entity.id())},
         component.name());
  });
}

void Session::watchItems(mw_field collection) {
  const std::string& path = pathOf(collection);
  if (watched_.contains(collection.id)) return;
  client.replica().onItem(path,
                          [this, collection, &path](const ReplicaEntity& entity, const ItemChange& change) {
                            const Loan loan{records, {.item = &change}};
                            emit({.number = static_cast<std::int64_t>(change.index),
                                  .kind = MW_EVENT_ITEM,
                                  .detail = static_cast<int>(change.event),
                                  .entity = static_cast<mw_entity>(entity.id()),
                                  .record = records.lentRecord(Source::Item),
                                  .type = collection,
                                  .name = path.c_str()});
                          });
  watched_.insert(collection.id);
}

void Session::poll() {
  if (polling_ || posting) throw std::logic_error("a callback cannot poll");
  const Raised inside{polling_};
  watchChanges(watchesChanges_);
  client.poll(std::chrono::steady_clock::now());
}

void Session::emit(const mw_event& event) const {
  if (onEvent_ && !destroyed) onEvent_(user_, &event);
}

void Session::emit(mw_event event, const std::string& type) const {
  if (!onEvent_) return;
  event.type = knownField(type);
  event.name = type.c_str();
  emit(event);
}

void Session::emit(mw_event event, const ApiError& error) const {
  const std::string code{name(error.code)};
  event.error = code.c_str();
  event.text = error.message.c_str();
  emit(event);
}

void Session::emit(mw_event event, const Record& message) {
  const Loan loan{records, {.message = &message}};
  event.record = records.lentRecord(Source::Message);
  emit(event, message.type().name());
}

void Session::emitAbout(std::int32_t kind, Source layer, NetId entity, DespawnReason reason) const {
  emit({.kind = kind,
        .detail = static_cast<int>(reason),
        .entity = static_cast<mw_entity>(entity),
        .record = records.entity(layer, entity)});
}

}  // namespace matchwood::c_api
