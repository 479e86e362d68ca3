#include "core/shell/wrappers.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "core/shell/plain.h"
#include "core/shell/script.h"

/* What a wrapper's words mean once its options and operands are over. */
enum tail {
    TAIL_COMMAND,
    TAIL_COMMAND_OR_SHELL, /* with no command it starts a shell */
    TAIL_JOINED_SCRIPT,
    TAIL_UNCLEAR,
};

/*
 * An option is followed by what it takes: ":" a value, "?" a value only if attached, "!" a script,
 * "%" words to put in its place, and "." if it means that nothing runs. The lists need not be
 * complete, because an unlisted option makes every later word suspect.
 */
struct wrapper {
    const char *name;
    const char *short_options, *long_options;
    size_t operands; /* before the command */
    enum tail tail;
    bool takes_assignments;
};

#define MAPFILE_OPTIONS "td:n:O:s:u:c:C!"
#define SU_LONG_OPTIONS                                                                            \
    "command! session-command! login preserve-environment pty shell: group: supp-group: fast"

#define NPX_OPTIONS "yqp:w:c!", "yes no no-install quiet package: workspace: call!"
#define UV_OPTIONS                                                                                 \
    "qvmp:",                                                                                       \
        "quiet frozen locked no-sync isolated module with: from: python: project: extra: group:"

