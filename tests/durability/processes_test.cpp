// Real servers that are killed, restarted, rebuilt and relieved of their matches.
#include <gmock/gmock.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <future>

#include "durability/bank.hpp"
#include "e2e/support/server.hpp"

namespace bank {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

const std::string bankProgram = MATCHWOOD_BINARY_DIR "/tests/bin/bank-server";

/// A server that comes back on the same ports and state folder.
struct Branch {
  explicit Branch(e2e::Strings givenFlags = {}, e2e::Strings givenEnvironment = {},
                  std::string givenProgram = bankProgram)
      : program(std::move(givenProgram)),
        flags(std::move(givenFlags)),
        environment(std::move(givenEnvironment)) {
    environment.insert(environment.end(),
                       {"MATCHWOOD_ADMIN_TOKEN=" + e2e::adminToken, "MATCHWOOD_API_KEY=" + e2e::apiKey});
    environment.push_back("MATCHWOOD_STATE=" + folder.path("state"));  // the first of a name counts
    const auto portOf = [](const std::string& url) { return url.substr(url.rfind(':') + 1); };
    {
      const e2e::Server scout{bankProgram};
      flags.insert(flags.begin(),
                   {"--http-port=" + portOf(scout.api.url), "--admin-port=" + portOf(scout.admin.url),
                    "--udp-port=" + std::to_string(scout.udp.port())});
    }
    start();
  }

  void start() {
    if (server) log += server->output();
    server.reset();
    server.emplace(program, flags, environment);
  }
  void restart(int signal) {
    server->signal(signal);
    EXPECT_EQ(server->wait(), signal == SIGKILL ? 128 + SIGKILL : 0);
    start();
  }
  [[nodiscard]] std::set<std::string> matches() const {
    std::set<std::string> ids;
    for (const e2e::Json& match : e2e::Json(server->admin.get("/v1/matches").json()["matches"]))
      ids.insert(match["id"].get<std::string>());
    return ids;
  }

  e2e::TempFolder folder;
  std::string program, log;
  e2e::Strings flags, environment;
  std::optional<e2e::Server> server;
};

struct Processes : testing::Test {
  Customer& join(const Branch& branch, const mw::JoinOptions& options) {
    Customer& customer =
        customers.emplace_back(clients.emplace_back(mw::ClientOptions{.url = branch.server->api.url}));
    customer.client.join(options);
    EXPECT_TRUE(playUntil([&] { return customer.isPaidUp(); }));
    return customer;
  }

  bool playUntil(const std::function<bool()>& done, std::chrono::seconds timeout = 30s) {
    return e2e::eventually(
        [&] {
          for (e2e::Player& client : clients) client.poll(std::chrono::steady_clock::now());
          return done();
        },
        timeout);
  }

  template <class T>
  T playThrough(std::future<T> work) {
    playUntil([&] { return work.wait_for(0s) == std::future_status::ready; }, 120s);
    return work.get();
  }

  static std::future<e2e::Answer> startMove(const Branch& from, const std::string& id,
                                            const std::string& url) {
    return std::async(std::launch::async, [admin = from.server->admin, id, url] {
      return admin.post("/v1/matches/" + id + "/move", e2e::Json{{"to", url}}.dump());
    });
  }

  testing::AssertionResult allPlayOn(std::size_t from = 0) {
    for (Customer& customer : customers) customer.deposit();
    const auto isSettled = [](const Customer& each) {
      return each.isPaidUp() || each.client.state() == mw::ClientState::Ended;
    };
    playUntil([&] { return std::ranges::all_of(customers, isSettled); });
    for (; from < customers.size(); ++from) {
      const Customer& each = customers[from];
      if (each.client.state() == mw::ClientState::Ended)
        return testing::AssertionFailure()
               << each.client.session().matchId << " ended: " << each.client.ending().message;
      if (!each.fault.empty() || !each.isPaidUp())
        return testing::AssertionFailure()
               << each.client.session().matchId << " is stuck or wrong: " << each.fault;
    }
    return testing::AssertionSuccess();
  }

