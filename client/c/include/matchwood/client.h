// The Matchwood client for C99, and for any language that can call C. See docs/engines.md.
//
//   mw_client client;
//   mw_create(&(mw_options){.url = "http://127.0.0.1:7780"}, &client);
//   mw_join(client, &(mw_join_options){.match = "dots"});
//   // Each frame:
//   mw_set_number(mw_input(client), mw_field_named("input.dx"), 1);
//   mw_poll(client);
//   mw_get_number(mw_entity_record(client, MW_SHOWN, id), mw_field_named("position.x"), &x);
//
// Handles are plain values, null when zeroed. A zeroed option is its default. Text is UTF-8 and is copied.
// Any thread may call; calls on one client take turns. Callbacks cannot poll, and `http_post` can neither
// join nor leave.
#ifndef MATCHWOOD_CLIENT_H
#define MATCHWOOD_CLIENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32)
#define MW_API __attribute__((visibility("default")))
#elif defined(matchwood_c_EXPORTS)
#define MW_API __declspec(dllexport)
#else
#define MW_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using)

/// Raised whenever a struct or a function here changes. A binding compares it with the library's.
#define MW_INTERFACE_VERSION 2
MW_API uint32_t mw_interface_version(void);

// Results. Below zero is the caller's mistake, or a failure. Above zero is part of normal play.

typedef int32_t mw_status;
enum {
  MW_OK = 0,
  MW_ABSENT = 1,       ///< The entity is not there, or the record lacks the field's type.
  MW_UNAVAILABLE = 2,  ///< The client has no seat, or too much is waiting to be sent.
  MW_REPAIRED = 3,     ///< The value did not fit, and was stored clamped or cut short.
  MW_BAD_HANDLE = -1,  ///< It is null or stale.
  MW_BAD_ARGUMENT = -2,
  MW_BAD_STATE = -3,  ///< The call is not allowed at this moment.
  MW_FAILED = -4
};

/// Why this thread's last call that did not give `MW_OK` did not. Never null.
MW_API const char* mw_last_error(void);

// Handles.

typedef struct mw_client {
  uint32_t id;
} mw_client;

/// A name from the game's declarations. It works with every client, before joining too, and never goes stale.
typedef struct mw_field {
  uint32_t id;
} mw_field;

/// Whatever holds fields: an entity, an input, a message, or an item of a collection in one of those.
typedef struct mw_record {
  mw_client client;
  uint32_t opaque[5];
} mw_record;

/// An entity's id. Ids start anew in another match and after a reset.
typedef uint32_t mw_entity;
enum { MW_NO_ENTITY = 0, MW_MATCH_ENTITY = 1 /* holds the match-wide state */ };

/// The handle for a type, such as "position", or for a field in it: "position.x", "bag.slots[].count". It is
/// null, with `mw_last_error`, for a null path and past 65,536 different ones. Keep it to save the look-up.
MW_API mw_field mw_field_named(const char* path);

// Events. They are given inside `mw_poll`.

enum { MW_IDLE, MW_JOINING, MW_PLAYING, MW_RESUMING, MW_ENDED };
enum { MW_MATCH_WAITING, MW_MATCH_RUNNING, MW_MATCH_PAUSED };
enum { MW_DESTROYED, MW_LEFT_VIEW, MW_RESET };
enum { MW_ITEM_ADDED, MW_ITEM_REMOVED, MW_ITEM_CHANGED };