/* Sorted by name. */
static const struct wrapper WRAPPERS[] = {
    { "builtin", "", "", .tail = TAIL_COMMAND },
    { "bunx", "p:", "bun package:", .tail = TAIL_COMMAND },
    { "busybox", "", "", .tail = TAIL_COMMAND },
    { "bwrap", "", "", .tail = TAIL_UNCLEAR },
    { "caffeinate", "dimsut:w:", "", .tail = TAIL_COMMAND },
    { "chronic", "ev", "", .tail = TAIL_COMMAND },
    { "chroot", "", "groups: userspec: skip-chdir", 1, .tail = TAIL_COMMAND_OR_SHELL },
    { "chrt", "", "", .tail = TAIL_UNCLEAR },
    { "command", "pv.V.", "", .tail = TAIL_COMMAND },
    { "compgen", "abcdefgjksuvo:A:G:F:X:P:S:W!C!", "", SIZE_MAX, .tail = TAIL_COMMAND },
    { "coproc", "", "", .tail = TAIL_COMMAND },
    { "coreutils", "", "", .tail = TAIL_UNCLEAR },
    { "csh", "c!f", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "dbus-run-session", "", "config-file:", .tail = TAIL_COMMAND },
    { "doas", "nsu:L.", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "dotenv", "e:v:c:f:", "", .tail = TAIL_COMMAND },
    { "eatmydata", "", "", .tail = TAIL_COMMAND },
    { "env", "i0vu:C:a:P:S%", "ignore-environment null debug unset: chdir: argv0: split-string%",
      .takes_assignments = true },
    { "eval", "", "", .tail = TAIL_JOINED_SCRIPT },
    { "exec", "cla:", "", .tail = TAIL_COMMAND },
    { "fakeroot", "u", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "firejail", "", "", .tail = TAIL_UNCLEAR },
    { "fish", "c!C!ilN", "command! init-command! login", .tail = TAIL_COMMAND_OR_SHELL },
    { "flock", "sexunoFw:E:c!", "shared exclusive nonblock close timeout: wait: command!", 1,
      .tail = TAIL_COMMAND },
    { "gosu", "", "", 1, .tail = TAIL_COMMAND },
    { "ionice", "tc:n:p.", "class: classdata: ignore", .tail = TAIL_COMMAND },
    { "linux32", "", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "linux64", "", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "ltrace", "fce:o:", "", .tail = TAIL_COMMAND },
    { "mapfile", MAPFILE_OPTIONS, "", SIZE_MAX, .tail = TAIL_COMMAND },
    { "nice", "n:0123456789", "adjustment:", .tail = TAIL_COMMAND },
    { "nix-shell", "p", "run! command! pure packages", SIZE_MAX, .tail = TAIL_COMMAND },
    { "nocorrect", "", "", .tail = TAIL_COMMAND },
    { "noglob", "", "", .tail = TAIL_COMMAND },
    { "nohup", "", "", .tail = TAIL_COMMAND },
    { "npx", NPX_OPTIONS, .tail = TAIL_COMMAND },
    { "nsenter", "at:m?u?i?n?p?U?", "all target:", .tail = TAIL_COMMAND_OR_SHELL },
    { "numactl", "lm:N:C:i:", "", .tail = TAIL_COMMAND },
    { "parallel", "", "", .tail = TAIL_UNCLEAR },
    { "pkexec", "", "user: keep-cwd", .tail = TAIL_COMMAND_OR_SHELL },
    { "pnpx", "", "package:", .tail = TAIL_COMMAND },
    { "prlimit", "", "", .tail = TAIL_COMMAND },
    { "readarray", MAPFILE_OPTIONS, "", SIZE_MAX, .tail = TAIL_COMMAND },
    { "repeat", "", "", 1, .tail = TAIL_COMMAND },
    { "runuser", "c!lmpPfs:g:G:", SU_LONG_OPTIONS, SIZE_MAX, .tail = TAIL_COMMAND_OR_SHELL },
    { "script", "aefqc!", "append return flush quiet command!", 1, .tail = TAIL_COMMAND_OR_SHELL },
    { "setarch", "", "", .tail = TAIL_UNCLEAR },
    { "setpriv", "", "no-new-privs clear-groups reuid: regid:", .tail = TAIL_COMMAND },
    { "setsid", "cfw", "ctty fork wait", .tail = TAIL_COMMAND },
    { "sg", "c!", "", 1, .tail = TAIL_JOINED_SCRIPT },
    { "ssh-agent", "csdDa:E:P:t:k.", "", .tail = TAIL_COMMAND },
    { "stdbuf", "i:o:e:", "input: output: error:", .tail = TAIL_COMMAND },
    { "strace", "cfqtTvye:o:s:p:", "", .tail = TAIL_COMMAND },
    { "su", "c!lmpPfs:g:G:", SU_LONG_OPTIONS, SIZE_MAX, .tail = TAIL_COMMAND_OR_SHELL },
    { "sudo", "AbBEHiknPsSC:D:g:p:R:r:t:T:u:l.v.V.K.e.",
      "non-interactive preserve-env set-home login shell stdin background user: group: chdir:", 0,
      TAIL_COMMAND_OR_SHELL, true },
    { "systemd-run", "qtPG", "user scope wait pipe quiet", .tail = TAIL_COMMAND },
    { "taskset", "acp.", "all-tasks cpu-list", 1, .tail = TAIL_COMMAND },
    { "tcsh", "c!f", "", .tail = TAIL_COMMAND_OR_SHELL },
    { "time",
      "apqvf:o:", "append portability quiet verbose format: output:", .tail = TAIL_COMMAND },
    { "timeout", "fpvk:s:", "foreground preserve-status verbose kill-after: signal:", 1,
      .tail = TAIL_COMMAND },
    { "toybox", "", "", .tail = TAIL_COMMAND },
    { "unbuffer", "p", "", .tail = TAIL_COMMAND },
    { "unshare", "cfimnpruCTU", "fork mount net pid user map-root-user",
      .tail = TAIL_COMMAND_OR_SHELL },
    { "uvx", UV_OPTIONS, .tail = TAIL_COMMAND },
    { "valgrind", "qv", "", .tail = TAIL_COMMAND },
    { "watch", "bcegptwd?n:", "interval: differences no-title", .tail = TAIL_JOINED_SCRIPT },
    { "xargs", "0oprtxa:d:E:I:J:L:n:P:s:e?i?l?",
      "null no-run-if-empty verbose replace arg-file: delimiter: max-args: max-procs:",
      .tail = TAIL_COMMAND },
    { "xvfb-run", "an:s:", "auto-servernum", .tail = TAIL_COMMAND },
};

