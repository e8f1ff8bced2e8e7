#include "exchange.hpp"

#include <microhttpd.h>
#include <spdlog/spdlog.h>

#include <matchwood/http/listener.hpp>

namespace matchwood::serving {
namespace {

using TextMap = std::map<std::string, std::string>;

MHD_Result addHeader(void* headers, MHD_ValueKind /*kind*/, const char* key, const char* value) {
  std::string name = key;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  std::string& joined = (*static_cast<TextMap*>(headers))[name];
  joined.append(joined.empty() ? "" : ", ").append(value != nullptr ? value : "");
  return MHD_YES;
}

MHD_Result addArgument(void* query, MHD_ValueKind /*kind*/, const char* key, const char* value) {
  (*static_cast<TextMap*>(query))[key] = value != nullptr ? value : "";
  return MHD_YES;
}

/// Call it while handling an exception.
HttpError currentError() {
  try {
    throw;
  } catch (const HttpError& error) {
    return error;
  } catch (const std::exception& error) {
    spdlog::error("An HTTP request failed: {}", error.what());
  } catch (...) {
    spdlog::error("An HTTP request failed");
  }
  return {500, "internal", "The server failed on this request; its log says why."};
}

HttpResponse rendered(const Render& render) {
  try {
    return render();
  } catch (...) {
    return currentError().response();
  }
}

MHD_Response* bodyOf(HttpResponse& response) {
  const std::string_view lasting = response.lastingBody;
  if (lasting.empty())
    return MHD_create_response_from_buffer(response.body.size(), response.body.data(), MHD_RESPMEM_MUST_COPY);
  return MHD_create_response_from_buffer(lasting.size(), const_cast<char*>(lasting.data()),
                                         MHD_RESPMEM_PERSISTENT);
}

bool queueResponse(MHD_Connection* connection, HttpResponse response) {
  MHD_Response* native = bodyOf(response);
  if (native == nullptr) return false;
  if (!response.body.empty() || !response.lastingBody.empty())
    response.headers.emplace("Content-Type", response.contentType);
  response.headers.emplace("Cache-Control", "no-store");
  response.headers.emplace("X-Content-Type-Options", "nosniff");
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(native, name.c_str(), value.c_str());
  const MHD_Result queued = MHD_queue_response(connection, response.status, native);
  MHD_destroy_response(native);
  return queued == MHD_YES;
}

/// Shared by the copies of a HttpReply, so that the last to go can answer if none did.
struct Obligation {
  explicit Obligation(std::shared_ptr<Exchange> owed) : exchange{std::move(owed)} {}
  Obligation(const Obligation&) = delete;
  ~Obligation() {
    exchange->answer([] { return stoppedError().response(); });
  }

  std::shared_ptr<Exchange> exchange;
};

}  // namespace

HttpError stoppedError() {
  return {503, "unavailable", "The server could not serve this request.", {{"Retry-After", "1"}}};
}

Exchange::Exchange(MHD_Connection* connection, const char* method, const char* path)
    : request{.method = method, .path = path}, connection_{connection} {
  MHD_get_connection_values(connection, MHD_HEADER_KIND, addHeader, &request.headers);
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, addArgument, &request.query);
  request.peer =
      addressOf(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
  request.local =
      localAddressOf(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
}

void Exchange::start(const HttpHandler& handler) {
  if (std::exchange(started_, true)) return;
  const HttpReply reply = [obligation = std::make_shared<Obligation>(shared_from_this())](Render render) {
    obligation->exchange->answer(std::move(render));
  };
  try {
    handler(request, reply);
  } catch (...) {
    answer(currentError());
  }
}

bool Exchange::sendOrSuspend(Upgrades& upgrades) {
  std::unique_lock lock{mutex_};
  if (!answered_) {
    suspended_ = true;
    MHD_suspend_connection(connection_);
    return true;
  }
  const Render render = std::exchange(render_, nullptr);
  lock.unlock();
  if (!render) return false;
  HttpResponse response = rendered(render);
  if (response.upgrade) return upgrades.handOver(connection_, response);
  response.headers.merge(request.replyHeaders);
  return queueResponse(connection_, std::move(response));
}

void Exchange::answer(Render render) {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(answered_, true)) return;
  render_ = std::move(render);
  if (std::exchange(suspended_, false)) MHD_resume_connection(connection_);
}

void Exchange::answer(const HttpError& error) {
  answer([response = error.response()] { return response; });
}

}  // namespace matchwood::serving
