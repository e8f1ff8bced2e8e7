// Connections that have left HTTP. libmicrohttpd still does their TLS on its own threads, and closes them.
#pragma once

#include <mutex>
#include <set>

#include "shell/http/message.hpp"

struct MHD_Response;
struct MHD_UpgradeResponseHandle;

namespace matchwood::shell {

/// The upgraded connections of one HTTP server. Their streams may outlive it.
class Upgrades : public std::enable_shared_from_this<Upgrades> {
 public:
  /// A 101 response that hands its connection to `take`. Hold `keep` for as long as the request lasts.
  MHD_Response* respond(TakeStream take, std::shared_ptr<void>& keep);
  /// Ends every stream, and any that comes later. No stream may be in use meanwhile.
  void closeAll();
  [[nodiscard]] std::size_t count();

 private:
  class Stream;

  std::mutex mutex_;
  std::set<Stream*> streams_;
  bool closed_ = false;
};

}  // namespace matchwood::shell
