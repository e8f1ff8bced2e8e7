// c-client URL: joins an arena, flies in a circle for three seconds, and prints how many entities it sees.
#include "frame.h"

#include <matchwood/client.h>
#include <stdio.h>
#include <stdlib.h>

static void check(mw_status status) {
  if (status >= MW_OK) return;
  fprintf(stderr, "c-client: %s\n", mw_last_error());
  exit(1);
}

/// Gives the client's state after the frame.
static int32_t frame(mw_client client) {
  mw_info info;
  wait_for_frame();
  check(mw_poll(client));
  check(mw_get_info(client, &info));
  return info.state;
}

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    fputs("Usage: c-client URL\n", stderr);
    return 2;
  }
  mw_client client;
  check(mw_create(&(mw_options){.url = argv[1]}, &client));
  check(mw_interpolate(client, NULL));
  check(mw_join(client, &(mw_join_options){.match = "arena", .name = "C"}));
  int32_t state = MW_JOINING;
  while (state == MW_JOINING) state = frame(client);

  const mw_field heading = mw_field_named("input.heading");
  const double start = seconds_now();
  while (state != MW_ENDED && seconds_now() < start + 3) {
    check(mw_set_number(mw_input(client), heading, 2 * (seconds_now() - start)));
    state = frame(client);
  }

  if (state == MW_ENDED) {
    mw_session session;
    check(mw_get_session(client, &session));
    fprintf(stderr, "c-client: %s: %s\n", session.end_reason, session.end_message);
  } else {
    size_t count = 0;
    check(mw_query(client, MW_SHOWN, NULL, 0, NULL, 0, &count));
    printf("%lu entities\n", (unsigned long)count);
  }
  check(mw_destroy(client));
  return state == MW_ENDED;
}
