#include "core/shell/walk.h"

#include <stdint.h>
#include <string.h>

#include "base/words.h"
#include "core/shell/plain.h"
#include "core/shell/removal.h"
#include "core/shell/wrappers.h"

enum {
    GUESSES_MAX_DEPTH = 3
};

struct walk {
    size_t *budget;
    shell_visitor *visit;
    void *data;
    size_t command;
    bool saw_unknown_program;
    bool gave_up;
    unsigned guess_depth;
};

/* Where a command stands in relation to the outer script. */
struct place {
    unsigned depth;
    size_t reach;
    bool is_nested; /* in a nested script, where reach grows no more */
    enum dialect dialect;
    const struct shell_input *input;
};

static void walk_argv(struct walk *walk, const char *const *argv, struct place place);

static void report(struct walk *walk, enum sighting_kind kind, const char *const *argv,
                   size_t reach, bool is_guess)
{
    walk->visit(&(struct sighting){ kind, argv, is_guess, false, walk->command, reach },
                walk->data);
}

static void give_up(struct walk *walk)
{
    walk->gave_up = true;
    report(walk, SIGHTING_TOO_DEEP, (const char *const[]){ NULL }, SIZE_MAX, true);
}

static bool spend_on(struct walk *walk, const char *const *words)
{
    size_t bytes = 0;
    for (; *words; words++)
        bytes += strlen(*words) + 1;
    return shell_budget_spend(walk->budget, bytes);
}

/* The words as they are if every unquoted expansion is empty; NULL if there is none. */
static GStrv without_optional(const char *const *words)
{
    const char *const *marked = words;
    while (*marked && !strchr(*marked, SHELL_OPTIONAL))
        marked++;
    if (!*marked)
        return NULL;
    GPtrArray *kept = g_ptr_array_new();
    for (; *words; words++) {
        char *copy = g_strdup(*words), *end = copy;
        for (const char *c = *words; *c; c++) {
            if (*c != SHELL_OPTIONAL)
                *end++ = *c;
        }
        *end = '\0';
        if (*copy || !**words)
            g_ptr_array_add(kept, copy);
        else
            g_free(copy);
    }
    g_ptr_array_add(kept, NULL);
    return (GStrv)g_ptr_array_free(kept, FALSE);
}

/* What it leads to may be in doubt again, but only so often. */
static void walk_guessed(struct walk *walk, const char *const *words, size_t reach)
{
    if (walk->guess_depth == GUESSES_MAX_DEPTH)
        return;
    walk->guess_depth++;
    walk_argv(walk, words, (struct place){ .depth = 1, .reach = reach, .is_nested = true });
    walk->guess_depth--;
}

static void guess_in_words(struct walk *walk, const char *const *words, size_t reach)
{
    const char *const *removal = NULL;
    for (; *words; words++) {
        report(walk, SIGHTING_COMMAND, words, reach, true);
        /* Its global options stand before the subcommand that a rule names. */
        if (strcmp(shell_base_name(*words), "git") == 0 && words[1] && words[1][0] == '-')
            walk_guessed(walk, words, reach);
        if (shell_is_rm(*words)) {
            removal = words;
        } else if (strcmp(*words, "--") == 0) {
            removal = NULL;
        } else if (removal && shell_is_force_option(*words)) {
            report(walk, SIGHTING_FORCED_REMOVAL, removal, reach, true);
            removal = NULL;
        }
    }
}

static void guess_without_quotes(struct walk *walk, const char *text, size_t reach)
{
    g_autofree char *bare = g_malloc(strlen(text) + 1);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = bare, *end = bare;; text++) {
        bool ends_command = strchr("\n;&|()`", *text);
        if (text[0] == '\\' && text[1] == '\n') {
            text++;
        } else if (ends_command || strchr(" \t\r<>{},", *text)) {
            if (end > word) {
                *end++ = '\0';
                g_ptr_array_add(words, word);
            }
            word = end;
        } else if (!strchr("\\'\"", *text) && !(*text == '$' && strchr("'\"", text[1]))) {
            *end++ = *text;
        }
        if (ends_command) {
            g_ptr_array_add(words, NULL);
            guess_in_words(walk, (const char *const *)words->pdata, reach);
            g_ptr_array_set_size(words, 0);
        }
        if (!*text)
            return;
    }
}

/* After some errors bash goes on with the next line, so each is also read as a script of its own.
 */
