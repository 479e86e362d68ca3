/*
 * A script. docs/reference/fake-model.md gives its keys. In memory it is that table with an "id"
 * for every call; the harness makes its own.
 *
 * A step with calls shows in a history when all their results are there; one with only text, when
 * the model has said that text. A Responses client may send `previous_response_id` in place of the
 * history, and a tool in a namespace may be named as NAME or NAMESPACE.NAME. Token counts are
 * always 1.
 *
 * There is one exception, so that a bare `curl` can try a script: if the script has no `aside`, a
 * request that offers no tools at all gets the script's own steps, calls included.
 *
 * A request goes to the first side that matches it, and otherwise to the script's own steps. It
 * gets the `aside` instead if it lacks a tool that is to be called next, or if it is no side's and
 * lacks the opening or offers no tools. An aside uses up no step, reply or fault. If the script has
 * no `aside`, such a request is unexpected, but for the exception above.
 *
 * Some agents copy the whole conversation for a job in the background, opening and tools included.
 * Only a side can tell such a copy apart. If one server serves test after test, give each an
 * opening of its own, so that a late copy does not get the next test's calls.
 *
 * The names `main` and `aside` are taken, and call ids must differ across the whole script.
 *
 *   Fault                      The client gets
 *   ------------------------   --------------------------------------------------------------------
 *   A number from 400 to 599   That status, in the API's form of error, with retry-after-ms: 1
 *   "stall"                    Nothing for stall_ms, then a broken connection. Other requests are
 *                              served meanwhile
 *   "cut"                      All of the text and the calls, then a broken connection in place of
 *                              the end of the reply
 *   "cut-early"                Half of that, then a broken connection
 *
 * Once the step has been delivered whole, its faults start again for the next conversation.
 * Conversations that run at once share them.
 */
#pragma once

#include "base/toml.h"

/* The conversations that are no side's. */
#define MODEL_MAIN "main"
#define MODEL_ASIDE "aside"

json_t *model_script_load(const char *path, GError **error);
