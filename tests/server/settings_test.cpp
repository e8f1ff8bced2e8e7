#include <matchwood/service/settings.hpp>

#include <gmock/gmock.h>

#include <matchwood/service/flag_values.hpp>
#include "e2e/support/process.hpp"
#include "process/config.hpp"

namespace matchwood::serving {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string fixtureFile = MATCHWOOD_SOURCE_DIR "/tests/server/fixtures/format-1.toml";

struct Settings : testing::Test {
  ~Settings() override {
    for (const char* name : variables) unsetenv(name);
  }

  void setVariable(const char* name, const char* value) { setenv(variables.emplace_back(name), value, 1); }

  /// What the program would print, or the line with which it would stop.
  std::string read(const e2e::Strings& arguments) {
    config = {};
    std::vector<Flag> flags = config.flags();
    flags.push_back({"friendly-fire", &friendlyFire, "Shots hurt allies"});
    std::vector<const char*> pointers{"game"};
    for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
    try {
      const auto text = readSettings(flags, "game", pointers);
      if (!text) config.check();
      return text.value_or("");
    } catch (const SettingsError& error) {
      return error.what();
    }
  }

  std::string readText(const std::string& toml) {
    return read({"--config", folder.write("game.toml", toml)});
  }

  Config config;
  bool friendlyFire = false;
  e2e::TempFolder folder;
  std::vector<const char*> variables;
};

TEST_F(Settings, ByDefaultEverythingIsOnLoopback) {
  ASSERT_EQ(read({}), "");
  EXPECT_EQ(config.udpAddress().toString(), "127.0.0.1:7777");
  EXPECT_EQ(config.playerHttp().address.toString(), "127.0.0.1:7780");
  EXPECT_EQ(config.adminHttp().address.toString(), "127.0.0.1:7781");
}

TEST_F(Settings, AFileOfFormatOneIsRead) {
  ASSERT_EQ(read({"--config", fixtureFile}), "");
  EXPECT_EQ(config.udpAddress().toString(), "[::]:9000");
  EXPECT_EQ(config.tlsCert, MATCHWOOD_SOURCE_DIR "/tests/server/fixtures/tls/chain.pem");
  EXPECT_EQ(config.tlsKey, "/etc/game/key.pem");
  EXPECT_EQ(config.drainTimeout, 2min);
  const HostOptions host = config.hostOptions(config.udpAddress());
  EXPECT_EQ(host.maxPlayers, 2000U);
  EXPECT_EQ(host.maxLoad, 0.75);
  EXPECT_EQ(host.publicAddresses.at(0).toString(), "203.0.113.7:9000");
  EXPECT_EQ(host.publicAddresses.at(1).toString(), "[2001:db8::7]:9001");
}

TEST_F(Settings, FlagsWinOverTheEnvironmentWhichWinsOverTheFile) {
  const std::string file = folder.write("game.toml", "workers = 1\nmax_matches = 1\nmax_players = 1\n");
  setVariable("MATCHWOOD_WORKERS", "2");
  setVariable("MATCHWOOD_MAX_MATCHES", "2");
  ASSERT_EQ(read({"--workers", "3", "--config", file}), "");
  EXPECT_EQ(config.workers, 3);
  EXPECT_EQ(config.maxMatches, 2);
  EXPECT_EQ(config.maxPlayers, 1);
}

TEST_F(Settings, AGamesOwnFlagWorksEverywhere) {
  ASSERT_EQ(readText("friendly_fire = true"), "");
  EXPECT_TRUE(friendlyFire);
  ASSERT_EQ(read({"--friendly-fire=false"}), "");
  EXPECT_FALSE(friendlyFire);
  ASSERT_EQ(read({"--friendly-fire"}), "");
  EXPECT_TRUE(friendlyFire);
  EXPECT_THAT(read({"--help"}), HasSubstr("Shots hurt allies"));
}

TEST_F(Settings, AListIsRepeatedOrSeparatedByCommas) {
  ASSERT_EQ(read({"--origins", "https://a.test, https://b.test", "--origins", "https://c.test"}), "");
  EXPECT_EQ(config.origins, (e2e::Strings{"https://a.test", "https://b.test", "https://c.test"}));
}

TEST_F(Settings, ThePrintedConfigReadsBackTheSameAndHoldsNoSecret) {
  const std::string printed = read({"--config", fixtureFile, "--print-config"});
  EXPECT_THAT(printed, HasSubstr("drain_timeout = \"2m\"\n"));
  EXPECT_THAT(printed, Not(HasSubstr("a key of the fixture")));
  setVariable("MATCHWOOD_API_KEY", "another key, as long");
  EXPECT_EQ(read({"--config", folder.write("again.toml", printed), "--print-config"}), printed);
}

TEST_F(Settings, AFileAsWindowsSavesItReadsTheSame) {
  ASSERT_EQ(readText("\xef\xbb\xbfworkers = 7\r\nudp_port = \"9000\"\r\n"), "");
  EXPECT_EQ(config.workers, 7);
  EXPECT_EQ(config.udpPort, 9000);
}

TEST_F(Settings, AMistakeInTheFileNamesItsKeyAndLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"wrokers = 2", "game.toml:2: \"wrokers\" is not a setting"},
      {"udp-port = 2", "game.toml:2: \"udp-port\" is spelled udp_port"},
      {"[server]\nworkers = 2", "game.toml:2: \"server\" is not a setting"},
      {"udp_port = 70000", "game.toml:2: udp_port must be a whole number from 0 up to 65535, not \"70000\""},
      {"workers = 1.5", "game.toml:2: workers must be a whole number"},
      {"source_joins = 3_000_000_000", "game.toml:2: source_joins must be at most 2147483647"},
      {"origins = [\n'*',\n'a.test']", "game.toml:4: each of origins must be * or an origin"},
      {"max_load = nan", "game.toml:2: max_load must be a number"},
      {"drain_timeout = 30", "game.toml:2: drain_timeout must be a duration with its unit"},
      {"bind = \"example\"", "game.toml:2: bind must be an IP address"},
      {"admin_token = 1.10", "game.toml:2: admin_token must be a string"},
      {"workers = [1]", "game.toml:2: workers must be a single"},
      {"format = 2", "game.toml:2: format must be 1"},
      {"workers =", "game.toml:2: "}};
  for (const auto& [line, message] : cases)
    EXPECT_THAT(readText(std::string{"# first\n"} + line), HasSubstr(message));
  EXPECT_THAT(readText("api_key = 'hunter2'"),
              testing::EndsWith("api_key must be at least 16 characters long"));
  EXPECT_THAT(read({"--config", folder.path("none.toml")}), HasSubstr("none.toml: No such file"));
  EXPECT_THAT(read({"--config", folder.path()}), HasSubstr("it is a folder"));
}

