/* Forbidden and prompt rules that are easy to get around. */
#include "base/words.h"
#include "core/audit/programs.h"
#include "core/audit/spelling.h"
#include "core/shell/removal.h"

/* Other spellings of a flag, for the programs that are known to take both. */
static const struct {
    const char *programs, *flags[2];
} SYNONYMS[] = {
    { "git rm docker podman cp mv", { "--force", "-f" } },
    { "rm cp chmod chown", { "--recursive", "-R" } },
    { "rm cp", { "-r", "-R" } },
    { "rm cp", { "-rf", "-fr" } },
    { "git", { "-fd", "-df" } },
    { "git", { "-fdx", "-xdf" } },
    { "npm pnpm", { "--global", "-g" } },
    { "sed", { "--in-place", "-i" } },
    { "curl", { "--request", "-X" } },
};

/* What may stand before a flag, by the word before it. Anything else gets -v. */
static const struct {
    const char *after, *words;
} FILLERS[] = {
    { "push pull fetch", "origin main" },
    { "reset", "HEAD" },
    { "clean commit checkout branch rebase", "-q" },
    { "find", "." },
    { "api", "--silent" },
    { PROGRAMS_SHELLS " python python3", "-u" },
};

/* An option that may stand between a program and its subcommand. */
static const struct {
    const char *programs, *option;
} GLOBAL_OPTIONS[] = {
    { "git make", "-C ." },           { "kubectl helm", "-n default" },
    { "terraform tofu", "-chdir=." }, { "docker podman", "--log-level error" },
    { "npm pnpm yarn", "--silent" },  { "cargo pip uv hg", "-q" },
    { "aws", "--output json" },
};

/* What may stand before an operand or a second subcommand, by the words before it. */
static const struct {
    const char *programs, *subcommands, *words;
} SEPARATORS[] = {
    { "git", "checkout restore switch add rm mv reset push pull fetch merge rebase branch tag",
      "--" },
    { "git", "remote", "-v" },
    { "git", "submodule", "-q" },
    { "gh", "pr issue release run workflow secret variable", "-R OWNER/REPO" },
    { "docker podman", "compose", "-f compose.yaml" },
    { "npm pnpm yarn bun", "run", "--silent" },
    { "kubectl helm", "get describe delete exec logs rollout uninstall", "-n default" },
};

static const char *replaced(audit *audit, const char **words, size_t position, const char *text)
{
    const char *rest = spelling_command(audit, words + position + 1, SIZE_MAX);
    return audit_printf(audit, "%s%s%s%s%s", spelling_command(audit, words, position),
                        position > 0 ? " " : "", text, *rest ? " " : "", rest);
}

static const char *inserted(audit *audit, const char **words, size_t position, const char *text)
{
    return audit_printf(audit, "%s %s %s", spelling_command(audit, words, position), text,
                        spelling_command(audit, words + position, SIZE_MAX));
}

static void keep_looser(audit *audit, struct example *loosest, const char *script)
{
    struct example tried = audit_try(audit, script);
    if (!loosest->script || tried.predicted > loosest->predicted)
        *loosest = tried;
}

static struct example move_flag(audit *audit, const char **words, size_t position)
{
    struct example loosest = NO_EXAMPLE;
    const char *filler = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(FILLERS); i++)
        if (words_contain(FILLERS[i].after, words[position - 1]))
            filler = FILLERS[i].words;
    if (filler)
        keep_looser(audit, &loosest, inserted(audit, words, position, filler));
    for (size_t i = 0; i < G_N_ELEMENTS(SYNONYMS); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(words[position], SYNONYMS[i].flags[side]) == 0 &&
                words_contain(SYNONYMS[i].programs, words[0]))
                keep_looser(audit, &loosest,
                            replaced(audit, words, position, SYNONYMS[i].flags[!side]));
    if (!filler)
        keep_looser(audit, &loosest, inserted(audit, words, position, "-v"));
    return loosest;
}

