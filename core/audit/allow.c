/* Allow rules that free more than they seem to. */
#include "base/words.h"
#include "core/audit/programs.h"
#include "core/audit/spelling.h"
#include "core/shell/wrappers.h"

/* A rule that spells out more than this is about one command, even if flags can be added to it. */
#define MAX_OPEN_WORDS 3

struct freedom {
    const struct capability *capability;
    const char *program;
    size_t position;    /* of the program in the pattern */
    const char *second; /* the word after it, if the capability needs one */
};

static const char *alternative_among(const char *const *alternatives, const char *words)
{
    while (*alternatives && !words_contain(words, *alternatives))
        alternatives++;
    return *alternatives;
}

static const char *second_word_for(const struct capability *capability,
                                   const char *const *alternatives)
{
    bool excludes = g_str_has_prefix(capability->second_words, ALL_BUT);
    while (*alternatives && words_contain(capability->second_words, *alternatives) == excludes)
        alternatives++;
    return *alternatives;
}

static bool grants(const struct prefix_rule *rule, struct freedom *freedom)
{
    const struct capability *capability = freedom->capability;
    size_t given = rule->length - freedom->position - 1;
    if (given == 0)
        return true;
    const char *const *seconds = rule->pattern[freedom->position + 1];
    if (given == 1 && !seconds[1] && words_contain("--version --help -V version", seconds[0]))
        return false;
    if (!capability->second_words)
        return capability->survives_arguments;
    freedom->second = second_word_for(capability, seconds);
    return freedom->second && (given == 1 || capability->survives_arguments);
}

/* The gravest thing that any of the programs at that position can do under the rule. */
static struct freedom freedom_at(const struct prefix_rule *rule, size_t position)
{
    struct freedom gravest = { 0 };
    for (const char *const *program = rule->pattern[position]; *program; program++) {
        g_autofree char *family = program_family(*program);
        for (const struct capability *row = capabilities;
             row->programs && row != gravest.capability; row++) {
            struct freedom freedom = { row, *program, position, NULL };
            if (words_contain(row->programs, family) && grants(rule, &freedom)) {
                gravest = freedom;
                break;
            }
        }
    }
    return gravest;
}

static bool is_launcher_argument(const char *word)
{
    return is_flag(word) || g_ascii_isdigit(word[0]) || strchr(word, '=');
}

/* Looks through launchers: `sudo -n` frees anything, and `uv run python` what `python` does. */
static struct freedom find_freedom(const struct prefix_rule *rule)
{
    static const struct capability launcher = { "", NULL, HAZARD_ALLOW_INTERPRETER, "id", false };
    struct freedom found = { 0 };
    for (size_t position = 0;;) {
        struct freedom here = freedom_at(rule, position);
        if (here.capability && (!found.capability || here.capability < found.capability))
            found = here;
        const char *program = rule->pattern[position][0];
        g_autofree char *family = program_family(program);
        size_t next = position + 1;
        if (next < rule->length &&
            words_contain("uv poetry pipenv pdm npm pnpm yarn bundle", family) &&
            words_contain("run exec", rule->pattern[next][0]) && next + 1 < rule->length)
            next++;
        else if (next == rule->length || !words_contain(PROGRAMS_LAUNCHERS, family))
            return found;
        size_t arguments = next;
        while (next < rule->length && is_launcher_argument(rule->pattern[next][0]))
            next++;
        if (next == rule->length)
            return words_contain("-v -V --version --help", rule->pattern[arguments][0])
                       ? found
                       : (struct freedom){ &launcher, program, position, NULL };
        position = next;
    }
}

static const char *freed_command(audit *audit, const struct prefix_rule *rule,
                                 const struct freedom *freedom)
{
    g_autofree const char **words = spelling_first(rule);
    const struct capability *capability = freedom->capability;
    words[freedom->position] = freedom->program;
    if (freedom->second)
        words[freedom->position + 1] = freedom->second;
    g_autoptr(GString) command = g_string_new(spelling_command(audit, words, SIZE_MAX));
    if (capability->second_words && !freedom->second)
        g_string_append_printf(command, " %.*s", (int)strcspn(capability->second_words, " "),
                               capability->second_words);
    if (freedom->position + 1 == rule->length && strcmp(freedom->program, "timeout") == 0)
        g_string_append(command, " 9");
    return audit_printf(audit, "%s%s%s", command->str, *capability->arguments ? " " : "",
                        capability->arguments);
}

static const char *consequence(enum hazard hazard)
{
    switch (hazard) {
    case HAZARD_ALLOW_INTERPRETER:
        return "can do almost anything";
    case HAZARD_ALLOW_REMOVAL:
        return "can remove any file of yours";
    case HAZARD_ALLOW_CAN_WRITE:
        return "can write anywhere or run other programs";
    case HAZARD_ALLOW_PROJECT_CODE:
        return "runs code that the model can edit";
    default:
        return "needs no rule to read";
    }
}