TEST_F(Settings, ABadFlagOrVariableIsNamed) {
  EXPECT_THAT(read({"--wrokers", "2"}), HasSubstr("--wrokers"));
  EXPECT_THAT(read({"--workers", "0"}), HasSubstr("--workers must be a whole number from 1"));
  EXPECT_THAT(read({"--admin-token", "hunter2"}),
              AllOf(HasSubstr("MATCHWOOD_ADMIN_TOKEN"), Not(HasSubstr("hunter2"))));
  setVariable("MATCHWOOD_API_KEY", "hunter2");
  EXPECT_EQ(read({}), "MATCHWOOD_API_KEY must be at least 16 characters long");
}

TEST_F(Settings, SecretsAreNotServedBeyondLoopbackWithoutTlsOrAProxy) {
  EXPECT_THAT(read({"--bind", "0.0.0.0"}), HasSubstr("would carry tickets unencrypted"));
  EXPECT_THAT(read({"--admin-bind", "::"}), HasSubstr("would carry its token unencrypted"));
  EXPECT_THAT(read({"--tls-cert", "a.pem"}), HasSubstr("go together"));
  EXPECT_THAT(read({"--bind", "::", "--trusted-proxies", "10.0.0.0/8"}), HasSubstr("give --public-address"));
  EXPECT_THAT(read({"--http-bind", "::"}), HasSubstr("would carry tickets unencrypted"));
  EXPECT_EQ(read({"--bind", "0.0.0.0", "--http-bind", "127.0.0.1"}), "");
  EXPECT_EQ(read({"--bind", "192.0.2.1", "--trusted-proxies", "10.0.0.0/8"}), "");
  EXPECT_EQ(read({"--bind", "::", "--tls-cert", "a.pem", "--tls-key", "b.pem"}), "");
}

TEST_F(Settings, TheManualGivesEverySettingWithItsDefault) {
  const std::string manual = e2e::readFile(MATCHWOOD_SOURCE_DIR "/docs/hosting.md");
  for (const Flag& flag : config.flags()) {
    const std::size_t row = manual.find("| `" + keyOf(flag) + "` |");
    ASSERT_NE(row, std::string::npos) << flag.name;
    std::string value = valueOf(flag);
    std::erase_if(value, [](char letter) { return letter == '"' || letter == '[' || letter == ']'; });
    if (value.empty() || flag.name == "workers") continue;
    EXPECT_THAT(manual.substr(row, manual.find('\n', row) - row), HasSubstr("| " + value + " |"));
  }
}

}  // namespace
}  // namespace matchwood::serving