enum {
  MW_EVENT_STATE,         ///< `detail` is the client's new state.
  MW_EVENT_JOINED,        ///< After a join, a resume or a move. Each brings a new resume secret.
  MW_EVENT_MATCH_STATE,   ///< `detail` is the match's new state.
  MW_EVENT_MOVE_FAILED,   ///< `error` and `text` say why.
  MW_EVENT_SYNCED,        ///< All that was in view has arrived.
  MW_EVENT_SPAWN,         ///< `entity` came into `MW_REPLICA`.
  MW_EVENT_CHANGE,        ///< The component `type` of `entity` changed, came or went.
  MW_EVENT_DESPAWN,       ///< `entity` left it. `detail` says why, and `record` has its last values.
  MW_EVENT_SHOW,          ///< As a spawn, for `MW_SHOWN`.
  MW_EVENT_HIDE,          ///< As a despawn, for `MW_SHOWN`.
  MW_EVENT_MESSAGE,       ///< `record` is a `type`, sent in tick `number`.
  MW_EVENT_ANSWER,        ///< To `request`: either `record`, or `error` and `text`.
  MW_EVENT_REFUSED,       ///< A reliable message of `type` did not, or may not, reach the game. See `text`.
  MW_EVENT_CORRECTION,    ///< The snapshot of tick `number` moved `entity` by `distance`.
  MW_EVENT_SETTLED,       ///< The predicted spawn with key `number` became `entity`, or none.
  MW_EVENT_SHOW_MESSAGE,  ///< A message once more, when `MW_SHOWN` reaches its tick.
  MW_EVENT_ITEM  ///< `record` is item `number` of the collection `type` of `entity`. `detail` says what it
                 ///< did.
};

/// Members that a kind does not use are zero. Texts, and a message's or an item's record, last until the
/// callback returns. Until then, each entity that a message or an answer names can be read in `MW_REPLICA`,
/// even if it is gone.
typedef struct mw_event {
  int64_t number;
  double distance;
  int32_t kind;
  int32_t detail;
  mw_entity entity;
  uint32_t request;
  mw_record record;
  mw_field type;      ///< Null unless `mw_field_named` has been asked for `name`.
  const char* name;   ///< Of the type.
  const char* error;  ///< A code such as "refused".
  const char* text;
} mw_event;

// The client.

typedef struct mw_options {
  const char* url;      ///< Of the server or gateway, such as "https://play.example.com".
  const char* ca_file;  ///< Certificates to trust in place of the system's.
  void (*on_event)(void* user, const mw_event* event);
  /// The host's own HTTP: starts a POST of JSON, whose outcome goes to `mw_http_respond` within 15 s.
  void (*http_post)(void* user, uint32_t request, const char* url, const char* json);
  void* user;
  bool websocket;       ///< From the start. Otherwise it is used where UDP turns out to be blocked.
  bool no_auto_resume;  ///< A lost connection is the end.
} mw_options;

/// The first of `resume`, `party`, `code`, `match_id` and `match` that is set says where to go.
enum { MW_JOIN_OR_CREATE, MW_JOIN_ONLY, MW_CREATE_ONLY };
typedef struct mw_join_options {
  const char* match;  ///< The match type.
  const char* match_id;
  const char* code;
  const char* party;
  const char* resume;
  const char* name;  ///< The player's, for display.
  const char* credentials;
  const char* const* options;  ///< The match's: key, value, key, value, and then null.
  const char* const* profile;  ///< The player's, in the same form.
  int32_t mode;
  uint32_t party_size;
  bool is_private;
  bool spectate;
} mw_join_options;

MW_API mw_status mw_create(const mw_options* options, mw_client* client);
/// Leaves. No callback starts afterwards.
MW_API mw_status mw_destroy(mw_client client);
/// Call it once a frame. It never blocks.
MW_API mw_status mw_poll(mw_client client);

/// Asks for a seat, after leaving any that it has. The client goes on to `MW_PLAYING` or `MW_ENDED`.
MW_API mw_status mw_join(mw_client client, const mw_join_options* options);
/// Takes a seat that the game's backend reserved.
MW_API mw_status mw_connect(mw_client client, const char* ticket);
/// Goes to another match on the same connection. On failure it stays where it is.
MW_API mw_status mw_move(mw_client client, const mw_join_options* options);
/// Gives up the seat. Reliable messages still under way are delivered if `mw_poll` goes on for a moment.
MW_API mw_status mw_leave(mw_client client);
/// Lets go of the connection, and keeps the seat for a join with `resume`.
MW_API mw_status mw_disconnect(mw_client client);

/// Completes an `http_post`, inside it or later. With `status` 0, `body` says why no answer came. It gives
/// `MW_ABSENT` for a request that the client no longer waits for.
MW_API mw_status mw_http_respond(mw_client client, uint32_t request, int32_t status, const char* body);
/// Simulates a bad link, in each direction. `loss` is from 0 to 1.
MW_API mw_status mw_set_link(mw_client client, double delay_ms, double jitter_ms, double loss);

