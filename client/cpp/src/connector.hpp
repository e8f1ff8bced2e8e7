// A client's ways to its server: it posts requests, opens connections, and closes them.
#pragma once

#include "matchwood/client/client.hpp"
#include "server_connection.hpp"
#include "transport_choice.hpp"

namespace matchwood::client_detail {

class Connector {
 public:
  Connector(const ClientOptions& options, ClientStats& stats);

  /// False for a client that knows only tickets, and so cannot resume.
  [[nodiscard]] bool canPost() const { return http_ || !url_.empty(); }
  [[nodiscard]] std::unique_ptr<HttpCall> post(JoinOptions request);
  [[nodiscard]] std::unique_ptr<HttpCall> postLeaves(const std::string& url,
                                                     const std::vector<JoinClaim>& leaves);
  [[nodiscard]] Outcome<JoinReply> read(const HttpResponse& response);

  /// Connections use the one socket in turn, so none can be opened while this is true.
  [[nodiscard]] bool isClosing() const { return closing_.has_value(); }
  /// Unless another ticket can be had, it waits for a UDP handshake as long as the ticket allows.
  [[nodiscard]] Outcome<std::shared_ptr<ServerConnection>> open(const std::string& ticket, Instant obtained,
                                                                bool canAskAgain, Instant now);
  /// Lets go without a word.
  void drop(const ServerConnection& connection) { connection.addTraffic(stats_.traffic); }
  /// Says goodbye, once `pollClosing` has delivered the last reliable messages or given up on them, and then
  /// calls `done`.
  void close(const std::shared_ptr<ServerConnection>& connection, const EnvelopeHeader& header, Instant now,
             std::function<void()> done);
  void pollClosing(Instant now);
  /// Says that goodbye at once.
  void finishClosing(Instant now);

  /// Goes back to the transport of the options, and to their URL unless the join is for the same seat.
  void beginJoin(bool sameSeat = false);
  /// Asks the server to which a match has moved from now on. False if that is no URL to go to.
  [[nodiscard]] bool follow(const std::string& url);
  [[nodiscard]] const std::string& url() const { return url_; }
  /// Learns from a connection that ended without a word, `gap` after the poll before.
  void noteLoss(const ServerConnection& connection, transport::Duration gap);
  [[nodiscard]] bool hasFallenBack() const { return choice_.hasFallenBack(); }
  [[nodiscard]] TransportKind transportInUse() const { return transport_; }

  [[nodiscard]] Network& network() { return network_; }

 private:
  struct Closing {
    std::shared_ptr<ServerConnection> connection;
    std::function<void()> done;
    EnvelopeHeader header;
    Instant giveUpAt;
  };

  Http& http();

  std::string home_;  // of the options
  std::string url_;
  std::shared_ptr<Http> http_;
  TransportChoice choice_;
  TransportKind transport_;  // of the newest ticket
  Network network_;
  std::optional<Closing> closing_;
  ClientStats& stats_;
};

}  // namespace matchwood::client_detail
