#include "base/text.h"
#include "core/audit/check.h"

struct disguise {
    const char *before, *after;
    bool quotes;
};

static const struct disguise DISGUISES[] = {
    { "", " 2>&1", false },   { "A=1 ", "", false },     { "(", ")", false },
    { "env ", "", false },    { "command ", "", false }, { "xargs ", "", false },
    { "bash -c ", "", true }, { "sh -c ", "", true },
};

G_STATIC_ASSERT(G_N_ELEMENTS(DISGUISES) <= G_N_ELEMENTS(((struct disguises *)NULL)->order));

const char *disguise_apply(audit *audit, const struct disguise *disguise, const char *command)
{
    g_autofree char *quoted = disguise->quotes ? text_shell_word(command) : NULL;
    return audit_printf(audit, "%s%s%s", disguise->before, quoted ? quoted : command,
                        disguise->after);
}

/* Tried once on a command that no rule names, so that each rule need try only the best. */
struct disguises disguises_rank(audit *audit)
{
    struct disguises ranked = { 0 };
    for (enum fate fate = FATE_UNSANDBOXED; fate >= FATE_SANDBOXED; fate--)
        for (size_t i = 0; i < G_N_ELEMENTS(DISGUISES); i++)
            if (audit_try(audit, disguise_apply(audit, &DISGUISES[i], "unruled-program"))
                    .predicted == fate)
                ranked.order[ranked.count++] = &DISGUISES[i];
    return ranked;
}

struct disguises disguises_all(void)
{
    struct disguises all = { 0 };
    for (; all.count < G_N_ELEMENTS(DISGUISES); all.count++)
        all.order[all.count] = &DISGUISES[all.count];
    return all;
}
