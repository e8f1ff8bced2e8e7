// Asks the game who is joining, and waits for its answers, which may come from any thread.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "host/context.hpp"

namespace matchwood::hosting {

class Authenticator {
 public:
  explicit Authenticator(HostContext& context) : context_(context) {}

  /// Answers once: at once if it can, or else in a later `update`.
  void ask(const JoinOptions& options, Answer<Identity> answer);
  /// Passes on the answers that have come, and fails those that are overdue.
  void update();
  void refuseAll(const ApiError& error);
  [[nodiscard]] std::size_t waiting() const { return waiting_.size(); }

 private:
  struct Waiting {
    JoinOptions options;  // the hook may read them until it answers
    Answer<Identity> answer;
    Instant expires;
  };
  /// It outlives the host for as long as a hook holds a reply.
  struct Answers {
    std::mutex mutex;
    std::deque<std::pair<std::uint64_t, Outcome<Identity>>> list;
  };

  void finish(std::uint64_t number, Outcome<Identity> outcome);

  HostContext& context_;
  std::map<std::uint64_t, Waiting> waiting_;
  std::shared_ptr<Answers> answers_ = std::make_shared<Answers>();
  std::uint64_t numbered_ = 0;
};

}  // namespace matchwood::hosting
