#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

/// Ends a test that the machine lacks something for. It is skipped, and in CI it fails.
#define END_AS_MISSING(reason)                                      \
  do {                                                              \
    const char* inCi = std::getenv("CI");                           \
    if (inCi != nullptr && *inCi != '\0') GTEST_FAIL() << (reason); \
    GTEST_SKIP() << (reason);                                       \
  } while (false)
