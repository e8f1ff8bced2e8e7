// The words that a page can show a player. The games' browser tests meet the common ones on a real server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MatchwoodError, explainEnding, explainError } from "../../client/ts/src/index.ts";

const failed = (reason, code, message = "no answer from http://10.0.0.1") =>
  explainEnding({ reason, message, error: new MatchwoodError(code, message) });

test("a seat that was lost is told apart from a server that cannot be reached, and from a wrong code", () => {
  assert.equal(explainEnding({ reason: "expired", message: "" }).title, "Seat lost");
  assert.equal(failed("expired", "wrong_code").title, "Seat lost");
  assert.equal(failed("expired", "unavailable").title, "Connection lost");
  assert.equal(explainEnding({ reason: "expired", message: "the socket closed" }).title, "Connection lost");
  assert.match(failed("join_failed", "wrong_code").text, /^No match has that code/);
});

test("only the words of a game or an operator are passed on", () => {
  assert.equal(explainEnding({ reason: "finished", message: "red wins" }).text, "Red wins.");
  assert.match(explainEnding({ reason: "kicked", message: "" }).text, /took you out of the match/);
  assert.doesNotMatch(explainEnding({ reason: "bad_data", message: "no hello" }).text, /hello/);
  assert.equal(explainError(new MatchwoodError("refused", "Not now!")), "Not now!");
  for (const error of [new MatchwoodError("constructor", "odd"), new TypeError("odd"), undefined])
    assert.equal(explainError(error), "Something went wrong. Try again.");
});
