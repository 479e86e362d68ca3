#include "core/rules/host.h"

#include <string.h>

#include "base/error.h"

const char *const NETWORK_PROTOCOL_NAMES[] = {
    "http", "https", "socks5_tcp", "socks5_udp", "https_connect", "http-connect", NULL,
};

/* Unicode's White_Space, which has two more members than GLib's. */
static bool is_space(const char *character)
{
    gunichar c = g_utf8_get_char_validated(character, -1);
    return g_unichar_validate(c) && (g_unichar_isspace(c) || c == '\v' || c == 0x85);
}

const char *rules_skip_space(const char *text)
{
    while (is_space(text))
        text = g_utf8_next_char(text);
    return text;
}

static char *trim(const char *text)
{
    text = rules_skip_space(text);
    const char *end = text + strlen(text);
    for (const char *last; (last = g_utf8_find_prev_char(text, end)) && is_space(last);)
        end = last;
    return g_strndup(text, end - text);
}

static bool is_port(const char *suffix)
{
    return suffix[0] == ':' && suffix[1] && !suffix[1 + strspn(suffix + 1, G_CSET_DIGITS)];
}

/* Cuts in place. NULL if brackets are not closed, or are followed by anything but a port. */
static char *without_port(char *host)
{
    if (host[0] == '[') {
        char *end = strchr(host, ']');
        if (!end || (end[1] && !is_port(end + 1)))
            return NULL;
        *end = '\0';
        return host + 1;
    }
    char *colon = strchr(host, ':');
    if (colon && colon > host && is_port(colon))
        *colon = '\0';
    return host;
}

static const char *host_fault(const char *host)
{
    if (!*host)
        return "is empty; name one host";
    if (strchr(host, '*'))
        return "has a wildcard; write one rule for each host";
    for (; *host; host++) {
        if (is_space(host))
            return "has white space in it; name one host";
    }
    return NULL;
}

char *network_host_normalise(const char *written, GError **error)
{
    g_autofree char *trimmed = trim(written);
    if (strpbrk(trimmed, "/?#")) {
        error_set(error, "the host '%s' looks like a URL; leave out the scheme and path", written);
        return NULL;
    }
    char *name = without_port(trimmed);
    if (!name) {
        error_set(error, "the host '%s' is malformed; write [ADDRESS] or [ADDRESS]:PORT", written);
        return NULL;
    }
    for (size_t length = strlen(name); length > 0 && name[length - 1] == '.';)
        name[--length] = '\0';
    g_autofree char *host = trim(name);
    const char *fault = host_fault(host);
    if (fault)
        error_set(error, "the host '%s' %s", written, fault);
    return fault ? NULL : g_ascii_strdown(host, -1);
}
