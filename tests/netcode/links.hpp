// The links on which netcode is tested. Conditions hold in each direction.
#pragma once

#include <gtest/gtest.h>

#include "matchwood/testing/test_server.hpp"

namespace netcode {

namespace mw = matchwood;
using namespace std::chrono_literals;
using mw::testing::TestOptions;
using mw::testing::TestServer;

inline const mw::transport::LinkConditions steadyLink{.delay = 75ms};
inline const mw::transport::LinkConditions roughLink{.delay = 75ms, .jitter = 30ms, .loss = 0.05};
inline constexpr mw::transport::Duration fastFrame = 1'000'000'000ns / 144;

}  // namespace netcode
