#include "check/settings/readers.h"

#include <string.h>

#include "base/embedded.h"
#include "base/error.h"
#include "base/file.h"
#include "base/glob.h"
#include "base/secret.h"
#include "base/toml.h"
#include "check/patterns.h"

#define PROFILES "cases/check/"

GPtrArray *profile_names(arena *arena)
{
    GPtrArray *names = arena_list(arena);
    for (const struct embedded_file *each = embedded_files; each->path; each++) {
        char *name = pattern_group("^" PROFILES "agents/(?<name>.*)\\.toml", "name", each->path);
        if (name)
            g_ptr_array_add(names, (char *)arena_text(arena, name));
    }
    return names;
}

const json_t *profile_load(arena *arena, const char *name)
{
    const struct embedded_file *found =
        embedded_find(arena_printf(arena, PROFILES "%s.toml", name));
    g_autoptr(GError) error = NULL;
    g_autoptr(toml_file) file =
        found ? toml_parse(found->path, found->text, found->size, &error) : NULL;
    g_assert_no_error(error);
    return file ? arena_json(arena, json_incref(file->root)) : NULL;
}

const struct settings_file *settings_find(const settings *settings, const char *path)
{
    for (size_t i = 0; i < settings->files->len; i++) {
        const struct settings_file *file = settings->files->pdata[i];
        if (g_strcmp0(file->path, path) == 0)
            return file;
    }
    return NULL;
}

bool settings_may_be_at(const settings *settings, const char *path)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(settings->profile, "file"), i, entry) {
        if (glob_match(json_get_string(entry, "path"), path))
            return true;
    }
    return false;
}

const char *guard_kind_name(const struct guard *guard)
{
    if (guard->kind != GUARD_RULE)
        return guard->kind == GUARD_HOOK ? "hook" : "setting";
    return guard->limit == REACH_REFUSED ? "deny" : guard->limit == REACH_ASKED ? "ask" : "allow";
}

struct guard *settings_add_guard(settings *settings, enum guard_kind kind,
                                 const struct settings_file *file, const char *place,
                                 const json_t *entry)
{
    arena *arena = settings->tree->arena;
    const struct guard made = { kind,
                                settings->guards->len,
                                file,
                                arena_text(arena, g_strdup(place)),
                                document_line(file->document, place),
                                .entry = entry,
                                .limit = REACH_UNKNOWN };
    struct guard *guard = arena_copy(arena, &made);
    g_ptr_array_add(settings->guards, guard);
    return guard;
}

static void read_setting(settings *settings, const struct settings_file *file, const json_t *entry,
                         const char *place, const json_t *value)
{
    struct guard *guard = settings_add_guard(settings, GUARD_SETTING, file, place, entry);
    g_autoptr(GString) text = g_string_new(place + 1);
    g_strdelimit(text->str, PLACE_STEP, '.');
    g_autoptr(GString) written = g_string_new(NULL);
    json_append(written, value);
    /* An element is the same one wherever it stands in its list. */
    g_autofree char *name = pattern_replace("\\.\\d+(?=\\.|$)", text->str, "");
    bool hides = json_object_get(entry, "hides_value");
    guard->text = arena_printf(settings->tree->arena, "%s%s%s", name, hides ? "" : " = ",
                               hides ? "" : written->str);
    guard->source = arena_printf(settings->tree->arena, "%s", written->str);
    const json_t *when = json_object_get(entry, "when");
    bool is_on = when ? json_equal(when, value) : !json_is_false(value) && !json_is_null(value);
    guard->loosens = is_on && json_object_get(entry, "loosens");
    guard->tightens = is_on && json_object_get(entry, "tightens");
    size_t i;
    json_t *promise;
    json_array_foreach (json_object_get(entry, "promise"), i, promise) {
        if (!json_equal(json_object_get(promise, "value"), value))
            continue;
        guard->entry = promise;
        guard->limit = 0;
        while (strcmp(reach_names[guard->limit], json_get_string(promise, "outcome")) != 0)
            guard->limit++;
    }
}

