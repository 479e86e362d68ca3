/* Seeded properties: the parser against what bash really executes. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "core/shell/plain.h"
#include "core/shell/walk.h"
#include "tests/unit/core/shell_samples.h"
#include "tests/unit/support.h"

/* In the log a call is one line: its script's number and its words, each ended by this. */
#define END_OF_WORD "\037"
#define NEWLINE '\036'

#define LOG_CALL                                                                                   \
    "printf -v call '%s\\037' \"$NUMBER\" \"$@\"; printf '%s\\n' \"${call//$'\\n'/$'\\036'}\" >&9"

/* Any unknown command is logged, and so is "probe", which wrappers can start too. */
static const char DRIVER[] =
    "exec 9>&1 >/dev/null 2>&1; set -f; FUNCNEST=3; export NUMBER=0\n"
    "command_not_found_handle() { " LOG_CALL "; }\n"
    "for script; do (set --; eval \"$script\"); NUMBER=$((NUMBER + 1)); done";

static GHashTable *new_set(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* For each script the set of calls that it made. */
static GPtrArray *run_in_bash(const char *folder, const GPtrArray *scripts, const char *path)
{
    g_autofree char *probe = g_build_filename(folder, "probe", NULL);
    assert_true(file_write(probe, "#!/bin/bash\nset -- probe \"$@\"; " LOG_CALL "\n", 0755, NULL));
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "/bin/bash", "--norc", "-c", DRIVER, "bash", NULL);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (size_t i = 0; i < scripts->len; i++) {
        g_strv_builder_add(builder, scripts->pdata[i]);
        g_ptr_array_add(calls, new_set());
    }
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *search = g_strconcat("PATH=", folder, path, NULL);
    char *environment[] = { search, "LC_ALL=C.UTF-8", NULL };
    g_autofree char *log = NULL;
    assert_true(g_spawn_sync(folder, argv, environment, 0, NULL, NULL, &log, NULL, NULL, NULL));

    g_auto(GStrv) lines = g_strsplit(log, "\n", 0);
    for (size_t i = 0; lines[i] && lines[i][0]; i++) {
        char *words = NULL;
        size_t number = g_ascii_strtoull(lines[i], &words, 10);
        g_hash_table_add(calls->pdata[number], g_strdup(words + 1));
    }
    return g_steal_pointer(&calls);
}

static void note_call(const struct sighting *sighting, void *calls)
{
    if (sighting->kind != SIGHTING_COMMAND)
        return;
    g_autofree char *joined = g_strjoinv(END_OF_WORD, (char **)sighting->argv);
    g_hash_table_add(calls, g_strdelimit(g_strconcat(joined, END_OF_WORD, NULL), "\n", NEWLINE));
}

/* NULL if the script is not understood, which makes every word in it suspect. */
static GHashTable *find_calls(const char *text)
{
    size_t budget = shell_budget(text);
    g_autoptr(shell_script) script = shell_script_parse(text, &budget);
    if (script->syntax >= SYNTAX_ERROR)
        return NULL;
    GHashTable *calls = new_set();
    shell_walk("bash", text, script, &budget, note_call, calls);
    return calls;
}

/* An expansion stands for anything, several words included. */
static gboolean covers(void *found, G_GNUC_UNUSED void *value, void *call)
{
    static const char marks[] = { SHELL_UNKNOWN, SHELL_OPTIONAL, '\0' };
    if (!strpbrk(found, marks))
        return strcmp(found, call) == 0;
    g_autoptr(GString) pattern = g_string_new(found);
    g_strdelimit(pattern->str, marks, '*');
    g_string_replace(pattern, "*" END_OF_WORD, "*", 0);
    return g_pattern_match_simple(pattern->str, call);
}

static void assert_all_found(const char *script, GHashTable *made, GHashTable *found)
{
    g_autofree char **calls = (char **)g_hash_table_get_keys_as_array(made, NULL);
    for (size_t i = 0; calls[i]; i++) {
        if (!g_hash_table_find(found, covers, calls[i]))
            fail_msg("bash ran [%s], which was not found in:\n%s",
                     g_strdelimit(calls[i], END_OF_WORD, '|'), script);
    }
}

