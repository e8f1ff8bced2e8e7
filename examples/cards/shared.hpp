// All that travels between the server and its clients.
#pragma once

#include <matchwood/protocol/field.hpp>
#include <string>

#include "deal.hpp"

namespace cards {

namespace mw = matchwood;

enum class Phase { Seating, Playing, Scoring, Over };
enum class Sitter { Bot, Here, Away };

struct Chair {
  int number = 0;
  Sitter sitter = Sitter::Bot;
  std::string name;
  int held = 0, points = 0, score = 0;
};
struct Table {
  Phase phase = Phase::Seating;
  int turn = 0, leader = 0, secondsLeft = 0;
  Cards trick;
  std::vector<Chair> winners;  // as they were when the game ended
};
struct Hand {
  Cards cards, playable;
};

struct Start {};
struct Play {
  Card card = 0;
};
struct Done {};

inline const mw::Fields<Chair> chairFields{
    mw::field("number", &Chair::number).range(0, chairs - 1),
    mw::field("sitter", &Chair::sitter).labels({"bot", "here", "away"}),
    mw::field("name", &Chair::name).maxBytes(64),
    mw::field("held", &Chair::held).range(0, handSize),
    mw::field("points", &Chair::points).range(0, 26),
    mw::field("score", &Chair::score).range(0, 255)};
inline const mw::Fields<Table> tableFields{
    mw::field("phase", &Table::phase).labels({"seating", "playing", "scoring", "over"}),
    mw::field("turn", &Table::turn).range(0, chairs - 1),
    mw::field("leader", &Table::leader).range(0, chairs - 1),
    mw::field("secondsLeft", &Table::secondsLeft).range(0, 60),
    mw::field("trick", &Table::trick).maxItems(chairs),
    mw::field("winners", &Table::winners).maxItems(chairs).of(chairFields)};
inline const mw::Fields<Hand> handFields{mw::field("cards", &Hand::cards).maxItems(handSize),
                                         mw::field("playable", &Hand::playable).maxItems(handSize)};
inline const mw::Fields<Play> playFields{mw::field("card", &Play::card)};

}  // namespace cards