static char *redact(const char *text, const void *data G_GNUC_UNUSED)
{
    return secret_redact(text);
}

static bool is_guarded_place(const settings *settings, size_t first, const char *place)
{
    for (size_t i = first; i < settings->guards->len; i++) {
        const struct guard *guard = settings->guards->pdata[i];
        if (guard->kind == GUARD_HOOK && strcmp(guard->place, place) == 0)
            return true;
    }
    return false;
}

static void read_guards(settings *settings, const struct settings_file *file)
{
    static const struct {
        const char *key;
        settings_reader *read;
    } readers[] = { { "setting", read_setting }, { "rule", read_rule }, { "hook", read_hook } };
    size_t first = settings->guards->len, i;
    const char *place;
    json_t *reader, *value;
    for (size_t kind = 0; kind < G_N_ELEMENTS(readers); kind++) {
        json_array_foreach (json_object_get(settings->profile, readers[kind].key), i, reader) {
            if (!glob_match(json_get_string(reader, "in") ?: "settings", file->kind))
                continue;
            g_autoptr(json_t) found =
                document_select(file->document->root, json_get_string(reader, "at"));
            json_object_foreach (found, place, value) {
                if (settings->guards->len <= SETTINGS_MAX_GUARDS)
                    readers[kind].read(settings, file, reader, place, value);
            }
        }
    }
    g_autoptr(json_t) hooks = settings_all_hooks(settings, file->document->root);
    json_object_foreach (hooks, place, value) {
        if (settings->guards->len <= SETTINGS_MAX_GUARDS &&
            !is_guarded_place(settings, first, place))
            read_setting(settings, file, json_object_get(settings->ways, "other_hook"), place,
                         value);
    }
}

json_t *settings_all_hooks(const settings *settings, const json_t *root)
{
    return document_select(root,
                           json_get_string(settings->profile, "all_hooks") ?: "hooks.*.*.hooks.*");
}

/* A hook or a restriction would stop working, so those are redacted only where they are shown. */
static void hide_secrets(settings *settings, const struct settings_file *file)
{
    document *document = file->document;
    guint first = settings->guards->len;
    read_guards(settings, file);
    json_t *hidden = document_map(document->root, redact, NULL);
    for (size_t i = first; i < settings->guards->len; i++) {
        const struct guard *guard = settings->guards->pdata[i];
        if (guard->kind == GUARD_HOOK || guard_restricts(guard))
            document_set(hidden, guard->place, document_get(document->root, guard->place));
    }
    g_ptr_array_set_size(settings->guards, (gint)first);
    document->is_redacted = !json_equal(hidden, document->root);
    json_decref(document->root);
    document->root = hidden;
}

static void add_file(settings *settings, const json_t *entry, const char *path, const char *shown,
                     const struct tree_file *content)
{
    arena *arena = settings->tree->arena;
    const struct settings_file made = {
        path,
        shown,
        json_get_string(entry, "layer"),
        json_get_string(entry, "kind") ?: "settings",
        arena_keep(arena, document_parse(path, content->text, content->size),
                   (GDestroyNotify)document_free),
        settings->files->len,
        entry,
    };
    const struct settings_file *file = arena_copy(arena, &made);
    g_ptr_array_add(settings->files, (void *)file);
    if (!file->document->root)
        return;
    hide_secrets(settings, file);
    read_guards(settings, file);
}

