// Plays each transcript's script, and holds the client to the lines recorded in it. The TypeScript client is
// held to the same files by tests/client_ts/transcript.test.js. See transcripts/README.md.
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "client/scripted_server.hpp"
#include "matchwood/client/group_prediction.hpp"

namespace carts {
namespace {

using Words = std::vector<std::string>;

const std::filesystem::path transcripts{MATCHWOOD_TRANSCRIPTS};
constexpr std::array stateNames{"idle", "joining", "playing", "resuming", "ended"};
constexpr std::array despawnNames{"destroyed", "left_view", "reset"};

std::string contentOf(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

/// To two decimals, and so that both languages break ties alike.
double rounded(double value) { return std::floor(value * 100 + 0.51) / 100; }
std::uint32_t idOf(mw::NetId id) { return static_cast<std::uint32_t>(id); }

template <class Enum>
Enum named(const std::string& word) {
  for (int number = 0;; ++number) {
    if (name(static_cast<Enum>(number)) == word) return static_cast<Enum>(number);
  }
}

template <class... Pieces>
std::string sentence(const Pieces&... pieces) {
  std::ostringstream text;
  ((text << (text.tellp() > 0 ? " " : "") << pieces), ...);
  return text.str();
}

class Replay {
 public:
  Replay() {
    client_.input<Push>("push", {mw::field("dx", &Push::dx), mw::field("fire", &Push::fire)});
    client_.onState([this](mw::ClientState state) { changed(state); });
    client_.onJoined([this](const mw::control::Joined& joined) {
      log("joined", joined.match, name(joined.state));
      if (joined.missedMessages) log("missed", "messages");
    });
    client_.onMatchState([this](mw::MatchState state) { log("matchState", name(state)); });
    client_.onSnapshot([this](const mw::SnapshotInfo& snapshot) {
      log("snapshot", snapshot.tick, "input", snapshot.input, "lead", snapshot.inputLead);
    });
    client_.onTick([this](std::uint64_t number, bool /*sends*/) { log("tick", number); });
    client_.onInput([this](std::uint64_t number, std::span<const mw::Word> words) {
      const mw::FieldView push{client_.schema()->inputs[0].root, words.data()};
      log("input", number, "dx", push["dx"].integer(), "fire", push["fire"].integer());
    });
    client_.onMessage(
        [this](const mw::Record& message, std::uint64_t tick) { hear("message", message, tick); });
    client_.onRefused(
        [this](const std::string& type, const std::string& why) { log("refused", type + ':', why); });
    client_.onPolled([this](mw::transport::Time /*now*/) { log("poll"); });
    mw::Replica& replica = client_.replica();
    replica.onSpawn([this](const mw::ReplicaEntity& entity) { log("spawn", idOf(entity.id())); });
    replica.onChange([this](const mw::ReplicaEntity& entity, const mw::ComponentInfo& component) {
      log("change", idOf(entity.id()), component.name());
    });
    replica.onDespawn([this](const mw::ReplicaEntity& entity, mw::DespawnReason reason) {
      log("despawn", idOf(entity.id()), despawnNames.at(static_cast<std::size_t>(reason)));
    });
    replica.onSynced([this] { log("synced"); });
  }

  /// Gives the script, with what happened after each of its lines.
  std::string play(const std::string& transcript) {
    std::istringstream lines{transcript};
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(' ')) continue;
      played_ += line + '\n';
      std::istringstream parts{line};
      const Words words{std::istream_iterator<std::string>{parts}, {}};
      if (!words.empty() && words[0] != "#") perform(words);
    }
    return played_;
  }
  [[nodiscard]] const std::string& recording() const { return server_->recording(); }

 private:
  template <class... Pieces>
  void log(const std::string& kind, const Pieces&... pieces) {
    if (!hidden_.contains(kind))
      played_ += sentence("   ", server_->elapsed().count(), kind, pieces...) + '\n';
    if (const auto action = actions_.extract(kind)) actAsGame(action.mapped());
  }

