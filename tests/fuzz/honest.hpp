// Sessions between a real client and a real host, written down as steps, to seed the targets.
#pragma once

#include "game.hpp"

namespace matchwood::fuzz {

struct Transcript {
  Buffer steps;     ///< Packets, with their messages apart.
  Buffer payloads;  ///< The same, as whole envelopes.
  Buffer welcome;   ///< The server's first message, which `steps` leave out.
};

struct HonestPlan {
  std::string match = "small";
  int ticks = 24;
  bool moves = false;  ///< To a new match, half way.
  HostOptions host;
};

struct HonestSession {
  Transcript fromClient, fromServer;
};

HonestSession playHonestly(const HonestPlan& plan);

}  // namespace matchwood::fuzz