static void guess_in_lines(struct walk *walk, const char *text, size_t reach)
{
    for (const char *end; *text && !walk->gave_up; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\n");
        g_autofree char *line = g_strndup(text, (size_t)(end - text));
        g_autoptr(shell_script) script = shell_script_parse(line, walk->budget);
        for (size_t i = 0; i < script->commands->len; i++) {
            const struct shell_command *command = script->commands->pdata[i];
            g_auto(GStrv) shortened = without_optional(command->words);
            const char *const *words = shortened ? (const char *const *)shortened : command->words;
            guess_in_words(walk, words, reach);
            walk_guessed(walk, words, reach);
        }
    }
}

/* For text that could not be read: no quote is trusted to protect anything, and any may be $'...'.
 */
static void guess_in_text(struct walk *walk, const char *text, size_t reach)
{
    guess_in_lines(walk, text, reach);
    guess_without_quotes(walk, text, reach);
    if (!strchr(text, '$') || !strchr(text, '\\'))
        return;
    g_autoptr(GString) decoded = g_string_new(NULL);
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "'");
        shell_append_unescaped(decoded, text, end);
        g_string_append_c(decoded, '\'');
    }
    guess_without_quotes(walk, decoded->str, reach);
}

static void guess_in_argv(struct walk *walk, const char *const *argv, size_t reach)
{
    /* As they stand, for words with blanks in them; then as text, for the scripts among them. */
    guess_in_words(walk, argv, reach);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *argv; argv++) {
        const char *equals = **argv == '-' ? strchr(*argv, '=') : NULL;
        g_string_append_printf(text, "%s ", equals ? equals + 1 : *argv);
    }
    guess_in_text(walk, text->str, reach);
}

static void walk_parsed(struct walk *walk, const char *text, const struct shell_script *script,
                        struct place place)
{
    for (size_t i = 0; i < script->commands->len; i++) {
        const struct shell_command *command = script->commands->pdata[i];
        struct place own = place;
        if (command->input)
            own.input = command->input;
        if (!place.is_nested)
            walk->command = i;
        walk_argv(walk, command->words, own);
        g_auto(GStrv) shortened = without_optional(command->words);
        if (shortened)
            walk_argv(walk, (const char *const *)shortened, own);
    }
    if (script->syntax == SYNTAX_TOO_COMPLEX)
        give_up(walk);
    else if (script->syntax > (place.dialect == DIALECT_BASH ? SYNTAX_BASH_ONLY : SYNTAX_PORTABLE))
        guess_in_text(walk, text, place.reach);
}

bool shell_script_is_as_split(const struct shell_script *script, const GPtrArray *segments)
{
    if (!segments || script->syntax != SYNTAX_PORTABLE || script->commands->len != segments->len)
        return false;
    for (size_t i = 0; i < segments->len; i++) {
        const struct shell_command *command = script->commands->pdata[i];
        if (!g_strv_equal(command->words, segments->pdata[i]))
            return false;
    }
    return true;
}

static void walk_nested(struct walk *walk, const char *text, struct place place)
{
    g_autoptr(shell_script) script = shell_script_parse(text, walk->budget);
    g_autoptr(GPtrArray) segments = shell_split_plain(text);
    if (!shell_script_is_as_split(script, segments))
        report(walk, SIGHTING_OPAQUE_SCRIPT, (const char *const[]){ text, NULL }, place.reach,
               false);
    place.is_nested = true;
    walk_parsed(walk, text, script, place);
}

/* What echo or printf prints, near enough to find the commands in it. */
static char *printed_text(const char *const *words, bool decodes)
{
    bool is_printf = strcmp(shell_base_name(*words++), "printf") == 0;
    while (*words && (*words)[0] == '-')
        words++;
    GString *text = g_string_new(NULL);
    const char *between = is_printf && *words && g_str_has_prefix(*words, "%s\\n") ? "\n" : " ";
    for (; *words; words++) {
        if (decodes)
            shell_append_unescaped(text, *words, *words + strlen(*words));
        else
            g_string_append(text, *words);
        if (is_printf && g_str_has_prefix(text->str, "%"))
            g_string_truncate(text, 0);
        g_string_append(text, between);
    }
    return g_string_free(text, FALSE);
}

