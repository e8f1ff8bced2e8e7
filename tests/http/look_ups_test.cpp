// Nothing waits for a name look-up. This program has a resolver of its own, which knows no name and answers
// only when a test lets it.
#include <gtest/gtest.h>
#include <netdb.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

#include <matchwood/client/client.hpp>
#include <matchwood/http/client.hpp>

namespace {

namespace mw = matchwood;
using namespace std::chrono_literals;

class Resolver {
 public:
  /// A caller that waits for this fails its test after the limit, and does not hang it.
  void lookUp() {
    std::unique_lock lock{mutex_};
    ++begun_;
    changed_.wait_for(lock, 20s, [this] { return released_; });
    ++ended_;
    changed_.notify_all();
  }
  int begun() {
    const std::scoped_lock lock{mutex_};
    return begun_;
  }
  /// Ends every look-up, and gives how many had ended before.
  int release() {
    std::unique_lock lock{mutex_};
    const int before = ended_;
    released_ = true;
    changed_.notify_all();
    changed_.wait(lock, [this] { return ended_ == begun_; });
    begun_ = ended_ = 0;
    released_ = false;
    return before;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int begun_ = 0, ended_ = 0;
  bool released_ = false;
};

Resolver resolver;
const std::string slowUrl = "http://slow.invalid";

class SlowLookUps : public testing::Test {
 protected:
  static void SetUpTestSuite() { setenv("no_proxy", "*", 1); }
  void TearDown() override {
    EXPECT_EQ(resolver.release(), 0) << "a call waited for a look-up";
    // For their threads to free what they hold, before a leak checker looks.
    std::this_thread::sleep_for(100ms);
  }

  static void untilBegun(int lookUps, const std::function<void()>& step) {
    for (int round = 0; round < 20'000 && resolver.begun() < lookUps; ++round) {
      step();
      std::this_thread::sleep_for(1ms);
    }
    ASSERT_GE(resolver.begun(), lookUps);
  }
};

TEST_F(SlowLookUps, HoldUpNoLeaveJoinOrDestructorOfAClient) {
  mw::Client client{{.url = slowUrl}};
  const auto poll = [&client] { client.poll(std::chrono::steady_clock::now()); };
  client.join({.match = "any"});
  untilBegun(1, poll);
  client.leave();
  EXPECT_EQ(client.state(), mw::ClientState::Ended);
  for (int again = 0; again < 2; ++again) {
    client.join({.match = "any"});
    untilBegun(resolver.begun() + 1, poll);
  }
}

TEST_F(SlowLookUps, HoldUpNoWebSocketThatIsGivenUp) {
  mw::Client client{{.url = slowUrl, .transport = mw::TransportKind::WebSocket}};
  client.connect("AAAA");
  untilBegun(1, [&client] { client.poll(std::chrono::steady_clock::now()); });
  client.leave();
  client.poll(std::chrono::steady_clock::now() + 1min);
  EXPECT_EQ(client.state(), mw::ClientState::Ended);
}

TEST_F(SlowLookUps, HoldUpNoCallThatTimesOutIsGivenUpOrIsCancelled) {
  mw::http::Client client;
  int ended = 0;
  bool enough = false;
  const auto count = [&ended](const mw::http::CallResult& result) { ended += result.status == 0 ? 1 : 0; };
  const auto cancelled = client.start({.url = slowUrl, .timeout = {}}, count);
  client.start({.url = slowUrl, .timeout = {}, .giveUp = [&enough] { return enough; }}, count);
  client.start({.url = slowUrl, .timeout = 500ms}, count);
  client.start({.url = slowUrl, .timeout = {}, .nearby = true}, count);
  untilBegun(4, [&client] { client.advance(); });
  client.cancel(cancelled);
  enough = true;
  client.advance();
  while (ended < 3) {
    client.wait(50ms);
    client.advance();
  }
}

}  // namespace

extern "C" int getaddrinfo(const char* /*name*/, const char* /*service*/, const addrinfo* /*hints*/,
                           addrinfo** /*found*/) {
  resolver.lookUp();
  return EAI_AGAIN;
}
