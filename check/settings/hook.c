/* Hooks, and the files and programs that they need in a world. */
#include "check/settings/readers.h"

#include <stdlib.h>
#include <string.h>

#include "base/secret.h"
#include "check/patterns.h"
#include "check/settings/rule.h"
#include "harness/world/program.h"

enum {
    SUPPORT_MAX_FILES = 300,
    SUPPORT_MAX_ENTRIES = 2000,
    SUPPORT_MAX_DEPTH = 3,
    SOURCE_MAX_BYTES = 256 * 1024,
};

struct gathering {
    settings *settings;
    GHashTable *folders; /* those that have been copied */
    size_t entries_seen;
};

/* A command and its arguments, for a shell that may still expand a variable in them. */
static const char *join_arguments(arena *arena, const char *program, const json_t *arguments)
{
    GString *command = g_string_new(NULL);
    for (size_t i = 0; i <= json_array_size(arguments); i++) {
        const char *word = i ? json_string_value(json_array_get(arguments, i - 1)) : program;
        g_autofree char *escaped =
            pattern_replace("[\"\\\\`]|\\$(?!\\{\\w+\\})", word ?: "", "\\\\\\0");
        g_string_append_printf(command, "%s\"%s\"", i ? " " : "", escaped);
    }
    return arena_text(arena, g_string_free(command, FALSE));
}

void read_hook(settings *settings, const struct settings_file *file, const json_t *entry,
               const char *place, const json_t *value)
{
    arena *arena = settings->tree->arena;
    struct guard *hook = settings_add_guard(settings, GUARD_HOOK, file, place, entry);
    const char *key = json_get_string(value, "bash") ? "bash" : "command";
    hook->command = json_get_string(value, key);
    hook->command_place = arena_printf(arena, "%s" PLACE_STEP "%s", place, key);
    hook->line = document_line(file->document, hook->command_place);
    if (hook->command && json_object_get(value, "args"))
        hook->command = join_arguments(arena, hook->command, json_object_get(value, "args"));
    hook->text = arena_text(arena, secret_redact(hook->command ?: json_get_string(value, "type") ?: "hook"));
    hook->scripts = arena_list(arena);
    hook->source =
        arena_printf(arena, "%s\n'%s'\n", hook->command ?: "",
                     arena_text(arena, pattern_replace("^\\w+\\(|:?\\*?\\)$",
                                                       json_get_string(value, "if") ?: "", "")));
    hook->folder = json_get_string(value, "cwd");
    hook->is_conditional = json_object_get(value, "if") != NULL;

    /* Its matcher stands beside it, or beside the list that holds it. */
    g_autofree char *group = pattern_replace("(" PLACE_STEP "[^" PLACE_STEP "]*){2}$", place, "");
    const char *shared = json_get_string(document_get(file->document->root, group), "matcher");
    hook->tools = json_get_string(value, "matcher") ?: shared ?: "";
    if (!hook->command)
        hook->untried = "it is not a shell command, and needs a model or the network";
    else if (json_is_true(json_object_get(entry, "answers_prompts")))
        hook->untried = "it only answers prompts; its answers are part of every outcome here";
}

static bool is_script(const settings *settings, const char *path, const struct tree_file *file)
{
    return pattern_finds(hooks_pattern(settings, "script_files"), path) ||
           g_str_has_prefix(file->text, "#!");
}

/* A hook could print whatever it is given. What the repository holds, its author has already. */
static bool is_private(const settings *settings, const char *path)
{
    const tree *tree = settings->tree;
    bool is_project = g_str_has_prefix(path, "workspace/");
    if (pattern_finds(hooks_pattern(settings, "secret_files"), path))
        return true;
    if (is_project && tree->revision)
        return false;
    if (pattern_finds(hooks_pattern(settings, "private_files"), path))
        return !is_project || !tree_tracks(tree, path);
    return is_project && !g_str_has_prefix(path, "workspace/.") && tree_ignores(tree, path);
}

/* Beside code, only the agent's own folder is copied. */
static bool copy_file(struct gathering *gathering, const char *path, struct tree_file *file)
{
    settings *settings = gathering->settings;
    if (settings_may_be_at(settings, path) ||
        json_object_size(settings->support) >= SUPPORT_MAX_FILES ||
        !tree_read(settings->tree, path, file, NULL) || !file->text)
        return false;
    bool is_text = g_utf8_validate(file->text, (gssize)file->size, NULL);
    if (!is_text ||
        !(is_script(settings, path, file) ||
          pattern_finds(hooks_pattern(settings, "data_files"), path)) ||
        is_private(settings, path))
        return false;
    g_autofree char *text = tree_transplant(file->text, settings->tree);
    json_object_set_new(settings->support, path,
                        json_pack("{s:s, s:b}", "text", text, "executable", file->is_executable));
    return true;
}

static void copy_folder(struct gathering *gathering, const char *folder, unsigned depth)
{
    settings *settings = gathering->settings;
    if (!strchr(folder, '/') || depth == SUPPORT_MAX_DEPTH ||
        pattern_finds(hooks_pattern(settings, "bulky_folders"), folder) ||
        !g_hash_table_add(gathering->folders, g_strdup(folder)))
        return;
    const GPtrArray *paths = tree_list(settings->tree, folder);
    for (size_t i = 0; i < paths->len && gathering->entries_seen++ < SUPPORT_MAX_ENTRIES; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *inner = g_strndup(path, strlen(path) - 1);
        if (g_str_has_suffix(path, "/"))
            copy_folder(gathering, inner, depth + 1);
        else if (!json_object_get(settings->support, path))
            copy_file(gathering, path, &(struct tree_file){ 0 });
    }
}