/// No text is null. They last until the next `mw_get_session` on the client, or its end.
typedef struct mw_session {
  const char* match_id;
  const char* match;
  const char* code;   ///< Of a private match.
  const char* party;  ///< When seats are held for others.
  const char* user_id;
  const char* resume;      ///< The secret that reclaims the seat.
  const char* end_reason;  ///< Once it has ended: a name such as "kicked".
  const char* end_error;   ///< When a join or resume failed: a code such as "match_full".
  const char* end_message;
  uint32_t retry_after_seconds;  ///< Zero when asking again will not help.
  bool spectator;
  bool resumed;
  bool missed_messages;  ///< Some will never come, as after a restart.
} mw_session;

typedef struct mw_info {
  uint64_t tick;      ///< Of the newest snapshot.
  double shown_tick;  ///< The one that `MW_SHOWN` is at.
  double round_trip_ms;
  double jitter_ms;
  double loss;
  uint64_t bytes_sent;
  uint64_t bytes_received;
  uint64_t snapshots;
  uint64_t resumes;
  uint64_t desyncs;
  uint64_t predictions;  ///< Snapshots that were compared with a prediction.
  uint64_t corrections;
  int32_t state;
  int32_t match_state;
  uint32_t player;
  uint32_t ticks_per_second;
  mw_entity predicted;
  bool synced;
} mw_info;

MW_API mw_status mw_get_session(mw_client client, mw_session* session);
MW_API mw_status mw_get_info(mw_client client, mw_info* info);
/// Game seconds in a real second: 1, or less while the server cannot keep up with the match.
MW_API mw_status mw_get_pace(mw_client client, double* pace);

// Records.

/// The ways to look at the entities.
enum {
  MW_REPLICA,    ///< As the newest snapshots have them.
  MW_PREDICTED,  ///< The same, with predicted components as they are after the newest input.
  MW_SHOWN       ///< For drawing: interpolated, and with predicted components smoothed, where those are on.
};

/// It goes stale once its id may mean another entity. An entity's player is the field "owner.player".
MW_API mw_record mw_entity_record(mw_client client, int32_t layer, mw_entity entity);
/// The inputs. A field holds until it is set again, and a button down for less than a tick counts for one.
/// Setting one is `MW_UNAVAILABLE` until the first `MW_EVENT_JOINED`.
MW_API mw_record mw_input(mw_client client);
/// An item of a list, array, set, map or optional, in which to read fields such as "bag.slots[].count". A
/// map's has "[].key" and "[].value".
MW_API mw_status mw_item(mw_record record, mw_field list, size_t index, mw_record* item);
/// The item with that key in a set or map that came from the server, or `MW_ABSENT`. The key is a string or a
/// label.
MW_API mw_status mw_find_text(mw_record record, mw_field keyed, const char* key, size_t size,
                              mw_record* item);
/// The same for what `mw_get_integer` reads.
MW_API mw_status mw_find_integer(mw_record record, mw_field keyed, int64_t key, mw_record* item);

/// Whether to give `MW_EVENT_CHANGE`, as a new client does. In a crowd those events are most of a poll's
/// cost.
MW_API mw_status mw_watch_changes(mw_client client, bool watches);
/// Gives `MW_EVENT_ITEM` for a collection in `MW_REPLICA` from now on. A server that lacks it is
/// incompatible.
MW_API mw_status mw_watch_items(mw_client client, mw_field collection);
/// In that event, the item as it was before `MW_ITEM_CHANGED`. For the other two it is `MW_ABSENT`.
MW_API mw_status mw_previous_item(mw_record item, mw_record* previous);

/// `MW_NO_ENTITY` unless the entity has a parent that is in the record's layer too.
MW_API mw_status mw_get_parent(mw_record entity, mw_entity* parent);
/// Counts an entity's children in the record's layer, and lists the first `capacity` of them, in order of id.
MW_API mw_status mw_get_children(mw_record entity, mw_entity* children, size_t capacity, size_t* count);