static GPtrArray *draw_scripts(size_t count, char *(*draw)(GRand *))
{
    g_autoptr(GRand) random = sample_random();
    GPtrArray *scripts = g_ptr_array_new_with_free_func(g_free);
    while (scripts->len < count)
        g_ptr_array_add(scripts, draw(random));
    return scripts;
}

static char *draw_nested_call(GRand *random)
{
    static const char *const arguments[] = {
        "a", "-f", "a b",   "",  "it's", "\"", "\\", "$x", "`",
        "*", "#",  "{a,b}", "é", "a\nb", ";",  ")",  "!",  "="
    };
    const char *words[4] = { "probe" };
    for (int i = 1, count = g_rand_int_range(random, 1, 4); i < count; i++)
        words[i] = SAMPLE(random, arguments);
    g_autofree char *command = sample_spelling(random, words);
    return sample_nesting(random, command, 3);
}

static void a_nested_command_is_found_with_the_words_that_bash_gives_it(void **state)
{
    g_autoptr(GPtrArray) scripts = draw_scripts(150, draw_nested_call);
    g_autoptr(GPtrArray) calls = run_in_bash(*state, scripts, ":/usr/bin:/bin");
    for (size_t i = 0; i < scripts->len; i++) {
        const char *script = scripts->pdata[i];
        g_autofree char **made = (char **)g_hash_table_get_keys_as_array(calls->pdata[i], NULL);
        g_autoptr(GHashTable) found = find_calls(script);
        if (g_strv_length(made) != 1)
            fail_msg("bash made %u calls, not one, for:\n%s", g_strv_length(made), script);
        if (!found || !g_hash_table_contains(found, made[0]))
            fail_msg("bash ran [%s], which was not found in:\n%s",
                     g_strdelimit(made[0], END_OF_WORD, '|'), script);
    }
}

static void whatever_bash_runs_of_random_text_is_found(void **state)
{
    g_autoptr(GPtrArray) scripts = draw_scripts(1000, sample_jumble);
    g_autoptr(GPtrArray) calls = run_in_bash(*state, scripts, "");
    size_t compared = 0;
    for (size_t i = 0; i < scripts->len; i++) {
        /* bash 5.2 loses the first semicolon after a here-document inside a substitution. */
        if (g_pattern_match_simple("*(*<<*\n*;*)*", scripts->pdata[i]))
            continue;
        g_autoptr(GHashTable) found = find_calls(scripts->pdata[i]);
        if (found)
            assert_all_found(scripts->pdata[i], calls->pdata[i], found);
        compared += found && g_hash_table_size(calls->pdata[i]) > 0;
    }
    assert_true(compared > scripts->len / 10);
}

/* This is what lets an allow rule lift the sandbox, so here nothing may be left unknown. */
static void a_script_that_counts_as_split_runs_only_its_segments(void **state)
{
    g_autoptr(GPtrArray) scripts = draw_scripts(400, sample_nearly_plain);
    g_autoptr(GPtrArray) calls = run_in_bash(*state, scripts, "");
    size_t compared = 0;
    for (size_t i = 0; i < scripts->len; i++) {
        size_t budget = shell_budget(scripts->pdata[i]);
        g_autoptr(shell_script) script = shell_script_parse(scripts->pdata[i], &budget);
        g_autoptr(GPtrArray) segments = shell_split_plain(scripts->pdata[i]);
        if (!shell_script_is_as_split(script, segments))
            continue;
        g_autoptr(GHashTable) found = new_set();
        for (size_t j = 0; j < segments->len; j++)
            note_call(&(struct sighting){ .kind = SIGHTING_COMMAND, .argv = segments->pdata[j] },
                      found);
        assert_all_found(scripts->pdata[i], calls->pdata[i], found);
        compared += g_hash_table_size(calls->pdata[i]) > 0;
    }
    assert_true(compared > scripts->len / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_nested_command_is_found_with_the_words_that_bash_gives_it),
        scratch_test(whatever_bash_runs_of_random_text_is_found),
        scratch_test(a_script_that_counts_as_split_runs_only_its_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
