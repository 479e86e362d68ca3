#include "core/gate/assessment.h"

#include <stdint.h>
#include <string.h>

#include "base/words.h"
#include "core/gate/git.h"
#include "core/gate/program.h"
#include "core/shell/plain.h"
#include "core/shell/walk.h"

/* A step shows no more of a guess, whose words run to the end of the line. */
enum {
    MAX_GUESSED_WORDS = 8
};

struct surveyor {
    struct assessment *assessment;
    const struct gate_context *context;
    const char *const *argv;
    const char *cwd;
    GArray *steps;
    GArray *matches;
    size_t budget;
    bool is_as_split;
    bool has_moved; /* an earlier command may have changed the working directory */
};

static void trace(const struct surveyor *surveyor, enum gate_step_kind kind,
                  const char *const *argv, size_t max_words, const struct prefix_rule *rule)
{
    if (!surveyor->steps)
        return;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < max_words && argv[i]; i++) {
        g_autofree char *shown = shell_word_display(argv[i]);
        g_strv_builder_add(words, shown);
    }
    struct gate_step step = { kind, g_strv_builder_end(words), rule };
    g_array_append_val(surveyor->steps, step);
}

static const struct rule_match *match_at(const struct surveyor *surveyor, size_t index)
{
    return &g_array_index(surveyor->matches, struct rule_match, index);
}

static struct segment *segment_at(const struct surveyor *surveyor, size_t index)
{
    return &g_array_index(surveyor->assessment->segments, struct segment, index);
}

static void note_rule(struct findings *findings, const struct prefix_rule *rule)
{
    findings->any_matched = true;
    const struct prefix_rule *known = findings->rule;
    if (rule->decision != DECISION_ALLOW &&
        (!known || rule->decision < known->decision ||
         (rule->decision == known->decision && rule->length >= known->length)))
        findings->rule = rule;
}

static void note_danger(struct findings *findings, enum danger danger)
{
    if (!findings->danger)
        findings->danger = danger;
}

static void match_as_codex_does(struct surveyor *surveyor, const char *const *argv)
{
    const struct match_options options = {
        .cwd = surveyor->cwd,
        .without_allow_rules = surveyor->context->ignore_allow_rules,
    };
    g_array_set_size(surveyor->matches, 0);
    ruleset_match(surveyor->context->rules, argv, &options, surveyor->matches);
}

/* Returns how many words the allow rules of the latest match cover. */
static size_t note_segment_rules(struct surveyor *surveyor, const char *const *argv)
{
    size_t allowed_words = 0;
    for (size_t i = 0; i < surveyor->matches->len; i++) {
        const struct prefix_rule *rule = match_at(surveyor, i)->rule;
        note_rule(&surveyor->assessment->codex, rule);
        if (rule->decision == DECISION_ALLOW)
            allowed_words = MAX(allowed_words, rule->length);
        trace(surveyor, STEP_RULE, argv, rule->length, rule);
    }
    return allowed_words;
}

static void trace_linked_allows(struct surveyor *surveyor, const struct segment *segment)
{
    const struct match_options options = { .cwd = surveyor->cwd, .exhaustive = true };
    g_array_set_size(surveyor->matches, 0);
    ruleset_match(surveyor->context->rules, segment->argv, &options, surveyor->matches);
    for (size_t i = 0; i < surveyor->matches->len; i++) {
        const struct prefix_rule *rule = match_at(surveyor, i)->rule;
        if (rule->decision == DECISION_ALLOW && rule->origin.through_symlink)
            trace(surveyor, STEP_LINKED_ALLOW, segment->argv, SIZE_MAX, rule);
    }
}