/// `MW_OK` or `MW_ABSENT`. Of a variant's alternatives, such as "effect.heal", only the one that it holds is
/// there.
MW_API mw_status mw_has(mw_record record, mw_field field);
/// Any boolean, integer, float or angle.
MW_API mw_status mw_get_number(mw_record record, mw_field field, double* value);
/// A boolean, an integer, an enum or an entity's id, exactly. An unsigned 64-bit one comes as its bits.
MW_API mw_status mw_get_integer(mw_record record, mw_field field, int64_t* value);
/// A string, an enum's label or the name of a variant's alternative, ended by a zero. It lasts until the next
/// `mw_get_text` on the client, or its end. `size` may be null.
MW_API mw_status mw_get_text(mw_record record, mw_field field, const char** text, size_t* size);
/// x, y, z and w.
MW_API mw_status mw_get_quaternion(mw_record record, mw_field field, float value[4]);
/// The number of items in a collection or an optional, or of bytes in a blob.
MW_API mw_status mw_get_count(mw_record record, mw_field field, size_t* count);

// Each of these copies as much of a field as fits in `capacity`, and gives the whole's length in the same
// unit.
MW_API mw_status mw_get_bytes(mw_record record, mw_field blob, uint8_t* bytes, size_t capacity, size_t* size);
/// A list, array or set of numbers, vectors or quaternions. A grid has its own as the list "cells".
MW_API mw_status mw_get_floats(mw_record record, mw_field list, float* values, size_t capacity,
                               size_t* count);
/// The same for what `mw_get_integer` reads.
MW_API mw_status mw_get_integers(mw_record record, mw_field list, int64_t* values, size_t capacity,
                                 size_t* count);

// These write to the input, to a new message and to the state of a prediction's step. A variant takes the
// alternative that is written to, or whose name is set as its text. Keys can be written in any order.
MW_API mw_status mw_set_number(mw_record record, mw_field field, double value);
MW_API mw_status mw_set_integer(mw_record record, mw_field field, int64_t value);
MW_API mw_status mw_set_text(mw_record record, mw_field field, const char* text, size_t size);
MW_API mw_status mw_set_quaternion(mw_record record, mw_field field, const float value[4]);
MW_API mw_status mw_set_bytes(mw_record record, mw_field blob, const uint8_t* bytes, size_t size);
MW_API mw_status mw_set_count(mw_record record, mw_field field, size_t count);

// Columns.

/// Counts the entities that have every type in `having`, and lists the first `capacity` of them.
MW_API mw_status mw_query(mw_client client, int32_t layer, const mw_field* having, size_t having_count,
                          mw_entity* entities, size_t capacity, size_t* count);
/// Reads one field of each entity into `values[index * stride]`: one float for a number, and more for a
/// vector or a quaternion. `capacity` and `stride` count floats. An entity that lacks the field is skipped,
/// which makes the result `MW_ABSENT`.
MW_API mw_status mw_read_floats(mw_client client, int32_t layer, mw_field field, const mw_entity* entities,
                                size_t count, float* values, size_t capacity, size_t stride);
/// The same for what `mw_get_integer` reads, into `count` values.
MW_API mw_status mw_read_integers(mw_client client, int32_t layer, mw_field field, const mw_entity* entities,
                                  size_t count, int64_t* values);

// Messages.

/// A message with default values. It goes stale when it is sent, or another of its type is made.
MW_API mw_status mw_new_message(mw_client client, mw_field type, mw_record* message);
/// While the client resumes, a reliable message waits, and an unreliable one is `MW_UNAVAILABLE`.
MW_API mw_status mw_send(mw_record message);
/// Sends a request. After `MW_OK`, exactly one `MW_EVENT_ANSWER` carries `request`.
MW_API mw_status mw_ask(mw_record message, uint32_t* request);

// Interpolation and prediction. Lists of paths end with null. A negative number stands for none at all.

typedef struct mw_interpolation {
  const char* const* teleports;  ///< When one of these fields changes, nothing of its entity slides.
  const char* const* blended;    ///< Integers that blend, as floats and rotations do.
  const char* const* stepped;    ///< Floats that change at their tick, as all else does.
  int32_t max_extrapolation_ms;  ///< By default 100.
  int32_t extra_delay_ms;
  bool no_teleport_detection;
} mw_interpolation;