  std::deque<e2e::Player> clients;
  std::deque<Customer> customers;
};

TEST_F(Processes, ACrashLosesOnlyTheMatchThatCausedIt) {
  Branch branch;
  const Customer& ann = join(branch, {.match = "bank", .isPrivate = true});
  const Customer& bob = join(branch, {.match = "vault", .isPrivate = true});
  join(branch, {.match = "bank"});
  for (int match = 3; match < 100; ++match)
    ASSERT_TRUE(branch.server->backend.post("/v1/matches", R"({"match": "vault"})").ok());
  std::size_t left = 100;
  for (const auto& [victim, how] : {std::pair{&ann, "null"}, {&bob, "exit"}}) {
    EXPECT_FALSE(branch.server->command(victim->client.session().matchId, "crash", how).ok());
    EXPECT_NE(branch.server->wait(), 0);
    branch.start();
    ASSERT_TRUE(branch.server->reaches("matchwood_matches_restored_total", --left));
    EXPECT_TRUE(allPlayOn(2));
    EXPECT_EQ(victim->client.ending().reason, mw::EndReason::Error);
    EXPECT_THAT(branch.server->output(), HasSubstr(victim->client.session().matchId +
                                                   " cannot be restored: its code crashed the server"));
    EXPECT_TRUE(branch.server->says("has its recording in"));
  }
}

TEST_F(Processes, AStartThatFailsOrIsStoppedAtOnceLeavesTheMatchesForTheNext) {
  Branch branch;
  const e2e::Server other{bankProgram};
  for (const char* type : {"bank", "vault"}) join(branch, {.match = type});
  branch.server->signal(SIGKILL);
  branch.server->wait();
  const std::string taken = other.api.url.substr(other.api.url.rfind(':') + 1);
  e2e::Process failing{{bankProgram, "--udp-port=0", "--http-port=" + taken}, branch.environment};
  EXPECT_EQ(failing.wait(), 1);
  branch.start();
  for (int again = 0; again < 4; ++again) branch.restart(SIGUSR2);
  EXPECT_TRUE(allPlayOn());
}

TEST_F(Processes, AMoveKeepsPlayersCodesAndKeysAndCanBeUndone) {
  const Branch here, there, bare{{"--state=off"}};
  for (const std::string type : {"bank", "vault"}) {
    const std::string create = R"({"private": true, "key": ")" + type + R"(", "match": ")" + type + "\"}";
    const e2e::Answer made = here.server->backend.post("/v1/matches", create);
    const std::string id = made.text("match_id");
    join(here, {.code = made.text("code")});
    for (Customer& customer : customers) customer.deposit();
    ASSERT_EQ(playThrough(startMove(here, id, there.server->api.url + '/')).status, 200U);
    EXPECT_TRUE(allPlayOn());
    EXPECT_TRUE(there.matches().contains(id) && !here.matches().contains(id));
    EXPECT_EQ(there.server->backend.post("/v1/matches", create).text("match_id"), id);
    EXPECT_EQ(here.server->backend.post("/v1/matches", create).text("url"), there.server->api.url);
    EXPECT_EQ(join(here, {.code = made.text("code")}).client.session().matchId, id);
    ASSERT_EQ(playThrough(startMove(there, id, here.server->api.url)).status, 200U);
    ASSERT_TRUE(allPlayOn()) << here.server->output() << there.server->output();
    ASSERT_EQ(playThrough(startMove(here, id, bare.server->api.url)).status, 200U);
    EXPECT_TRUE(allPlayOn());
    // Without a journal, only a checkpoint can take it on.
    EXPECT_EQ(playThrough(startMove(bare, id, there.server->api.url)).status, type == "vault" ? 200U : 409U);
    EXPECT_TRUE(allPlayOn());
  }
}

TEST_F(Processes, AMoveThatCannotWorkSaysWhyAndLeavesTheMatchPlaying) {
  const e2e::TempFolder files;
  const Branch here, otherRules{{}, {"BANK_RATE=" + files.write("rate", "2")}};
  const e2e::Server otherKey{bankProgram, {}, {"MATCHWOOD_API_KEY=another-servers-api-key"}};
  const std::string id = join(here, {.match = "bank"}).client.session().matchId;
  const std::string closed = e2e::Server{bankProgram}.api.url;
  for (const auto& [url, why] : std::vector<std::pair<std::string, std::string>>{
           {otherRules.server->api.url, "gone otherwise than before"},
           {otherKey.api.url, "API key"},
           {here.server->api.url, "has that match already"},
           {closed, "goes on here"},
           {"file:///etc/passwd", "must be a server's public URL"}}) {
    EXPECT_THAT(playThrough(startMove(here, id, url)).text("message"), HasSubstr(why));
    EXPECT_TRUE(allPlayOn());
  }
  const std::string world =
      here.server->backend.post("/v1/matches", R"({"match": "realm", "key": "north"})").text("match_id");
  const e2e::Server bare{bankProgram};
  EXPECT_THAT(playThrough(startMove(here, world, bare.api.url)).text("message"),
              HasSubstr("has no state folder"));
  EXPECT_THAT(otherRules.matches(), testing::IsEmpty());
  EXPECT_EQ(playThrough(startMove(here, "nothing", otherRules.server->api.url)).status, 404U);
}

