#include "check/tries/hook_log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/secret.h"
#include "check/tries/variant.h"

enum {
    HOOK_TEXT_MAX_BYTES = 2000
};

/* Only its beginning, and nothing if a hook has put a link or a FIFO in its place. */
static json_t *hook_text(const char *stem, const char *ending)
{
    g_autofree char *path = g_strconcat(stem, ending, NULL);
    char text[HOOK_TEXT_MAX_BYTES + 1] = { 0 };
    auto_fd fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || read(fd, text, HOOK_TEXT_MAX_BYTES) < 0)
        return NULL;
    g_autofree char *redacted = secret_redact(g_strstrip(text));
    return json_string_lossy(redacted, strlen(redacted));
}

void hook_log_take(const char *world_root, json_t *timeline)
{
    g_autofree char *folder = g_build_filename(world_root, VARIANT_HOOK_LOG, NULL);
    g_autoptr(GPtrArray) names = file_list(folder, NULL);
    g_autoptr(json_t) latest = json_object();
    for (size_t i = 0; names && i < names->len; i++) {
        g_auto(GStrv) parts = g_strsplit(names->pdata[i], ".", 3);
        json_int_t pid = g_strv_length(parts) == 3 ? g_ascii_strtoll(parts[1], NULL, 10) : 0;
        if (pid > json_integer_value(json_object_get(latest, parts[0])))
            json_object_set_new(latest, parts[0], json_integer(pid));
    }
    const char *number;
    json_t *pid;
    json_object_foreach (latest, number, pid) {
        g_autofree char *stem =
            g_strdup_printf("%s/%s.%lld", folder, number, (long long)json_integer_value(pid));
        g_autoptr(json_t) status = hook_text(stem, ".status");
        json_array_append_new(
            timeline,
            json_pack("{s:s, s:I, s:o*, s:o, s:o}", "event", "hook", "hook",
                      (json_int_t)g_ascii_strtoll(number, NULL, 10), "status",
                      json_string_length(status)
                          ? json_integer(g_ascii_strtoll(json_string_value(status), NULL, 10))
                          : NULL,
                      "output", hook_text(stem, ".out") ?: json_string(""), "text",
                      hook_text(stem, ".err") ?: json_string("")));
    }
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        file_remove_tree(path, NULL);
    }
}
