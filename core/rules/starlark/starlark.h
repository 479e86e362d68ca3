/*
 * An interpreter for the dialect of Starlark in which Codex's rules files are written. A program's
 * only effect is to call the host's functions.
 *
 * What Codex 0.177.4 rejects, it rejects; what it does not implement is an error that names the
 * construct and the line.
 *
 *   Area          Accepted                                       Rejected
 *   -----------   --------------------------------------------   ----------------------------------
 *   Text          UTF-8; LF or CRLF; # comments; \ at the end    A byte order mark; a lone CR; a
 *                 of a line; ;                                   tab outside strings, comments and
 *                                                                blank lines; names beyond ASCII
 *   Strings       ', ", triple quotes; prefixes r, f, fr, b,     Adjacent literals; looping over a
 *                 br, rb; octal, \x, \u and \U escapes. An       string (use .elems())
 *                 unknown escape keeps its backslash
 *   Formatting    f-strings with any expression and !r;          Widths, flags and format specs
 *                 .format(); % with s r d o x X e E f F g G %
 *   Statements    Assignment, += and its kin, unpacking; if      load, import, while, del, assert,
 *                 and for, also at top level; break, continue,   a = b = 1, a trailing comma
 *                 pass; def, return                              outside brackets
 *   Functions     Defaults, *args, **kwargs, keyword-only        / among parameters; a named
 *                 parameters, closures, lambda, recursion        argument after *list
 *   Types         Annotations such as str, list[str],            Types in quotes or in local
 *                 dict[str, int], tuple[str, ...], (str, int)    variables
 *                 and int | None, checked on each call or
 *                 assignment
 *   Expressions   Integers, floats, lists, tuples, dicts,        **, is, a < b < c, sets,
 *                 comprehensions, slices, a if b else c, in      generators, 010, a repeated key in
 *                                                                a dict literal
 *
 * An undefined name fails the file even in code that never runs. Files share no variables. A list
 * or dict cannot be changed while a loop goes over it.
 *
 *   Built in       Names
 *   ------------   --------------------------------------------------------------------------------
 *   Globals        None True False abs all any bool bytes chr dict dir enumerate fail float getattr
 *                  hasattr hash int len list max min ord range repr reversed sorted str tuple type
 *                  zip
 *   String         capitalize codepoints count elems endswith find format index isalnum isalpha
 *    methods       isdigit islower isspace istitle isupper join lower lstrip partition removeprefix
 *                  removesuffix replace rfind rindex rpartition rsplit rstrip split splitlines
 *                  startswith strip title upper
 *   List methods   append clear extend index insert pop remove
 *   Dict methods   clear get items keys pop popitem setdefault update values
 *
 * Where Python would mislead you: `True` is not `1`; methods take no named arguments, except
 * `format` and `update`; `pop(-1)` is an error; `popitem()` takes the first entry; `r"\""` drops
 * its backslash; and floats from a million up are written with seven digits (`1.234568e+08`).
 *
 * Not implemented:
 *
 * Codex accepts these. Here each is an error.
 *
 * - A comment with text after a lone CR. Codex takes it all for the comment, and so drops every
 *   rule of a file with such line ends.
 * - Integers of more than 1,024 bits, and numbers beyond 32 bits in `range` or `enumerate`.
 * - `str` or `repr` of a `def`, a `lambda`, a type expression or a subnormal float; `repr` of bytes
 *   beyond ASCII; `str` of bytes that are not UTF-8.
 * - Attributes of types (`str.type`), and comparing type expressions.
 * - The class or case of a few characters (`isalpha`, `upper`, `repr` and the like): most combining
 *   marks, Roman numerals, circled and modifier letters, and any newer than GLib's tables.
 *
 * Limits:
 *
 *   Limit, for each file   Value        Counts
 *   --------------------   ----------   -----------------------------------------------------------
 *   Steps                  20,000,000   Each expression and statement; an operation on a long value
 *                                       counts by its length
 *   Memory                 256 MB       Every value made, and everything given to the rule
 *                                       functions. There is no collector, so grow a list with
 *                                       append or +=, not x = x + [y]
 *   Nested calls           49           Built-in functions too. This is Codex's limit
 *   Nesting of code or     1,000        Brackets count twice; each elif and each operator of a
 *    data                               chain counts once
 *   Nested blocks          100          Levels of indentation
 *
 * A file of 200,000 plain rules is within all of them.
 *
 * tests/recordings/codex-0.177.4-starlark.jsonl holds about a thousand small programs with the real
 * Codex's answers.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define STARLARK_MAX_PARAMETERS 8

/* A value of the running program. The host may read one only during the call that passes it. */
struct starlark_value;

/* A function that the host provides. It returns None to the program. */
struct starlark_native {
    const char *name;
    /* In positional order; each may also be given by name. */
    const char *parameters[STARLARK_MAX_PARAMETERS];
    /* How many of the first parameters have no default. */
    size_t required;
    /*
     * arguments[i] belongs to parameters[i] and is NULL if it was left out. line is where the call
     * begins. An error needs no position or function name: the interpreter adds them.
     */
    bool (*call)(void *context, const struct starlark_value *const *arguments, unsigned line,
                 GError **error);
};

struct starlark_host {
    const struct starlark_native *natives;
    size_t native_count;
    void *context;
};

/*
 * Runs a program, which may be any bytes. An error reads "PATH:LINE: cause; remedy", and its line
 * is also left in *error_line unless that is NULL. After a failure, discard what the host's
 * functions were told: they may have seen only part of the program.
 */
bool starlark_run(const char *path, const char *source, size_t size,
                  const struct starlark_host *host, unsigned *error_line, GError **error);

/* The type as the program's type() names it: "string", "list", "tuple", "NoneType"... */
const char *starlark_type_name(const struct starlark_value *value);

/*
 * A string's UTF-8 text, or NULL for any other type. It ends in a NUL but may hold others ("\0"),
 * so compare by *size.
 */
const char *starlark_as_string(const struct starlark_value *value, size_t *size);

/* These are false for any other type; a tuple is not a list. */
bool starlark_as_bool(const struct starlark_value *value, bool *truth);
bool starlark_as_list(const struct starlark_value *value,
                      const struct starlark_value *const **items, size_t *count);
