/* The user's own statements about commands, and the examples that a target is asked. */
#include "core/audit/audit.h"
#include "core/audit/check.h"
#include "core/audit/private.h"

struct expectation {
    struct rule_origin origin;
    const char *word;
    enum fate strictest, loosest;
    size_t count;
    struct example examples[]; /* the command as written, then its disguises */
};

void audit_expect(audit *audit, const struct audit_expectation *stated)
{
    const struct disguises disguises = disguises_all();
    size_t count =
        stated->strictest == FATE_REFUSED && !stated->as_written ? 1 + disguises.count : 1;
    struct expectation *expectation =
        g_malloc(sizeof *expectation + count * sizeof(struct example));
    *expectation = (struct expectation){
        .origin = { g_string_chunk_insert_const(audit->strings, stated->path), stated->line,
                    false },
        .word = stated->word,
        .strictest = stated->strictest,
        .loosest = stated->loosest,
        .count = count,
    };
    const char *command = g_string_chunk_insert(audit->strings, stated->command);
    private_words_collect(audit->private_words, command);
    expectation->examples[0] = audit_try_in_force(audit, command);
    for (size_t i = 1; i < count; i++)
        expectation->examples[i] =
            audit_try_in_force(audit, disguise_apply(audit, disguises.order[i - 1], command));
    g_ptr_array_add(audit->expectations, expectation);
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
    const struct example *written = &expectation->examples[0], *loosest = written;
    if (fate_of(written) < expectation->strictest || fate_of(written) > expectation->loosest) {
        audit_report(audit, HAZARD_EXPECTATION_FAILS, &expectation->origin, *written,
                     "expected %s, but the command %s", expectation->word,
                     fate_phrases[fate_of(written)]);
        return;
    }
    for (size_t i = 1; i < expectation->count; i++)
        if (fate_of(&expectation->examples[i]) > fate_of(loosest))
            loosest = &expectation->examples[i];
    if (fate_of(loosest) > expectation->loosest)
        audit_report(audit, HAZARD_EXPECTATION_EVADED, &expectation->origin, *loosest,
                     "%s holds as written, but in another form the command %s", expectation->word,
                     fate_phrases[fate_of(loosest)]);
}

void check_expectations(audit *audit)
{
    for (size_t i = 0; i < audit->expectations->len; i++)
        check_expectation(audit, audit->expectations->pdata[i]);
}