TEST_F(Processes, AFullOrSlowDiskStopsJournallingAndNotPlay) {
  const e2e::TempFolder files;
  Branch branch{{}, {"BANK_DISK=" + files.path("disk")}};
  const Customer& ann = join(branch, {.match = "bank"});
  join(branch, {.match = "vault"});
  files.write("disk", "slow");
  ASSERT_TRUE(playUntil([&, until = ann.tick + 60] { return ann.tick > until; }));
  EXPECT_TRUE(allPlayOn());
  files.write("disk", "");
  branch.restart(SIGKILL);
  EXPECT_TRUE(allPlayOn());

  files.write("disk", "full");
  EXPECT_TRUE(playUntil([&] { return branch.server->metric("matchwood_journals_stopped_total") == 2; }));
  EXPECT_THAT(branch.server->output(), HasSubstr("would not survive a restart: cannot write"));
  EXPECT_TRUE(allPlayOn());
  files.write("disk", "");
  branch.server->signal(SIGUSR2);  // a checkpoint starts a journal again, and the other match closes
  EXPECT_TRUE(playUntil([&] { return !branch.server->running(); }));
  EXPECT_EQ(branch.server->wait(), 1);
  branch.start();
  EXPECT_TRUE(allPlayOn(1));
  EXPECT_EQ(ann.client.ending().reason, mw::EndReason::Shutdown);
}

