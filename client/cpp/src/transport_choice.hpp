// Which transport a client asks for next. One that prefers UDP goes over to a WebSocket when the server
// answers HTTP and no handshake, and stays there until it next joins or a WebSocket fails it too.
#pragma once

#include "matchwood/protocol/join.hpp"

namespace matchwood::client_detail {

class TransportChoice {
 public:
  TransportChoice(TransportKind preferred, bool mayFallBack)
      : preferred_(preferred), mayFallBack_(mayFallBack && preferred == TransportKind::Udp) {}

  [[nodiscard]] TransportKind next() const { return hasFallenBack() ? TransportKind::WebSocket : preferred_; }
  [[nodiscard]] bool mayFallBack() const { return mayFallBack_; }
  [[nodiscard]] bool hasFallenBack() const { return mayFallBack_ && doubts_ >= enoughDoubts; }

  /// A handshake that is never answered is conclusive. A connection that breaks off early may be chance.
  void udpFailed(bool unanswered) { doubts_ += unanswered ? enoughDoubts : 1; }
  /// Forgets the failures so far: UDP has worked, or what else was tried did no better.
  void reset() { doubts_ = 0; }
  /// This client's `Http` opens no streams.
  void ruleOutWebSocket() { mayFallBack_ = false; }

 private:
  static constexpr int enoughDoubts = 2;

  TransportKind preferred_;
  bool mayFallBack_;
  int doubts_ = 0;
};

}  // namespace matchwood::client_detail
