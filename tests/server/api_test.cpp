#include <gtest/gtest.h>

#include <matchwood/server/game.hpp>
#include <set>

#include "api/admin_api.hpp"
#include "api/common.hpp"
#include "api/public_api.hpp"
#include "e2e/support/process.hpp"

namespace matchwood::serving {
namespace {

using Operations = std::set<std::pair<std::string, std::string>>;

Operations operationsOf(const std::vector<Route>& routes) {
  Operations operations;
  for (Route route : routes) {
    for (char& letter : route.method) letter = static_cast<char>(std::tolower(letter));
    operations.emplace(route.method, route.pattern);
  }
  return operations;
}

Operations operationsIn(const std::string& name) {
  const Json file = Json::parse(e2e::readFile(MATCHWOOD_SOURCE_DIR "/docs/openapi/" + name));
  Operations operations;
  for (const auto& path : file["paths"].items()) {
    for (const auto& method : path.value().items()) {
      if (method.key() != "parameters") operations.emplace(method.key(), path.key());
    }
  }
  return operations;
}

Game gameWithOneType() {
  Game game{"test"};
  game.match("empty", {}, [](Match&) {});
  return game;
}

Config behindAProxy() {
  Config config;
  config.udpPort = 0;
  config.trustedProxies = {"10.0.0.1"};
  config.workers = 1;
  config.state = "off";
  return config;
}

struct Apis : testing::Test {
  const Game game = gameWithOneType();
  const Config config = behindAProxy();
  JoinLimits limits{config};
  TickLoop loop{game, config};
  PublicApi publicApi{game, config, loop, limits, {}};
  AdminToken token{config, publicApi.apiKeys()};
  Mover mover{loop, publicApi.apiKeys()};
  AdminApi adminApi{config.adminHttp(), token, loop, mover, [] { return ""; }};
};

template <class Api>
unsigned statusFrom(Api& api, const char* peer, const std::string& path) {
  HttpRequest request{.method = "GET", .path = path, .peer = *Address::parseHost(peer)};
  unsigned status = 0;
  try {
    api.handle(request, [&](const Render& render) { status = render().status; });
  } catch (const HttpError& error) {
    status = error.status;
  }
  return status;
}

TEST_F(Apis, HaveExactlyTheOperationsOfTheirOpenApiFiles) {
  EXPECT_EQ(operationsOf(publicApi.routes()), operationsIn("public.json"));
  EXPECT_EQ(operationsOf(adminApi.routes()), operationsIn("admin.json"));
}

TEST_F(Apis, WithoutTlsServeOnlyTheProxyExceptForProbes) {
  EXPECT_EQ(statusFrom(publicApi, "10.0.0.1", "/v1/status"), 200U);
  EXPECT_EQ(statusFrom(publicApi, "10.0.0.2", "/v1/status"), 403U);
  EXPECT_EQ(statusFrom(adminApi, "10.0.0.1", "/v1/matches"), 401U);
  EXPECT_EQ(statusFrom(adminApi, "10.0.0.2", "/v1/matches"), 403U);
  EXPECT_EQ(statusFrom(adminApi, "10.0.0.2", "/healthz"), 200U);
}

TEST(JoinLimits, EverySeatThatAPartyHoldsCountsButItsMembersGetIn) {
  JoinLimits limits{ServiceConfig{.sourceTickets = 4}};
  const Address home = *Address::parseHost("192.0.2.1");
  JoinRequest leader{.options = {.partySize = 4}};
  JoinRequest member{.options = {.party = "code"}};
  JoinRequest other;
  ASSERT_TRUE(limits.admit(home, leader, Time{}));
  EXPECT_FALSE(limits.admit(home, other, Time{}));
  EXPECT_TRUE(limits.admit(home, member, Time{}));
  leader.lease.reset();
  EXPECT_TRUE(limits.admit(home, other, Time{}));
}

TEST(JoinLimits, FortyPlayersBehindOneAddressUseOneCodeInOneInstant) {
  JoinLimits limits{Config{}};
  std::vector<JoinRequest> joins(40, {.options = {.code = "RIGHT"}});
  for (JoinRequest& join : joins) EXPECT_TRUE(limits.admit(*Address::parseHost("192.0.2.1"), join, Time{}));
}

TEST(JoinLimits, WrongCodesThatAreTriedTogetherAreAllPaidFor) {
  JoinLimits limits{Config{}};
  const Address home = *Address::parseHost("192.0.2.1");
  const Time now{std::chrono::hours{1}};
  const auto guess = [&](Time when) {
    JoinRequest join{.options = {.code = "WRONG"}};
    return limits.admit(home, join, when);
  };
  std::vector<JoinLimits::Deposit> guesses;
  while (guesses.size() < 60) guesses.push_back(*guess(now));
  for (const auto& each : guesses) limits.settle(each, ApiError{ErrorCode::WrongCode});
  EXPECT_FALSE(guess(now + std::chrono::seconds{122}));
  EXPECT_TRUE(guess(now + std::chrono::seconds{123}));
}

TEST(JoinLimits, AHouseholdThatPlaysAllEveningMeetsNoneOfTheDefaults) {
  JoinLimits limits{Config{}};
  const Address home = *Address::parseHost("192.0.2.1");
  for (Time now{std::chrono::hours{1}}; now < Time{std::chrono::hours{5}}; now += std::chrono::seconds{30}) {
    // Eight players each mistype a code, and then each start a match.
    std::vector<JoinRequest> waiting;
    for (int player = 0; player < 8; ++player) {
      JoinRequest typo{.options = {.code = "TYPO"}};
      const auto guess = limits.admit(home, typo, now);
      ASSERT_TRUE(guess);
      limits.settle(*guess, ApiError{ErrorCode::WrongCode});
      const auto join = limits.admit(home, waiting.emplace_back(), now);
      ASSERT_TRUE(join && waiting.back().mayCreate);
      limits.settle(*join, JoinReply{.created = true});
    }
  }
}

}  // namespace
}  // namespace matchwood::serving
