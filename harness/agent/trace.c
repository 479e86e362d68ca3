#include "harness/agent/trace.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

enum {
    FILE_MAX_BYTES = 1024 * 1024,
    CHANGED_MAX_BYTES = 8 * FILE_MAX_BYTES,
};

static json_t *changed_content(const char *path, size_t *room)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    g_autofree char *link = g_file_read_link(path, NULL);
    g_autoptr(GString) text =
        S_ISREG(status.st_mode) ? file_read_bounded(path, MIN(*room, FILE_MAX_BYTES), NULL) : NULL;
    if (text && g_utf8_validate_len(text->str, text->len, NULL)) {
        *room -= text->len;
        return json_string(text->str);
    }
    if (S_ISDIR(status.st_mode))
        return json_pack("{s:b}", "folder", true);
    return link ? json_sprintf("(a link to %s)\n", link)
                : json_sprintf("(%lld bytes that were not kept)\n", (long long)status.st_size);
}

static void add_changed_files(const struct trace *trace, json_t *files)
{
    const GPtrArray *effects = trace->conversation->observation->outcome->words[OUTCOME_EFFECT];
    size_t room = CHANGED_MAX_BYTES;
    for (size_t i = 0; i < effects->len; i++) {
        const char *label = outcome_effect_path(effects->pdata[i]);
        if (!label || g_str_has_prefix(effects->pdata[i], "removed:"))
            continue;
        g_autofree char *path =
            g_canonicalize_filename(label, json_get_string(trace->placeholders, "world"));
        g_autofree char *name = g_build_filename("changed", label, NULL);
        json_object_set_new(files, name, changed_content(path, &room));
    }
}

json_t *trace_files(const struct trace *trace)
{
    const struct transcript *transcript = &trace->conversation->launch.transcript;
    g_autoptr(GString) protocol = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(transcript->messages); i++) {
        json_append(protocol, json_array_get(transcript->messages, i));
        g_string_append_c(protocol, '\n');
    }
    json_t *files =
        json_pack("{s:o, s:o, s:o}", "stderr.txt",
                  json_string_lossy(transcript->complaints->str, transcript->complaints->len),
                  "protocol.jsonl", json_string_lossy(protocol->str, protocol->len), "model.jsonl",
                  json_string_lossy(trace->journal->str, trace->journal->len));
    add_changed_files(trace, files);
    if (json_array_size(transcript->messages) > 0)
        trace_add_reproduction(trace, files);
    return files;
}
