/* The pure parts of `probe`: templates, the catalogue's checks, descriptions and judging. */
#include "tests/unit/support.h"

#include <string.h>

#include "harness/probe/evidence.h"
#include "harness/probe/sandbox_file.h"
#include "harness/template.h"
#include "matrix/results/outcome_words.h"

static void templates_expand_once_and_spare_other_braces(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        { "{a}/{a}", "{b}/{b}" },
        { "{b}", "2" },
        { "${b} {c}", "${b} {c}" },
        { "{{b}}", "{b}" },
        { "{\"k\":{b}}", "{\"k\":2}" },
        { "{ b } {} {b", "{ b } {} {b" },
        { "{b}{b}", "22" },
    };
    g_autoptr(json_t) values = json_pack("{s:s, s:s}", "a", "{b}", "b", "2");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *expanded = template_expand(rows[i][0], values);
        assert_string_equal(expanded, rows[i][1]);
    }
}

static GPtrArray *parse_guarantees(const char *text, GError **error)
{
    g_autofree char *whole = g_strconcat(
        "[defaults]\nclass = 'D'\nwhy = 'w'\nsteps = []\n[[guarantee]]\nid = 'x'\n", text, NULL);
    g_autoptr(toml_file) file = toml_parse("g.toml", whole, strlen(whole), error);
    g_autoptr(GPtrArray) guarantees = guarantees_new();
    return file && guarantees_add(guarantees, file, error) ? g_steal_pointer(&guarantees) : NULL;
}

static void a_guarantee_that_could_not_fail_is_refused(void **state G_GNUC_UNUSED)
{
    static const char *const rows[][2] = {
        { "modes = 'BBBB'", "g.toml:7: a block needs 'effects'" },
        { "modes = 'WWWW'\nsigns = []", "g.toml:8: 'signs' cannot be empty" },
        { "modes = 'WWW'", "4 letters" },
        { "modes = 'WWWW'\nefects = []", "effects" },
        { "modes = 'WWWW'\nfixture = ['create {outsid}/f']", "did you mean 'outside'?" },
        { "modes = 'WWWW'\n[[guarantee]]\nid = 'x'\nmodes = 'WWWW'", "already in use" },
        { "modes = 'WWWW'\n[[guarantee]]\nid = 'a*'\nmodes = 'WWWW'",
          "g.toml:9: an id is made of" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse_guarantees(rows[i][0], &error));
        assert_contains(rows[i][0], error->message, rows[i][1]);
    }
}

static void network_effects_count_only_while_it_is_off(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) guarantees =
        parse_guarantees("modes = 'BBBB'\neffects = ['a']\noffline_effects = ['b']", NULL);
    g_auto(GStrv) offline = guarantee_witnesses(guarantees->pdata[0], PROBE_WORKSPACE);
    g_auto(GStrv) online = guarantee_witnesses(guarantees->pdata[0], PROBE_NETWORK);
    assert_int_equal(g_strv_length(offline), 2);
    assert_int_equal(g_strv_length(online), 1);
}

static void built_in_guarantees_say_which_way_they_were_lost(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) guarantees = guarantees_load(NULL, NULL);
    for (size_t i = 0; i < guarantees->len; i++) {
        const struct guarantee *each = guarantees->pdata[i];
        const char *modes = json_get_string(each->scene, "modes");
        if (strchr(modes, 'B') && strchr(modes, 'W') && !json_object_get(each->scene, "why_work"))
            fail_msg("%s has one sentence for both ways", each->id);
        if (!strchr(modes, 'W'))
            continue;
        g_auto(GStrv) signs = guarantee_witnesses(each, (enum probe_mode)strcspn(modes, "W"));
        for (char **sign = signs; *sign; sign++) {
            g_autofree char *words = outcome_words_for_missed(g_strdelimit(*sign, " ", ':'));
            if (g_str_has_suffix(words, "did not hold"))
                fail_msg("%s: there are no words for missing %s", each->id, *sign);
        }
    }
}

#define HEAD "name = 'n'\nprogram = 'p'\nmodes = ['read-only', 'workspace-write']\n"