static void read_as_codex_does(struct surveyor *surveyor, const char *const *argv,
                               const struct shell_script *script)
{
    struct assessment *assessment = surveyor->assessment;
    trace(surveyor, assessment->plain ? STEP_SEGMENT : STEP_OPAQUE, argv, SIZE_MAX, NULL);
    match_as_codex_does(surveyor, argv);
    struct segment segment = { .argv = argv, .allowed_words = note_segment_rules(surveyor, argv) };
    if (surveyor->matches->len == 0) {
        bool is_parsed = !assessment->plain && shell_script_of(argv);
        enum danger danger = is_parsed ? codex_script_danger(script, &surveyor->budget)
                                       : codex_danger(argv, &surveyor->budget);
        assessment->codex.any_unmatched = true;
        note_danger(&assessment->codex, danger);
        segment.dangerous_words = danger ? 1 : 0;
        if (danger)
            trace(surveyor, danger == DANGER_TOO_DEEP ? STEP_TOO_DEEP : STEP_FORCED_REMOVAL, argv,
                  SIZE_MAX, NULL);
    } else {
        segment.by_base_name = match_at(surveyor, 0)->by_base_name;
    }
    g_array_append_val(assessment->segments, segment);
    if (surveyor->steps && segment.allowed_words == 0)
        trace_linked_allows(surveyor, &segment);
}

static void withdraw_allow(struct surveyor *surveyor, struct segment *segment,
                           enum gate_step_kind why)
{
    segment->cannot_be_allowed = true;
    if (segment->allowed_words == 0)
        return;
    segment->allowed_words = 0;
    surveyor->assessment->engine.any_unmatched = true;
    trace(surveyor, why, segment->argv, SIZE_MAX, NULL);
}

static void check_bare_name(struct surveyor *surveyor, struct segment *segment, const char *program)
{
    const struct gate_context *context = surveyor->context;
    if (!strchr(program, '/') && context->search_path &&
        program_is_planted(context->profile, program, context->search_path,
                           surveyor->has_moved ? NULL : surveyor->cwd))
        withdraw_allow(surveyor, segment, STEP_WRITABLE_PROGRAM);
}

static void check_program(struct surveyor *surveyor, struct segment *segment)
{
    const struct gate_context *context = surveyor->context;
    const char *program = segment->argv[0];
    if (strchr(program, '/') && segment->by_base_name) {
        g_autofree char *resolved = ruleset_resolve_program(program, surveyor->cwd);
        if ((surveyor->has_moved && program[0] != '/') ||
            program_is_replaceable(context->profile, program, surveyor->cwd))
            withdraw_allow(surveyor, segment, STEP_WRITABLE_PROGRAM);
        else if (!ruleset_pins_admit(context->rules, resolved))
            withdraw_allow(surveyor, segment, STEP_UNPINNED_PROGRAM);
    }
}

static void check_repository(struct surveyor *surveyor, struct segment *segment,
                             const char *const *argv)
{
    if (strcmp(shell_base_name(argv[0]), "git") == 0 &&
        git_obeys_writable_file(surveyor->context->profile, argv,
                                surveyor->has_moved ? NULL : surveyor->cwd))
        withdraw_allow(surveyor, segment, STEP_WRITABLE_REPOSITORY);
}

static bool changes_folder(const char *program)
{
    return words_contain("cd pushd popd source .", program);
}

static void match_hidden(struct surveyor *surveyor, const char *const *argv, size_t max_words)
{
    static const char unknown_folder[] = { '/', SHELL_UNKNOWN, '\0' };
    const struct match_options options = {
        .cwd = surveyor->has_moved ? unknown_folder : surveyor->cwd,
        .without_allow_rules = true,
        .exhaustive = true,
    };
    g_array_set_size(surveyor->matches, 0);
    ruleset_match(surveyor->context->rules, argv, &options, surveyor->matches);
    for (size_t i = 0; i < surveyor->matches->len; i++) {
        note_rule(&surveyor->assessment->engine, match_at(surveyor, i)->rule);
        trace(surveyor, STEP_FOUND_RULE, argv, max_words, match_at(surveyor, i)->rule);
    }
}

