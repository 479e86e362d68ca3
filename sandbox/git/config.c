#include "sandbox/git/config.h"

#include <string.h>

#include "base/file.h"

static const char NAME_CHARACTERS[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-";

static char *take_name(const char **at)
{
    size_t length = strspn(*at, NAME_CHARACTERS);
    *at += length;
    return g_ascii_strdown(*at - length, (gssize)length);
}

/* A quoted subsection may hold a bracket. */
static const char *after_header(const char *at)
{
    for (bool quoted = false; *at && *at != '\n'; at++) {
        if (*at == ']' && !quoted)
            return at + 1;
        quoted ^= *at == '"';
        at += at[0] == '\\' && at[1];
    }
    return at;
}

static char *take_value(const char **text)
{
    GString *value = g_string_new(NULL);
    const char *at = *text + strspn(*text, " \t");
    size_t kept = 0; /* blanks at the end count only inside quotes */
    for (bool quoted = false; *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
        bool is_blank = !quoted && g_ascii_isspace(*at);
        if (*at == '"') {
            quoted = !quoted;
        } else if (*at != '\\' || !at[1]) {
            g_string_append_c(value, *at);
        } else if (*++at == '\r' && at[1] == '\n') {
            at++;
        } else if (*at != '\n') {
            g_string_append_c(value, *at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
        }
        if (!is_blank)
            kept = value->len;
    }
    *text = at;
    return g_string_free(g_string_truncate(value, kept), false);
}

void git_config_parse(const char *text, git_setting_visitor *visit, void *data)
{
    g_autofree char *section = g_strdup("");
    for (const char *at = file_skip_bom(text); *(at += strspn(at, " \t\r\n"));) {
        if (*at == '[') {
            at++;
            g_free(section);
            section = take_name(&at);
            at = after_header(at);
            continue;
        }
        g_autofree char *key = take_name(&at);
        at += strspn(at, " \t");
        if (*at == '=') {
            at++;
            g_autofree char *value = take_value(&at);
            visit(section, key, value, data);
        }
        at += strcspn(at, "\n");
    }
}
