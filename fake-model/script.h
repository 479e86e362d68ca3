/*
 * A script, and the place in it that a request has reached. docs/reference/fake-model.md gives its
 * keys. In memory it is that table with an "id" for every call; the harness makes its own, and adds
 * "reviews": replies to a reviewer's requests, in order, the last one repeating. Each is a text, an
 * object (sent as JSON text), or a number (an HTTP status to fail with).
 */
#pragma once

#include "base/toml.h"
#include "fake-model/dialect.h"

json_t *model_script_load(const char *path, GError **error);

/* The index of the first step that the history does not show; past the last if it shows all. */
size_t model_script_place(const json_t *script, const struct model_request *request);

/* Whether the client has said this since the model last spoke. */
bool model_request_mentions(const struct model_request *request, const char *text);