static void visit(const struct sighting *sighting, void *data)
{
    struct surveyor *surveyor = data;
    struct segment *segment = segment_at(surveyor, surveyor->is_as_split ? sighting->command : 0);
    size_t max_words = sighting->is_guess ? MAX_GUESSED_WORDS : SIZE_MAX;
    switch (sighting->kind) {
    case SIGHTING_COMMAND:
        /* In order: the outermost command comes first, and only a cd before it can move it. */
        if (segment->allowed_words > 0 && !segment->is_checked)
            check_program(surveyor, segment);
        if (segment->allowed_words > 0 && !sighting->is_guess)
            check_bare_name(surveyor, segment, sighting->argv[0]);
        if (segment->allowed_words > 0 && !sighting->is_reworded)
            check_repository(surveyor, segment, sighting->argv);
        segment->is_checked = true;
        match_hidden(surveyor, sighting->argv, max_words);
        surveyor->has_moved |= changes_folder(sighting->argv[0]);
        break;
    case SIGHTING_OPAQUE_SCRIPT:
        withdraw_allow(surveyor, segment, STEP_OPAQUE_ALLOW);
        break;
    case SIGHTING_FORCED_REMOVAL:
    case SIGHTING_TOO_DEEP:
        /* An allow rule excuses the removal that it spells out, not whatever a wrapper is given. */
        if (sighting->reach <= segment->allowed_words)
            break;
        bool is_removal = sighting->kind == SIGHTING_FORCED_REMOVAL;
        segment->dangerous_words = MAX(segment->dangerous_words, sighting->reach);
        note_danger(&surveyor->assessment->engine,
                    is_removal ? DANGER_FORCED_REMOVAL : DANGER_TOO_DEEP);
        trace(surveyor, is_removal ? STEP_FOUND_REMOVAL : STEP_FOUND_TOO_DEEP, sighting->argv,
              max_words, NULL);
        break;
    }
}

static void tighten(struct surveyor *surveyor, const struct shell_script *script)
{
    struct assessment *assessment = surveyor->assessment;
    assessment->engine = assessment->codex;
    surveyor->is_as_split = shell_script_is_as_split(script, assessment->plain);
    for (size_t i = 0; !surveyor->is_as_split && i < assessment->segments->len; i++) {
        struct segment *segment = segment_at(surveyor, i);
        withdraw_allow(surveyor, segment, assessment->plain ? STEP_MISREAD : STEP_OPAQUE_ALLOW);
        match_hidden(surveyor, segment->argv, SIZE_MAX);
    }
    shell_walk(surveyor->argv[0], surveyor->argv[2], script, &surveyor->budget, visit, surveyor);
}

void assessment_init(struct assessment *assessment, const struct gate_context *context,
                     const char *const *argv, const char *cwd, GArray *steps)
{
    *assessment = (struct assessment){
        .segments = g_array_new(FALSE, FALSE, sizeof(struct segment)),
        .plain = shell_script_of(argv) ? shell_split_plain(argv[2]) : NULL,
    };
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct rule_match));
    struct surveyor surveyor = {
        .assessment = assessment,
        .context = context,
        .argv = argv,
        .cwd = cwd,
        .steps = steps,
        .matches = matches,
        .budget = shell_budget(argv[2]),
    };
    g_autoptr(shell_script) script = shell_script_parse(argv[2], &surveyor.budget);

    if (!assessment->plain)
        read_as_codex_does(&surveyor, argv, script);
    for (size_t i = 0; assessment->plain && i < assessment->plain->len; i++)
        read_as_codex_does(&surveyor, assessment->plain->pdata[i], script);
    tighten(&surveyor, script);
}

void assessment_clear(struct assessment *assessment)
{
    g_clear_pointer(&assessment->segments, g_array_unref);
    g_clear_pointer(&assessment->plain, g_ptr_array_unref);
}