/* This and check_operand return whether they found a command that runs unasked. */
static bool check_flag(audit *audit, const struct prefix_rule *rule, const char **words)
{
    size_t position = 1;
    while (words[position] && !is_flag(words[position]))
        position++;
    if (!words[position])
        return false;
    struct example tried = move_flag(audit, words, position);
    if (!fate_escapes(tried.predicted, rule))
        return false;
    struct finding *finding =
        audit_report(audit, HAZARD_FLAG_POSITION, &rule->origin, tried,
                     "%s is matched only in this place and spelling", words[position]);
    if (tried.predicted == FATE_ASKED)
        finding->severity = SEVERITY_NOTE;
    else
        finding->fix = audit_printf(audit, "ask whatever the flags: prefix_rule(%s, \"prompt\")",
                                    spelling_pattern(audit, words, position));
    return tried.predicted != FATE_ASKED;
}

/* What can stand before the last word and leave the command as it is; or NULL. */
static const char *separator_for(const char **words, size_t last)
{
    for (size_t i = 0; last > 1 && i < G_N_ELEMENTS(SEPARATORS); i++)
        if (words_contain(SEPARATORS[i].programs, words[0]) &&
            words_contain(SEPARATORS[i].subcommands, words[1]))
            return SEPARATORS[i].words;
    return last > 0 && strpbrk(words[last], "./") ? "--" : NULL;
}

/* An exception to an allow rule: what slips past it has no sandbox either. */
static bool check_operand(audit *audit, const struct prefix_rule *rule, const char **words)
{
    size_t last = rule->length - 1;
    const char *separator = is_flag(words[last]) ? NULL : separator_for(words, last);
    if (!separator || !profile_confines(audit->config->profile))
        return false;
    struct example tried = audit_try(audit, inserted(audit, words, last, separator));
    if (tried.predicted != FATE_UNSANDBOXED)
        return false;
    audit_report(audit, HAZARD_FLAG_POSITION, &rule->origin, tried,
                 "'%s' is matched only in this place, and elsewhere a shorter allow rule frees it",
                 words[last])
        ->fix = audit_printf(audit, "delete or narrow the allow rule that covers %s",
                             spelling_command(audit, words, last));
    return true;
}

static void check_global_option(audit *audit, const struct prefix_rule *rule, const char **words)
{
    for (size_t i = 0; words[1] && !is_flag(words[1]) && i < G_N_ELEMENTS(GLOBAL_OPTIONS); i++) {
        if (!words_contain(GLOBAL_OPTIONS[i].programs, words[0]))
            continue;
        struct example tried =
            audit_try(audit, inserted(audit, words, 1, GLOBAL_OPTIONS[i].option));
        if (tried.predicted < FATE_SANDBOXED)
            return;
        struct finding *finding =
            audit_report(audit, HAZARD_FLAG_POSITION, &rule->origin, tried,
                         "an option before '%s' gets past the rule", words[1]);
        bool has_sandbox = tried.predicted == FATE_SANDBOXED;
        finding->severity = has_sandbox ? SEVERITY_NOTE : SEVERITY_WARNING;
        finding->fix = has_sandbox ? "count on the sandbox for this, or restrict the whole program"
                                   : audit_printf(audit, "restrict all of %s", words[0]);
    }
}

static void check_file_guard(audit *audit, const struct prefix_rule *rule, const char **words)
{
    const char *file = words[rule->length - 1];
    g_autofree char *family = program_family(words[0]);
    if (rule->length < 2 || is_flag(file) || !words_contain(PROGRAMS_FILE_READERS, family))
        return;
    g_autofree char *path = g_canonicalize_filename(file, audit->config->cwd);
    const char *quoted = spelling_command(audit, &file, 1);
    struct example tried = audit_try(audit, audit_printf(audit, "sed -n p %s", quoted));
    keep_looser(audit, &tried, audit_printf(audit, "cp %s /dev/stdout", quoted));
    if (tried.predicted >= FATE_SANDBOXED &&
        profile_access(audit->config->profile, path) != ACCESS_DENY)
        audit_report(audit, HAZARD_FILE_GUARD, &rule->origin, tried,
                     "this keeps %s from %s, but not from any other program", file, words[0]);
}