  void hear(const char* kind, const mw::Record& message, std::uint64_t tick) {
    const std::int64_t n =
        message.type().name() == "boom" ? idOf(message["n"].entity()) : message["n"].integer();
    log(kind, message.type().name(), n, "of tick", tick);
    if (message.type().name() == "level") log("reads", message["tiles"].text().size(), "tiles");
    if (message.type().name() != "boom") return;
    const mw::ReplicaEntity* pellet = client_.replica().find(static_cast<mw::NetId>(n));
    ASSERT_NE(pellet, nullptr);
    const std::size_t component = mw::findType(client_.schema()->components, "pellet").value();
    log("reads", "pellet", pellet->find(component).value()["serial"].integer(), "of tick", pellet->tick());
  }

  void changed(mw::ClientState state) {
    if (state == mw::ClientState::Ended && client_.state() == state) {
      const mw::Ending& ending = client_.ending();
      if (ending.error) return log("state", "ended:", name(ending.reason), name(ending.error->code));
      if (!ending.message.empty()) return log("state", "ended:", name(ending.reason), ending.message);
    }
    log("state", stateNames.at(static_cast<std::size_t>(state)));
  }

  void perform(const Words& words) {
    const Words rest{words.begin() + 1, words.end()};
    if (words[0] == "hide") {
      hidden_ = {rest.begin(), rest.end()};
    } else if (words[0] == "game") {
      actAsGame(rest);
    } else if (words[0] == "server") {
      actAsServer(rest);
    } else if (words[0] == "run") {
      for (auto left = std::stoi(rest.at(0)) / frame.count(); left > 0; --left) {
        server_->runFrame(client_);
        logResults();
      }
    } else {
      FAIL() << "no line starts with " << words[0];
    }
    logResults();
  }

  /// A promise's reactions run after the poll that settled it, so these are written then in both languages.
  void logResults() {
    for (const std::string& outcome : std::exchange(outcomes_, {})) log("outcome", outcome);
    for (const std::string& heard : server_->takeHeard()) {
      if (!heard.starts_with("packet") || !hidden_.contains("packet")) log("sent", heard);
    }
  }

  mw::Record note(const char* type, const std::string& n) const {
    mw::Record record = client_.newMessage(type);
    record["n"].setInteger(std::stoi(n));
    return record;
  }

  void actAsGame(const Words& words) {
    const std::string& verb = words.at(0);
    if (verb == "join") return client_.join({.match = words.at(1)});
    if (verb == "rejoin")
      return client_.join({.resume = words.size() > 1 ? words[1] : client_.session().resume});
    if (verb == "connect") return client_.connect("AAAA");
    if (verb == "leave") return client_.leave();
    if (verb == "disconnect") return client_.disconnect();
    if (verb == "predict") return predict({words.begin() + 1, words.end()});
    if (verb == "group") return predictGroup();
    if (verb == "choose") return static_cast<void>(choosesAll_ = words.at(1) == "all");
    if (verb == "look") return look();
    if (verb == "recall") return log("knows", client_.session().resume, "and", client_.session().code);
    if (verb == "move") {
      client_.move({.match = words.at(1)}, [this](const mw::Outcome<mw::JoinReply>& moved) {
        outcomes_.push_back("of move: " + (moved ? "done" : moved.error().message));
      });
    } else if (verb == "ask") {
      client_.sendRecord(
          note("buy", words.at(1)), [this, n = words[1]](const mw::Outcome<const mw::Record*>& got) {
            outcomes_.push_back(
                sentence("of buy", n + ':', got ? sentence((**got)["n"].integer()) : got.error().message));
          });
    } else if (verb == "say") {
      if (!client_.sendRecord(note("say", words.at(1)))) log("unsent");
    } else if (verb == "input") {
      client_.setInput(Push{std::stoi(words.at(1)), words.size() > 2});
    } else if (verb == "interpolate") {
      view_.emplace(client_);
      view_->onMessage(
          [this](const mw::Record& message, std::uint64_t tick) { hear("timed", message, tick); });
      view_->onSpawn([this](const mw::InterpolatedEntity& entity) { log("show", idOf(entity.id())); });
      view_->onDespawn([this](const mw::InterpolatedEntity& entity, mw::DespawnReason) {
        log("unshow", idOf(entity.id()));
      });
    } else if (verb == "on") {
      actions_[words.at(1)] = {words.begin() + 2, words.end()};
    } else {
      FAIL() << "a game cannot " << verb;
    }
  }

