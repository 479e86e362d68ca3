#include "harness/version.h"

#include <string.h>

#include "base/fd.h"
#include "harness/probe/launch.h"

enum {
    ANSWER_LIMIT_MS = 20 * 1000,
    ANSWER_MAX_BYTES = 128,
};

#define FIRST_NUMBER "\\A[^\\d\\n]*(\\d\\S*)"

int version_compare(const char *left, const char *right)
{
    while (g_ascii_isdigit(*left) && g_ascii_isdigit(*right)) {
        char *left_end, *right_end;
        guint64 one = g_ascii_strtoull(left, &left_end, 10);
        guint64 other = g_ascii_strtoull(right, &right_end, 10);
        if (one != other)
            return one < other ? -1 : 1;
        bool go_on = *left_end == '.' && *right_end == '.';
        left = left_end + go_on;
        right = right_end + go_on;
    }
    if ((*left == '-') != (*right == '-') && (!*left || !*right))
        return *left == '-' ? -1 : 1;
    return strcmp(left, right);
}

bool version_is_plain(const char *text)
{
    return g_regex_match_simple("\\A\\d+(\\.\\d+)*\\z", text, 0, 0);
}

char *version_ask_here(const struct world *world, const json_t *description, const char *program,
                       const char *path)
{
    g_autoptr(json_t) words = json_copy(json_object_get(description, "version"));
    if (json_array_size(words) == 0)
        return NULL;
    json_array_insert_new(words, 0, json_string_nocheck(program));
    g_auto(GStrv) argv = json_to_strv(words);
    g_autofree char *path_entry = g_strconcat("PATH=", path, NULL);
    g_autofree char *home_entry = g_strconcat("HOME=", world->root, NULL);
    const struct process_spec spec = {
        .argv = (const char *const *)argv,
        .environment = (const char *const[]){ path_entry, home_entry, NULL },
        .folder = world->root,
    };
    g_autoptr(launch) asked = launch_start(spec, NULL);
    if (!asked || !launch_await_exit(asked, ANSWER_LIMIT_MS) || asked->status != 0)
        return NULL;
    g_autofree char *answer = g_utf8_make_valid(asked->printed[STREAM_OUT]->str, -1);
    g_autoptr(GRegex) pattern =
        g_regex_new(json_get_string(description, "version_match") ?: FIRST_NUMBER, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, answer, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

struct question {
    const json_t *description;
    const char *program, *path;
};

static void answer(const struct world *world, const void *data)
{
    const struct question *question = data;
    g_autofree char *version =
        version_ask_here(world, question->description, question->program, question->path);
    char message[ANSWER_MAX_BYTES] = { 0 };
    g_strlcpy(message, version ?: "", sizeof message);
    fd_write_all(world->channel, message, sizeof message);
}

char *version_ask(const struct world_spec *spec, const json_t *description, const char *program,
                  const char *path)
{
    /* If no world can be made, the run that follows says why. */
    g_autoptr(world_handle) world =
        world_start(spec, answer, &(struct question){ description, program, path }, NULL);
    char message[ANSWER_MAX_BYTES];
    bool answered = world && read(world->channel, message, sizeof message) == sizeof message;
    return answered && g_ascii_isdigit(*message) ? g_strndup(message, sizeof message) : NULL;
}