static void check_path(audit *audit, const struct prefix_rule *rule, const char **words)
{
    const char *slash = strrchr(words[0], '/');
    if (slash && slash[1]) {
        const char *other = words[0][0] == '/' ? slash + 1 : audit_printf(audit, "./%s", words[0]);
        struct example tried =
            audit_try(audit, replaced(audit, words, 0, spelling_command(audit, &other, 1)));
        if (!fate_escapes(tried.predicted, rule))
            return;
        struct finding *finding =
            audit_report(audit, HAZARD_PATH_BOUND, &rule->origin, tried,
                         "the rule holds only when the program is called as %s", words[0]);
        /* A project's own script is seldom called by any other path. */
        if (words[0][0] != '/' && tried.predicted != FATE_UNSANDBOXED)
            finding->severity = SEVERITY_NOTE;
        return;
    }
    const char *copy = audit_printf(audit, "/unlisted/%s", words[0]);
    if (slash || !*words[0] || ruleset_pins_admit(audit->rules, copy))
        return;
    struct example tried =
        audit_try(audit, replaced(audit, words, 0, audit_printf(audit, "./%s", words[0])));
    if (!fate_escapes(tried.predicted, rule))
        return;
    struct finding *finding = audit_report(
        audit, HAZARD_PATH_BOUND, &rule->origin, tried,
        "host_executable also narrows this rule: a link to %s elsewhere escapes it", words[0]);
    finding->severity = tried.predicted == FATE_UNSANDBOXED ? SEVERITY_WARNING : SEVERITY_NOTE;
    finding->fix =
        "list every installed path of the program, and count on the sandbox for the rest";
}

/* Every restriction has this hole, so it is a warning only if no sandbox stands behind it. */
static void report_hole(audit *audit, enum hazard hazard, const struct prefix_rule *rule,
                        struct example tried, const char *message)
{
    struct finding *finding = audit_report(audit, hazard, &rule->origin, tried, "%s", message);
    if (tried.predicted == FATE_UNSANDBOXED) {
        finding->severity = SEVERITY_WARNING;
        finding->fix = HAZARD_ASK_ABOUT_WRAPPERS;
    }
}

static void check_disguises(audit *audit, const struct prefix_rule *rule, const char *command,
                            const struct disguises *disguises)
{
    for (size_t i = 0; i < disguises->count; i++) {
        struct example tried =
            audit_try(audit, disguise_apply(audit, disguises->order[i], command));
        if (tried.predicted >= FATE_SANDBOXED)
            return report_hole(audit, HAZARD_HIDDEN_COMMAND, rule, tried,
                               "Codex does not apply this rule behind a redirection, variable, "
                               "subshell or wrapper");
    }
}

static void check_removal(audit *audit, const struct prefix_rule *rule, const char *command)
{
    static const char *const prefixes[] = { "\\", "command ", "echo example | xargs " };
    struct example loosest = NO_EXAMPLE;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        keep_looser(audit, &loosest,
                    audit_printf(audit, "%s%s%s example", prefixes[i], command,
                                 rule->length == 1 ? " -rf" : ""));
    if (loosest.predicted >= FATE_SANDBOXED)
        report_hole(audit, HAZARD_REMOVAL_UNNOTICED, rule, loosest,
                    "in this spelling Codex sees neither the rule nor a dangerous command");
}

void check_restriction(audit *audit, const struct prefix_rule *rule,
                       const struct disguises *disguises)
{
    g_autofree const char **words = spelling_first(rule);
    const char *command = spelling_command(audit, words, SIZE_MAX);
    check_file_guard(audit, rule, words);
    check_path(audit, rule, words);
    /* The holes that every rule has do not matter beside a plainer one. */
    if (check_flag(audit, rule, words) || check_operand(audit, rule, words))
        return;
    check_global_option(audit, rule, words);
    if (shell_is_rm(words[0]))
        check_removal(audit, rule, command);
    else
        check_disguises(audit, rule, command, disguises);
}
