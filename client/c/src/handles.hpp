// From a client's handle to its session. Ids are never reused, so a stale one finds nothing.
#pragma once

#include "session.hpp"

namespace matchwood::c_api {

mw_client addSession(const mw_options& options);
void removeSession(mw_client client);

/// Holds a session for one call: other threads wait, and a callback that destroys it does so afterwards.
class Turn {
 public:
  /// Throws `BadHandle`.
  explicit Turn(mw_client client);
  Session& operator*() const { return *session_; }

 private:
  std::shared_ptr<Session> session_;
  std::scoped_lock<std::recursive_mutex> lock_;
};

/// Runs `body(Session&)`, which may give a status.
template <class Body>
mw_status withSession(mw_client client, const Body& body) noexcept {
  return guarded([&]() -> mw_status {
    const Turn turn{client};
    if constexpr (std::is_void_v<decltype(body(*turn))>) {
      body(*turn);
      return MW_OK;
    } else {
      return body(*turn);
    }
  });
}

}  // namespace matchwood::c_api
