// How a connection begins: with the game's schema, and the welcome that a small schema is part of.
#pragma once

#include "matchwood/protocol/control.hpp"
#include "matchwood/transport/message_stream.hpp"

namespace matchwood::hosting {

/// What a server says first on every connection.
struct Welcome {
  /// Throws `std::invalid_argument` if no client would take a schema of that size.
  explicit Welcome(control::Welcome whole);

  control::Welcome message;
  /// Null while it is small enough to be in `message`.
  std::shared_ptr<const std::vector<std::uint8_t>> largeSchema;
};

/// Sends a large schema in pieces, unless the client has it, and then the welcome.
class SlowWelcome {
 public:
  /// On a seat's first connection no client has the schema, so it does not wait to be told.
  SlowWelcome(Welcome welcome, bool isFirst);

  void take(const control::Hello& hello);
  /// Gives the channel what it has room for. True once that includes the welcome.
  bool feed(transport::Channel& channel);

 private:
  void sendSchema();

  Welcome welcome_;
  transport::OutgoingMessages pieces_;
  bool awaitsHello_;
};

}  // namespace matchwood::hosting
