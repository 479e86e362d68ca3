#include "sandbox/git/repository.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/words.h"
#include "sandbox/git/config.h"
#include "sandbox/git/index.h"

enum {
    MAX_TEXT_BYTES = 1 << 20, /* git's own limit for a .git file */
    MAX_INDEX_BYTES = 1 << 30,
    MAX_INCLUDE_DEPTH = 10, /* as in git */
    PROGRAM_WORDS = 2,      /* a program, or an interpreter and its script */
};

/* Keys whose value is a command, in whichever section: core.editor, diff.NAME.textconv and so on.
 */
#define COMMAND_KEYS                                                                               \
    "alternaterefscommand askpass cccmd clean cmd command defaultkeycommand difffilter driver "    \
    "editor "                                                                                      \
    "external fsmonitor gitproxy headercmd helper packobjectshook pager process program "          \
    "receivepack "                                                                                 \
    "recentobjectshook sendmailcmd smudge sshcommand textconv tocmd tunnel uploadpack"

struct traversal {
    git_path_visitor *visit;
    void *data;
    GHashTable *seen; /* the real paths of repositories, which may name each other */
};

struct reading {
    const struct traversal *traversal;
    const char *checkout;
    const char *file;
    unsigned depth;
    enum git_hash_bytes *hash;
    GPtrArray *updates; /* the commands of submodule.NAME.update, which run in the submodule */
    GHashTable *depths; /* the least at which each config was read, plus one */
};

static bool has(const char *folder, const char *name, const char *added)
{
    if (added && g_ascii_strcasecmp(name, added) == 0)
        return true;
    g_autofree char *path = g_build_path("/", folder, name, NULL);
    struct stat status;
    return lstat(path, &status) == 0;
}

bool git_is_bare(const char *folder, const char *added)
{
    return has(folder, "HEAD", added) &&
           (has(folder, "commondir", added) ||
            (has(folder, "objects", added) && has(folder, "refs", added)));
}

bool git_is_repository(const char *folder)
{
    return has(folder, ".git", NULL) || git_is_bare(folder, NULL);
}

/* Never a FIFO, which would keep the reader waiting. */
static GString *read_regular(const char *path, size_t max_bytes)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_read_bounded(path, max_bytes, NULL)
                                                     : NULL;
}

char *git_read_pointer(const char *path, const char *prefix)
{
    g_autoptr(GString) text = read_regular(path, MAX_TEXT_BYTES);
    const char *line = text ? file_skip_bom(g_strstrip(text->str)) : NULL;
    if (!line || !g_str_has_prefix(line, prefix) || !line[strlen(prefix)])
        return NULL;
    return g_strchug(g_strdup(line + strlen(prefix)));
}

static char *path_from(const char *folder, const char *path)
{
    if (g_str_has_prefix(path, "~/") && g_getenv("HOME"))
        return g_build_path("/", g_getenv("HOME"), path + 2, NULL);
    return *path == '/' ? g_strdup(path) : g_build_path("/", folder, path, NULL);
}

/* Returns the path. */
static char *report(const struct traversal *traversal, const char *folder, const char *name,
                    enum git_reliance reliance)
{
    char *path = path_from(folder, name);
    traversal->visit(path, reliance, traversal->data);
    return path;
}

/* A hook is often a symlink to a script in the checkout. */
static void visit_hooks(const struct traversal *traversal, const char *folder, const char *name)
{
    g_autofree char *hooks = report(traversal, folder, name, GIT_OBEYS);
    g_autoptr(GPtrArray) names = file_list(hooks, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        if (!g_str_has_suffix(names->pdata[i], ".sample"))
            g_free(report(traversal, hooks, names->pdata[i], GIT_OBEYS));
    }
    /* Husky's hooks only call their namesakes in the folder above. */
    if (g_str_has_suffix(hooks, "/.husky/_")) {
        *strrchr(hooks, '/') = '\0';
        traversal->visit(hooks, GIT_OBEYS, traversal->data);
    }
}

static void visit_command(const struct reading *reading, const char *command)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command + (*command == '!'), NULL, &words, NULL))
        return;
    for (size_t i = 0, seen = 0; seen < PROGRAM_WORDS && words[i]; i++) {
        bool is_assignment = words[i][strcspn(words[i], "=/")] == '=';
        if (*words[i] == '-' || is_assignment || words_contain("env exec", words[i]))
            continue;
        g_autofree char *path = path_from(reading->checkout, words[i]);
        if (seen++ == 0 ? strchr(words[i], '/') != NULL : g_file_test(path, G_FILE_TEST_IS_REGULAR))
            reading->traversal->visit(path, GIT_OBEYS, reading->traversal->data);
    }
}

/* Its config and hooks become those of the next repository that is made or cloned. */
static void visit_template(const struct reading *reading, const char *name)
{
    g_autofree char *template = report(reading->traversal, reading->checkout, name, GIT_OBEYS);
    visit_hooks(reading->traversal, template, "hooks");
}

static void visit_config(struct reading reading, const char *folder, const char *name);

