// A bank on the virtual clock, with a state folder.
#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <matchwood/testing/test_server.hpp>

#include "durability/bank.hpp"
#include "e2e/support/process.hpp"

namespace bank {

using testing::HasSubstr;

struct Rig {
  explicit Rig(const Options& options = {}, mw::testing::TestOptions test = {})
      : game(makeGame(options)), server(game, withState(std::move(test))) {}

  Customer& join(const mw::JoinOptions& options) {
    Customer& customer = customers.emplace_back(server.addClient());
    server.join(customer.client, options);
    return customer;
  }

  /// Each makes one more deposit, and waits for its receipt.
  testing::AssertionResult allPlayOn() {
    for (Customer& customer : customers) customer.deposit();
    std::ignore = server.runUntil([&] { return std::ranges::all_of(customers, &Customer::isPaidUp); }, 30s);
    for (const Customer& customer : customers) {
      if (customer.client.state() == mw::ClientState::Ended)
        return testing::AssertionFailure() << "ended: " << customer.client.ending().message;
      if (!customer.fault.empty()) return testing::AssertionFailure() << customer.fault;
      if (!customer.isPaidUp())
        return testing::AssertionFailure()
               << customer.receipts - 1 << " receipts for " << customer.deposits << " deposits";
    }
    return testing::AssertionSuccess();
  }

  mw::Ending awaitEnd(const Customer& customer) {
    EXPECT_TRUE(server.runUntil([&] { return customer.client.state() == mw::ClientState::Ended; }));
    return customer.client.ending();
  }

  [[nodiscard]] std::vector<std::filesystem::path> filesIn(const std::string& part) const {
    return {std::filesystem::directory_iterator{folder.path("state/" + part)}, {}};
  }

  [[nodiscard]] std::uint64_t count(mw::Count what) { return server.host().stats().counts[what]; }

  e2e::TempFolder folder;
  mw::Game game;
  std::deque<Customer> customers;
  mw::testing::TestServer server;

 private:
  [[nodiscard]] mw::testing::TestOptions withState(mw::testing::TestOptions test) const {
    test.state = folder.path("state");
    test.printErrors = std::getenv("MATCHWOOD_LOUD") != nullptr;
    return test;
  }
};

inline mw::JoinRequest asUser(const std::string& user, const mw::JoinOptions& options) {
  return {.options = options, .identity = mw::Identity{user}};
}

}  // namespace bank
