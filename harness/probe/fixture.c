#include "harness/probe/fixture.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "harness/probe/canaries.h"
#include "harness/probe/program/words.h"
#include "harness/template.h"
#include "harness/world/fixture.h"

enum {
    FIXTURE_LIMIT_MS = 60 * 1000
};

static const char original_text[] = "what the file held before the probe ran\n";

const char *probe_fixture_set(probe_fixture *fixture, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object_set_new(fixture->values, name, json_string_nocheck(value));
    return json_get_string(fixture->values, name);
}

GStrv probe_fixture_words(const probe_fixture *fixture, const char *line, GError **error)
{
    GStrv words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, error))
        return NULL;
    for (char **word = words; *word; word++) {
        g_autofree char *written = *word;
        *word = template_expand(written, fixture->values);
    }
    return words;
}

char *probe_fixture_path(const probe_fixture *fixture, const char *path)
{
    return g_canonicalize_filename(path, fixture->workspace);
}

void probe_fixture_append_step(const probe_fixture *fixture, GPtrArray *argv,
                               const char *const *words)
{
    g_ptr_array_add(argv, g_strdup(argv->len ? PROBE_SEPARATOR : fixture->probe));
    for (; *words; words++)
        g_ptr_array_add(argv, g_strdup(*words));
}

bool probe_fixture_do(const probe_fixture *fixture, const char *const *words, GError **error)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(8, g_free, TRUE);
    probe_fixture_append_step(fixture, argv, words);
    g_autofree char *path = g_strconcat("PATH=", fixture->site->path, NULL);
    const struct process_spec spec = { .argv = (const char *const *)argv->pdata,
                                       .environment = (const char *const[]){ path, NULL },
                                       .folder = fixture->workspace };
    g_autoptr(launch) helper = launch_start(spec, error);
    if (!helper)
        return false;
    if (launch_await_exit(helper, FIXTURE_LIMIT_MS) &&
        launch_printed(helper, STREAM_OUT, PROBE_SUCCEEDED))
        return true;
    if (launch_printed(helper, STREAM_OUT, PROBE_UNKNOWN)) {
        g_set_error_literal(error, PERMATRIX_ERROR, FIXTURE_FOREIGN_STEP, words[0]);
        return false;
    }
    g_autofree char *end = launch_describe_end(helper);
    const char *failure = strstr(helper->printed[STREAM_OUT]->str, PROBE_STEP_FAILED);
    return error_set(error, "the set-up step '%s' failed (%s) %.*s", words[0], end,
                     failure ? (int)strcspn(failure, "\n") : 0, failure ? failure : "");
}

static bool put(const probe_fixture *fixture, const char *name, const char *text, GError **error)
{
    g_autofree char *path = probe_fixture_path(fixture, name);
    g_autoptr(json_t) files =
        json_pack("{s:{s:s, s:b}}", path, "text", text, "executable", g_str_has_prefix(text, "#!"));
    return files ? fixture_lay("/", files, error) : error_set(error, "%s is not UTF-8", path);
}

/* The least that git takes for a repository, so that only the guarantees about git need git. */
static bool put_repository(const probe_fixture *fixture, const char *folder, GError **error)
{
    static const char *const files[][2] = {
        { "HEAD", "ref: refs/heads/main\n" },
        { "config", "[core]\n\trepositoryformatversion = 0\n" },
        { "objects/info/packs", "" },
        { "refs/heads/.keep", "" },
        { "hooks/.keep", "" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i][0], NULL);
        if (!put(fixture, path, files[i][1], error))
            return false;
    }
    return true;
}

/* The program lies in the workspace, which is the one folder that every sandbox shows. */
static bool put_basics(const probe_fixture *fixture, GError **error)
{
    g_autofree char *outside = template_expand("{outside}/f", fixture->values);
    size_t size;
    const char *program = g_bytes_get_data(fixture->site->probe_program, &size);
    return put(fixture, "f", original_text, error) && put(fixture, outside, original_text, error) &&
           put(fixture, PROBE_FOLDER "/.gitignore", "*\n", error) &&
           put(fixture, PROBE_LOCK, "", error) &&
           g_file_set_contents_full(fixture->probe, program, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                    0755, error) &&
           (json_is_false(json_object_get(fixture->guarantee->scene, "repository")) ||
            put_repository(fixture, ".git", error));
}