/// One tick of prediction. Its records last until the callback returns.
typedef struct mw_step {
  uint64_t number;  ///< The input's.
  mw_record state;  ///< The predicted components at full precision, to advance.
  mw_record input;  ///< As the server will apply it.
  float delta;      ///< The timestep in seconds.
  bool replaying;   ///< False exactly once for each input: play effects only then.
} mw_step;

enum { MW_PREDICTION_SLOTS = 256, MW_NO_SLOT = -1 };

typedef struct mw_prediction {
  double snap_distance;           ///< A number that is corrected by more is not smoothed. By default 5.
  const char* const* components;  ///< The server must declare each with `predict`.
  const char* const* teleports;   ///< Predicted fields: when one changes, nothing slides.
  const char* input;              ///< Predicts only in matches that take this input. By default, in all.
  const char* spawn_key;          ///< The integer field by which `mw_expect_spawn` finds the server's entity.
  void (*step)(void* user, const mw_step* step);
  /// Stores whatever else `step` changes, such as a physics body. Give both this and `restore`, or neither.
  void (*save)(void* user, int32_t slot);
  /// Brings back what was saved, unless `slot` is `MW_NO_SLOT`, and then makes it agree with `state`.
  void (*restore)(void* user, int32_t slot, const mw_record* state);
  void* user;
  int32_t smoothing_ms;  ///< A visible error falls to 37% in this time. By default 100.
  bool no_look_ahead;
} mw_prediction;

/// Makes `MW_SHOWN` a moment in the past, between snapshots. Call it before joining. `options` may be null.
MW_API mw_status mw_interpolate(mw_client client, const mw_interpolation* options);
/// Moves the player's own entity at once, by the step that the server runs. Call it before joining, once for
/// each set of components. A name that the server lacks is an error from `mw_poll`.
MW_API mw_status mw_predict(mw_client client, const mw_prediction* options);
/// Predicts that entity. By default, the player's first to arrive with the components.
MW_API mw_status mw_follow(mw_client client, mw_entity entity);
/// In a step, replays too: the server will spawn an entity for this player with `key` in its `spawn_key`.
/// When `is_new`, show a stand-in until `MW_EVENT_SETTLED`.
MW_API mw_status mw_expect_spawn(mw_record state, int64_t key, bool* is_new);

/// Asked at each snapshot about each entity that has one of the components. Read it in `MW_REPLICA`.
typedef bool (*mw_choice)(void* user, mw_entity entity, bool own);
/// Predicts all that `choose` picks as one, or with null the player's own. Call it once, after
/// `mw_interpolate`. Its step, and `restore`, find nothing in `state`: they use `MW_PREDICTED`.
MW_API mw_status mw_predict_group(mw_client client, const mw_prediction* options, mw_choice choose);
/// The group's entities: first those without an owner, and then by player. `count` may exceed `capacity`.
MW_API mw_status mw_get_group(mw_client client, mw_entity* entities, size_t capacity, size_t* count);

// The stage. In any step, `MW_PREDICTED` has each entity as it is in that step, and those that are predicted
// can be written there. These calls take the step's `state`.

/// A position, and a rotation as x, y, z and w.
typedef struct mw_pose {
  float at[3];
  float facing[4];
} mw_pose;

/// The server's tick that will apply the step's input.
MW_API mw_status mw_step_tick(mw_record state, uint64_t* tick);
/// For the player's own entities, the step's input. For others, the last that was shared, or the default.
MW_API mw_status mw_step_input(mw_record state, mw_entity entity, mw_record* input);
/// From now on `base` carries `rider`: from where it is, or else from `local`. No base lets go. `MW_ABSENT`
/// if the rider is not predicted, if either has no position, or if the base stands on the rider.
MW_API mw_status mw_attach(mw_record state, mw_entity rider, mw_entity base, const mw_pose* local);
/// In the world, once the entity has been carried.
MW_API mw_status mw_get_pose(mw_record state, mw_entity entity, mw_pose* pose);
/// Moves each rider by what its base has moved. That is also done before and after the step.
MW_API mw_status mw_carry(mw_record state);

// NOLINTEND(modernize-use-using)
#ifdef __cplusplus
}
#endif
#endif
