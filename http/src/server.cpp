#include <matchwood/http/server.hpp>

#include <fcntl.h>
#include <gnutls/abstract.h>
#include <microhttpd.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <thread>

#include <matchwood/http/listener.hpp>
#include "certificate.hpp"
#include "deadlines.hpp"
#include "exchange.hpp"

namespace matchwood::serving {
namespace {

/// The library starts only with a certificate or a way to get one. Each connection is given its own instead.
int haveNoCertificate(gnutls_session_t /*session*/, const gnutls_datum_t* /*authorities*/,
                      int /*authorityCount*/, const gnutls_pk_algorithm_t* /*algorithms*/,
                      int /*algorithmCount*/, gnutls_pcert_st** /*chain*/, unsigned* /*chainLength*/,
                      gnutls_privkey_t* /*key*/) {
  return -1;
}

int socketOf(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/// A new descriptor gets the lowest free number, so its number shows how near the limit is.
bool leavesSpare(int descriptor, int count) { return descriptor + count < sysconf(_SC_OPEN_MAX); }

/// Judges a socket that was just accepted, whose number the library does not tell yet, by the next free one.
/// Another thread may free a lower number meanwhile, so a yes needs confirming.
bool seemsToLeaveSpare(int anyDescriptor, int count) {
  const int lowestFree = fcntl(anyDescriptor, F_DUPFD_CLOEXEC, 0);
  if (lowestFree < 0) return count == 0;
  close(lowestFree);
  return leavesSpare(lowestFree - 1, count);
}

/// With no descriptor left and no connection whose end would free one, a thread of the library retries
/// `accept` without rest. It says so each time, and that message is the only place to make it wait.
void restWhenOutOfDescriptors(void* /*context*/, const char* format, va_list /*arguments*/) {
  if (std::string_view{format}.starts_with("Hit process or system resource limit at FIRST connection"))
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
}

}  // namespace

class HttpServer::Daemon {
 public:
  Daemon(HttpOptions options, HttpHandler handler)
      : options_{std::move(options)}, handler_{std::move(handler)} {
    if (secure()) certificate_.emplace(options_);
    listener_ = listenOn(options_.address, options_.name);
    options_.address = localAddressOf(listener_);
    daemon_ = start();
    if (daemon_ == nullptr) throw std::runtime_error{options_.name + " could not start its threads"};
  }

  ~Daemon() {
    {
      // The library aborts if it is stopped with a connection suspended.
      const std::scoped_lock lock{mutex_};
      stopping_ = true;
      for (const auto& entry : exchanges_) entry.second->answer(stoppedError());
    }
    upgrades_->closeAll();
    MHD_stop_daemon(daemon_);
  }

  [[nodiscard]] std::string url() const {
    return (secure() ? "https://" : "http://") + options_.address.toString();
  }

 private:
  [[nodiscard]] bool secure() const { return !options_.certificate.empty(); }

  MHD_Daemon* start() {
    std::vector<MHD_OptionItem> items{
        {MHD_OPTION_LISTEN_SOCKET, listener_, nullptr},
        {MHD_OPTION_CONNECTION_LIMIT, options_.maxConnections + options_.maxUpgraded, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, std::chrono::ceil<std::chrono::seconds>(options_.idleTimeout).count(),
         nullptr},
        {MHD_OPTION_NOTIFY_COMPLETED, reinterpret_cast<std::intptr_t>(&onCompleted), this},
        {MHD_OPTION_NOTIFY_CONNECTION, reinterpret_cast<std::intptr_t>(&onConnection), this}};
    if (options_.threads > 1) items.push_back({MHD_OPTION_THREAD_POOL_SIZE, options_.threads, nullptr});
    if (secure()) {
      static char modernTls[] = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
      items.push_back({MHD_OPTION_HTTPS_CERT_CALLBACK, 0, reinterpret_cast<void*>(&haveNoCertificate)});
      items.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, modernTls});
    }
    items.push_back({MHD_OPTION_END, 0, nullptr});
    const unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG |
                           (secure() ? MHD_USE_TLS : MHD_NO_FLAG);
    return MHD_start_daemon(flags, 0, onAccept, this, onRequest, this, MHD_OPTION_EXTERNAL_LOGGER,
                            &restWhenOutOfDescriptors, nullptr, MHD_OPTION_ARRAY, items.data(),
                            MHD_OPTION_END);
  }

  static MHD_Result onAccept(void* self, const sockaddr* peer, socklen_t /*size*/) {
    return static_cast<Daemon*>(self)->admits(addressOf(peer)) ? MHD_YES : MHD_NO;
  }

  bool admits(const Address& peer) {
    if (open_ >= options_.maxConnections + upgrades_->count()) return false;
    if (!seemsToLeaveSpare(listener_, options_.spareDescriptors)) return false;
    return peer.isLoopback() || contains(options_.proxies, peer) || connections_.hasRoom(sourceOf(peer));
  }

