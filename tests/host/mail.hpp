// The dots, with messages of every size, and ones that name entities.
#pragma once

#include <map>
#include <numeric>

#include "host/dots.hpp"

namespace dots {

struct Note {
  int number = 0;
};
struct Piece {
  int number = 0;
  std::string bytes;
};
struct Question {
  int number = 0;
};
struct Verdict {
  int number = 0;
};
struct Boom {  // on the server
  mw::Entity what;
};
struct Boomed {  // on a client
  mw::NetId what{};
};
struct Winner {
  int number = 0;
};
struct Purse {
  int gold = 0;
};
using Numbers = std::vector<int>;

inline Numbers upTo(int count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class MailTest : public DotsTest {
 protected:
  MailTest() {
    const mw::Fields<Note> note{mw::field("number", &Note::number)};
    const mw::Fields<Piece> piece{mw::field("number", &Piece::number),
                                  mw::field("bytes", &Piece::bytes).maxBytes(240'000)};
    const mw::Fields<Question> question{mw::field("number", &Question::number)};
    const mw::Fields<Verdict> verdict{mw::field("number", &Verdict::number)};
    const mw::Fields<Winner> winner{mw::field("number", &Winner::number)};
    const mw::Fields<Purse> purse{mw::field("gold", &Purse::gold)};
    game.message<Note>("note", note);
    game.message<Piece>("piece", piece);
    game.message<Boom>("boom", {mw::field("what", &Boom::what)});
    game.request<Question, Verdict>("question", question, verdict);
    game.replicateState<Winner>("winner", winner);
    game.replicate<Purse>("purse", purse, mw::Audience::Owner);
    declareMore = [=, this](mw::Client& client) {
      client.message<Note>("note", note);
      client.message<Piece>("piece", piece);
      client.message<Boomed>("boom", {mw::field("what", &Boomed::what)});
      client.request<Question, Verdict>("question", question, verdict);
      client.replica().replicate<Winner>("winner", winner);
      client.replica().replicate<Purse>("purse", purse);

      Inbox& inbox = inboxes[&client] = {};
      client.onMessage<Note>([&inbox](const Note& heard) { inbox.notes.push_back(heard.number); });
      client.onMessage<Piece>([&inbox](const Piece& heard) {
        EXPECT_TRUE(heard.bytes == makePiece(heard.number, heard.bytes.size()).bytes);
        inbox.pieces.push_back(heard.number);
      });
      client.onMessage<Boomed>([&inbox, &client](const Boomed& heard) {
        const mw::ReplicaEntity* entity = client.replica().find(heard.what);
        inbox.booms.push_back(entity ? static_cast<int>(entity->get<Position>().x) : -1);
      });
    };
  }

  /// No two stretches of it are alike, so a piece that is put in the wrong place shows.
  static Piece makePiece(int number, std::size_t size = 240'000) {
    Piece piece{number, std::string(size, ' ')};
    std::uint32_t state = number + 1;
    for (char& byte : piece.bytes)
      byte = static_cast<char>('0' + ((state = state * 1'664'525 + 1'013'904'223) >> 26));
    return piece;
  }

  struct Inbox {
    Numbers notes, pieces;
    Numbers booms;  ///< The x of each entity that was named, or -1.
  };
  Inbox& inboxOf(const mw::Client& client) { return inboxes.at(&client); }

  std::map<const mw::Client*, Inbox> inboxes;
};

}  // namespace dots