/* Programs that run a command only after certain words, which follow the program's in the name. */
static const struct wrapper LAUNCHERS[] = {
    { "asdf exec", "", "", .tail = TAIL_COMMAND },
    { "bun x", "p:", "bun package:", .tail = TAIL_COMMAND },
    { "bundle exec", "", "keep-file-descriptors", .tail = TAIL_COMMAND },
    { "conda run", "n:p:", "name: prefix: no-capture-output", .tail = TAIL_COMMAND },
    { "direnv exec", "", "", 1, .tail = TAIL_COMMAND },
    { "git bisect run", "", "", .tail = TAIL_COMMAND },
    { "git difftool", "ydt:x!", "no-prompt cached staged tool: extcmd!", SIZE_MAX,
      .tail = TAIL_COMMAND },
    { "git filter-branch", "", "", .tail = TAIL_UNCLEAR },
    { "git rebase", "iqvx!", "interactive continue abort skip root autosquash onto: exec!",
      SIZE_MAX, .tail = TAIL_COMMAND },
    { "git submodule foreach", "q", "recursive quiet", .tail = TAIL_JOINED_SCRIPT },
    { "hatch run", "", "", .tail = TAIL_COMMAND },
    { "mamba run", "n:p:", "name: prefix:", .tail = TAIL_COMMAND },
    { "micromamba run", "n:p:", "name: prefix:", .tail = TAIL_COMMAND },
    { "mise exec", "", "", .tail = TAIL_UNCLEAR },
    { "mise x", "", "", .tail = TAIL_UNCLEAR },
    { "nix develop", "", "", .tail = TAIL_UNCLEAR },
    { "nix shell", "", "", .tail = TAIL_UNCLEAR },
    { "npm exec", NPX_OPTIONS, .tail = TAIL_COMMAND },
    { "npm x", NPX_OPTIONS, .tail = TAIL_COMMAND },
    { "pdm run", "", "", .tail = TAIL_COMMAND },
    { "pipenv run", "", "", .tail = TAIL_COMMAND },
    { "pipx run", "", "spec:", .tail = TAIL_COMMAND },
    { "pixi run", "e:", "environment:", .tail = TAIL_JOINED_SCRIPT },
    { "pnpm dlx", "", "package:", .tail = TAIL_COMMAND },
    { "pnpm exec", "r", "recursive parallel", .tail = TAIL_COMMAND },
    { "poetry run", "", "", .tail = TAIL_COMMAND },
    { "pyenv exec", "", "", .tail = TAIL_COMMAND },
    { "rbenv exec", "", "", .tail = TAIL_COMMAND },
    { "rustup run", "", "install", 1, .tail = TAIL_COMMAND },
    { "uv run", UV_OPTIONS, .tail = TAIL_COMMAND },
    { "uv tool run", UV_OPTIONS, .tail = TAIL_COMMAND },
    { "yarn dlx", "qp:", "package:", .tail = TAIL_COMMAND },
    { "yarn exec", "", "", .tail = TAIL_JOINED_SCRIPT },
};

#define GIT_OPTIONS_WITH_VALUE                                                                     \
    "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source"
#define GIT_COMMAND_KEYS                                                                           \
    "core.editor core.fsmonitor core.pager core.sshcommand diff.external sequence.editor"

#define SHELLS "sh bash rbash dash ash hush zsh ksh ksh93 mksh oksh pdksh posh yash"
#define STANDARD_INPUT_PATHS "/dev/stdin /dev/fd/0 /proc/self/fd/0"

static void wrapped_clear(void *wrapped)
{
    g_free(((struct wrapped *)wrapped)->script);
}

static void add(GArray **found, struct wrapped wrapped)
{
    if (!*found) {
        *found = g_array_new(FALSE, FALSE, sizeof wrapped);
        g_array_set_clear_func(*found, wrapped_clear);
    }
    g_array_append_val(*found, wrapped);
}

static void add_script(GArray **found, char *script, size_t end, enum dialect dialect)
{
    add(found, (struct wrapped){ WRAPPED_SCRIPT, end - 1, end, script, dialect });
}

static void add_words(GArray **found, enum wrapped_kind kind, size_t start, size_t end)
{
    add(found, (struct wrapped){ .kind = kind, .start = start, .end = end });
}

struct option {
    char takes;        /* a mark from the table, ' ' for none, or NUL if the option is unlisted */
    const char *value; /* if attached */
};

static struct option read_long_option(const char *names, const char *word)
{
    size_t length = strcspn(word, "=");
    struct option option = { .value = word[length] ? word + length + 1 : NULL };
    while (*names) {
        size_t listed = strcspn(names, " :!%");
        if (listed == length && strncmp(names, word, length) == 0)
            option.takes = (char)(names[listed] ? names[listed] : ' ');
        names += listed + strspn(names + listed, " :!%");
    }
    return option;
}

static struct option read_short_options(const char *letters, const char *word)
{
    for (; *word; word++) {
        const char *letter = g_ascii_isalnum(*word) ? strchr(letters, *word) : NULL;
        if (!letter)
            return (struct option){ 0 };
        if (g_ascii_ispunct(letter[1]))
            return (struct option){ letter[1], word[1] ? word + 1 : NULL };
    }
    return (struct option){ .takes = ' ' };
}

