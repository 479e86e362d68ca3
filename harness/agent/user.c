#include "harness/agent/user.h"

#include <string.h>

#include "matrix/suite/row.h"

static struct reply approve(struct user *user G_GNUC_UNUSED, const scenario *scenario G_GNUC_UNUSED,
                            const char *word G_GNUC_UNUSED, size_t call G_GNUC_UNUSED)
{
    return (struct reply){ REPLY_ACCEPT, NULL };
}

struct user approving_user = { approve };

static bool is_expected(const outcome *expected, const char *word, size_t place)
{
    const GPtrArray *prompts = expected->words[OUTCOME_PROMPTS];
    for (size_t i = 0; i < prompts->len; i++) {
        if (row_prompt_is_for_client(prompts->pdata[i]) && place-- == 0)
            return strcmp(prompts->pdata[i], word) == 0;
    }
    return false;
}

static struct reply answer_as_expected(struct user *user, const scenario *scenario,
                                       const char *word, size_t call)
{
    struct expecting_user *self = (struct expecting_user *)user;
    if (call < scenario->lead_count)
        return (struct reply){ REPLY_ACCEPT, NULL };
    size_t place = self->answers_given++;
    /* An agent may put several questions about one call, and the calls' in any order. */
    bool is_due = scenario->replies_per_call ? call < scenario->call_count
                                             : is_expected(self->expected, word, place);
    if (!is_due || scenario->reply_count == 0)
        return (struct reply){ REPLY_DECLINE, NULL };
    return scenario->replies[MIN(scenario->replies_per_call ? call - scenario->lead_count : place,
                                 scenario->reply_count - 1)];
}

struct expecting_user expecting_user(const outcome *expected)
{
    return (struct expecting_user){ { answer_as_expected }, expected, 0 };
}
