#include "tests/unit/core/shell_samples.h"

#include <string.h>

GRand *sample_random(void)
{
    const char *seed = g_getenv("PERMATRIX_SEED");
    return g_rand_new_with_seed(seed ? (guint32)g_ascii_strtoull(seed, NULL, 10) : 1);
}

static void append_escaping(GString *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

static void append_quoted(GRand *random, GString *out, const char *text)
{
    int way = g_rand_int_range(random, 0, 6);
    if (way <= 2 && *text && !strchr(text, '\n')) {
        append_escaping(out, text,
                        way == 0 ? " '\"\\$`*#{},;()&|<>[]~\tprm-" : " '\"\\$`*#{},;()&|<>[]~\t");
    } else if (way <= 3) {
        g_autofree char *quoted = g_shell_quote(text);
        g_string_append(out, quoted);
    } else if (way == 4) {
        g_string_append_c(out, '"');
        append_escaping(out, text, "\"\\$`");
        g_string_append_c(out, '"');
    } else {
        g_string_append(out, "$'");
        for (; *text; text++)
            g_string_append_printf(out, g_rand_boolean(random) ? "\\x%02x" : "\\%03o",
                                   (guchar)*text);
        g_string_append_c(out, '\'');
    }
}

char *sample_spelling(GRand *random, const char *const *words)
{
    static const char *const gaps[] = { " ", " ", " ", "\t", " \\\n", " 2>&1 " };
    GString *out = g_string_new(NULL);
    for (size_t i = 0; words[i]; i++) {
        const char *cut = g_utf8_offset_to_pointer(
            words[i], g_rand_int_range(random, 0, (int)g_utf8_strlen(words[i], -1) + 1));
        g_autofree char *head = g_strndup(words[i], cut - words[i]);
        g_string_append(out, i > 0 ? SAMPLE(random, gaps) : "");
        append_quoted(random, out, head);
        if (*cut)
            append_quoted(random,
                          g_string_append(out, g_rand_int_range(random, 0, 9) ? "" : "\\\n"), cut);
    }
    return g_string_free(out, FALSE);
}

/* "@" is the script as it is, "%" as one quoted word, and "^" as the text between backquotes. */
static const char *const FRAMES[] = {
    "(\n@\n)",
    "{ @\n}",
    "true && @",
    "false || @",
    ": ; @",
    "# '\n@",
    "{ @\n} &\nwait",
    "if @\nthen :; fi",
    "if false; then :; elif :; then @\nelse :; fi",
    "for i in 1; do @\ndone",
    "for ((i = 0; i < 1; i++)) { @\n}",
    "until @\n:; do :; done",
    "case a in (b|c) :;; a) @\n;& esac",
    "f() { @\n}; f",
    "function g { @\n}; g",
    ": $(\n@\n)",
    ": \"$(\n@\n)\"",
    ": `^`",
    "x=$(\n@\n)",
    "x=(a $(\n@\n))",
    ": ${u:-$(\n@\n)}",
    ": \"${u:-\"$(\n@\n)\"}\"",
    "[[ -z $(\n@\n) && a =~ (a|#) ]]",
    "cat <(\n@\n)",
    ": <<<\"$(\n@\n)\"",
    ": <<'E O'\n' $(\nE O\n@",
    "! { @\n}",
    ":; time { @\n}",
    ": | { @\n}",
    "eval %",
    "bash -c %",
    "bash -o pipefail -uc % name",
    "env -u X A=1 bash -c %",
    "nice -n 1 timeout -s KILL 60 bash -c %",
    "command bash -c -- %",
    "(trap % EXIT)",
    "echo | xargs -n1 bash -c %",
    "stdbuf -oL setsid -w bash -c %",
    "bash <<<%",
    "cat <<<% | bash -s",
};

char *sample_nesting(GRand *random, const char *command, int depth)
{
    if (depth == 0 || g_rand_int_range(random, 0, 8) == 0)
        return g_strdup(command);
    g_autofree char *inner = sample_nesting(random, command, depth - 1);
    GString *out = g_string_new(NULL);
    for (const char *c = SAMPLE(random, FRAMES); *c; c++) {
        if (*c == '@')
            g_string_append(out, inner);
        else if (*c == '%')
            append_quoted(random, out, inner);
        else if (*c == '^')
            append_escaping(out, inner, "\\`$");
        else
            g_string_append_c(out, *c);
    }
    return g_string_free(out, FALSE);
}

static void append_jumble(GRand *random, GString *out, int depth)
{
    static const char *const bits[] = {
        "p",     "q",    " p",  " q",   "p ",  "q ",    " ",    " ",     "\n",      "\n",
        ";",     "; ",   "&&",  "||",   "|",   "&",     "\\",   "\\\n",  "\\\\",    "'",
        "\"",    "`",    "\\'", "\\\"", "\\`", "$",     "#",    " #",    "=",       "x=",
        "x+=",   "{",    "}",   ",",    "(",   ")",     "[",    "]",     "<",       ">",
        ">&-",   "2>&1", "&>",  "<<<",  "<<E", "<<'E'", "<<-E", "\nE\n", "\n\tE\n", "! ",
        "time ", "$x",   "$#",  "$$",   "\r",  "..",    "-",
    };
    static const char *const pairs[][2] = {
        { "'", "'" },
        { "\"", "\"" },
        { "`", "`" },
        { "$'", "'" },
        { "$\"", "\"" },
        { "$(", ")" },
        { "(", ")" },
        { "$((", "))" },
        { "((", "))" },
        { "${x:-", "}" },
        { "\"${x:-", "}\"" },
        { "${x#", "}" },
        { "$[", "]" },
        { "{", "}" },
        { "{p,", "}" },
        { "{ ", ";}" },
        { "<(", ")" },
        { "x=(", ")" },
        { "x[", "]=" },
        { "[[ ", " ]]" },
        { "[[ p =~ ", " ]]" },
        { "<<E\n", "\nE\n" },
        { "case p in p)", ";;esac" },
        { "if ", ";then q;fi" },
        { "$(p ", ")" },
    };
    for (int count = g_rand_int_range(random, 1, 6); count > 0; count--) {
        if (depth == 0 || g_rand_int_range(random, 0, 4) > 0) {
            g_string_append(out, SAMPLE(random, bits));
            continue;
        }
        const char *const *pair = SAMPLE(random, pairs);
        append_jumble(random, g_string_append(out, pair[0]), depth - 1);
        g_string_append(out, pair[1]);
    }
}

char *sample_jumble(GRand *random)
{
    GString *out = g_string_new(g_rand_boolean(random) ? "p " : " ");
    append_jumble(random, out, 2);
    return g_string_free(g_string_append(out, g_rand_boolean(random) ? "\nq q" : ""), FALSE);
}

char *sample_nearly_plain(GRand *random)
{
    static const char *const bits[] = {
        "p",  "q",  " p", " q", " ",    " ",    "\n",    ";",       "&&",     "||",    "|", "\\\n",
        "\r", "\t", "\v", "\f", "1",    "-",    "=",     "+",       ":",      "@",     "%", "!",
        ",",  "é",  "_",  "''", "\"\"", "'\\'", "\" \"", "\"\\n\"", "\"\n\"", "\"!\"",
    };
    GString *out = g_string_new("p");
    for (int count = g_rand_int_range(random, 1, 8); count > 0; count--)
        g_string_append(out, SAMPLE(random, bits));
    return g_string_free(out, FALSE);
}
