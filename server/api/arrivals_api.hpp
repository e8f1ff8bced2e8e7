// The routes by which another server hands a match to this one. process/mover.hpp is the other side.
#pragma once

#include <matchwood/http/router.hpp>
#include <set>

#include "process/tick_loop.hpp"

namespace matchwood::serving {

/// Of one call's body.
inline constexpr std::size_t maxArrivalBytes = std::size_t{4} << 20U;

/// Its handlers run on HTTP threads, once the API key has been checked.
class ArrivalsApi {
 public:
  explicit ArrivalsApi(TickLoop& loop);

  void begin(const HttpRequest& request, const HttpReply& reply);
  void append(const HttpRequest& request, const HttpReply& reply);
  void commit(const HttpRequest& request, const HttpReply& reply);
  void forget(const HttpRequest& request, const HttpReply& reply);

 private:
  struct Incoming;

  /// Null if there is none.
  std::shared_ptr<Incoming> find(const std::string& id);
  /// Whether the match is this server's from now on. The answer never changes.
  bool decide(const std::string& id, bool isPrepared);
  void abandon(const std::string& id);

  TickLoop& loop_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Incoming>> incoming_;
  std::set<std::string> committed_;
  std::jthread sweeper_;
};

}  // namespace matchwood::serving