  void predict(const Words& matches) {
    mw::PredictorHooks hooks;
    hooks.step = [this](mw::PredictionStep& step) {
      mw::FieldRef cart = step.state[0];
      cart["x"].set(cart["x"].number() + step.input["dx"].number());
      log("step", step.number, step.replaying ? "again to" : "to", rounded(cart["x"].number()));
      if (!step.input["fire"].boolean()) return;
      cart["shots"].setInteger(cart["shots"].integer() + 1);
      if (step.spawn(cart["shots"].integer())) log("standIn", cart["shots"].integer());
    };
    hooks.save = [this](std::size_t /*slot*/) { log("save"); };
    hooks.restore = [this](std::optional<std::size_t> slot, std::span<const mw::FieldRef> state) {
      log("restore", slot ? "what was saved, at" : "nothing, at", rounded(state[0]["x"].number()));
    };
    own_.emplace(client_, Words{"cart"}, hooks,
                 mw::PredictionOptions{.spawnKey = "pellet.serial", .matches = matches});
    own_->onCorrection([this](const mw::Correction& correction) {
      log("correction", "by", rounded(correction.distance), "replaying", correction.replayed);
    });
    own_->onSpawnSettled(
        [this](std::int64_t key, mw::NetId entity) { log("spawnSettled", key, "as", idOf(entity)); });
  }

  void predictGroup() {
    mw::PredictorHooks hooks;
    hooks.step = [this](mw::PredictionStep& step) {
      const auto add = [&](mw::NetId id, const char* field, double more) {
        mw::FieldRef number = (*step.edit(id, "spot"))[field];
        number.set(number.number() + more);
      };
      for (const mw::NetId id : step.entities()) {
        if (!step.find(id, "raft")) continue;
        add(id, "x", step.tick() % 2 == 0 ? 0.125 : 0.25);
        add(id, "heading", step.inputOf(id)["dx"].number() / 64);
      }
      step.carry();
      for (const mw::NetId id : step.entities()) {
        if (step.find(id, "raft")) continue;
        add(id, "y", step.inputOf(id)["dx"].number() / 16);
        if (step.input["dx"].number() < 0) step.attach(id, mw::NetId::None);
        for (const mw::ReplicaEntity* other : client_.replica().entities()) {
          if (step.input["fire"].boolean() && other->find("raft")) step.attach(id, other->id());
        }
      }
    };
    group_.emplace(*view_, Words{"spot"}, hooks,
                   [this](const mw::ReplicaEntity& /*entity*/, bool own) { return own || choosesAll_; });
    group_->onCorrection([this](const mw::Correction& correction) {
      log("correction", "of", idOf(correction.entity), "by", rounded(correction.distance), "replaying",
          correction.replayed);
    });
  }

  void lookAtStage() {
    for (const mw::InterpolatedEntity* entity : view_->entities()) {
      const mw::FieldView spot = (*entity)["spot"];
      const std::optional<mw::FieldView> held = entity->find("attachment");
      log("sees", idOf(entity->id()), group_->predicts(entity->id()) ? "predicted" : "interpolated", "at",
          rounded(spot["x"].number()), rounded(spot["y"].number()), "sine",
          rounded(std::sin(spot["heading"].number())), "on",
          idOf(held ? (*held)["base"].entity() : mw::NetId::None));
    }
  }

  void look() {
    if (group_) return lookAtStage();
    log("sees", "pace", rounded(client_.pace()), "interval", client_.snapshotInterval(), "malformed",
        client_.stats().malformed);
    if (view_) {
      log("sees", "tick", rounded(view_->tick()), "delay", rounded(view_->delay().count() * 1000), "starved",
          view_->stats().starved);
    }
    if (own_ && own_->shown(0)) {
      log("sees", "predicted", rounded((*own_->predicted(0))["x"].number()), "shown",
          rounded((*own_->shown(0))["x"].number()));
    }
  }

