// c-test URL CASE [TEXT]: one case of the C interface, against kinds-server. It exits with 1 at the first
// fault.
#include "frame.h"

#include <matchwood/client.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define F mw_field_named
#define EXPECT(truth) expect(truth, #truth, __LINE__)
#define OK(call) EXPECT((call) == MW_OK)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(mw_last_error(), words) != NULL)
#define POLL_UNTIL(truth)                                                     \
  for (const double until = seconds_now() + 30; !(truth); wait_for_frame()) { \
    expect(seconds_now() < until, "in time: " #truth, __LINE__);              \
    OK(mw_poll(client));                                                      \
  }

static const char* url;
static const char* given_text;
static mw_client client;
static int seen[MW_EVENT_ITEM + 1];
static mw_event last[MW_EVENT_ITEM + 1];
static void (*on_event)(const mw_event* event);

static void expect(bool truth, const char* text, int line) {
  if (truth) return;
  fprintf(stderr, "c_test.c:%d: %s\nThe last error: %s\n", line, text, mw_last_error());
  exit(1);
}

static bool same(const char* one, const char* other) { return one != NULL && strcmp(one, other) == 0; }

static mw_info info(void) {
  mw_info now;
  OK(mw_get_info(client, &now));
  return now;
}

static mw_session session(void) {
  mw_session now;
  OK(mw_get_session(client, &now));
  return now;
}

static double number(mw_record record, const char* path) {
  double value = 0;
  expect(mw_get_number(record, F(path), &value) == MW_OK, path, __LINE__);
  return value;
}

static int64_t integer(mw_record record, const char* path) {
  int64_t value = 0;
  expect(mw_get_integer(record, F(path), &value) == MW_OK, path, __LINE__);
  return value;
}

static const char* text(mw_record record, const char* path) {
  const char* value = NULL;
  expect(mw_get_text(record, F(path), &value, NULL) == MW_OK, path, __LINE__);
  return value;
}

static mw_record item(mw_record record, const char* path, size_t index) {
  mw_record value;
  expect(mw_item(record, F(path), index, &value) == MW_OK, path, __LINE__);
  return value;
}

static mw_record message(const char* type) {
  mw_record value;
  OK(mw_new_message(client, F(type), &value));
  return value;
}

static void order(const char* what) {
  const mw_record draft = message("order");
  OK(mw_set_text(draft, F("order.what"), what, strlen(what)));
  OK(mw_send(draft));
}

static void note(void* user, const mw_event* event) {
  EXPECT(user == &client);
  ++seen[event->kind];
  last[event->kind] = *event;
  if (on_event != NULL) on_event(event);
}

static void create(mw_options options) {
  options.url = url;
  options.on_event = note;
  options.user = &client;
  OK(mw_create(&options, &client));
}

/// Gives the player's runner.
static mw_record join(void) {
  OK(mw_join(client, &(mw_join_options){.match = "kinds", .is_private = true}));
  POLL_UNTIL(seen[MW_EVENT_SYNCED] > 0 && seen[MW_EVENT_SPAWN] > 0);
  return last[MW_EVENT_SPAWN].record;
}

static void mistakes(void) {
  double value = 0;
  FAILS(mw_poll(client), MW_BAD_HANDLE, "null");
  FAILS(mw_create(&(mw_options){0}, &client), MW_BAD_ARGUMENT, "url is null");
  FAILS(mw_get_number((mw_record){0}, F("runner.x"), &value), MW_BAD_HANDLE, "null");
  EXPECT(F(NULL).id == 0 && F("runner.x").id == F("runner.x").id);

  create((mw_options){0});
  FAILS(mw_join(client, NULL), MW_BAD_ARGUMENT, "options is null");
  FAILS(mw_join(client, &(mw_join_options){.options = (const char*[]){"map", NULL}}), MW_BAD_ARGUMENT,
        "\"map\"");
  FAILS(mw_set_link(client, 0, 0, 2), MW_BAD_ARGUMENT, "loss");
  FAILS(mw_set_number(mw_input(client), F("input.dx"), 1), MW_UNAVAILABLE, "not joined");
  OK(mw_join(client, &(mw_join_options){.match = "chess"}));
  POLL_UNTIL(info().state == MW_ENDED);
  EXPECT(same(session().end_reason, "join_failed") && same(session().end_error, "unknown_match_type"));

  const mw_record own = join();
  OK(mw_get_pace(client, &value));
  EXPECT(value == 1);
  FAILS(mw_get_pace(client, NULL), MW_BAD_ARGUMENT, "pace is null");
  FAILS(mw_get_number(own, (mw_field){0}, &value), MW_BAD_HANDLE, "null");
  FAILS(mw_get_number(own, (mw_field){1U << 30}, &value), MW_BAD_HANDLE, "mw_field_named");
  FAILS(mw_get_number(own, F("runner.y"), &value), MW_BAD_ARGUMENT, "no \"runner.y\"");
  FAILS(mw_get_number(own, F("pose.label"), &value), MW_BAD_ARGUMENT, "a string");
  FAILS(mw_get_number(own, F("runner.x"), NULL), MW_BAD_ARGUMENT, "null");
  FAILS(mw_get_number(own, F("shot.key"), &value), MW_ABSENT, "shot.key");
  FAILS(mw_set_number(own, F("runner.x"), 1), MW_BAD_ARGUMENT, "can be written");
  FAILS(mw_send(own), MW_BAD_ARGUMENT, "mw_new_message");
  FAILS(mw_interpolate(client, NULL), MW_BAD_STATE, "before joining");

  const mw_client old = client;
  OK(mw_destroy(client));
  create((mw_options){0});
  FAILS(mw_get_number(own, F("runner.x"), &value), MW_BAD_HANDLE, "destroyed");
  FAILS(mw_destroy(old), MW_BAD_HANDLE, "destroyed");
}

static void columns(void) {
  create((mw_options){0});
  const mw_record own = join();
  EXPECT(integer(own, "owner.player") == info().player && same(text(own, "pose.label"), "runner"));
  EXPECT(number(mw_entity_record(client, MW_REPLICA, MW_MATCH_ENTITY), "weather.wind") == 7);
  // A press that is over before the next tick.
  OK(mw_set_integer(mw_input(client), F("input.fire"), 1));
  OK(mw_set_integer(mw_input(client), F("input.fire"), 0));
  POLL_UNTIL(number(own, "runner.shots") == 1);
  order("spawn");
  POLL_UNTIL(seen[MW_EVENT_SPAWN] == 3);
  EXPECT(seen[MW_EVENT_SHOW] == 3 && seen[MW_EVENT_CHANGE] > 0);

  const mw_field having[] = {F("runner"), F("pose")};
  mw_entity ids[3] = {0};
  size_t count = 0;
  OK(mw_query(client, MW_REPLICA, having, 2, ids, 1, &count));
  EXPECT(count == 2 && ids[1] == 0);
  OK(mw_query(client, MW_REPLICA, having, 2, ids, 3, &count));
  float rows[2][8] = {{0}};
  OK(mw_read_floats(client, MW_REPLICA, F("runner.x"), ids, 2, &rows[0][0], 16, 8));
  OK(mw_read_floats(client, MW_REPLICA, F("pose.at"), ids, 2, &rows[0][1], 15, 8));
  OK(mw_read_floats(client, MW_REPLICA, F("pose.turn"), ids, 2, &rows[0][4], 12, 8));
  EXPECT(rows[0][0] + rows[1][0] == 50 && rows[1][1] == 1 && rows[1][3] == 3 && rows[1][5] == 1);
  FAILS(mw_read_floats(client, MW_REPLICA, F("pose.turn"), ids, 2, &rows[0][5], 11, 8), MW_BAD_ARGUMENT,
        "not fit");
  FAILS(mw_read_floats(client, MW_REPLICA, F("pose.at"), ids, 2, &rows[0][0], 16, 2), MW_BAD_ARGUMENT,
        "not fit");
  int64_t shots[3] = {9, 9, 9};
  EXPECT(mw_read_integers(client, MW_REPLICA, F("runner.shots"), ids, 3, shots) == MW_ABSENT);
  EXPECT(shots[0] + shots[1] == 1 && shots[2] == 9);
}

static void check_answer(const mw_event* event) {
  if (event->kind == MW_EVENT_MESSAGE)
    EXPECT(same(event->name, "order") && same(text(event->record, "order.what"), "h\xC3\xA9"));
  if (event->kind != MW_EVENT_ANSWER) return;
  if (seen[MW_EVENT_ANSWER] == 2) {
    EXPECT(same(event->error, "refused") && same(event->text, "too low"));
    return;
  }
  const mw_record answer = event->record;
  float turn[4];
  EXPECT(event->error == NULL && mw_has(answer, F("order")) == MW_ABSENT);
  EXPECT(integer(answer, "echo_reply.big") == INT64_MIN + 1 && number(answer, "echo_reply.exact.ly") == 0.1);
  EXPECT(integer(answer, "echo_reply.level") == 5 && same(text(answer, "echo_reply.mood"), "bold"));
  EXPECT(integer(answer, "echo_reply.friend") == last[MW_EVENT_SPAWN].entity);
  EXPECT(mw_get_quaternion(answer, F("echo_reply.turn"), turn) == MW_OK && turn[2] == 1);
  const mw_record slot = item(answer, "echo_reply.slots", 1);
  EXPECT(same(text(slot, "echo_reply.slots[].item"), "12345678"));
  EXPECT(integer(item(slot, "echo_reply.slots[].counts", 2), "echo_reply.slots[].counts[]") == 42);
}

static void messages(void) {
  create((mw_options){.websocket = true});
  join();
  on_event = check_answer;
  const mw_record echo = message("echo");
  OK(mw_set_integer(echo, F("echo.big"), INT64_MIN + 1));
  OK(mw_set_number(echo, F("echo.exact.ly"), 0.1));
  OK(mw_set_integer(echo, F("echo.friend"), last[MW_EVENT_SPAWN].entity));
  OK(mw_set_quaternion(echo, F("echo.turn"), (float[]){0, 0, 1, 0}));
  FAILS(mw_set_number(echo, F("echo.level"), 9), MW_REPAIRED, "out of range");
  FAILS(mw_set_count(echo, F("echo.pair"), 1), MW_BAD_ARGUMENT, "exactly 2");
  OK(mw_set_count(echo, F("echo.slots"), 2));
  mw_record slot;
  FAILS(mw_item(echo, F("echo.slots"), 2, &slot), MW_BAD_ARGUMENT, "none at 2");
  FAILS(mw_set_text(echo, F("echo.slots[].item"), "", 0), MW_BAD_ARGUMENT, "mw_item");
  slot = item(echo, "echo.slots", 1);
  FAILS(mw_set_text(slot, F("echo.slots[].item"), "123456789", 9), MW_REPAIRED, "too long");
  OK(mw_set_count(slot, F("echo.slots[].counts"), 3));
  OK(mw_set_integer(item(slot, "echo.slots[].counts", 2), F("echo.slots[].counts[]"), 42));
  uint32_t request = 0;
  OK(mw_ask(echo, &request));
  FAILS(mw_ask(echo, &(uint32_t){0}), MW_BAD_HANDLE, "was sent");
  POLL_UNTIL(seen[MW_EVENT_ANSWER] == 1);
  EXPECT(last[MW_EVENT_ANSWER].request == request);
  FAILS(mw_has(last[MW_EVENT_ANSWER].record, F("echo_reply")), MW_BAD_HANDLE, "only in its callback");

  const mw_record low = message("echo");
  EXPECT(integer(low, "echo.big") == 0 && integer(low, "echo.level") == 3);
  OK(mw_set_number(low, F("echo.level"), -1));
  OK(mw_ask(low, &request));
  order("h\xC3\xA9");
  POLL_UNTIL(seen[MW_EVENT_ANSWER] == 2 && seen[MW_EVENT_MESSAGE] == 1);
  EXPECT(last[MW_EVENT_MESSAGE].type.id == F("order").id);

  order("kick");
  POLL_UNTIL(info().state == MW_ENDED);
  EXPECT(same(session().end_reason, "kicked") && same(session().end_message, "as ordered"));
  FAILS(mw_send(message("order")), MW_UNAVAILABLE, "not in a match");
}

static void read_last_values(const mw_event* event) {
  if (event->kind == MW_EVENT_DESPAWN || event->kind == MW_EVENT_HIDE)
    EXPECT(event->detail == MW_RESET && same(text(event->record, "pose.label"), "runner"));
}

static void resets(void) {
  create((mw_options){0});
  OK(mw_interpolate(client, NULL));
  mw_record own = join();
  on_event = read_last_values;
  POLL_UNTIL(seen[MW_EVENT_SHOW] == 1);
  order("reset");
  POLL_UNTIL(seen[MW_EVENT_DESPAWN] == 1 && seen[MW_EVENT_HIDE] == 1);
  order("spawn");
  POLL_UNTIL(seen[MW_EVENT_SHOW] == 2);
  FAILS(mw_has(own, F("runner")), MW_BAD_HANDLE, "before a reset");

  own = last[MW_EVENT_SHOW].record;
  OK(mw_move(client, &(mw_join_options){.code = "none"}));
  POLL_UNTIL(seen[MW_EVENT_MOVE_FAILED] == 1);
  EXPECT(number(own, "runner.x") == 50);
  OK(mw_move(client, &(mw_join_options){.match = "kinds", .is_private = true}));
  POLL_UNTIL(seen[MW_EVENT_JOINED] == 2 && seen[MW_EVENT_SHOW] == 3);
  FAILS(mw_has(own, F("runner")), MW_BAD_HANDLE, "another match");
}

static int stand_ins, saves, restores;
static mw_record kept_state;

static void step(void* user, const mw_step* tick) {
  EXPECT(user == &stand_ins);
  kept_state = tick->state;
  const float dx = (float)number(tick->input, "input.dx");
  OK(mw_set_number(tick->state, F("runner.x"), number(tick->state, "runner.x") + (double)dx * tick->delta));
  if (integer(tick->input, "input.fire") == 0) return;
  const int64_t key = integer(tick->state, "runner.shots") + 1;
  bool is_new = false;
  OK(mw_set_integer(tick->state, F("runner.shots"), key));
  OK(mw_expect_spawn(tick->state, key, &is_new));
  stand_ins += is_new;
}

static void save(void* user, int32_t slot) { saves += user == &stand_ins && slot < MW_PREDICTION_SLOTS; }

static void restore(void* user, int32_t slot, const mw_record* state) {
  restores += user == &stand_ins && slot >= MW_NO_SLOT && mw_has(*state, F("runner")) == MW_OK;
}

static void prediction(void) {
  create((mw_options){0});
  OK(mw_set_link(client, 40, 0, 0));
  OK(mw_interpolate(client, NULL));
  FAILS(mw_predict(client, &(mw_prediction){.step = step}), MW_BAD_ARGUMENT, "a component");
  OK(mw_predict(client, &(mw_prediction){.components = (const char*[]){"runner", NULL},
                                         .spawn_key = "shot.key",
                                         .step = step,
                                         .save = save,
                                         .restore = restore,
                                         .user = &stand_ins}));
  const mw_record own = join();
  POLL_UNTIL(info().predicted == last[MW_EVENT_SPAWN].entity);
  const mw_record ahead = mw_entity_record(client, MW_PREDICTED, info().predicted);
  const mw_record shown = mw_entity_record(client, MW_SHOWN, info().predicted);
  OK(mw_set_number(mw_input(client), F("input.dx"), 1));
  POLL_UNTIL(number(ahead, "runner.x") > 0);
  EXPECT(number(own, "runner.x") == 0);
  POLL_UNTIL(number(own, "runner.x") > 0.3 && number(shown, "runner.x") > number(own, "runner.x"));
  POLL_UNTIL(info().predictions > 2 * info().corrections + 10);
  FAILS(mw_has(kept_state, F("runner")), MW_BAD_HANDLE, "only in its callback");

  OK(mw_set_integer(mw_input(client), F("input.fire"), 1));
  POLL_UNTIL(last[MW_EVENT_SETTLED].entity != MW_NO_ENTITY);
  const mw_record shot = mw_entity_record(client, MW_REPLICA, last[MW_EVENT_SETTLED].entity);
  EXPECT(integer(shot, "shot.key") == last[MW_EVENT_SETTLED].number && stand_ins > 0 && saves > 0 &&
         restores > 0);
}

static mw_entity ferry, walker;
static uint64_t stepped_tick;

static bool choose(void* user, mw_entity entity, bool own) {
  (void)user;
  if (own) walker = entity;
  if (mw_has(mw_entity_record(client, MW_REPLICA, entity), F("ferry")) == MW_OK) ferry = entity;
  return own || entity == ferry;
}

// It seats the walker, which the server does not, so that the test can tell what the step did.
static void step_group(void* user, const mw_step* now) {
  (void)user;
  mw_entity all[2];
  size_t count = 0;
  OK(mw_get_group(client, all, 2, &count));
  if (count < 2) return;
  EXPECT(all[0] == ferry && all[1] == walker);
  OK(mw_step_tick(now->state, &stepped_tick));
  mw_record own_input, other_input;
  OK(mw_step_input(now->state, walker, &own_input));
  OK(mw_step_input(now->state, ferry, &other_input));
  EXPECT(number(own_input, "input.dx") == number(now->input, "input.dx") &&
         number(other_input, "input.dx") == 0);

  OK(mw_attach(now->state, walker, ferry, &(mw_pose){{0, 2, 0}, {0, 0, 0, 1}}));
  FAILS(mw_attach(now->state, walker, walker, NULL), MW_ABSENT, "stands on");
  const mw_record hull = mw_entity_record(client, MW_PREDICTED, ferry);
  OK(mw_set_number(hull, F("body.at.y"), 1));
  FAILS(mw_set_integer(mw_entity_record(client, MW_PREDICTED, walker), F("walker.seated"), 1), MW_BAD_STATE,
        "not among the predicted");
  OK(mw_carry(now->state));
  mw_pose pose;
  OK(mw_get_pose(now->state, walker, &pose));
  EXPECT(pose.at[1] == 3 && pose.at[0] == (float)number(hull, "body.at.x"));
  kept_state = now->state;
}

static void group(void) {
  const mw_prediction options = {.components = (const char*[]){"body", NULL}, .step = step_group};
  create((mw_options){0});
  OK(mw_set_link(client, 40, 0, 0));
  FAILS(mw_predict_group(client, &options, choose), MW_BAD_STATE, "mw_interpolate");
  OK(mw_interpolate(client, NULL));
  OK(mw_predict_group(client, &options, choose));
  OK(mw_join(client, &(mw_join_options){.match = "crossing", .is_private = true}));
  POLL_UNTIL(seen[MW_EVENT_SHOW] == 2);
  OK(mw_set_number(mw_input(client), F("input.dx"), 0.125));
  const mw_record shown = mw_entity_record(client, MW_SHOWN, walker);
  POLL_UNTIL(number(shown, "body.at.y") > 2.9 && last[MW_EVENT_CORRECTION].entity == walker &&
             number(mw_entity_record(client, MW_PREDICTED, ferry), "body.at.y") == 1 &&
             stepped_tick > (uint64_t)last[MW_EVENT_CORRECTION].number);
  EXPECT(number(mw_entity_record(client, MW_REPLICA, walker), "body.at.y") == 0 && info().corrections > 0);
  FAILS(mw_carry(kept_state), MW_BAD_HANDLE, "running");
}

static void unknown_prediction(void) {
  create((mw_options){0});
  OK(mw_predict(client, &(mw_prediction){.components = (const char*[]){"pose", NULL}, .step = step}));
  OK(mw_join(client, &(mw_join_options){.match = "kinds", .is_private = true}));
  mw_status status = MW_OK;
  for (; status == MW_OK && seen[MW_EVENT_JOINED] == 0 && info().state != MW_ENDED; wait_for_frame())
    status = mw_poll(client);
  FAILS(status, MW_BAD_ARGUMENT, "\"pose\" with predict");
  POLL_UNTIL(info().synced);
}

static void paused(void) {
  create((mw_options){0});
  join();
  const uint32_t player = info().player;
  for (const double until = seconds_now() + 2.5; seconds_now() < until;) wait_for_frame();
  OK(mw_poll(client));
  EXPECT(info().state == MW_RESUMING);
  POLL_UNTIL(seen[MW_EVENT_SYNCED] == 2);
  EXPECT(info().player == player);
}

static void stays(void) {
  create((mw_options){0});
  join();
  POLL_UNTIL(info().snapshots > 100);
  EXPECT(seen[MW_EVENT_JOINED] == 1 && info().resumes == 0);
}

static void resume(void) {
  create((mw_options){0});
  join();
  char secret[256];
  const uint32_t player = info().player;
  snprintf(secret, sizeof secret, "%s", session().resume);
  OK(mw_disconnect(client));
  OK(mw_destroy(client));
  create((mw_options){0});
  OK(mw_join(client, &(mw_join_options){.resume = secret}));
  POLL_UNTIL(seen[MW_EVENT_SYNCED] == 2);
  EXPECT(session().resumed && info().player == player && !same(session().resume, secret));
}

static uint32_t posted;

static void post(void* user, uint32_t request, const char* to, const char* json) {
  EXPECT(user == &client && strstr(to, "/v1/join") != NULL && strstr(json, "\"skin\":\"red\"") != NULL);
  FAILS(mw_poll(client), MW_BAD_STATE, "cannot poll");
  FAILS(mw_leave(client), MW_BAD_STATE, "http_post");
  posted = request;
}

/// Says when it is ready, and then reads the server's answer to a join from standard input.
static void host_http(void) {
  const mw_join_options options = {.match = "kinds", .profile = (const char*[]){"skin", "red", NULL}};
  create((mw_options){.http_post = post});
  OK(mw_join(client, &options));
  const uint32_t first = posted;
  OK(mw_http_respond(client, first, 0, "no network"));
  POLL_UNTIL(info().state == MW_ENDED);
  EXPECT(strstr(session().end_message, "no network") != NULL);
  OK(mw_join(client, &options));
  char answer[8192];
  EXPECT(puts("ready") >= 0 && fflush(stdout) == 0 && fgets(answer, sizeof answer, stdin) != NULL);
  FAILS(mw_http_respond(client, first, 200, answer), MW_ABSENT, "does not wait");
  OK(mw_http_respond(client, posted, 200, answer));
  POLL_UNTIL(info().synced);
}

static uint32_t posted_leave;

static void post_leave(void* user, uint32_t request, const char* to, const char* json) {
  EXPECT(user == &client && strstr(json, "\"claim\"") != NULL);
  if (strstr(to, "/v1/leave") != NULL) posted_leave = request;
  if (strstr(to, "/v1/join") != NULL) posted = request;
}

/// A host's HTTP gets the leave, and can answer it while a later join is under way.
static void host_leave(void) {
  create((mw_options){.http_post = post_leave});
  OK(mw_join(client, &(mw_join_options){.match = "kinds"}));
  OK(mw_leave(client));
  POLL_UNTIL(posted_leave != 0);
  OK(mw_join(client, &(mw_join_options){.match = "kinds"}));
  OK(mw_http_respond(client, posted_leave, 200, "{}"));
  OK(mw_http_respond(client, posted, 0, "no network"));
  POLL_UNTIL(info().state == MW_ENDED);
}

/// A match of two seats, one of them taken, has room for each next join only if the one before is freed.
static void cancels(void) {
  mw_client rival;
  mw_session rivals = {0};
  OK(mw_create(&(mw_options){.url = url}, &rival));
  OK(mw_join(rival, &(mw_join_options){.match = "kinds", .is_private = true}));
  create((mw_options){0});
  POLL_UNTIL(mw_poll(rival) == MW_OK && mw_get_session(rival, &rivals) == MW_OK && rivals.code[0] != '\0');
  for (int frames = 0; frames < 8; ++frames) {
    OK(mw_join(client, &(mw_join_options){.code = rivals.code}));
    for (int frame = 0; frame < frames; ++frame, wait_for_frame()) OK(mw_poll(client));
    OK(mw_leave(client));
    OK(mw_join(client, &(mw_join_options){.code = rivals.code}));
    POLL_UNTIL(mw_poll(rival) == MW_OK && info().state != MW_JOINING);
    expect(info().state == MW_PLAYING, session().end_message, __LINE__);
  }
  OK(mw_destroy(rival));
}

/// The text is the file of the server's certificate.
static void tls(void) {
  create((mw_options){0});
  OK(mw_join(client, &(mw_join_options){.match = "kinds"}));
  POLL_UNTIL(info().state != MW_JOINING);
  expect(info().state == MW_ENDED && strstr(session().end_message, "certificate") != NULL,
         session().end_message, __LINE__);
  OK(mw_destroy(client));
  create((mw_options){.ca_file = given_text, .websocket = true});
  OK(mw_join(client, &(mw_join_options){.match = "kinds"}));
  POLL_UNTIL(info().state != MW_JOINING);
  expect(info().state == MW_PLAYING, session().end_message, __LINE__);
}

static void destroy_at_join(const mw_event* event) {
  if (event->kind != MW_EVENT_STATE || event->detail != MW_PLAYING) return;
  FAILS(mw_poll(client), MW_BAD_STATE, "cannot poll");
  OK(mw_destroy(client));
}

static void destroy_in_callback(void) {
  create((mw_options){0});
  on_event = destroy_at_join;
  OK(mw_join(client, &(mw_join_options){.match = "kinds", .is_private = true}));
  POLL_UNTIL(last[MW_EVENT_STATE].detail == MW_PLAYING);
  EXPECT(seen[MW_EVENT_JOINED] == 0);
  FAILS(mw_poll(client), MW_BAD_HANDLE, "destroyed");
  create((mw_options){0});
}

static void destroy_with_mail(void) {
  order("bye");
  OK(mw_destroy(client));
}

static void destroy_at_exit(void) {
  create((mw_options){0});
  join();
  EXPECT(atexit(destroy_with_mail) == 0);
  exit(0);
}

static mw_record hit_shot;

static void read_hit(const mw_event* event) {
  if (event->kind != MW_EVENT_MESSAGE && event->kind != MW_EVENT_SHOW_MESSAGE) return;
  hit_shot = mw_entity_record(client, MW_REPLICA, (mw_entity)integer(event->record, "hit.shot"));
  EXPECT(integer(hit_shot, "shot.key") == 77);
  if (event->kind == MW_EVENT_SHOW_MESSAGE) EXPECT(info().shown_tick >= (double)event->number);
}

static void named_entities(void) {
  create((mw_options){0});
  OK(mw_interpolate(client, &(mw_interpolation){.extra_delay_ms = 200}));
  join();
  EXPECT(!session().missed_messages);
  on_event = read_hit;
  order("flash");
  POLL_UNTIL(seen[MW_EVENT_SHOW_MESSAGE] > 0);
  EXPECT(seen[MW_EVENT_MESSAGE] == 1 && mw_has(hit_shot, F("shot")) == MW_ABSENT);
}

static void set_count_of(mw_record stash, size_t index, const char* key, int64_t value) {
  const mw_record entry = item(stash, "stash.counts", index);
  OK(mw_set_text(entry, F("stash.counts[].key"), key, strlen(key)));
  OK(mw_set_integer(entry, F("stash.counts[].value"), value));
}

static void collections(void) {
  create((mw_options){0});
  const mw_record own = join();
  mw_record stash = message("stash");
  OK(mw_set_count(stash, F("stash.counts"), 2));
  set_count_of(stash, 0, "wood", 3);
  set_count_of(stash, 1, "iron", 4);
  OK(mw_set_count(stash, F("stash.names"), 2));
  OK(mw_set_text(item(stash, "stash.names", 0), F("stash.names[]"), "Zed", 3));
  OK(mw_set_text(item(stash, "stash.names", 1), F("stash.names[]"), "Ann", 3));
  OK(mw_set_count(stash, F("stash.routes"), 2));
  const mw_record route = item(stash, "stash.routes", 1);
  OK(mw_set_integer(route, F("stash.routes[].key"), 5000000000));
  OK(mw_set_count(route, F("stash.routes[].value"), 3));
  OK(mw_set_integer(item(route, "stash.routes[].value", 2), F("stash.routes[].value[]"), 77));
  OK(mw_set_count(stash, F("stash.camp"), 1));
  OK(mw_set_number(item(stash, "stash.camp", 0), F("stash.camp[].y"), 2.5));
  OK(mw_set_text(stash, F("stash.effect"), "curse", 5));
  EXPECT(same(text(stash, "stash.effect"), "curse"));
  OK(mw_set_integer(stash, F("stash.effect.heal"), 9));
  FAILS(mw_set_text(stash, F("stash.effect"), "freeze", 6), MW_BAD_ARGUMENT, "freeze");
  OK(mw_set_integer(item(stash, "stash.levels", 49), F("stash.levels[]"), -8));
  static uint8_t bytes[5001] = {[4999] = 200};
  FAILS(mw_set_bytes(stash, F("stash.blob"), bytes, 5001), MW_REPAIRED, "too long");
  mw_record found;
  FAILS(mw_find_text(stash, F("stash.counts"), "wood", 4, &found), MW_BAD_ARGUMENT, "no order");
  OK(mw_send(stash));
  // The defaults, whose boxes a new message shares, are as they were.
  EXPECT(integer(item(message("stash"), "stash.levels", 49), "stash.levels[]") == 0);
  POLL_UNTIL(mw_has(own, F("hoard")) == MW_OK);

  OK(mw_find_text(own, F("hoard.counts"), "wood", 4, &found));
  EXPECT(integer(found, "hoard.counts[].value") == 3);
  EXPECT(same(text(item(own, "hoard.counts", 0), "hoard.counts[].key"), "iron"));
  FAILS(mw_find_text(own, F("hoard.counts"), "gold", 4, &found), MW_ABSENT, "no such key");
  FAILS(mw_find_integer(own, F("hoard.stacks"), 1, &found), MW_BAD_ARGUMENT, "not a set or a map");
  OK(mw_find_text(own, F("hoard.names"), "Zed", 3, &found));
  EXPECT(same(text(found, "hoard.names[]"), "Zed"));
  OK(mw_find_integer(own, F("hoard.routes"), 5000000000, &found));
  int64_t integers[4] = {-1, -1, -1, -1};
  size_t count = 0;
  OK(mw_get_integers(found, F("hoard.routes[].value"), integers, 4, &count));
  EXPECT(count == 3 && integers[2] == 77 && integers[3] == -1);
  float floats[3] = {-1, -1, -1};
  OK(mw_get_floats(own, F("hoard.camp"), floats, 1, &count));
  EXPECT(count == 2 && floats[0] == -1);
  OK(mw_get_floats(own, F("hoard.camp"), floats, 3, &count));
  EXPECT(floats[1] == 2.5F && floats[2] == -1);
  OK(mw_get_count(own, F("hoard.seal"), &count));
  EXPECT(count == 0 && same(text(own, "hoard.effect"), "heal") && integer(own, "hoard.effect.heal") == 9);
  EXPECT(mw_has(own, F("hoard.effect.burn.ticks")) == MW_ABSENT);
  bytes[4999] = 0;
  OK(mw_get_bytes(own, F("hoard.blob"), bytes, 4999, &count));
  EXPECT(count == 5000 && bytes[4999] == 0);
  OK(mw_get_bytes(own, F("hoard.blob"), bytes, 5001, &count));
  EXPECT(bytes[4999] == 200);
  FAILS(mw_set_integer(own, F("hoard.effect.heal"), 1), MW_BAD_ARGUMENT, "can be written");
}

static char item_log[200];

static void log_item(const mw_event* event) {
  if (event->kind != MW_EVENT_ITEM) return;
  EXPECT(event->type.id == F("hoard.counts").id && event->entity == last[MW_EVENT_SPAWN].entity);
  EXPECT(mw_has(event->record, F("hoard.flags[]")) == MW_ABSENT);
  mw_record previous;
  const bool changed = mw_previous_item(event->record, &previous) == MW_OK;
  EXPECT(changed == (event->detail == MW_ITEM_CHANGED));
  const size_t used = strlen(item_log);
  snprintf(item_log + used, sizeof item_log - used, "%c%d %s %d>%d;", "+-~"[event->detail],
           (int)event -> number, text(changed ? previous : event->record, "hoard.counts[].key"),
           changed ? (int)integer(previous, "hoard.counts[].value") : 0,
           (int)integer(event->record, "hoard.counts[].value"));
}

static void unwatched_changes(void) {
  create((mw_options){0});
  OK(mw_watch_changes(client, false));
  const mw_record own = join();
  for (int shots = 1; shots <= 2; ++shots) {
    EXPECT(seen[MW_EVENT_CHANGE] == 0);
    OK(mw_watch_changes(client, shots == 2));
    OK(mw_set_integer(mw_input(client), F("input.fire"), 1));
    OK(mw_set_integer(mw_input(client), F("input.fire"), 0));
    POLL_UNTIL(number(own, "runner.shots") == shots);
  }
  EXPECT(seen[MW_EVENT_CHANGE] > 0);
}

static void item_events(void) {
  create((mw_options){0});
  OK(mw_watch_items(client, F("hoard.counts")));
  join();
  OK(mw_watch_items(client, F("hoard.counts")));
  FAILS(mw_watch_items(client, F("hoard.gold")), MW_BAD_ARGUMENT, "no items");
  on_event = log_item;
  mw_record stash = message("stash");
  OK(mw_set_count(stash, F("stash.counts"), 2));
  set_count_of(stash, 0, "wood", 3);
  set_count_of(stash, 1, "iron", 4);
  OK(mw_send(stash));
  POLL_UNTIL(seen[MW_EVENT_ITEM] == 2);
  stash = message("stash");
  OK(mw_set_count(stash, F("stash.counts"), 1));
  set_count_of(stash, 0, "wood", 5);
  OK(mw_send(stash));
  POLL_UNTIL(seen[MW_EVENT_ITEM] == 4);
  expect(same(item_log, "+0 iron 0>4;+1 wood 0>3;-0 iron 0>4;~0 wood 3>5;"), item_log, __LINE__);
  FAILS(mw_has(last[MW_EVENT_ITEM].record, F("hoard.counts[].key")), MW_BAD_HANDLE, "callback");
}

static void families(void) {
  create((mw_options){0});
  OK(mw_interpolate(client, NULL));
  join();
  const mw_entity own = last[MW_EVENT_SPAWN].entity;
  order("child");
  POLL_UNTIL(seen[MW_EVENT_SHOW] == 2);
  const mw_entity child = last[MW_EVENT_SPAWN].entity;
  for (int32_t layer = MW_REPLICA; layer <= MW_SHOWN; ++layer) {
    mw_entity found = MW_NO_ENTITY;
    size_t count = 0;
    OK(mw_get_children(mw_entity_record(client, layer, own), &found, 1, &count));
    EXPECT(count == 1 && found == child);
    OK(mw_get_parent(mw_entity_record(client, layer, child), &found));
    EXPECT(found == own);
    OK(mw_get_parent(mw_entity_record(client, layer, own), &found));
    EXPECT(found == MW_NO_ENTITY);
    FAILS(mw_get_children(mw_entity_record(client, layer, 999), NULL, 0, &count), MW_ABSENT, "not there");
  }
}

int main(int argc, char** argv) {
  const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"mistakes", mistakes},
               {"columns", columns},
               {"messages", messages},
               {"named_entities", named_entities},
               {"collections", collections},
               {"item_events", item_events},
               {"unwatched_changes", unwatched_changes},
               {"families", families},
               {"resets", resets},
               {"prediction", prediction},
               {"group", group},
               {"unknown_prediction", unknown_prediction},
               {"resume", resume},
               {"paused", paused},
               {"stays", stays},
               {"host_http", host_http},
               {"host_leave", host_leave},
               {"cancels", cancels},
               {"tls", tls},
               {"destroy_in_callback", destroy_in_callback},
               {"destroy_at_exit", destroy_at_exit}};
  EXPECT(argc >= 3 && mw_interface_version() == MW_INTERFACE_VERSION);
  url = argv[1];
  given_text = argv[3];
  for (size_t index = 0; index < sizeof cases / sizeof *cases; ++index) {
    if (!same(cases[index].name, argv[2])) continue;
    cases[index].run();
    OK(mw_destroy(client));
    return 0;
  }
  return 2;
}