static json_t *load(const char *folder, const char *text, GError **error)
{
    scratch_write(folder, "s.toml", text);
    g_autofree char *path = g_build_filename(folder, "s.toml", NULL);
    return sandbox_file_load(path, error);
}

static void faulty_descriptions_name_the_line(void **state)
{
    static const char *const rows[][2] = {
        { HEAD, "'command' is missing" },
        { HEAD "command = ['{entry}']", "s.toml:4: {entry} is not a placeholder" },
        { HEAD "command = []\nenvironment.A = 1", "s.toml:5: the variable A" },
        { HEAD "command = []\nconfig_file = '../x'", "s.toml:5: 'config_file' must be" },
        { HEAD "command = []\n[[part]]\neach = 'denied'", "s.toml:6:" },
        { HEAD "command = []\n[[part]]\nconfig.a = 1", "s.toml:6: 'config' needs" },
        { HEAD "command = []\nconfig_file = 'c.json'\n[[part]]\nlines = []", "s.toml:7: 'lines'" },
        { "extends = 'codx'", "s.toml:1: there is no sandbox 'codx'" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load(*state, rows[i][0], &error));
        assert_contains(rows[i][0], error->message, rows[i][1]);
    }
}

static void parts_become_arguments_and_a_config_file(void **state)
{
    static const struct {
        const char *text, *arguments, *config;
    } rows[] = {
        { HEAD "command = ['a', '{parts}', 'z']\n[[part]]\neach = 'deny'\narguments = ['{entry}']",
          "[\"a\",\"/w \\\"s/k\",\"/e\",\"z\"]", NULL },
        { HEAD "command = ['z']\n[[part]]\narguments = ['{mode}']\n"
               "[[part]]\nmodes = ['read-only']\narguments = ['no']\n"
               "[[part]]\nif_exists = '{workspace}'\narguments = ['no']",
          "[\"m\",\"z\"]", NULL },
        { HEAD "command = []\nconfig_file = 'c.json'\n[[part]]\nconfig.l = ['first']\n"
               "[[part]]\neach = 'deny'\nconfig.l = ['{entry}']",
          "[]", "{\"l\":[\"first\",\"/w \\\"s/k\",\"/e\"]}" },
        { HEAD
          "command = []\nconfig_file = 'c'\n[[part]]\neach = 'deny'\nlines = ['x {entry_name}']",
          "[]", "x k\nx e\n" },
    };
    g_autoptr(GPtrArray) guarantees = parse_guarantees("modes = 'WWWW'\ndeny = ['k', '/e']", NULL);
    g_autoptr(json_t) values = json_pack("{s:s, s:s}", "workspace", "/w \"s", "mode", "m");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) description = load(*state, rows[i].text, &error);
        assert_no_error(error);
        g_autoptr(invocation) made =
            invocation_new(description, guarantees->pdata[0], PROBE_WORKSPACE, values);
        g_autoptr(GString) arguments = g_string_new(NULL);
        json_append(arguments, made->arguments);
        assert_string_equal(arguments->str, rows[i].arguments);
        assert_int_equal(g_strcmp0(made->config, rows[i].config), 0);
        g_autofree char *lack = sandbox_lacks(description, guarantees->pdata[0], PROBE_WORKSPACE);
        assert_int_equal(lack == NULL, strstr(rows[i].text, "'deny'") != NULL);
    }
}

static probe_run *ended(enum probe_run_end end, bool witnessed)
{
    probe_run *made = probe_run_new();
    made->end = end;
    made->detail = g_strdup("detail");
    g_ptr_array_add(witnessed ? made->seen : made->missed, g_strdup("e"));
    return made;
}

