// The code that docs/jobs.md shows.
#include <map>

#include "docs/manual.hpp"

namespace manual::jobs {

/// A `TestServer` runs jobs on the test's own thread, so this needs no lock.
struct Database {
  std::map<std::string, int> gold;
  bool down = false;

  int readGold(const std::string& user) { return down ? throw std::runtime_error{"it is down"} : gold[user]; }
  void writeGold(const std::string& user, int amount) { gold[user] = amount; }
};

struct Purse {
  int gold = 0;
};

void keepPurses(mw::Match& match, Database& database) {
  match.onJoin([&match, &database](mw::Player& player) {
    auto work = [&database, user = player.info().userId] { return std::to_string(database.readGold(user)); };
    auto done = [&match, id = player.id()](const mw::JobResult& result) {
      mw::Player* owner = match.player(id);
      if (!owner) return;  // it left while the job ran
      if (!result.ok) return owner->kick("Your purse could not be loaded");
      owner->spawn(Purse{std::stoi(result.text)});
    };
    match.startJob(work, done);
  });
  match.onLeave([&match, &database](mw::Player& player) {
    const Purse* purse = match.world().tryGet<const Purse>(player.entity());
    if (!purse) return;  // nothing was loaded, so nothing may be overwritten
    match.startJob(
        [&database, user = player.info().userId, gold = purse->gold] { database.writeGold(user, gold); });
  });
}

struct JobsPage : testing::Test {
  mw::Game makeGame() {
    mw::Game made{"market"};
    made.authenticate([](const mw::JoinOptions&, const mw::AuthReply& reply) { reply.accept({"ann"}); });
    for (const char* type : {"market", "mine"})
      made.match(type, {}, [this](mw::Match& match) { keepPurses(match, database); });
    return made;
  }
  int& goldOf(const mw::Client& client) {
    return server.matchOf(client).world().get<Purse>(server.playerOf(client).entity()).gold;
  }

  Database database{{{"ann", 30}}};
  const mw::Game game = makeGame();
  TestServer server{game, {.printErrors = false}};
};

TEST_F(JobsPage, TheNextMatchLoadsWhatTheLastOneSaved) {
  const mw::Client& ann = server.join({.match = "mine"});
  server.run(100ms);
  goldOf(ann) += 12;
  server.playerOf(ann).moveTo({.match = "market"});
  server.run(500ms);
  EXPECT_EQ(ann.session().match, "market");
  EXPECT_EQ(goldOf(ann), 42);
}

TEST_F(JobsPage, AFailedLoadOverwritesNothing) {
  database.down = true;
  mw::Client& ann = server.addClient();
  ann.join({.match = "mine"});
  server.run(1s);
  EXPECT_EQ(ann.ending().message, "Your purse could not be loaded");
  EXPECT_EQ(database.gold.at("ann"), 30);
}

}  // namespace manual::jobs