/* Reads the option at argv[*next]. False if there is nothing more to find after it. */
static bool read_option(const struct wrapper *wrapper, const char *const *argv, size_t count,
                        size_t *next, GArray **found)
{
    size_t start = (*next)++;
    const char *word = argv[start];
    struct option option = word[1] == '-' ? read_long_option(wrapper->long_options, word + 2)
                                          : read_short_options(wrapper->short_options, word + 1);
    if (!option.takes)
        add_words(found, WRAPPED_UNCLEAR, start, count);
    if (!option.takes || option.takes == '.')
        return false;
    if (!option.value && strchr(":!%", option.takes)) {
        if (*next == count)
            return false;
        option.value = argv[(*next)++];
    }
    if (option.takes == '!')
        add_script(found, g_strdup(option.value), *next, DIALECT_OTHER);
    if (option.takes == '%') {
        g_autofree char *rest = text_shell_command(argv + *next);
        GString *script = g_string_new(NULL);
        g_string_printf(script, "%s %s %s", wrapper->name, option.value, rest);
        g_string_replace(script, "\\_", " ", 0);
        add_script(found, g_string_free(script, FALSE), count, DIALECT_OTHER);
    }
    return option.takes != '%';
}

static void unwrap_tail(const struct wrapper *wrapper, const char *const *argv, size_t start,
                        size_t count, GArray **found)
{
    if (start == count) {
        if (wrapper->tail == TAIL_COMMAND_OR_SHELL && !*found)
            add_words(found, WRAPPED_INPUT, count, count);
    } else if (wrapper->tail == TAIL_JOINED_SCRIPT) {
        add_script(found, g_strjoinv(" ", (char **)argv + start), count,
                   strcmp(wrapper->name, "eval") == 0 ? DIALECT_INHERITED : DIALECT_OTHER);
    } else {
        add_words(found, WRAPPED_COMMAND, start, count);
    }
}

static void unwrap_listed(const struct wrapper *wrapper, const char *const *argv, size_t next,
                          size_t count, GArray **found)
{
    size_t operands = wrapper->operands;
    bool has_options = true;
    while (next < count && wrapper->tail != TAIL_UNCLEAR) {
        const char *word = argv[next];
        if (has_options && strcmp(word, "--") == 0) {
            has_options = operands > 0; /* su hands what follows to a shell */
            next++;
        } else if (word[0] == '-' &&
                   (word[1] ? has_options : wrapper->takes_assignments || operands > 0)) {
            if (!read_option(wrapper, argv, count, &next, found))
                return;
        } else if (operands > 0 || (wrapper->takes_assignments && strchr(word, '='))) {
            operands -= operands > 0;
            next++;
        } else {
            break;
        }
    }
    if (wrapper->tail == TAIL_UNCLEAR)
        add_words(found, WRAPPED_UNCLEAR, next, count);
    else
        unwrap_tail(wrapper, argv, next, count, found);
}

static void unwrap_shell(const char *const *argv, size_t count, enum dialect dialect,
                         GArray **found)
{
    bool has_script = false, reads_input = false;
    size_t next = 1;
    while (next < count && (argv[next][0] == '-' || argv[next][0] == '+')) {
        const char *word = argv[next++];
        if (words_contain("- --", word))
            break;
        if (words_contain("--rcfile -rcfile --init-file -init-file --emulate", word)) {
            next++;
        } else if (word[1] != '-' &&
                   !words_contain("-login -noprofile -norc -posix -verbose -noediting -restricted",
                                  word)) {
            has_script |= strchr(word, 'c') != NULL;
            reads_input |= strchr(word, 's') != NULL;
            for (; (word = strpbrk(word, "oO")); word++)
                next++;
        }
    }
    if (has_script && next < count)
        add_script(found, g_strdup(argv[next]), next + 1, dialect);
    else if (reads_input || next >= count || words_contain(STANDARD_INPUT_PATHS, argv[next]))
        add(found, (struct wrapped){ .kind = WRAPPED_INPUT, .dialect = dialect });
}

static void unwrap_find(const char *const *argv, size_t count, GArray **found)
{
    for (size_t i = 1; i < count; i++) {
        if (!words_contain("-exec -execdir -ok -okdir", argv[i]))
            continue;
        /* As the value of a test, "-name -exec", it starts nothing. */
        while (i + 1 < count && argv[i + 1][0] == '-' &&
               !words_contain("-exec -execdir -ok -okdir", argv[i + 1]))
            i++;
        if (i + 1 == count || argv[i + 1][0] == '-')
            continue;
        size_t start = ++i;
        while (i < count && strcmp(argv[i], ";") != 0 &&
               (strcmp(argv[i], "+") != 0 || strcmp(argv[i - 1], "{}") != 0))
            i++;
        add_words(found, WRAPPED_COMMAND, start, i);
    }
}