/* The paths in the world of the files that a command or a script names. */
static GPtrArray *named_paths(const settings *settings, const struct guard *hook, const char *text)
{
    arena *arena = settings->tree->arena;
    static const char *const steps[][2] = {
        { "[\"']", "" },
        { "\\$\\(git rev-parse "
          "--show-toplevel[^)]*\\)|\\$\\{?(\\w*(PROJECT|ROOT)\\w*|PWD)(:-[^}]*)?\\}?",
          "." },
        { "\\$\\{?HOME\\}?", "~" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        text = arena_text(arena, pattern_replace(steps[i][0], text, steps[i][1]));
    GPtrArray *paths = arena_list(arena);
    g_autoptr(GPtrArray) words = pattern_find_all("[\\w.~/@+-]*[./][\\w@+-]+(?![\\w.(/])", text);
    for (size_t i = 0; i < words->len && i < SUPPORT_MAX_FILES; i++) {
        const char *word = words->pdata[i];
        bool is_relative = hook->folder && *word != '/' && *word != '~';
        const char *path = rule_world_path(
            settings->tree, is_relative ? arena_printf(arena, "%s/%s", hook->folder, word) : word);
        /* A project's hook may come from a stranger, and gets only the user's own hooks. */
        bool is_withheld = path && g_str_has_prefix(hook->file->path, "workspace/") &&
                           !pattern_finds("^workspace/|^home/\\.\\w+/(hooks|scripts)/", path);
        if (path && !is_withheld)
            g_ptr_array_add(paths, (char *)path);
    }
    return paths;
}

static void gather_scripts(struct gathering *gathering, struct guard *hook)
{
    settings *settings = gathering->settings;
    arena *arena = settings->tree->arena;
    GPtrArray *paths = named_paths(settings, hook, hook->command);
    size_t named_by_command = paths->len;
    for (size_t i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        struct tree_file file;
        if (g_ptr_array_find_with_equal_func(hook->scripts, path, g_str_equal, NULL) ||
            (i >= named_by_command &&
             !strchr(strchr(path, '/') ? strchr(path, '/') + 1 : path, '/')) ||
            !copy_file(gathering, path, &file))
            continue;
        g_ptr_array_add(hook->scripts, (char *)path);
        if (strlen(hook->source) + file.size < SOURCE_MAX_BYTES)
            hook->source = arena_printf(arena, "%s%s\n", hook->source, file.text);
        g_autofree char *folder = g_path_get_dirname(path);
        copy_folder(gathering, folder, 0);
        if (i < named_by_command)
            g_ptr_array_extend(paths, named_paths(settings, hook, file.text), NULL, NULL);
    }
}

/* A world sees only the system's programs, and none of the project's installed packages. */
static void expose_programs(settings *settings, const struct guard *hook)
{
    arena *arena = settings->tree->arena;
    g_autoptr(GPtrArray) names =
        pattern_find_all(hooks_pattern(settings, "programs"), hook->source);
    g_autoptr(program_needs) needs = program_needs_new();
    g_autofree char *system_path = g_strdup(needs->path->str);
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *real = program_is_on_path(names->pdata[i], system_path)
                                    ? NULL
                                    : program_add(needs, names->pdata[i], NULL);
        if (!real)
            continue;
        /* A version manager's shim starts the real program from the folder beside its own. */
        char *manager = pattern_group("^(?<folder>/.*/\\.?(py|rb|nod)env)/shims/", "folder", real);
        if (manager)
            g_ptr_array_add(settings->exposed, (char *)arena_text(arena, manager));
        g_autofree char *link = g_strconcat("bin/", names->pdata[i], NULL);
        json_object_set_new(settings->support, link, json_pack("{s:s}", "link", real));
    }
    for (size_t i = 0; i < needs->exposed->len; i++)
        g_ptr_array_add(settings->exposed,
                        (char *)arena_text(arena, g_strdup(needs->exposed->pdata[i])));

    static const char *const packages[] = { "workspace/node_modules", "workspace/.venv" };
    for (size_t i = 0; names->len > 0 && i < G_N_ELEMENTS(packages); i++) {
        const char *real =
            arena_text(arena, realpath(tree_host_path(settings->tree, packages[i]), NULL));
        if (!real || strcmp(real, tree_host_path(settings->tree, packages[i])) != 0)
            continue;
        g_ptr_array_add(settings->exposed, (char *)real);
        json_object_set_new(settings->support, packages[i], json_pack("{s:s}", "link", real));
    }
}

void hooks_gather(settings *settings)
{
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct gathering gathering = { settings, folders, 0 };
    for (size_t i = 0; i < settings->guards->len; i++) {
        struct guard *hook = settings->guards->pdata[i];
        if (!hook->command)
            continue;
        gather_scripts(&gathering, hook);
        expose_programs(settings, hook);
    }
}
