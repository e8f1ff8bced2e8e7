// Components and helpers that the ECS tests share.
#pragma once

#include <gtest/gtest.h>

#include <matchwood/ecs/ecs.hpp>
#include <string>
#include <vector>

namespace matchwood::ecs_test {

struct A {
  int value = 0;
};
struct B {
  int value = 0;
};
struct C {
  int value = 7;
};
struct Tag {};
/// Its count of owners shows whether a copy is still held anywhere.
struct Held {
  std::shared_ptr<int> token;
};

/// Records what happened, in order, as one line.
class Log {
 public:
  void operator()(const std::string& entry) { text_ += (text_.empty() ? "" : " ") + entry; }
  void operator()(int number) { (*this)(std::to_string(number)); }
  /// A system that logs `entry`.
  auto system(const std::string& entry) {
    return [this, entry] { (*this)(entry); };
  }
  /// A hook, observer or phase callback that logs `entry`.
  auto hook(const std::string& entry) {
    return [this, entry](const auto&...) { (*this)(entry); };
  }
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
};

inline testing::AssertionResult says(const std::exception_ptr& error,
                                     std::initializer_list<const char*> words) {
  const std::string message = describeError(error);
  for (const char* word : words) {
    if (!error || message.find(word) == std::string::npos) {
      return testing::AssertionFailure() << '"' << message << "\" lacks \"" << word << '"';
    }
  }
  return testing::AssertionSuccess();
}

inline std::exception_ptr errorOf(const Callback<void()>& action) {
  try {
    action();
  } catch (...) {
    return std::current_exception();
  }
  return nullptr;
}

#define EXPECT_REFUSED(action, ...) EXPECT_TRUE(says(errorOf([&] { (void)(action); }), {__VA_ARGS__}))

/// A mounted root. The log is declared first, since hooks write to it while the root is destroyed.
class Ecs : public testing::Test {
 protected:
  Ecs() { world.mount().check(); }

  std::shared_ptr<World> mountedScene(std::string_view name) {
    auto scene = world.createScene(name);
    scene->mount().check();
    return scene;
  }
  void tick() { world.ticker().tick(); }

  Log log;
  World world;
};

}  // namespace matchwood::ecs_test
