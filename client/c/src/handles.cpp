#include "handles.hpp"

namespace matchwood::c_api {
namespace {

struct Sessions {
  std::mutex mutex;
  std::unordered_map<std::uint32_t, std::shared_ptr<Session>> byId;
  std::uint32_t lastId = 0;
};

/// Never destroyed, since a host's finalizers may still call while the process exits.
Sessions& sessions() {
  static auto* const all = new Sessions;
  return *all;
}

std::shared_ptr<Session> findSession(mw_client client) {
  if (client.id == 0) throw BadHandle{"the handle is null"};
  const std::scoped_lock lock{sessions().mutex};
  const auto found = sessions().byId.find(client.id);
  if (found == sessions().byId.end()) throw BadHandle{"the client was destroyed"};
  return found->second;
}

}  // namespace

mw_client addSession(const mw_options& options) {
  const std::scoped_lock lock{sessions().mutex};
  if (sessions().lastId == UINT32_MAX) throw std::runtime_error("this process has made 2^32 clients");
  const mw_client client{++sessions().lastId};
  sessions().byId.emplace(client.id, std::make_shared<Session>(client, options));
  return client;
}

void removeSession(mw_client client) {
  const Turn turn{client};
  (*turn).destroyed = true;
  const std::scoped_lock lock{sessions().mutex};
  sessions().byId.erase(client.id);
}

Turn::Turn(mw_client client) : session_(findSession(client)), lock_(session_->mutex) {
  if (session_->destroyed) throw BadHandle{"the client was destroyed"};
}

}  // namespace matchwood::c_api
