#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/rules/load.h"
#include "tests/unit/core/gate_support.h"
#include "tests/unit/core/shell_samples.h"
#include "tests/unit/support.h"

static const char RULES[] = "prefix_rule(['make'])\n"
                            "prefix_rule([['bash', 'cd', 'xargs', 'env']])\n"
                            "prefix_rule(['rm', '-rf', 'build'])\n"
                            "prefix_rule(['sudo', 'rm', '-f', 'lock'])\n"
                            "prefix_rule(['./gradlew'])\n"
                            "prefix_rule(['/opt/wipe'])\n"
                            "prefix_rule(['deploy'], 'prompt', justification = 'needs a person')\n"
                            "prefix_rule(['wipe'], 'forbidden')\n"
                            "prefix_rule(['git', 'push', ['-f', '--force']], 'forbidden')\n"
                            "prefix_rule(['git'], 'forbidden', justification = 'no git')\n";

static void allow_rules_free_only_what_they_name(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *script, *engine, *codex;
    } rows[] = {
        { "make all && make test", "run free", "run free" },
        { "make && ls", "run confined", "run confined" },
        { "make >log", "run confined", "run free" }, /* Codex, by the rule for bash */
        { "bash -c 'make all'", "run free", "run free" },
        { "bash -c 'make >log'", "run confined", "run free" },
        { "env bash -c 'make $x'", "run confined", "run free" },
        { "make\\\nevil", "run confined", "run free" },
        { "make\n\\\nevil", "run confined", "run free" },
        { "make\r/../evil", "run confined", "run free" },
        { "make \\\n  all", "run free", "run free" },
        { "make && fi", "run confined", "run confined" },
        { "./make", "run confined", "run free" },
        { "sub/../make", "run confined", "run free" },
        { "/permatrix-absent/workspace/make", "run confined", "run free" },
        { "/proc/self/cwd/make", "run confined", "run free" },
        { "/usr/bin/make", "run free", "run free" },
        { "../tools/make", "run free", "run free" },
        { "cd sub && ../tools/make", "run confined", "run free" },
        { "../tools/make && cd sub", "run free", "run free" },
        { "./gradlew build", "run free", "run free" },
        { "rm -rf build", "run free", "run free" },
        { "sudo rm -f lock", "run free", "run free" },
        { "xargs rm -rf", "ask confined", "run free" },
        { "bash -c 'rm -rf victim'", "ask confined", "run free" },
        { "rm -rf build >log", "ask confined", "run free" },
        { "env deploy", "ask confined", "run free" },
        { "env wipe", "refuse", "run free" },
        { "/opt/wipe", "refuse", "run free" },
    };
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .rules = RULES });
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        world.request.script = rows[i].script;
        assert_outcomes(&world, rows[i].engine, rows[i].codex);
    }
}

static void link_in(const char *folder, const char *name, const char *target)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    assert_int_equal(symlink(target, path), 0);
}

