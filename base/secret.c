#include "base/secret.h"

#include <glib.h>

#define MARK "[secret]"

/* clang-format off */
#define SECRET_NAME \
    "(?i:token|secret|passw(?:or)?d|passphrase|pwd|(?:api|access|private|account)[-_]?key" \
    "|[-_]key|[-_]pass|[-_]pat|auth|credentials?|signature|cookie)"
/* Quoted or not; but not a variable, a path, another flag or a switch. */
#define VALUE \
    "(?![\"']?(?:[$<{/~.-]|(?i:true|false|none)\\b))" \
    "(?:\"[^\"]{3,}+\"|'[^']{3,}+'|[\"']?(?:[^\\s\"'&;)]|\\)(?=\\S)){3,}+)"
#define LATER_WORD "\\b[^;|&\\n]{0,200}?\\s[\"']?"

/* A match is the secret alone; \K drops what leads up to it. */
static const char FORMS[] =
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?s:.*)"
    /* Tokens with their issuer's prefix. */
    "|\\b(?:gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|xox[abeprs]-)[\\w.+/=-]{8,}+"
    "|\\b(?:AIza|ya29\\.|eyJ|dop_v1_|hvs\\.)[\\w.+/=-]{8,}+"
    "|\\b(?:sk-|npm_|hf_|pypi-)(?=[\\w-]{0,60}[0-9A-Z])[\\w-]{16,}+"
    "|\\bA[KS]IA[0-9A-Z]{12,}+"
    /* In a URL. */
    "|://[^\\s/:@]{0,100}+:\\K(?!\\$)[^\\s/]{1,200}(?=@)"
    "|://\\K\\w{20,200}+(?=@)"
    "|hooks\\.slack\\.com/services/\\K\\S++";

static const char CONTEXTS[] =
    /* After a name: a header, NAME=value, --name value, or `set some.name value`. */
    "(?i:authorization:\\s*+(?:bearer|basic|token)?+\\s*+|\\bbearer\\s++)\\K" VALUE
    "|" SECRET_NAME "\\\\?[\"']?(?:=|: |:(?![a-z:-]++(?![\\w])))\\\\?\\K" VALUE
    "|\\s[\"']?--?[\\w-]{0,30}?" SECRET_NAME "[\"']?\\s++\\K(?=[\"']|\\S{6})" VALUE
    "|\\sset\\s[\\w./:-]{1,60}?[_.]" SECRET_NAME "\\s++\\K" VALUE
    /* After the short flag of a known program. */
    "|\\b(?:curl|wget|http)" LATER_WORD "(?:-u|--user)[\\s=]*+[\"']?[^\\s:]{0,100}+:\\K" VALUE
    "|\\b(?:mysql\\w{0,8}|mariadb)" LATER_WORD "-p\\K" VALUE
    "|\\b(?:sshpass|login|mongo\\w{0,8})" LATER_WORD "-p\\s*+\\K" VALUE
    "|\\bredis-cli" LATER_WORD "-a\\s++\\K" VALUE
    /* A long run of mixed case with digits throughout, which no name or hexadecimal hash is. */
    "|\\b(?=[A-Za-z0-9]{24})(?=[a-z0-9]*+[A-Z])(?=[A-Z0-9]*+[a-z])"
    "(?=(?:[A-Za-z]*+[0-9]++){3})[A-Za-z0-9]++";
/* clang-format on */

static const GRegex *secrets(bool by_form_alone)
{
    static GRegex *compiled[2];
    if (!compiled[by_form_alone]) {
        g_autofree char *pattern = g_strjoin("|", FORMS, by_form_alone ? NULL : CONTEXTS, NULL);
        compiled[by_form_alone] = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    }
    return compiled[by_form_alone];
}

static bool matches_or_fails(const GRegex *regex, const char *text, size_t size)
{
    g_autoptr(GError) error = NULL;
    return g_regex_match_full(regex, text, (gssize)size, 0, 0, NULL, &error) || error;
}

bool secret_is_in(const char *text)
{
    return matches_or_fails(secrets(false), text, strlen(text));
}

bool secret_form_is_in(const char *text, size_t size)
{
    return matches_or_fails(secrets(true), text, size);
}

char *secret_redact(const char *text)
{
    char *redacted = g_regex_replace_literal(secrets(false), text, -1, 0, MARK, 0, NULL);
    return redacted ? redacted : g_strdup(MARK);
}