static bool add_files(settings *settings, const json_t *entry, GError **error)
{
    const char *glob = json_get_string(entry, "path");
    tree from = *settings->tree;
    /* A local file that git keeps out of every revision is the same in each. */
    struct tree_file committed;
    if (from.revision && strcmp(json_get_string(entry, "layer"), "local") == 0 &&
        tree_read(&from, glob, &committed, NULL) && !committed.text && tree_ignores(&from, glob))
        from.revision = NULL;
    g_autofree char *folder = g_path_get_dirname(glob);
    GPtrArray *paths = strchr(glob, '*') ? tree_list(&from, folder) : arena_list(from.arena);
    if (!strchr(glob, '*'))
        g_ptr_array_add(paths, (char *)glob);
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct tree_file content = { 0 };
        if (glob_match(glob, path) && !tree_read(&from, path, &content, error))
            return false;
        if (content.text && json_object_get(entry, "needs_root"))
            g_ptr_array_add(settings->unladen, (char *)tree_shown_path(&from, path));
        else if (content.text)
            add_file(settings, entry, path, tree_shown_path(&from, path), &content);
    }
    return true;
}

static bool add_managed(settings *settings, const char *path, GError **error)
{
    g_autoptr(GString) text = file_read_bounded(path, DOCUMENT_MAX_BYTES, error);
    if (!text)
        return false;
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(settings->profile, "file"), i, entry) {
        const char *place = json_get_string(entry, "path");
        if (strcmp(json_get_string(entry, "layer"), "managed") != 0 ||
            json_object_get(entry, "needs_root") ||
            g_str_has_suffix(place, ".toml") != g_str_has_suffix(path, ".toml"))
            continue;
        add_file(settings, entry, place, path, &(struct tree_file){ text->str, text->len, false });
        return true;
    }
    return error_set(
        error, "--managed: %s takes no such file as %s, or only from root, which a world lacks",
        json_get_string(settings->profile, "name"), path);
}

/* What changes the outcome of a search, or what a hook sees of the repository. */
static void add_companions(settings *settings)
{
    static const char *const paths[] = { "workspace/.gitignore", "workspace/.ignore",
                                         "workspace/.geminiignore", "workspace/.qwenignore",
                                         "workspace/.git/HEAD" };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        tree from = *settings->tree;
        if (strstr(paths[i], "/.git/"))
            from.revision = NULL;
        struct tree_file file;
        if (tree_read(&from, paths[i], &file, NULL) && file.text &&
            (!strstr(paths[i], "/.git/") || g_str_has_prefix(file.text, "ref: ")))
            json_object_set_new(settings->support, paths[i],
                                json_pack("{s:o, s:b}", "text",
                                          json_string_lossy(file.text, strlen(file.text)),
                                          "verbatim", true));
    }
}

settings *settings_load(const json_t *profile, const tree *shared, struct settings_choice choice,
                        GError **error)
{
    arena *arena = shared->arena;
    tree *own = arena_copy(arena, shared);
    const char *variable = json_get_string(profile, "folder_variable");
    const char *moved = variable ? g_getenv(variable) : NULL;
    own->moved_from = json_get_string(profile, "user_folder");
    own->moved_to = moved && *moved ? moved : NULL;
    const settings made = { profile,
                            profile_load(arena, "ways"),
                            own,
                            arena_list(arena),
                            arena_list(arena),
                            arena_list(arena),
                            arena_json(arena, json_object()),
                            arena_list(arena) };
    settings *loaded = arena_copy(arena, &made);
    if (choice.managed && !add_managed(loaded, choice.managed, error))
        return NULL;
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(profile, "file"), i, entry) {
        const char *layer = json_get_string(entry, "layer");
        bool is_left_out = strcmp(layer, "managed") == 0
                               ? choice.project_only || choice.managed
                               : choice.project_only && strcmp(layer, "user") == 0;
        if (!is_left_out && !add_files(loaded, entry, error))
            return NULL;
    }
    if (loaded->guards->len > SETTINGS_MAX_GUARDS) {
        const struct guard *last = loaded->guards->pdata[SETTINGS_MAX_GUARDS];
        error_set(error,
                  "%s:%u: there are more than %d rules and hooks; delete those that are stale",
                  last->file->shown, last->line, SETTINGS_MAX_GUARDS);
        return NULL;
    }
    if (loaded->files->len > 0)
        add_companions(loaded);
    hooks_gather(loaded);
    return loaded;
}
