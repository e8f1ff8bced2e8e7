// Two network namespaces of a test's own, joined by a veth pair. Nothing in them reaches the machine's
// network, and they end with the test.
#pragma once

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>

#include "e2e/support/process.hpp"
#include "support/missing.hpp"

namespace e2e {

/// The test's thread is on the server's side, as is whatever it starts. Each end of the pair is called
/// `wire`.
class Wire : public testing::Test {
 protected:
  void SetUp() override {
    if (unshare(CLONE_NEWNET) != 0) END_AS_MISSING("making a network namespace takes root");
    players_ = here();
    ASSERT_EQ(unshare(CLONE_NEWNET), 0);
    server_ = here();
    run("ip link set lo up");
    link("wire", 1);
  }
  ~Wire() override {
    setns(home_, CLONE_NEWNET);
    for (const int space : {home_, players_, server_}) close(space);
  }

  /// A pair with four queues. The server is 10.0.N.1 and fd00:N::1, and the players' addresses end in 2.
  void link(const std::string& name, int network) {
    const std::string queues = " numtxqueues 4 numrxqueues 4 ", number = std::to_string(network);
    run("ip link add " + name + queues + "type veth peer name " + name + queues + "netns /proc/" +
        std::to_string(getpid()) + "/fd/" + std::to_string(players_));
    const auto raise = [&](const std::string& host) {
      run("echo 0 >/proc/sys/net/ipv6/conf/" + name + "/accept_dad");
      run("ip address add 10.0." + number + "." + host + "/24 dev " + name + "; ip address add fd00:" +
          number + "::" + host + "/64 nodad dev " + name + "; ip link set " + name + " up");
    };
    raise("1");
    asPlayer([&] { raise("2"); });
  }

  /// Gives what the script printed.
  static std::string run(const std::string& script) {
    Process shell{{"sh", "-ec", "PATH=$PATH:/usr/sbin; " + script}};
    EXPECT_EQ(shell.wait(), 0) << script << '\n' << shell.output();
    return shell.output();
  }
  void runAsPlayer(const std::string& script) {
    asPlayer([&] { run(script); });
  }

  /// A socket stays on the side where it was opened.
  template <class Work>
  std::invoke_result_t<Work> asPlayer(Work work) {
    const std::shared_ptr<void> back{nullptr, [this](void* /*none*/) { setns(server_, CLONE_NEWNET); }};
    setns(players_, CLONE_NEWNET);
    return work();
  }

 private:
  static int here() { return open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC); }

  int home_ = here(), players_ = -1, server_ = -1;
};

}  // namespace e2e