  std::shared_ptr<void> certify(MHD_Connection* connection) const {
    if (!certificate_) return nullptr;
    void* session = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    return certificate_->lendTo(static_cast<gnutls_session_t>(session));
  }

  static void onConnection(void* self, MHD_Connection* connection, void** context,
                           MHD_ConnectionNotificationCode change) {
    using Held = std::array<std::shared_ptr<void>, 2>;
    auto& daemon = *static_cast<Daemon*>(self);
    const int socket = socketOf(connection);
    daemon.open_ += change == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
      const sockaddr* peer =
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
      *context = new Held{daemon.connections_.hold(sourceOf(addressOf(peer))), daemon.certify(connection)};
      daemon.deadlines_.start(socket);
      if (!leavesSpare(socket, daemon.options_.spareDescriptors)) shutdown(socket, SHUT_RDWR);
    } else {
      daemon.deadlines_.cancel(socket);
      delete static_cast<Held*>(*context);
    }
  }

  /// Called for the headers, for each piece of the body, at its end, and again after a suspension.
  static MHD_Result onRequest(void* self, MHD_Connection* connection, const char* path, const char* method,
                              const char* /*version*/, const char* data, std::size_t* size,
                              void** context) noexcept {
    auto& daemon = *static_cast<Daemon*>(self);
    try {
      if (*context == nullptr)
        return daemon.begin(std::make_shared<Exchange>(connection, method, path), context);
      auto& exchange = *static_cast<Exchange*>(*context);
      if (*size == 0) {
        daemon.deadlines_.cancel(socketOf(connection));
        return daemon.finish(exchange);
      }
      daemon.receive(exchange, {data, std::exchange(*size, 0)});
      return MHD_YES;
    } catch (const std::bad_alloc&) {
      return MHD_NO;
    }
  }

  MHD_Result begin(const std::shared_ptr<Exchange>& exchange, void** context) {
    {
      const std::scoped_lock lock{mutex_};
      if (stopping_) return MHD_NO;
      *context = exchanges_.emplace(exchange.get(), exchange).first->first;
    }
    const std::string length{exchange->request.header("content-length").value_or("")};
    const std::uint64_t size = std::strtoull(length.c_str(), nullptr, 10);
    exchange->maxBodyBytes = options_.maxBodyBytes;
    if (size > options_.maxBodyBytes && options_.allowLongerBody)
      exchange->maxBodyBytes = std::max(options_.maxBodyBytes, options_.allowLongerBody(exchange->request));
    exchange->bodyTooLarge = size > exchange->maxBodyBytes;
    return exchange->bodyTooLarge ? finish(*exchange) : MHD_YES;
  }

  static void receive(Exchange& exchange, std::string_view piece) {
    exchange.bodyTooLarge |= exchange.request.body.size() + piece.size() > exchange.maxBodyBytes;
    if (!exchange.bodyTooLarge) exchange.request.body += piece;
  }

  MHD_Result finish(Exchange& exchange) const {
    if (exchange.bodyTooLarge) {
      exchange.answer(
          HttpError{413, "too_large", fmt::format("The body is over {} bytes.", exchange.maxBodyBytes)});
    } else {
      exchange.start(handler_);
    }
    return exchange.sendOrSuspend(*upgrades_) ? MHD_YES : MHD_NO;
  }

  static void onCompleted(void* self, MHD_Connection* connection, void** context,
                          MHD_RequestTerminationCode why) {
    auto& daemon = *static_cast<Daemon*>(self);
    if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK) daemon.deadlines_.start(socketOf(connection));
    const std::scoped_lock lock{daemon.mutex_};
    daemon.exchanges_.erase(static_cast<Exchange*>(std::exchange(*context, nullptr)));
  }

  HttpOptions options_;
  HttpHandler handler_;
  SourceQuota connections_{options_.maxConnectionsPerSource};
  // A connection may be idle for almost the whole timeout before its next request begins.
  RequestDeadlines deadlines_{2 * options_.idleTimeout};
  std::optional<Certificate> certificate_;
  std::shared_ptr<Upgrades> upgrades_ = std::make_shared<Upgrades>(options_.readiness);
  std::atomic<std::size_t> open_ = 0;
  int listener_ = -1;  // the library closes it
  MHD_Daemon* daemon_ = nullptr;

  std::mutex mutex_;
  bool stopping_ = false;
  std::unordered_map<Exchange*, std::shared_ptr<Exchange>> exchanges_;
};

HttpServer::HttpServer(HttpOptions options, HttpHandler handler)
    : daemon_{std::make_unique<Daemon>(std::move(options), std::move(handler))} {}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const { return daemon_->url(); }

}  // namespace matchwood::serving