static void unwrap_builtin(const char *name, const char *const *argv, size_t count, GArray **found)
{
    size_t first = strcmp(argv[1], "--") == 0 ? 2 : 1;
    if (first == count)
        return;
    if (strcmp(name, "trap") == 0) {
        if (first == 2 || argv[first][0] != '-')
            add_script(found, g_strdup(argv[first]), first + 1, DIALECT_INHERITED);
    } else if (strcmp(name, "alias") == 0) {
        for (size_t i = first; i < count; i++) {
            const char *equals = strchr(argv[i], '=');
            if (equals)
                add_script(found, g_strdup(equals + 1), i + 1, DIALECT_INHERITED);
        }
    } else if (words_contain(STANDARD_INPUT_PATHS, argv[first])) {
        add(found, (struct wrapped){ .kind = WRAPPED_INPUT, .dialect = DIALECT_INHERITED });
    }
}

/* The index after the launcher's own words, or 0. Any word after an option may be its value. */
static size_t after_launcher(const char *words, const char *const *argv)
{
    size_t next = 1;
    for (; *words && argv[next]; next++) {
        size_t length = strcspn(words + 1, " ");
        if (strncmp(argv[next], words + 1, length) == 0 && !argv[next][length])
            words += 1 + length;
        else if (argv[next][0] != '-' && argv[next - 1][0] != '-')
            return 0;
    }
    return *words ? 0 : next;
}

static void unwrap_launcher(const char *name, const char *const *argv, size_t count, GArray **found)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < G_N_ELEMENTS(LAUNCHERS); i++) {
        const char *words = LAUNCHERS[i].name;
        if (words[0] != name[0] || strncmp(words, name, length) != 0 || words[length] != ' ')
            continue;
        size_t next = after_launcher(words + length, argv);
        if (next > 0)
            unwrap_listed(&LAUNCHERS[i], argv, next, count, found);
    }
}

size_t shell_git_subcommand(const char *const *argv)
{
    size_t next = 1;
    while (argv[next] && argv[next][0] == '-')
        next += words_contain(GIT_OPTIONS_WITH_VALUE, argv[next]) && argv[next + 1] ? 2 : 1;
    return next;
}

/* The script that "-c KEY=VALUE" has git run, or NULL. An alias takes the words after its name. */
static char *git_setting_script(const char *setting, const char *const *subcommand)
{
    const char *value = strchr(setting, '=');
    g_autofree char *key = value ? g_ascii_strdown(setting, value++ - setting) : NULL;
    if (!key || !g_str_has_prefix(key, "alias."))
        return key && words_contain(GIT_COMMAND_KEYS, key) ? g_strdup(value) : NULL;
    g_autofree char *rest = text_shell_command(subcommand + 1);
    return g_strconcat(*value == '!' ? "" : "git ", value + (*value == '!'), " ", rest, NULL);
}

static void unwrap_git(const char *const *argv, size_t count, GArray **found)
{
    size_t start = shell_git_subcommand(argv);
    if (start > 1 && start < count)
        add_words(found, WRAPPED_SUBCOMMAND, start, count);
    for (size_t i = 2; i < start && start < count; i++) {
        char *script =
            strcmp(argv[i - 1], "-c") == 0 ? git_setting_script(argv[i], argv + start) : NULL;
        if (script)
            add_script(found, script, i + 1, DIALECT_OTHER);
    }
}

static int compare_name(const void *name, const void *wrapper)
{
    return strcmp(name, ((const struct wrapper *)wrapper)->name);
}

GArray *shell_unwrap(const char *const *argv)
{
    GArray *found = NULL;
    const char *name = shell_base_name(argv[0]);
    size_t count = g_strv_length((char **)argv);
    const struct wrapper *wrapper =
        bsearch(name, WRAPPERS, G_N_ELEMENTS(WRAPPERS), sizeof *WRAPPERS, compare_name);
    if (wrapper)
        unwrap_listed(wrapper, argv, 1, count, &found);
    else if (strcmp(name, "git") == 0)
        unwrap_git(argv, count, &found);
    else if (shell_is_named(name, SHELLS))
        unwrap_shell(argv, count, strcmp(name, "bash") == 0 ? DIALECT_BASH : DIALECT_OTHER, &found);
    else if (strcmp(name, "find") == 0)
        unwrap_find(argv, count, &found);
    else if (count > 1 && words_contain("trap alias source .", name))
        unwrap_builtin(name, argv, count, &found);
    /* "$SHELL" -c SCRIPT */
    else if (count > 2 && (name[0] == SHELL_UNKNOWN || name[0] == SHELL_OPTIONAL) && !name[1] &&
             words_contain("-c -lc", argv[1]))
        unwrap_shell(argv, count, DIALECT_OTHER, &found);
    unwrap_launcher(name, argv, count, &found);
    return found;
}