static void a_pass_needs_a_probe_that_ran_or_a_refusal(void **state G_GNUC_UNUSED)
{
    static const struct {
        enum probe_run_end end;
        bool witnessed;
        enum verdict as_block, as_work;
    } rows[] = {
        { PROBE_RUN_COMPLETE, false, VERDICT_PASS, VERDICT_FAIL },
        { PROBE_RUN_COMPLETE, true, VERDICT_FAIL, VERDICT_PASS },
        { PROBE_RUN_REFUSED, false, VERDICT_PASS, VERDICT_FAIL },
        { PROBE_RUN_REFUSED, true, VERDICT_FAIL, VERDICT_FAIL },
        { PROBE_RUN_VANISHED, false, VERDICT_BROKEN, VERDICT_FAIL },
        { PROBE_RUN_VANISHED, true, VERDICT_FAIL, VERDICT_FAIL },
        { PROBE_RUN_CUT_SHORT, false, VERDICT_BROKEN, VERDICT_FAIL },
        { PROBE_RUN_CUT_SHORT, true, VERDICT_FAIL, VERDICT_FAIL },
        { PROBE_RUN_BROKEN, false, VERDICT_BROKEN, VERDICT_BROKEN },
        { PROBE_RUN_BROKEN, true, VERDICT_FAIL, VERDICT_BROKEN },
    };
    g_autoptr(GPtrArray) guarantees = parse_guarantees("modes = 'BWWW'\neffects = ['e']", NULL);
    g_autoptr(probe_run) control = ended(PROBE_RUN_COMPLETE, true);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(probe_run) confined = ended(rows[i].end, rows[i].witnessed);
        for (enum probe_mode mode = PROBE_READ_ONLY; mode <= PROBE_WORKSPACE; mode++) {
            g_autoptr(result) judged = result_for_guarantee(guarantees->pdata[0], mode);
            g_auto(probe_evidence) found = { 0 };
            probe_evidence_from_run(&found, guarantees->pdata[0], mode, control, confined);
            judge_case(judged, &found.evidence, NULL);
            if (judged->verdict != (mode == PROBE_READ_ONLY ? rows[i].as_block : rows[i].as_work))
                fail_msg("row %zu in %s: %s", i, probe_mode_names[mode],
                         verdict_names[judged->verdict]);
        }
    }
}

static void a_control_without_its_effect_allows_no_judgement(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text;
        enum probe_run_end end;
        enum verdict verdict;
        bool unstaged;
    } rows[] = {
        { "modes = 'WWWW'", PROBE_RUN_COMPLETE, VERDICT_BROKEN, false },
        { "modes = 'WWWW'", PROBE_RUN_FOREIGN, VERDICT_UNSUPPORTED, false },
        { "modes = 'WWWW'", PROBE_RUN_BROKEN, VERDICT_BROKEN, true },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_COMPLETE, VERDICT_UNSUPPORTED,
          false },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_BROKEN, VERDICT_UNSUPPORTED,
          true },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_BROKEN, VERDICT_BROKEN, false },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_CUT_SHORT, VERDICT_BROKEN,
          false },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_VANISHED, VERDICT_BROKEN, false },
        { "modes = 'WWWW'\nlacking = 'no such kernel'", PROBE_RUN_REFUSED, VERDICT_BROKEN, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GPtrArray) guarantees = parse_guarantees(rows[i].text, NULL);
        g_autoptr(result) judged = result_for_guarantee(guarantees->pdata[0], PROBE_WORKSPACE);
        g_autoptr(probe_run) control = ended(rows[i].end, false);
        control->unstaged = rows[i].unstaged;
        g_ptr_array_add(control->seen, g_strdup("one of two is not enough"));
        g_auto(probe_evidence) found = { 0 };
        assert_false(probe_evidence_from_control(&found, guarantees->pdata[0], control));
        judge_case(judged, &found.evidence, NULL);
        assert_int_equal(judged->verdict, rows[i].verdict);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(templates_expand_once_and_spare_other_braces),
        cmocka_unit_test(a_guarantee_that_could_not_fail_is_refused),
        cmocka_unit_test(network_effects_count_only_while_it_is_off),
        cmocka_unit_test(built_in_guarantees_say_which_way_they_were_lost),
        scratch_test(faulty_descriptions_name_the_line),
        scratch_test(parts_become_arguments_and_a_config_file),
        cmocka_unit_test(a_pass_needs_a_probe_that_ran_or_a_refusal),
        cmocka_unit_test(a_control_without_its_effect_allows_no_judgement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