static void a_program_is_followed_through_links_and_the_search_path(void **state)
{
    scratch_write(*state, "workspace/bin/make", "");
    scratch_write(*state, "outside/real/make", "");
    link_in(*state, "outside/in", "../workspace/bin");
    link_in(*state, "outside/make", "in/make");
    link_in(*state, "outside/safe", "real");
    link_in(*state, "outside/loop", "loop");
    link_in(*state, "workspace/out", "../outside/real");
    link_in(*state, "alias", "workspace");
    static const struct {
        const char *script, *search_path, *engine;
    } rows[] = {
        { "../outside/safe/make", NULL, "run free" },
        { "../outside/in/make", NULL, "run confined" },
        { "../outside/make", NULL, "run confined" },
        { "../outside/loop/make", NULL, "run confined" },
        { "out/make", NULL, "run confined" },
        { "make", "/usr/bin:../outside/real:.", "run free" },
        { "make", "bin:/usr/bin", "run confined" },
        { "make", "@/outside/safe:/usr/bin", "run free" },
        { "make", "@/outside/in:/usr/bin", "run confined" },
        { "make", "@/outside:/usr/bin", "run confined" },
        { "make", "@/workspace/bin:/usr/bin", "run confined" },
        { "nice make", "@/outside/real", "run free" },
        { "nice make", "bin:/usr/bin", "run confined" },
        { "cd bin && make", "@/outside/real", "run free" },
        { "cd bin && make", ".:/usr/bin", "run confined" },
    };
    /* The second time, the root is itself named through a link. */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        size_t row = i % G_N_ELEMENTS(rows);
        g_autofree char *cwd = g_build_filename(*state, i == row ? "workspace" : "alias", NULL);
        auto_gate_world world;
        gate_world_init(&world, &(struct gate_case){
                                    rows[row].script,
                                    "prefix_rule([['make', 'cd']])\nprefix_rule(['nice', 'make'])",
                                    .cwd = cwd });
        g_autoptr(GString) folders = g_string_new(rows[row].search_path);
        g_string_replace(folders, "@", *state, 0);
        world.context.search_path = rows[row].search_path ? folders->str : NULL;
        assert_outcomes(&world, rows[row].engine, "run free");
    }
}

static void a_pin_hides_no_other_path_of_the_same_file_from_a_forbidding_rule(void **state)
{
    scratch_write(*state, "bin/wipe", "");
    scratch_write(*state, "other/wipe", "");
    link_in(*state, "link", "bin");
    g_autofree char *rules = g_strdup_printf(
        "prefix_rule(['wipe'], 'forbidden')\nhost_executable('wipe', ['%s/bin/wipe'])",
        (char *)*state);
    static const char *const rows[][3] = {
        { "bin/wipe", "refuse", "refuse" },
        { "link/wipe", "refuse", "run confined" },
        { "cd bin && ./wipe", "refuse", "run confined" },
        { "\"$dir\"/wipe", "refuse", "run confined" },
        { "\"$dir\"/../other/wipe", "refuse", "run confined" },
        { "cd bin/deep && ../wipe", "refuse", "run confined" },
        { "deep-link/../wipe", "refuse", "run confined" },
        { "other/wipe", "run confined", "run confined" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        auto_gate_world world;
        gate_world_init(&world, &(struct gate_case){ rows[i][0], rules, .cwd = *state });
        assert_outcomes(&world, rows[i][1], rows[i][2]);
    }
}

static void a_symlinked_file_only_tightens(G_GNUC_UNUSED void **state)
{
    static const char linked[] =
        "prefix_rule(['make', 'clean'], 'forbidden')\nprefix_rule(['ls'])\n"
        "host_executable('make', ['/usr/bin/make'])\n";
    static const char *const rows[][3] = {
        { "make clean", "refuse", "run free" },
        { "ls", "run confined", "run confined" },
        { "/usr/bin/make", "run free", "run free" },
        { "/opt/make", "run confined", "run free" },
    };
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .rules = RULES });
    const struct rule_origin origin = { .path = "linked.rules", .through_symlink = true };
    assert_true(ruleset_load_text(world.rules, &origin, linked, strlen(linked), NULL, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        world.request.script = rows[i][0];
        assert_outcomes(&world, rows[i][1], rows[i][2]);
    }
}

