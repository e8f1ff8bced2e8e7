// A real server on free loopback ports, and real players in it.
#pragma once

#include <matchwood/client/client.hpp>

#include "e2e/support/http.hpp"

namespace e2e {

namespace mw = matchwood;

inline const std::string arenaProgram = MATCHWOOD_BINARY_DIR "/bin/arena";
inline const std::string minimalProgram = MATCHWOOD_BINARY_DIR "/bin/minimal";
inline const std::string loadProgram = MATCHWOOD_BINARY_DIR "/bin/matchwood-load";
inline const std::string fragileProgram = MATCHWOOD_BINARY_DIR "/tests/bin/fragile-server";

inline const std::string adminToken = "the-tests-admin-token";
inline const std::string apiKey = "the-tests-own-api-key";

class Server : public Process {
 public:
  /// Returns once it serves.
  explicit Server(const std::string& program = arenaProgram, const Strings& flags = {},
                  const Strings& environment = {"MATCHWOOD_ADMIN_TOKEN=" + adminToken,
                                                "MATCHWOOD_API_KEY=" + apiKey});

  /// One sample of /metrics, by its name and labels.
  [[nodiscard]] double metric(const std::string& name) const;
  /// Waits until a metric has this value.
  [[nodiscard]] bool reaches(const std::string& name, double value) const;
  /// Runs an admin command in a match.
  Answer command(const std::string& matchId, const std::string& name, const std::string& argument) const;
  /// Connects to the public port, sends these bytes and gives the socket, for the caller to close.
  [[nodiscard]] int beginRequest(std::string_view start) const;

  Http api;
  Http backend;  ///< The public API, with the key.
  Http admin;    ///< With the token.
  mw::transport::Address udp;
};

class Player : public mw::Client {
 public:
  explicit Player(const mw::ClientOptions& options) : Client{options} {}
  /// Returns once it plays and its replica is whole, or else throws.
  Player(const Server& server, const mw::JoinOptions& options);

  /// Polls until `done`, and says whether that happened in time.
  bool playUntil(const std::function<bool()>& done);
  void playFor(std::chrono::milliseconds time);
  /// Polls until it is in a match with a whole replica, or else throws.
  void awaitPlay();
  /// Polls until it has ended.
  mw::Ending awaitEnd();
  /// Whether a few more snapshots come.
  bool stillPlays();

  [[nodiscard]] const std::string& matchId() const { return session().matchId; }
};

}  // namespace e2e