static void walk_input(struct walk *walk, struct place place)
{
    const struct shell_input *input = g_steal_pointer(&place.input);
    while (input && input->producer && shell_budget_spend(walk->budget, 1) &&
           words_contain("cat tee", shell_base_name(input->producer->words[0])))
        input = input->producer->input;
    place.reach = SIZE_MAX;
    if (input && input->text) {
        walk_nested(walk, input->text, place);
    } else if (input && input->producer &&
               words_contain("echo printf", shell_base_name(input->producer->words[0])) &&
               spend_on(walk, input->producer->words)) {
        /* Whether escapes are decoded depends on the shell, the options and the format. */
        g_autofree char *decoded = printed_text(input->producer->words, true);
        g_autofree char *literal = printed_text(input->producer->words, false);
        walk_nested(walk, decoded, place);
        if (strcmp(literal, decoded) != 0)
            walk_nested(walk, literal, place);
    }
}

static void walk_script_argument(struct walk *walk, const char *const *argv,
                                 const struct wrapped *wrapped, struct place place)
{
    bool saw_before = walk->saw_unknown_program;
    walk->saw_unknown_program = false;
    walk_nested(walk, wrapped->script, place);
    /* sh -c 'exec "$@"' sh COMMAND, or sh -c '"$0" "$@"' COMMAND */
    if (walk->saw_unknown_program && argv[wrapped->end]) {
        place.is_nested = true;
        place.reach = SIZE_MAX;
        walk_argv(walk, argv + wrapped->end, place);
        walk_argv(walk, argv + wrapped->end + 1, place);
    }
    walk->saw_unknown_program |= saw_before;
}

static void walk_wrapped(struct walk *walk, const char *const *argv, const struct wrapped *wrapped,
                         struct place place)
{
    place.depth++;
    if (!place.is_nested)
        place.reach += wrapped->kind == WRAPPED_UNCLEAR ? wrapped->end - 1 : wrapped->start;
    if (wrapped->dialect != DIALECT_INHERITED)
        place.dialect = wrapped->dialect;
    switch (wrapped->kind) {
    case WRAPPED_COMMAND: {
        size_t count = wrapped->end - wrapped->start;
        g_autofree const char **inner = g_new0(const char *, count + 1);
        walk_argv(walk, memcpy(inner, argv + wrapped->start, count * sizeof *inner), place);
        break;
    }
    case WRAPPED_SUBCOMMAND: {
        g_autofree const char **bare = g_memdup2(
            argv + wrapped->start - 1, (wrapped->end - wrapped->start + 2) * sizeof *bare);
        bare[0] = argv[0];
        walk->visit(
            &(struct sighting){ SIGHTING_COMMAND, bare, false, true, walk->command, place.reach },
            walk->data);
        break;
    }
    case WRAPPED_SCRIPT:
        walk_script_argument(walk, argv, wrapped, place);
        break;
    case WRAPPED_INPUT:
        walk_input(walk, place);
        break;
    case WRAPPED_UNCLEAR:
        guess_in_argv(walk, argv + wrapped->start, place.reach);
        break;
    }
}

static void walk_argv(struct walk *walk, const char *const *argv, struct place place)
{
    if (!argv[0] || (walk->gave_up && place.depth > 0))
        return;
    report(walk, SIGHTING_COMMAND, argv, place.reach, false);
    if (shell_is_forced_removal(argv))
        report(walk, SIGHTING_FORCED_REMOVAL, argv, place.reach, false);
    if (place.depth == SHELL_MAX_WRAPPERS + 1)
        report(walk, SIGHTING_TOO_DEEP, argv, place.reach, false);
    walk->saw_unknown_program |= argv[0][0] == SHELL_UNKNOWN || argv[0][0] == SHELL_OPTIONAL;

    g_autoptr(GArray) found = shell_unwrap(argv);
    if (!found)
        return;
    if (place.depth == SHELL_MAX_WALK_DEPTH || !spend_on(walk, argv))
        give_up(walk);
    for (size_t i = 0; i < found->len && !walk->gave_up; i++)
        walk_wrapped(walk, argv, &g_array_index(found, struct wrapped, i), place);
}

void shell_walk(const char *shell, const char *text, const struct shell_script *script,
                size_t *budget, shell_visitor *visit, void *data)
{
    struct walk walk = { .budget = budget, .visit = visit, .data = data };
    bool is_bash = strcmp(shell_base_name(shell), "bash") == 0;
    walk_parsed(&walk, text, script,
                (struct place){ .reach = 1, .dialect = is_bash ? DIALECT_BASH : DIALECT_OTHER });
    if (*budget == 0 && !walk.gave_up)
        give_up(&walk);
    if (walk.gave_up)
        guess_in_text(&walk, text, SIZE_MAX);
}