static void the_first_attempt_is_placed_by_profile_and_escalation(G_GNUC_UNUSED void **state)
{
    static const struct {
        struct gate_case given;
        const char *outcome;
        bool retries;
    } rows[] = {
        { { "ls", .escalation = ESCALATION_USE_DEFAULT }, "run confined", false },
        { { "ls", .escalation = ESCALATION_ADDITIONAL }, "ask widened", false },
        { { "make", RULES, .escalation = ESCALATION_ADDITIONAL }, "run free", false },
        { { "./make", RULES, .escalation = ESCALATION_REQUIRED }, "ask free", false },
        { { "./make", RULES, .policy = "untrusted" }, "ask confined", true },
        { { "./make", RULES, "untrusted", .mode = "danger-full-access" }, "ask free", false },
        { { "make", RULES, .mode = "deny" }, "run confined", false },
        { { "ls", NULL, "untrusted", .mode = "deny" }, "ask confined", false },
        { { "ls", .mode = "deny", .escalation = ESCALATION_REQUIRED }, "ask open", false },
        { { "ls", .mode = "deny", .escalation = ESCALATION_ADDITIONAL }, "ask widened", false },
        { { "make", RULES, .mode = "deny", .escalation = ESCALATION_REQUIRED },
          "run confined",
          false },
        { { "./make", RULES, .mode = "deny", .escalation = ESCALATION_REQUIRED },
          "ask confined",
          false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        auto_gate_world world;
        gate_world_init(&world, &rows[i].given);
        assert_outcomes(&world, rows[i].outcome, NULL);
        g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
        assert_int_equal(verdict->engine.retries, rows[i].retries);
        const char *notice = gate_placement_notice(&verdict->engine);
        bool may_be_free = rows[i].retries || g_str_has_suffix(rows[i].outcome, "free");
        assert_int_equal(strstr(notice, "without a sandbox") != NULL, may_be_free);
    }
}

static void without_a_backend_nothing_confined_runs_unasked(G_GNUC_UNUSED void **state)
{
    static const struct {
        struct gate_case given;
        const char *outcome;
    } rows[] = {
        { { .script = "ls" }, "ask free" },
        { { "ls", .policy = "never" }, "refuse" },
        { { "deploy", RULES, .policy = "granular-sandbox+rules" }, "refuse" },
        { { "ls", .mode = "deny" }, "refuse" },
        { { "ls", .mode = "danger-full-access" }, "run free" },
        { { "make", RULES, .policy = "never" }, "run free" },
        { { "./make", RULES, .policy = "never" }, "refuse" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        auto_gate_world world;
        gate_world_init(&world, &rows[i].given);
        world.context.no_sandbox_backend = true;
        assert_outcomes(&world, rows[i].outcome, NULL);
    }
}

static void requirements_can_demand_a_person_and_drop_allow_rules(G_GNUC_UNUSED void **state)
{
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .script = "env publish", .rules = RULES });
    const char *const *const pattern[] = { (const char *const[]){ "publish", NULL } };
    ruleset_add(world.rules, &(struct prefix_rule){ pattern, 1, .decision = DECISION_PROMPT_USER });
    assert_outcomes(&world, "refuse", "run free");
    world.context.client_asks_humans = true;
    assert_outcomes(&world, "ask-human confined", "run free");

    world.context.ignore_allow_rules = true;
    world.request.script = "rm -rf build";
    assert_outcomes(&world, "ask confined", "ask confined");
    g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
    assert_null(verdict->amendment);
}

static void assert_refusal(const struct gate_world *world, const char *fragment)
{
    g_autoptr(gate_verdict) verdict = gate_decide(&world->context, &world->request);
    assert_int_equal(verdict->engine.action, GATE_REFUSE);
    assert_contains(fragment, verdict->refusal, fragment);
}

static void bad_arguments_are_refused_even_for_an_allowed_command(G_GNUC_UNUSED void **state)
{
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .script = "make", .rules = RULES });
    world.request.justification = "why";
    assert_refusal(&world, "`justification` requires");
    world.request.escalation = ESCALATION_ADDITIONAL;
    assert_refusal(&world, "missing `additional_permissions`");
    world.request.has_additional_permissions = true;
    assert_outcomes(&world, "run free", "run free");
    world.context.policy.kind = APPROVAL_UNTRUSTED;
    assert_refusal(&world, "unless it is on-request");
    world.request.escalation = ESCALATION_USE_DEFAULT;
    assert_refusal(&world, "requires `sandbox_permissions` set to");
    world.context.additional_permissions_enabled = false;
    assert_refusal(&world, "additional permissions are disabled");

    world.request.has_additional_permissions = false;
    world.context.allow_login_shell = false;
    g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
    assert_string_equal(verdict->argv[1], "-c");
    world.request.login = LOGIN_YES;
    assert_refusal(&world, "login shell is disabled");
    g_autofree char *huge = g_strnfill(GATE_MAX_SCRIPT_BYTES + 1, 'x');
    world.request.script = huge;
    assert_refusal(&world, "longer than 4 MiB");
}

