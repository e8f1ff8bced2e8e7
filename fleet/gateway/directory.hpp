// The Fleet's servers, as Kubernetes lists them and as they report themselves, and the calls to them.
#pragma once

#include <deque>
#include <matchwood/service/key_ring.hpp>

#include "kubernetes.hpp"
#include "overview.hpp"
#include "replacements.hpp"

namespace matchwood::serving::gateway {

/// An error of the gateway's own, in the form of a server's answer.
CallResult answerOf(const ApiError& error);
/// The 503 for something that gave no answer.
ApiError noAnswerFrom(const std::string& what);
/// Whether the server turned the request away for want of room, so that another may take it.
bool isRefusal(const CallResult& answer);
/// Whether the server has handed the match to another. No client must hear that: it cannot reach a pod.
bool isForward(const CallResult& answer);

/// For the caller's thread.
class Directory {
 public:
  Directory(const GatewayConfig& config, Caller& caller, Kubernetes& kubernetes, const KeyRing& apiKeys);

  /// `onReport` is called each time that a server has reported.
  void start(std::function<void(const ServerPtr&)> onReport);
  /// Whether it has had the list, and has asked each server on it once.
  [[nodiscard]] bool ready() const { return ready_; }
  [[nodiscard]] const Servers& servers() const { return servers_; }
  [[nodiscard]] const Overview& overview() const { return overview_; }

  [[nodiscard]] std::vector<ServerPtr> withTagPrefix(const std::string& prefix) const;
  /// Those that have this among their `guests`, the likeliest first.
  [[nodiscard]] std::vector<ServerPtr> withGuest(const std::string& name) const;
  /// Where a forward leads. Null if that is no server that it knows.
  [[nodiscard]] ServerPtr targetOf(const CallResult& forward) const;
  /// Asks Kubernetes about a name that it does not know. Null means that the server is gone for good.
  void lookUp(const std::string& name, std::function<void(Outcome<ServerPtr>)> done);
  /// From a GameServer's status, or an allocation. Null if that has no pod's address.
  ServerPtr adopt(const std::string& name, const Json& status);

  /// Makes a call whose `url` is only a path, and notes how the server took it.
  void call(const ServerPtr& server, Call call, Caller::Done done);
  /// Asks for its report now.
  void poll(const ServerPtr& server);

  // A server that has stopped cannot say where its matches went. Only the others' later reports do.

  /// Runs `task` once each server that is up has been polled since the last one stopped.
  void whenCurrent(Caller::Task task);
  /// Whether a server in use has yet to give such a report, and so may have any match.
  [[nodiscard]] bool hasGaps() const;

 private:
  ServerPtr see(const Json& gameServer);
  void review(Server& server) const;
  void seeAll(const Json& gameServers);
  void forget(const std::string& name);
  void send(const ServerPtr& server, Call call, const std::string& apiKey, Caller::Done done);
  void askForReport(const ServerPtr& server, KeyRing::Keys apiKeys);
  void pollForEver(const ServerPtr& server);
  void takeReport(Server& server, const Json& json, Time asked);
  void leaveOut(Server& server, const CallResult& failure);
  void checkReady();
  void checkCurrent();

  const GatewayConfig& config_;
  Caller& caller_;
  Kubernetes& kubernetes_;
  const KeyRing& apiKeys_;
  std::string path_;
  Servers servers_;
  Overview overview_{servers_};
  Replacements replacements_{config_.scalingTime};
  std::function<void(const ServerPtr&)> onReport_;
  Time lastLoss_ = std::chrono::steady_clock::now();
  std::deque<std::pair<Time, Caller::Task>> awaitingPolls_;  // each with the loss that the polls must follow
  bool listed_ = false;
  bool ready_ = false;
};

}  // namespace matchwood::serving::gateway