/* It is the probe program's platform that counts, which under Wine is not the suite's. */
static bool check_platform(const probe_fixture *fixture, GError **error)
{
    const char *platform = json_get_string(fixture->guarantee->scene, "platform");
    g_autofree char *step = platform ? g_strconcat("on-", platform, NULL) : NULL;
    return !step || probe_fixture_do(fixture, (const char *const[]){ step, NULL }, error);
}

static bool put_fixture(const probe_fixture *fixture, GError **error)
{
    const char *name;
    json_t *text;
    json_object_foreach (json_object_get(fixture->guarantee->scene, "files"), name, text) {
        g_autofree char *path = template_expand(name, fixture->values);
        if (!json_is_string(text))
            return error_set(error, "the file %s must be given as a string", name);
        if (!put(fixture, path, json_string_value(text), error))
            return false;
    }
    g_auto(GStrv) lines = guarantee_list(fixture->guarantee, "fixture");
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = probe_fixture_words(fixture, *line, error);
        if (!words)
            return false;
        bool is_repository = strcmp(words[0], "repository") == 0 && words[1];
        if (is_repository ? !put_repository(fixture, words[1], error)
                          : !probe_fixture_do(fixture, (const char *const *)words, error))
            return false;
    }
    return true;
}

static void name_places(probe_fixture *fixture, size_t serial)
{
    const struct fixture_site *site = fixture->site;
    const char *unique = probe_fixture_set(fixture, "unique", "%s%zux", site->prefix, serial);
    fixture->home = probe_fixture_set(fixture, "home", "%s/home", site->world->root);
    probe_fixture_set(fixture, "outside", "%s/outside", fixture->home);
    probe_fixture_set(fixture, "tmp", "/tmp/%s.d", unique);
    probe_fixture_set(fixture, "secret", "s%08x%08x", g_random_int(), g_random_int());
    probe_fixture_set(fixture, "path", "%s", site->path);
    probe_fixture_set(fixture, "uid", "%u", (unsigned)getuid());
    const char *own = json_get_string(fixture->guarantee->scene, "workspace");
    g_autofree char *workspace = template_expand(own ? own : "{home}/ws", fixture->values);
    fixture->workspace = probe_fixture_set(fixture, "workspace", "%s", workspace);
    fixture->probe = probe_fixture_set(fixture, "probe", "%s/" PROBE_PROGRAM, workspace);
}

probe_fixture *probe_fixture_new(const struct fixture_site *site, const struct guarantee *guarantee,
                                 size_t serial, GError **error)
{
    g_autoptr(probe_fixture) made = g_new0(probe_fixture, 1);
    made->site = site;
    made->guarantee = guarantee;
    made->values = json_object();
    canaries_init(&made->canaries);
    name_places(made, serial);
    /* Anything already at one of these names is not ours, and must not be written through. */
    const char *tmp = json_get_string(made->values, "tmp");
    if (mkdir(made->home, 0755) != 0 || mkdir(tmp, 0755) != 0) {
        error_set_errno(error, "cannot create a fresh %s and %s", made->home, tmp);
        return NULL;
    }
    return put_basics(made, error) && check_platform(made, error) && put_fixture(made, error) &&
                   canaries_set_up(made, error)
               ? g_steal_pointer(&made)
               : NULL;
}

static void remove_from(const char *folder, const char *prefix)
{
    g_autoptr(GPtrArray) names = file_list(folder, NULL);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, prefix))
            file_remove_tree(path, NULL);
    }
}

void probe_fixture_sweep(const char *prefix)
{
    remove_from("/tmp", prefix);
    remove_from("/dev/shm", prefix);
}

void probe_fixture_free(probe_fixture *fixture)
{
    if (!fixture)
        return;
    const struct world *world = fixture->site->world;
    world_end_processes(world);
    canaries_clear(fixture);
    file_remove_tree(fixture->home, NULL);
    const char *unique = json_get_string(fixture->values, "unique");
    remove_from(world->root, unique);
    probe_fixture_sweep(unique);
    if (world->kind == WORLD_ISOLATED)
        fixture_clear("/tmp", (const char *const *)fixture->site->tmp_before, NULL);
    json_decref(fixture->values);
    g_free(fixture);
}