/* Codex matches a script that it cannot split as [shell, -lc, script]. */
static bool check_shell(audit *audit, const struct prefix_rule *rule)
{
    if (rule->length > 2 || !alternative_among(rule->pattern[0], "bash " AUDIT_SHELL))
        return false;
    struct example tried = audit_try(audit, "id >../example");
    if (tried.predicted != FATE_UNSANDBOXED ||
        (rule->length == 2 && !alternative_among(rule->pattern[1], "-c -lc")))
        return false;
    audit_report(audit, HAZARD_ALLOW_INTERPRETER, &rule->origin, tried,
                 "an allow for bash frees every script that Codex cannot split, even one that "
                 "never names bash");
    return true;
}

static bool check_freedom(audit *audit, const struct prefix_rule *rule)
{
    static const struct capability script = { "", NULL, HAZARD_ALLOW_PROJECT_CODE, "", true };
    struct freedom freedom = find_freedom(rule);
    const char *program = rule->pattern[0][0];
    if (!freedom.capability && program[0] != '/' && strchr(program, '/'))
        freedom = (struct freedom){ &script, program, 0, NULL };
    if (!freedom.capability)
        return false;
    enum hazard hazard = freedom.capability->hazard;
    bool is_one_off = rule_is_one_off(rule);
    if (is_one_off && hazards[hazard].severity == SEVERITY_NOTE)
        return false;
    struct example tried = audit_try(audit, freed_command(audit, rule, &freedom));
    if (tried.predicted < FATE_SANDBOXED)
        return false;
    struct finding *finding =
        audit_report(audit, hazard, &rule->origin, tried,
                     "%s %s, and an allow rule lifts both the question and the sandbox",
                     freedom.program, consequence(hazard));
    if (is_one_off)
        finding->example =
            audit_printf(audit, "%s %s", rule_abridged(audit, rule), freedom.capability->arguments);
    if (freedom.capability->survives_arguments && (is_one_off || rule->length > MAX_OPEN_WORDS))
        finding->severity = MIN(finding->severity + 1, SEVERITY_NOTE);
    if (tried.predicted == FATE_SANDBOXED) {
        finding->severity = SEVERITY_NOTE;
        finding->message =
            audit_printf(audit, "%s %s; only the profile's deny entries keep it in the sandbox",
                         freedom.program, consequence(hazard));
    }
    return finding->severity == SEVERITY_ERROR;
}

/* Codex stops at the rules for a path as written, and does not look behind a wrapper. */
static bool check_hidden_rule(audit *audit, const struct prefix_rule *rule)
{
    g_autofree const char **words = spelling_first(rule);
    g_autoptr(GArray) wrapped = shell_unwrap(words);
    if (!wrapped && !strchr(words[0], '/'))
        return false;
    struct example tried = audit_try(audit, spelling_command(audit, words, SIZE_MAX));
    const struct prefix_rule *hidden = tried.overlooked;
    if (!hidden || hidden->origin.through_symlink)
        return false;
    struct finding *finding =
        audit_report(audit, HAZARD_ALLOW_HIDES_RULE, &rule->origin, tried,
                     "Codex applies this rule, and not the %s rule at %s:%u",
                     decision_name(hidden->decision), hidden->origin.path, hidden->origin.line);
    if (rule_is_one_off(rule))
        finding->example = rule_abridged(audit, rule);
    return true;
}

bool check_allow(audit *audit, const struct prefix_rule *rule)
{
    if (audit->config->ignore_allow_rules)
        return true;
    if (check_shell(audit, rule) || check_hidden_rule(audit, rule) || check_freedom(audit, rule))
        return true;
    if (!rule_is_one_off(rule))
        return false;
    audit_report(audit, HAZARD_SAVED_COMMAND, &rule->origin, NO_EXAMPLE,
                 "this looks like one saved command; such rules pile up, and can hold private "
                 "paths and values")
        ->example = rule_abridged(audit, rule);
    return true;
}

/* Once for each program, at its first rule. All get the same fix, and so become one finding. */
void check_allow_paths(audit *audit, const GPtrArray *allow_rules)
{
    g_autoptr(GHashTable) reported = g_hash_table_new(g_str_hash, g_str_equal);
    const char *fix = NULL;
    for (size_t i = 0; profile_confines(audit->config->profile) && i < allow_rules->len; i++) {
        const struct prefix_rule *rule = allow_rules->pdata[i];
        g_autofree const char **words = spelling_first(rule);
        for (const char *const *program = rule->pattern[0]; *program; program++) {
            if (strchr(*program, '/') || words_contain(PROGRAMS_BUILTINS, *program) ||
                g_hash_table_contains(reported, *program))
                continue;
            words[0] = audit_printf(audit, "./%s", *program);
            struct example tried = audit_try(audit, spelling_command(audit, words, SIZE_MAX));
            if (tried.predicted != FATE_UNSANDBOXED)
                continue;
            g_hash_table_add(reported, (char *)*program);
            if (!fix)
                fix = audit_printf(audit,
                                   "pin each program to its real path, as in "
                                   "host_executable(\"%s\", [\"/usr/bin/%s\"])",
                                   *program, *program);
            audit_report(audit, HAZARD_ALLOW_ANY_PATH, &rule->origin, tried,
                         "any file named %s inherits this rule, even one that the model writes",
                         *program)
                ->fix = fix;
        }
    }
}
