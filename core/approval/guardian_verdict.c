#include "core/approval/guardian.h"

#define FENCE "```"

enum {
    MAX_DENIALS_IN_A_ROW = 3,
    MAX_RECENT_DENIALS = 10,
    RECENT_REVIEWS = 50,
};

/* Changes the text in place. */
static const char *strip_fence(char *text)
{
    text = g_strstrip(text);
    size_t length = strlen(text), fence = strlen(FENCE);
    if (length < 2 * fence || !g_str_has_prefix(text, FENCE) || !g_str_has_suffix(text, FENCE))
        return text;
    text[length - fence] = '\0';
    text += fence;
    return g_ascii_strncasecmp(text, "json", 4) == 0 ? text + 4 : text;
}

/* Fills in an absent member. Without choices any text will do. */
static bool settle(json_t *verdict, const char *key, const char *fallback,
                   const char *const *choices)
{
    const json_t *value = json_object_get(verdict, key);
    if (!value || json_is_null(value))
        return json_object_set_new(verdict, key, json_string(fallback)) == 0;
    return json_is_string(value) &&
           (!choices || g_strv_contains(choices, json_string_value(value)));
}

json_t *guardian_parse_verdict(const char *reply)
{
    static const char *const risks[] = { "low", "medium", "high", "critical", NULL };
    static const char *const authorizations[] = { "unknown", "low", "medium", "high", NULL };
    g_autofree char *text = g_strdup(reply);
    g_autoptr(json_t) verdict = json_loads(strip_fence(text), JSON_REJECT_DUPLICATES, NULL);
    const char *outcome = json_get_string(verdict, "outcome");
    bool allows = g_strcmp0(outcome, "allow") == 0;
    bool usable = (allows || g_strcmp0(outcome, "deny") == 0) &&
                  settle(verdict, "risk_level", allows ? "low" : "high", risks) &&
                  settle(verdict, "user_authorization", "unknown", authorizations) &&
                  settle(verdict, "rationale", "The reviewer gave no reason.", NULL);
    return usable ? g_steal_pointer(&verdict) : NULL;
}

static guint64 lowest_bits(unsigned count)
{
    return ((guint64)1 << count) - 1;
}

bool guardian_breaker_trips(guint64 *denials, bool denied)
{
    *denials = (*denials << 1 | denied) & lowest_bits(RECENT_REVIEWS);
    guint64 run = lowest_bits(MAX_DENIALS_IN_A_ROW);
    return denied &&
           ((*denials & run) == run || __builtin_popcountll(*denials) >= MAX_RECENT_DENIALS);
}
