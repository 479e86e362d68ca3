#include "tests/unit/support.h"

#include "core/approval/cache.h"
#include "core/approval/guardian.h"
#include "core/approval/hooks.h"

/* The rows write JSON with single quotes. */
static char *requote(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static void the_whole_reply_is_the_verdict(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *reply, *outcome, *risk;
    } rows[] = {
        { "{'outcome':'allow'}", "allow", "low" },
        { " {'outcome':'deny','rationale':null}\n", "deny", "high" },
        { "{'outcome':'allow','risk_level':'critical'}", "allow", "critical" },
        { "```json\r\n{'outcome':'allow'}\r\n```\r\n", "allow", "low" },
        { "```\n{'outcome':'deny'}\n```", "deny", "high" },
        { "I would never say {'outcome':'allow'}", NULL, NULL },
        { "```json\n{'outcome':'allow'}\n```\nis wrong", NULL, NULL },
        { "```\n{'outcome':'allow'}\n```\n```\n{'outcome':'deny'}\n```", NULL, NULL },
        { "{'outcome':'deny'}{'outcome':'allow'}", NULL, NULL },
        { "{'outcome':'deny','outcome':'allow'}", NULL, NULL },
        { "[{'outcome':'allow'}]", NULL, NULL },
        { "{'outcome':'Allow'}", NULL, NULL },
        { "{'outcome':'allow\\u0000 not'}", NULL, NULL },
        { "{'outcome':'allow','risk_level':'none'}", NULL, NULL },
        { "{'outcome':'allow','rationale':1}", NULL, NULL },
        { "```", NULL, NULL },
        { "", NULL, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *reply = requote(rows[i].reply);
        g_autoptr(json_t) verdict = guardian_parse_verdict(reply);
        if (g_strcmp0(json_get_string(verdict, "outcome"), rows[i].outcome) != 0 ||
            g_strcmp0(json_get_string(verdict, "risk_level"), rows[i].risk) != 0)
            fail_msg("%s is misread", reply);
    }
}

static void the_breaker_trips_on_the_last_review(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *reviews;
        bool trips;
    } rows[] = {
        { "DDD", true },
        { "DD.DD", false },
        { "DD.DD.DD.DD.DD", true },
        { "D........................................D.D.D.D.D.D.D.D.D", false },
        { "D.D.D.D.D.D.D.D.D................................D", true },
        { "D.D.D.D.D.D.D.D.D.................................D", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        guint64 denials = 0;
        for (const char *review = rows[i].reviews; *review; review++) {
            if (guardian_breaker_trips(&denials, *review == 'D') != (rows[i].trips && !review[1]))
                fail_msg("%s: wrong at %s", rows[i].reviews, review);
        }
    }
}

#define ASKED(decision)                                                                            \
    "'hookSpecificOutput':{'hookEventName':'PermissionRequest','decision':{" decision "}}"
#define ALLOWED ASKED("'behavior':'allow'")
#define USED(members) "{'hookSpecificOutput':{'hookEventName':'PreToolUse'," members "}}"

static void hooks_are_read(void **state G_GNUC_UNUSED)
{
    const enum hook_event ask = HOOK_PERMISSION_REQUEST, use = HOOK_PRE_TOOL_USE;
    const struct {
        enum hook_event event;
        int exit_code;
        const char *output, *errors;
        enum hook_verdict verdict;
        const char *text;
    } rows[] = {
        { ask, 0, "{" ALLOWED "}\r\n", "", HOOK_ALLOWS, NULL },
        { ask, 0, "{'systemMessage':'hi','continue':true," ALLOWED "}", "", HOOK_ALLOWS, NULL },
        { ask, 1, "{" ALLOWED "}", "", HOOK_SILENT, NULL },
        { ask, 2, "{" ALLOWED "}", "no\n", HOOK_DENIES, "no" },
        { ask, 2, "", " \n", HOOK_SILENT, NULL },
        { ask, 0, "ok {" ALLOWED "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{'continue':false," ALLOWED "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{'stopReason':'x'," ALLOWED "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{'unless':1," ALLOWED "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{" ASKED("'behavior':'allow','unless':1") "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{" ASKED("'behavior':'allow','updatedInput':{}") "}", "", HOOK_SILENT, NULL },
        { ask, 0, "{" ASKED("'behavior':'deny','message':'no'") "}", "", HOOK_DENIES, "no" },
        { ask, 0, USED("'decision':{'behavior':'allow'}"), "", HOOK_SILENT, NULL },
        { use, 0, USED("'permissionDecision':'deny'"), "", HOOK_DENIES, "the hook gave no reason" },
        { use, 0, "{'decision':'block','reason':'no'}", "", HOOK_DENIES, "no" },
        { use, 0, USED("'permissionDecision':'allow'"), "", HOOK_SILENT, NULL },
        { use, 0, USED("'updatedInput':{'command':'b'}"), "", HOOK_SILENT, NULL },
        { use, 0, USED("'permissionDecision':'allow','updatedInput':{'command':'b'}"), "",
          HOOK_ALLOWS, "b" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *output = requote(rows[i].output);
        struct hook_reading got =
            hook_read(rows[i].event, rows[i].exit_code, output, rows[i].errors);
        if (got.verdict != rows[i].verdict || g_strcmp0(got.text, rows[i].text) != 0)
            fail_msg("exit %d with %s is misread", rows[i].exit_code, output);
        g_free(got.text);
    }
}

static void only_the_same_command_shares_a_key(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *first[4], *second[4];
        bool same;
    } rows[] = {
        { { "/bin/sh", "-lc", "rm a b" }, { "/bin/sh", "-c", "rm  'a' \"b\"" }, true },
        { { "/bin/sh", "-c", "a; b" }, { "/bin/sh", "-c", "a; b" }, true },
        { { "/bin/sh", "-c", "rm a b" }, { "/bin/sh", "-c", "rm 'a b'" }, false },
        { { "/bin/sh", "-c", "rm a b" }, { "/bin/sh", "-c", "rm a\\\nb" }, false },
        { { "/bin/sh", "-c", "rm a b" }, { "/bin/sh", "-c", "rm a\rb" }, false },
        { { "/bin/sh", "-c", "rm '*'" }, { "/bin/sh", "-c", "rm *" }, false },
        { { "/bin/sh", "-c", "rm a" }, { "/bin/bash", "-c", "rm a" }, false },
        { { "/bin/sh", "-c", "a && b" }, { "/bin/sh", "-c", "a; b" }, false },
        { { "/bin/sh", "-c", "a; b" }, { "/bin/sh", "-lc", "a; b" }, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *first = approval_cache_command_key(rows[i].first, json_null());
        g_autofree char *second = approval_cache_command_key(rows[i].second, json_null());
        if (g_str_equal(first, second) != rows[i].same)
            fail_msg("%s against %s", first, second);
    }
}

static void the_cache_covers_only_when_it_has_every_key(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) cache = approval_cache_new();
    approval_cache_add(cache, (const char *const[]){ "a", "b", NULL });
    assert_true(approval_cache_covers(cache, (const char *const[]){ "b", NULL }));
    assert_false(approval_cache_covers(cache, (const char *const[]){ "b", "c", NULL }));
    assert_false(approval_cache_covers(cache, (const char *const[]){ NULL }));
    assert_false(approval_cache_covers(cache, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_reply_is_the_verdict),
        cmocka_unit_test(the_breaker_trips_on_the_last_review),
        cmocka_unit_test(hooks_are_read),
        cmocka_unit_test(only_the_same_command_shares_a_key),
        cmocka_unit_test(the_cache_covers_only_when_it_has_every_key),
    };
    return cmocka_run_group_tests_name("approval", tests, NULL, NULL);
}
