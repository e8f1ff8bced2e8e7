// What an engine would provide: a clock, and the wait for the next frame. Include it first.
#pragma once

#ifdef _WIN32
#include <windows.h>

static inline double seconds_now(void) { return (double)GetTickCount64() / 1000; }
static inline void wait_for_frame(void) { Sleep(10); }
#else
#define _POSIX_C_SOURCE 200809L
#include <time.h>

static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
static inline void wait_for_frame(void) { nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL); }
#endif
