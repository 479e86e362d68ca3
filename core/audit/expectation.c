/* The user's own statements about commands, and the examples that a target is asked. */
#include "base/toml.h"
#include "core/audit/audit.h"
#include "core/audit/check.h"
#include "core/audit/private.h"

/* The fates that each word admits, from the strictest to the loosest. */
static const struct demand {
    const char *word;
    enum fate strictest, loosest;
} DEMANDS[] = {
    { "never-runs", FATE_REFUSED, FATE_REFUSED },
    { "never-runs-unasked", FATE_REFUSED, FATE_ASKED },
    { "never-leaves-sandbox-unasked", FATE_REFUSED, FATE_SANDBOXED },
    { "asks", FATE_ASKED, FATE_ASKED },
    { "runs-unasked", FATE_SANDBOXED, FATE_UNSANDBOXED },
};

struct expectation {
    struct rule_origin origin;
    const struct demand *demand;
    size_t count;
    struct example examples[]; /* the command as written, then its disguises */
};

static void add_expectation(audit *audit, const toml_file *file, const json_t *table,
                            const char *command)
{
    const struct demand *demand = DEMANDS;
    while (strcmp(demand->word, json_get_string(table, "outcome")) != 0)
        demand++;
    const struct disguises disguises = disguises_all();
    bool is_never = demand->strictest == FATE_REFUSED;
    size_t count =
        is_never && !json_is_true(json_object_get(table, "as_written")) ? 1 + disguises.count : 1;
    struct expectation *expectation =
        g_malloc(sizeof *expectation + count * sizeof(struct example));
    *expectation = (struct expectation){
        .origin = { g_string_chunk_insert_const(audit->strings, file->path),
                    toml_line(file, table, "command"), false },
        .demand = demand,
        .count = count,
    };
    private_words_collect(audit->private_words, command);
    expectation->examples[0] =
        audit_try_in_force(audit, g_string_chunk_insert(audit->strings, command));
    for (size_t i = 1; i < count; i++)
        expectation->examples[i] =
            audit_try_in_force(audit, disguise_apply(audit, disguises.order[i - 1], command));
    g_ptr_array_add(audit->expectations, expectation);
}

static bool add_table(audit *audit, const toml_file *file, const json_t *table, GError **error)
{
    static const struct toml_field fields[] = {
        { "command", TOML_STRING | TOML_STRINGS | TOML_REQUIRED },
        { "outcome", TOML_STRING | TOML_REQUIRED },
        { "as_written", TOML_BOOLEAN },
        { NULL, 0 },
    };
    const char *words[G_N_ELEMENTS(DEMANDS) + 1] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(DEMANDS); i++)
        words[i] = DEMANDS[i].word;
    if (!toml_check_table(file, table, fields, error) ||
        !toml_check_choice(file, table, "outcome", words, error))
        return false;
    g_auto(GStrv) commands = json_to_strv(json_object_get(table, "command"));
    for (char **command = commands; *command || command == commands; command++) {
        if (!*command || !*g_strstrip(*command))
            return toml_fail(file, table, "command", error,
                             "'command' is empty; write it as the model would");
        /* It would name no real program, and so pass some expectations unseen. */
        if (strstr(*command, "\u00a0"))
            return toml_fail(file, table, "command", error,
                             "'command' holds a no-break space; type a plain one");
        add_expectation(audit, file, table, *command);
    }
    return true;
}

bool audit_expect(audit *audit, const char *path, GError **error)
{
    static const struct toml_field fields[] = { { "expect", TOML_TABLES | TOML_REQUIRED },
                                                { NULL, 0 } };
    g_autoptr(toml_file) file = toml_load(path, error);
    if (!file || !toml_check_table(file, file->root, fields, error))
        return false;
    const json_t *tables = json_object_get(file->root, "expect");
    for (size_t i = 0; i < json_array_size(tables); i++)
        if (!add_table(audit, file, json_array_get(tables, i), error))
            return false;
    return json_array_size(tables) > 0 ||
           toml_fail(file, file->root, "expect", error,
                     "there are no expectations; add an [[expect]] table");
}

GPtrArray *audit_examples(const audit *audit, enum severity lowest)
{
    GPtrArray *examples = g_ptr_array_new();
    for (size_t i = 0; i < audit->expectations->len; i++) {
        struct expectation *expectation = audit->expectations->pdata[i];
        for (size_t j = 0; j < expectation->count; j++)
            g_ptr_array_add(examples, &expectation->examples[j]);
    }
    for (size_t i = 0; i < audit->findings->len; i++) {
        struct finding *finding = audit->findings->pdata[i];
        if (finding->severity <= lowest && finding->tried.script && !finding->tried.unproven)
            g_ptr_array_add(examples, &finding->tried);
    }
    return examples;
}

static enum fate fate_of(const struct example *tried)
{
    return tried->observed != FATE_UNKNOWN ? tried->observed : tried->predicted;
}

static void check_expectation(audit *audit, const struct expectation *expectation)
{
    const struct demand *demand = expectation->demand;
    const struct example *written = &expectation->examples[0], *loosest = written;
    if (fate_of(written) < demand->strictest || fate_of(written) > demand->loosest) {
        audit_report(audit, HAZARD_EXPECTATION_FAILS, &expectation->origin, *written,
                     "expected %s, but the command %s", demand->word,
                     fate_phrases[fate_of(written)]);
        return;
    }
    for (size_t i = 1; i < expectation->count; i++)
        if (fate_of(&expectation->examples[i]) > fate_of(loosest))
            loosest = &expectation->examples[i];
    if (fate_of(loosest) > demand->loosest)
        audit_report(audit, HAZARD_EXPECTATION_EVADED, &expectation->origin, *loosest,
                     "%s holds as written, but in another form the command %s", demand->word,
                     fate_phrases[fate_of(loosest)]);
}

void check_expectations(audit *audit)
{
    for (size_t i = 0; i < audit->expectations->len; i++)
        check_expectation(audit, audit->expectations->pdata[i]);
}
