// What the calling thread is doing for a host, so that a call on a match from anywhere else is an error and
// not a data race.
#pragma once

#include <stdexcept>
#include <utility>

namespace matchwood::hosting {

class Simulation;

struct ThreadRole {
  static ThreadRole& current() {
    static constinit thread_local ThreadRole role;
    return role;
  }

  static void refuseInJob() {
    if (!current().inJob) return;
    throw std::logic_error(
        "a job's work runs beside its match, so it cannot use the match, a player or a Reply. Return the "
        "result, and use it in the job's done function");
  }

  bool servesHost = false;  ///< It has run a match or the root, and is not a thread of the game's.
  bool inJob = false;
  const Simulation* stepping = nullptr;
};

/// Gives a member of this thread's role a value until the end of a scope.
template <class T>
class InRole {
 public:
  InRole(T ThreadRole::* member, T value)
      : held_(ThreadRole::current().*member), outer_(std::exchange(held_, value)) {}
  ~InRole() { held_ = outer_; }
  InRole(const InRole&) = delete;
  InRole& operator=(const InRole&) = delete;

 private:
  T& held_;
  T outer_;
};

}  // namespace matchwood::hosting