TEST_F(Processes, JournalsStayWithinTheirLimitOnDisk) {
  const Branch branch{{"--state-max-mb=1"}};
  const Customer& ann = join(branch, {.match = "bank"});
  EXPECT_TRUE(playUntil([&] {
    std::ignore = branch.server->command(ann.client.session().matchId, "clock", std::string(16'000, 'x'));
    return branch.server->metric("matchwood_journals_stopped_total") == 1;
  }));
  EXPECT_TRUE(branch.server->says("has reached its limit"));
  EXPECT_TRUE(allPlayOn());
}

TEST_F(Processes, EachMatchThatCrashesWhileItIsRestoredIsKeptAndTheOthersGoOn) {
  Branch branch;
  for (const char* name : {"a", "b", "c"}) join(branch, {.match = "bank", .options = {{"brittle", name}}});
  join(branch, {.match = "bank"});
  branch.server->signal(SIGKILL);
  branch.server->wait();
  e2e::Strings command = branch.flags;
  command.insert(command.begin(), bankProgram);
  const auto allAreKept = [&] {
    return std::distance(fs::directory_iterator{branch.folder.path("state/kept")}, {}) == 3;
  };
  // Two may crash at once.
  for (int crash = 0; crash < 3 && !allAreKept(); ++crash) {
    e2e::Process restoring{command, branch.environment};
    ASSERT_TRUE(e2e::eventually([&] { return !restoring.running() || allAreKept(); }));
  }
  branch.start();
  EXPECT_TRUE(allPlayOn(3));
  EXPECT_TRUE(e2e::eventually(allAreKept));
}

TEST_F(Processes, WatchingRunsARebuiltProgramWithTheSamePlayers) {
  const e2e::TempFolder files;
  fs::copy(bankProgram, files.path("bank"));
  const Branch branch{{"--watch"}, {"BANK_RATE=" + files.path("rate")}, files.path("bank")};
  const std::string id = join(branch, {.match = "vault"}).client.session().matchId;
  files.write("rate", "1000");
  fs::remove(files.path("bank"));
  fs::permissions(files.write("bank", "half a program"), fs::perms::owner_all);
  ASSERT_TRUE(
      playUntil([&] { return branch.server->output().find("this one plays on") != std::string::npos; }));
  fs::remove(files.path("bank"));
  fs::copy(bankProgram, files.path("bank"));
  ASSERT_TRUE(playUntil([&] { return clients[0].stats().resumes == 1; }));
  EXPECT_TRUE(allPlayOn());
  EXPECT_GT(std::stoi(branch.server->command(id, "clock", "").text("result")), 1000);
}

TEST_F(Processes, ByDefaultEachGameAndPortHasAFolderOfItsOwn) {
  const e2e::TempFolder home;
  const Branch user{{}, {"MATCHWOOD_STATE=", "HOME=" + home.path(), "XDG_STATE_HOME=", "STATE_DIRECTORY="}};
  const Branch unit{{}, {"MATCHWOOD_STATE=", "STATE_DIRECTORY=" + home.path("unit")}};
  const auto portOf = [](const Branch& branch) {
    return branch.server->api.url.substr(branch.server->api.url.rfind(':') + 1);
  };
  EXPECT_TRUE(fs::exists(home.path(".local/state/matchwood/bank/" + portOf(user) + "/lock")));
  EXPECT_TRUE(fs::exists(home.path("unit/bank/" + portOf(unit) + "/lock")));
  const Branch homeless{{}, {"MATCHWOOD_STATE=", "STATE_DIRECTORY=/dev/null/state"}};
  EXPECT_THAT(homeless.server->output(), HasSubstr("Matches will not survive a restart"));
  e2e::Process named{{bankProgram, "--udp-port=0", "--state=/dev/null/state"}};
  EXPECT_EQ(named.wait(), 1);
  EXPECT_THAT(named.output(), HasSubstr("cannot keep state in /dev/null/state"));
}

// MATCHWOOD_KILLS=1000 is the long form.
TEST_F(Processes, KillsAtSeededPointsLoseNoMatchAndRunNoneTwice) {
  const char* wanted = std::getenv("MATCHWOOD_KILLS");
  const int kills = wanted ? std::stoi(wanted) : 20;
  const e2e::TempFolder files;
  const e2e::Strings environment{"BANK_TICKS=" + files.path("ticks")};
  std::array<Branch, 2> branches{Branch{{}, environment}, Branch{{}, environment}};
  std::vector<std::string> ids;
  for (const std::string type : {"bank", "vault", "realm"}) {
    ids.push_back(branches[0]
                      .server->backend.post("/v1/matches", e2e::Json{{"match", type}, {"key", type}}.dump())
                      .text("match_id"));
    for (int player = 0; player < 2; ++player) join(branches[0], {.matchId = ids.back()});
  }
  const auto logs = [&] {
    return branches[0].log + branches[0].server->output() + branches[1].log + branches[1].server->output();
  };
  mw::Random random{19};
  std::map<std::string, int> tally;
  for (int done = 0, round = 1; done < kills; ++round) {
    for (Customer& customer : customers) customer.deposit();
    const std::string& id = ids.at(random.integer(0, 2));
    const std::size_t owner = branches[0].matches().contains(id) ? 0 : 1;
    Branch& victim = branches.at(random.chance(0.5) ? 0 : 1);
    const std::string during =
        std::array{"journal writes", "moves", "moves", "checkpoints"}.at(random.integer(0, 3));
    sigqueue(victim.server->id(), SIGUSR1,
             {.sival_int = static_cast<int>(random.integer(1, during == "journal writes" ? 8 : 24))});
    std::future<e2e::Answer> move;
    if (during == "moves") move = startMove(branches.at(owner), id, branches.at(1 - owner).server->api.url);
    if (during == "checkpoints") victim.server->signal(SIGUSR2);
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::milliseconds{random.integer(100, 600)};
    playUntil([&] { return !victim.server->running() || std::chrono::steady_clock::now() > deadline; });
    if (victim.server->running()) victim.server->signal(SIGKILL);
    if (victim.server->wait() != 0) ++done, ++tally[during];
    for (; random.chance(0.3); ++done, ++tally["restores"]) {
      e2e::Strings command = victim.flags, lit = victim.environment;
      command.insert(command.begin(), bankProgram);
      lit.push_back("BANK_FUSE=" + std::to_string(random.integer(1, 30)));
      e2e::Process restoring{command, lit};
      std::this_thread::sleep_for(std::chrono::milliseconds{random.integer(5, 80)});
      if (restoring.running()) restoring.signal(SIGKILL);
      ASSERT_EQ(restoring.wait(), 128 + SIGKILL) << restoring.output();
      victim.log += restoring.output();
    }
    victim.start();
    if (move.valid()) playThrough(std::move(move));
    if (round % 4 != 0 && done < kills) continue;
    ASSERT_TRUE(allPlayOn()) << "round " << round << '\n' << logs();
    ASSERT_TRUE(playUntil([&] {
      return branches[0].matches().size() + branches[1].matches().size() == ids.size();
    })) << logs();
    for (Branch& branch : branches) branch.log.clear();
  }
  std::ifstream ticks{files.path("ticks")};
  std::set<std::string> run;
  for (std::string line; std::getline(ticks, line);)
    ASSERT_TRUE(run.insert(line).second) << "ran twice: " << line;
  EXPECT_GT(run.size(), 100U);
  for (const auto& [during, count] : tally) std::cout << count << " kills during " << during << '\n';
}

}  // namespace
}  // namespace bank