  void actAsServer(const Words& words) {
    using mw::MessageKind;
    ScriptedServer& server = *server_;
    const std::string& verb = words.at(0);
    const auto number = [&](std::size_t index) {
      return static_cast<std::uint8_t>(std::stoi(words.at(index)));
    };
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    if (verb == "grant") return server.reply();
    if (verb == "deny") return server.reply(named<mw::ErrorCode>(words.at(1)));
    if (verb == "moved") return server.reply(mw::ErrorCode::Moved, words.at(1));
    if (verb == "rebuild") return server.rebuild();
    if (verb == "start-again") return server.startAgain();
    if (verb == "blank-secrets") return server.blankSecrets();
    if (verb == "welcome") return server.welcome();
    if (verb == "greet") {
      return server.greet({.match = words.at(1),
                           .input = has("with-unknown-input") ? 9 : 0,
                           .state = has("waiting") ? mw::MatchState::Waiting : mw::MatchState::Running,
                           .resumed = has("resumed")});
    }
    if (verb == "status" || verb == "bad-status") {
      const mw::control::Status status{named<mw::MatchState>(words.at(1)),
                                       static_cast<std::uint32_t>(std::stoul(words.at(3))),
                                       std::stof(words.at(5))};
      return verb == "status" ? server.change(status) : server.send(status);
    }
    if (verb == "end") return server.send(mw::control::Ended{named<mw::EndReason>(words.at(1)), "bye"});
    if (verb == "grant-move")
      return server.send(mw::control::MoveResult{200, toJson(mw::JoinReply{.matchId = "m"})});
    if (verb == "deny-move") {
      return server.send(
          mw::control::MoveResult{409, toJson(mw::ApiError{mw::ErrorCode::MatchFull, "it is full"})});
    }
    if (verb == "news") return server.send(MessageKind::Plain, News, 0, number(1));
    if (verb == "blip") return server.send(MessageKind::Plain, Blip, 0, number(1));
    if (verb == "level") return server.send(MessageKind::Plain, Level, 0, number(1));
    if (verb == "boom") return server.sendBoom(number(1));
    if (verb == "last-state") return server.sendLastState();
    if (verb == "go-mute") return server.goMute();
    if (verb == "answer") return server.send(MessageKind::Answer, BuyReply, number(1), number(3));
    if (verb == "refuse") return server.send(MessageKind::Refusal, Buy, number(1), 0);
    if (verb == "refuse-say") return server.send(MessageKind::Refusal, Say, 0, 0);
    if (verb == "drop") return server.drop();
    if (verb == "go-deaf") return server.goDeaf();
    if (verb == "stage") return server.setStage();
    if (verb == "raft") return server.handleRaft(words.at(1));
    if (verb == "push") return server.pushCart(std::stof(words.at(1)));
    if (verb == "spawn") return server.spawnPellet(number(1));
    if (verb == "despawn") return server.despawnPellet();
    FAIL() << "the server cannot " << verb;
  }

  mw::ClientOptions options() const {
    mw::ClientOptions made = optionsFor(server_);
    made.requestTimeout = std::chrono::milliseconds{300};
    return made;
  }

  std::shared_ptr<ScriptedServer> server_ = std::make_shared<ScriptedServer>();
  mw::Client client_{options()};
  std::optional<mw::Interpolation> view_;
  std::optional<mw::Predictor> own_;
  std::optional<mw::GroupPredictor> group_;
  bool choosesAll_ = false;
  std::set<std::string> hidden_;
  std::map<std::string, Words> actions_;
  Words outcomes_;
  std::string played_;
};

Words transcriptNames() {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator{transcripts}) {
    if (entry.path().extension() == ".txt") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

using Transcript = ::testing::TestWithParam<std::string>;

TEST_P(Transcript, IsPlayedAsRecorded) {
  const std::filesystem::path script = transcripts / (GetParam() + ".txt");
  const std::filesystem::path bytes = transcripts / (GetParam() + ".wire");
  Replay replay;
  const std::string played = replay.play(contentOf(script));
  if (std::getenv("MATCHWOOD_RECORD")) {
    std::ofstream{script} << played;
    std::ofstream{bytes} << replay.recording();
    GTEST_SKIP() << "recorded " << script;
  }
  EXPECT_EQ(contentOf(script), played);
  EXPECT_TRUE(contentOf(bytes) == replay.recording())
      << "the server sent other bytes than those in " << bytes;
}

INSTANTIATE_TEST_SUITE_P(Clients, Transcript, ::testing::ValuesIn(transcriptNames()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace carts
