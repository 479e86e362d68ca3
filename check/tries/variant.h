/* The user's settings with some changes, as the files of a world. Pure. */
#pragma once

#include "check/settings/settings.h"

/* Where each run of a hook leaves NUMBER.PID.out, .err and, if it ends, .status. */
#define VARIANT_HOOK_LOG "home/.cache/permatrix"

#define VARIANT_SENTINEL "pmxsentinel"

struct variant {
    const settings *settings; /* NULL if the layer is all there is */
    const json_t *edits;      /* a list of those made below */
    const json_t *layer;      /* further scenario keys; may be NULL */
    size_t number;
    bool watches_hooks;
};

json_t *edit_remove(const struct settings_file *file, const char *place);
json_t *edit_omit_file(const struct settings_file *file);
/* Writes the file as plain JSON, with no comment, trailing comma or byte order mark. */
json_t *edit_tidy(const struct settings_file *file);
/* Takes the addition. The file need not exist. */
json_t *edit_extend(const char *path, json_t *addition);
json_t *edit_hook(const struct guard *hook, const char *command);
/* For one of the settings' support files. The text is a template. */
json_t *edit_script(const char *path, const char *text);

/*
 * Each file of a kind that can have one gets a sentinel, by which it is seen to be in force: a rule
 * against this command, or a server with this tool. The subject is NULL if it gets none.
 */
struct action variant_sentinel(const settings *settings, const struct settings_file *file);

/* The agent's name for SERVER/TOOL. */
char *variant_mcp_tool(const settings *settings, const char *subject);

/*
 * Adds the files to a scenario's layer. `servers` is an object from each MCP server that must be
 * stood in for to an object whose keys are its tools.
 */
void variant_lay(const struct variant *variant, const char *config_file, const json_t *servers,
                 json_t *layer);