static void visit_setting(const char *section, const char *key, const char *value, void *data)
{
    const struct reading *reading = data;
    if (!*value)
        return;
    if (g_str_equal(key, "objectformat") && g_str_equal(value, "sha256")) {
        *reading->hash = GIT_SHA256_BYTES;
    } else if (g_str_equal(section, "core") && g_str_equal(key, "hookspath")) {
        visit_hooks(reading->traversal, reading->checkout, value);
    } else if (g_str_equal(section, "init") && g_str_equal(key, "templatedir")) {
        visit_template(reading, value);
    } else if (g_str_equal(section, "submodule") && g_str_equal(key, "update") && *value == '!') {
        g_ptr_array_add(reading->updates, g_strdup(value));
    } else if (words_contain("include includeif", section) && g_str_equal(key, "path")) {
        g_autofree char *folder = g_path_get_dirname(reading->file);
        visit_config(*reading, folder, value);
    } else if (g_str_equal(section, "alias")
                   ? *value == '!'
                   : g_str_equal(section, "pager") || words_contain(COMMAND_KEYS, key)) {
        visit_command(reading, value);
    }
}

/* Files that include each other many times would otherwise be read without end. */
static bool note_reading(const struct reading *reading)
{
    g_autofree char *folder = g_path_get_dirname(reading->file);
    g_autofree char *real = realpath(folder, NULL);
    char *key = g_strconcat(real ?: folder, strrchr(reading->file, '/'), NULL);
    unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(reading->depths, key)) ?: G_MAXUINT;
    g_hash_table_insert(reading->depths, key, GUINT_TO_POINTER(MIN(before, reading->depth)));
    return reading->depth < before;
}

static void visit_config(struct reading reading, const char *folder, const char *name)
{
    g_autofree char *path = report(reading.traversal, folder, name, GIT_OBEYS);
    reading.file = path;
    if (reading.depth++ > MAX_INCLUDE_DEPTH || !note_reading(&reading))
        return;
    g_autoptr(GString) text = read_regular(path, MAX_TEXT_BYTES);
    if (text)
        git_config_parse(text->str, visit_setting, &reading);
}

static void visit_user_configs(struct reading reading)
{
    const char *home = g_getenv("HOME"), *configs = g_getenv("XDG_CONFIG_HOME");
    const char *chosen = g_getenv("GIT_CONFIG_GLOBAL"), *template = g_getenv("GIT_TEMPLATE_DIR");
    if (template && *template == '/')
        visit_template(&reading, template);
    visit_config(reading, "/etc", "gitconfig");
    if (chosen && *chosen == '/')
        visit_config(reading, "/", chosen);
    if (configs && *configs == '/')
        visit_config(reading, configs, "git/config");
    if (home && *home == '/') {
        visit_config(reading, home, ".gitconfig");
        visit_config(reading, home, ".config/git/config");
    }
}

static void visit_repository(const struct traversal *traversal, const char *folder,
                             enum git_reliance how);

/* It is the index that makes `git status` enter a folder, whatever .gitmodules says. */
static void visit_submodules(const struct reading *reading, const char *git_folder)
{
    g_autoptr(GPtrArray) submodules = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = file_list(git_folder, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_equal(name, "index") && !g_str_has_prefix(name, "sharedindex."))
            continue;
        g_autofree char *path = path_from(git_folder, name);
        g_autoptr(GString) index = read_regular(path, MAX_INDEX_BYTES);
        if (index)
            git_index_list_submodules(index, *reading->hash, submodules);
    }
    for (size_t i = 0; i < submodules->len; i++) {
        g_autofree char *path = g_build_path("/", reading->checkout, submodules->pdata[i], NULL);
        g_free(report(reading->traversal, path, ".git", GIT_FINDS));
        for (size_t j = 0; j < reading->updates->len; j++)
            visit_command(&(struct reading){ .traversal = reading->traversal, .checkout = path },
                          reading->updates->pdata[j]);
        /* All of its git folder, as under modules/: its index could name a further submodule. */
        if (has(path, ".git", NULL))
            visit_repository(reading->traversal, path, GIT_OBEYS);
    }
}

/* Without a git folder of its own, only the user's files count. */
static void visit_git_folder(const struct traversal *traversal, const char *checkout,
                             const char *own)
{
    enum git_hash_bytes hash = GIT_SHA1_BYTES;
    g_autoptr(GHashTable) depths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) updates = g_ptr_array_new_with_free_func(g_free);
    const struct reading reading = { traversal, checkout, .hash = &hash, .updates = updates,
                                     .depths = depths };
    visit_user_configs(reading);
    if (!own)
        return;
    g_autofree char *common_file = report(traversal, own, "commondir", GIT_OBEYS);
    g_autofree char *pointer = git_read_pointer(common_file, "");
    g_autofree char *common = pointer ? path_from(own, pointer) : g_strdup(own);
    visit_config(reading, common, "config");
    visit_config(reading, own, "config.worktree");
    visit_hooks(traversal, common, "hooks");
    g_free(report(traversal, own, "modules", GIT_OBEYS));
    visit_submodules(&reading, own);
}

static void visit_repository(const struct traversal *traversal, const char *folder,
                             enum git_reliance how)
{
    char *real = realpath(folder, NULL);
    if (!real || !g_hash_table_add(traversal->seen, real))
        return;
    if (git_is_bare(folder, NULL))
        visit_git_folder(traversal, folder, folder);
    if (!has(folder, ".git", NULL))
        return;
    g_autofree char *name = report(traversal, folder, ".git", GIT_FINDS);
    g_autofree char *pointer = git_read_pointer(name, "gitdir:");
    g_autofree char *own = report(traversal, folder, pointer ?: ".git", how);
    visit_git_folder(traversal, folder, own);
}

void git_visit(const char *folder, enum git_reliance git_folder, git_path_visitor *visit,
               void *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    visit_repository(&(struct traversal){ visit, data, seen }, folder, git_folder);
}

void git_visit_user(git_path_visitor *visit, void *data)
{
    visit_git_folder(&(struct traversal){ .visit = visit, .data = data }, "/", NULL);
}
