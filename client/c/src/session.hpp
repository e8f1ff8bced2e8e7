// What a client's handle stands for: a C++ client, whose callbacks become events.
#pragma once

#include <array>
#include <mutex>
#include <set>

#include "host_http.hpp"
#include "records.hpp"

namespace matchwood::c_api {

class Session {
 public:
  Session(mw_client handle, const mw_options& options);

  void poll();
  void watchChanges(bool watches);
  void watchItems(mw_field collection);
  void emit(const mw_event& event) const;
  /// Adds the type's name and handle.
  void emit(mw_event event, const std::string& type) const;
  void emit(mw_event event, const ApiError& error) const;
  void emit(mw_event event, const Record& message);
  void emitAbout(std::int32_t kind, Source layer, NetId entity, DespawnReason reason = {}) const;

  std::recursive_mutex mutex;
  bool destroyed = false;
  bool posting = false;            ///< Inside the host's `http_post`.
  std::shared_ptr<HostHttp> http;  ///< Null unless the host has its own.
  Client client;
  Records records;
  std::uint32_t lastRequest = 0;
  std::vector<const Route*> wanted;  ///< Scratch, for a query.
  // What the texts that calls give out point to.
  std::string text;
  std::array<std::string, 9> sessionTexts;

 private:
  ClientOptions clientOptions(const mw_options& options);
  void watchReplica();

  decltype(mw_options::on_event) onEvent_;
  void* user_;
  bool polling_ = false;
  bool watchesChanges_ = true, followsChanges_ = false;
  std::set<std::uint32_t> watched_;  // by field
};

}  // namespace matchwood::c_api