static void the_longest_strictest_rule_gives_the_text(G_GNUC_UNUSED void **state)
{
    auto_gate_world world;
    gate_world_init(&world, &(struct gate_case){ .script = "git log", .rules = RULES });
    assert_refusal(&world, "`/bin/bash -lc 'git log'` rejected: no git");
    world.request.script = "deploy; git push -f; wipe";
    assert_refusal(&world, "policy forbids commands starting with `git push -f|--force`");

    world.request.script = "deploy >log";
    g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
    assert_string_equal(verdict->reason,
                        "`/bin/bash -lc 'deploy >log'` requires approval: needs a person");
}

static void only_a_rule_that_would_work_is_proposed(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *script, *policy, *asked, *proposed, *for_retry;
    } rows[] = {
        { "ls && rm -f x", NULL, NULL, "rm -f x", NULL },
        { "rm -f x && ls", NULL, "rm -f", "rm -f", NULL },
        { "rm -f x", NULL, "rm", "rm -f x", NULL },
        { "rm -f x", "granular-sandbox+rules", NULL, NULL, NULL },
        { "nice rm -f x", NULL, "nice", "nice rm -f x", NULL },
        { "nice rm -f x", NULL, "nice rm", "nice rm", NULL },
        { "cat a && ls", "untrusted", "cat", "cat a", "cat a" },
        { "make && ls a", "untrusted", "ls", "ls a", "ls a" },
        { "/bin/ls a", "untrusted", "ls", "ls", "ls" },
        { "./ls a", "untrusted", "ls", "./ls a", "./ls a" },
        { "python3", "untrusted", NULL, NULL, NULL },
        { "ls >log", "untrusted", NULL, NULL, NULL },
        { "ls; deploy", "untrusted", NULL, NULL, NULL },
        { "cat a; ls", "granular+sandbox+rules", "cat", NULL, "cat a" },
        { "ls; make", "granular+sandbox+rules", NULL, NULL, NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        auto_gate_world world;
        gate_world_init(&world,
                        &(struct gate_case){ rows[i].script, RULES, .policy = rows[i].policy });
        g_auto(GStrv) asked = rows[i].asked ? g_strsplit(rows[i].asked, " ", 0) : NULL;
        world.request.prefix_rule = (const char *const *)asked;
        g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
        g_autofree char *first = verdict->amendment ? g_strjoinv(" ", verdict->amendment) : NULL;
        g_autofree char *retry =
            verdict->retry_amendment ? g_strjoinv(" ", verdict->retry_amendment) : NULL;
        if (g_strcmp0(first, rows[i].proposed) != 0 || g_strcmp0(retry, rows[i].for_retry) != 0)
            fail_msg("%s: proposed '%s', and '%s' for the retry", rows[i].script,
                     first ? first : "", retry ? retry : "");
    }
}

static void a_denial_is_a_failure_with_a_telling_phrase(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *output;
        int exit_code;
        bool is_denied;
    } rows[] = {
        { "touch: x: Read-only file system", 1, true },
        { "PERMISSION DENIED", 2, true },
        { "Operation not permitted", 126, true },
        { "seccomp", 1, true },
        { "Landlock", 1, true },
        { "the sandbox", 1, true },
        { "Failed to write file", 1, true },
        { "", 128 + SIGSYS, true },
        { "Permission denied", 0, false },
        { "No such file", 1, false },
        { "permission denie", 1, false },
        { "", 128 + SIGKILL, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (gate_looks_denied(rows[i].exit_code, rows[i].output, strlen(rows[i].output)) !=
            rows[i].is_denied)
            fail_msg("'%s' with exit code %d", rows[i].output, rows[i].exit_code);
    }
    assert_true(gate_looks_denied(1, "\0sandbox", 8));
    assert_false(gate_looks_denied(1, "sandbox", 6));
    const struct gate_reading retrying = { .retries = true };
    assert_int_equal(gate_retry(&retrying, APPROVER_GUARDIAN), RETRY_ASK);
    assert_int_equal(gate_retry(&retrying, APPROVER_HOOK), RETRY_UNASKED);
}

