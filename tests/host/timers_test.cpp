// Timers count a match's game time.
#include <gmock/gmock.h>

#include "host/dots.hpp"

namespace dots {
namespace {

using testing::ElementsAre;

class Timers : public DotsTest {
 protected:
  /// Notes how many ticks after now it runs.
  auto noting(mw::Match& match) {
    return [this, &match, start = match.tick()] { fired.push_back(match.tick() - start); };
  }
  std::vector<std::uint64_t> fired;
};

TEST_F(Timers, RunOnceAtTheFirstTickThatIsLateEnoughAndInOrder) {
  mw::Match& match = server().matchOf(join("ann"));
  for (const auto delay : {100ms, 0ms, 101ms, -5ms}) match.after(delay, noting(match));
  const mw::TimerId cancelled = match.after(50ms, noting(match));
  const mw::TimerId last = match.after(100ms, [&] { fired.push_back(99); });
  EXPECT_TRUE(match.cancel(cancelled));
  server().run(1s);
  EXPECT_THAT(fired, ElementsAre(1, 1, 6, 99, 7));
  EXPECT_FALSE(match.cancel(cancelled) || match.cancel(last) || match.cancel({}));
}

TEST_F(Timers, RepeatWithoutDriftUntilOneCancelsItself) {
  mw::Match& match = server().matchOf(join("ann"));
  mw::TimerId timer{};
  timer = match.every(25ms, [&, note = noting(match)] {
    note();
    if (fired.size() == 1000) match.cancel(timer);
  });
  server().run(30s);
  ASSERT_EQ(fired.size(), 1000U);
  EXPECT_EQ(std::tuple(fired[0], fired[1], fired.back()), std::tuple(2U, 3U, 1500U));
  EXPECT_THROW(match.every(0s, [] {}), std::invalid_argument);
}

TEST_F(Timers, StandStillWhileTheMatchWaitsOrIsPaused) {
  int count = 0;
  addType("dots", {.minPlayers = 2}, [&](mw::Match& match) { match.after(1s, [&] { ++count; }); });
  mw::Match& match = server().matchOf(join("ann"));
  server().run(5s);
  join("bob");
  match.world().pause();
  server().run(5s);
  match.world().resume();
  server().run(500ms);
  EXPECT_EQ(count, 0);
  server().run(600ms);
  EXPECT_EQ(count, 1);
}

TEST_F(Timers, OfAHandlerThatThrowsAreDroppedAndOneThatThrowsEndsItsMatch) {
  addType("dots", {}, [&](mw::Match& match) {
    match.onMessage<Chat>([&](mw::Player&, const Chat&) {
      match.after(0s, noting(match));
      throw std::runtime_error("bug");
    });
  });
  mw::Client& ann = join("ann");
  ann.send(Chat{});
  server().run(1s);
  EXPECT_TRUE(fired.empty());
  server().matchOf(ann).after(1s, [] { throw std::runtime_error("bug"); });
  EXPECT_EQ(endOf(ann), "error");
}

}  // namespace
}  // namespace dots