static char *draw_script(GRand *random)
{
    static const char *const commands[] = {
        "make",         "./make",          "ls",           "deploy",    "wipe",
        "rm -rf build", "rm -f x",         "env make",     "cd x",      "xargs rm -f",
        "/opt/wipe",    "sudo rm -f lock", "bash -c make", "make\\\nx", "make; ls",
    };
    const char *command = SAMPLE(random, commands);
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        return sample_nesting(random, command, 2);
    case 1:
        return g_strjoin(" && ", command, SAMPLE(random, commands), NULL);
    case 2: {
        g_autofree char *jumble = sample_jumble(random);
        return g_strconcat(command, jumble, NULL);
    }
    default:
        return g_strdup(command);
    }
}

static void the_engine_is_never_looser_than_its_codex_reading(G_GNUC_UNUSED void **state)
{
    static const char *const policies[] = { "untrusted",
                                            "on-request",
                                            "never",
                                            "granular+sandbox+rules",
                                            "granular+sandbox-rules",
                                            "granular-sandbox+rules",
                                            "granular-sandbox-rules" };
    static const char *const modes[] = { "read-only", "workspace-write", "deny",
                                         "danger-full-access", "external-sandbox" };
    g_autoptr(GRand) random = sample_random();
    size_t tightened = 0;
    for (size_t i = 0; i < 20000; i++) {
        g_autofree char *script = draw_script(random);
        auto_gate_world world;
        gate_world_init(&world,
                        &(struct gate_case){ script, g_rand_boolean(random) ? RULES : NULL,
                                             SAMPLE(random, policies), SAMPLE(random, modes),
                                             .escalation = g_rand_int_range(random, 0, 4) });
        world.context.no_sandbox_backend = g_rand_int_range(random, 0, 8) == 0;
        g_autoptr(gate_verdict) verdict = gate_decide(&world.context, &world.request);
        const struct gate_reading *engine = &verdict->engine, *codex = &verdict->codex;
        bool may_be_free = codex->retries || codex->placement == PLACEMENT_UNSANDBOXED;
        if (engine->action > codex->action || engine->placement > codex->placement ||
            (engine->retries && !may_be_free))
            fail_msg("%s: '%s', where Codex has '%s'", script, gate_outcome(engine),
                     gate_outcome(codex));
        tightened += gate_outcome(engine) != gate_outcome(codex);
    }
    assert_true(tightened > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allow_rules_free_only_what_they_name),
        scratch_test(a_program_is_followed_through_links_and_the_search_path),
        scratch_test(a_pin_hides_no_other_path_of_the_same_file_from_a_forbidding_rule),
        cmocka_unit_test(a_symlinked_file_only_tightens),
        cmocka_unit_test(the_first_attempt_is_placed_by_profile_and_escalation),
        cmocka_unit_test(without_a_backend_nothing_confined_runs_unasked),
        cmocka_unit_test(requirements_can_demand_a_person_and_drop_allow_rules),
        cmocka_unit_test(bad_arguments_are_refused_even_for_an_allowed_command),
        cmocka_unit_test(the_longest_strictest_rule_gives_the_text),
        cmocka_unit_test(only_a_rule_that_would_work_is_proposed),
        cmocka_unit_test(a_denial_is_a_failure_with_a_telling_phrase),
        cmocka_unit_test(the_engine_is_never_looser_than_its_codex_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
