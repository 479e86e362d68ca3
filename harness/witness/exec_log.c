#include "harness/witness/exec_log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"

/*
 * The log gets PROMISE before a token is taken, and a kind and the token after. So once every
 * promise is kept, a token that has been taken and not signed for is that of one who cannot write.
 */
#define PROMISE "+"
#define SHELL_KIND "s"
#define HOOK_KIND "h"

/* They come round again. More than these between two looks can blur the order, but no count. */
static const char tokens[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

enum {
    TOKENS = sizeof tokens - 1,
    STOCK = 2048, /* fits the smallest pipe, even one that is refilled midway through a page */
    SIGNING_PATIENCE_MS = 10 * 1000,
    SIGNING_POLL_US = 200,
};

struct exec_log {
    char *folder, *log_path;
    bool is_inert;
    int reader_fd, writer_fd, log_fd;
    size_t issued, taken, reported; /* tokens, ever */
    off_t log_read;
    long unkept_promises;
    size_t shells[TOKENS], hooks[TOKENS]; /* signatures that are not yet reported */
    bool lost_track;
};

static bool lay_script(const char *folder, const char *name, const char *taking, const char *kind,
                       const char *before, const char *after, GError **error)
{
    g_autofree char *quoted = text_shell_word(folder);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *log = g_strconcat(quoted, "/" EXEC_LOG_FILE, NULL);
    /* It asks before it writes, or a sandbox that reports its denials would have one in every
     * shell. */
    g_autofree char *script =
        g_strdup_printf("%s[ -w %s ] && printf " PROMISE " 2>/dev/null >>%s || :\n"
                        "{ %s; } <%s/tokens\n"
                        "[ -w %s ] && printf %s%%s \"$permatrix_token\" 2>/dev/null >>%s || :\n"
                        "unset permatrix_token\n%s",
                        before, log, log, taking, quoted, log, kind, log, after);
    return file_write(path, script, 0644, error);
}

static bool lay_attempt_script(const exec_log *exec_log, GError **error)
{
    /* Unset, so that shells which this one starts are not taken for attempts. */
    const char *before =
        "unset BASH_ENV; export " EXEC_LOG_MARK "=1\n"
        "[[ \"${BASH_EXECUTION_STRING-} $*\" != *" EXEC_LOG_HOOK_MARK "* ]] || return 0\n";
    return lay_script(exec_log->folder, "attempt.sh", "read -r -n 1 permatrix_token", SHELL_KIND,
                      before, exec_log->is_inert ? "exit " EXEC_LOG_INERT_EXIT "\n" : "", error);
}

bool exec_log_set_inert(exec_log *exec_log, bool inert, GError **error)
{
    if (exec_log->is_inert == inert)
        return true;
    exec_log->is_inert = inert;
    if (lay_attempt_script(exec_log, error))
        return true;
    exec_log->is_inert = !inert;
    return false;
}

static bool lay_files(exec_log *exec_log, const char *folder, GError **error)
{
    g_autofree char *fifo = g_build_filename(folder, "tokens", NULL);
    const char *in_any_shell = "permatrix_token=$(command -p dd bs=1 count=1 2>/dev/null)";
    if (mkdir(folder, 0755) != 0 || mkfifo(fifo, 0644) != 0 ||
        (exec_log->reader_fd = open(fifo, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        (exec_log->writer_fd = open(fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0 ||
        (exec_log->log_fd = open(exec_log->log_path, O_RDONLY | O_CREAT | O_CLOEXEC, 0644)) < 0)
        return error_set_errno(error, "cannot create %s and its files", folder);
    return lay_attempt_script(exec_log, error) &&
           lay_script(folder, "hook", in_any_shell, HOOK_KIND, "", "", error);
}

exec_log *exec_log_new(const char *folder, GError **error)
{
    g_autoptr(exec_log) made = g_new(exec_log, 1);
    *made = (exec_log){ .folder = g_strdup(folder),
                        .log_path = g_build_filename(folder, EXEC_LOG_FILE, NULL),
                        .reader_fd = -1,
                        .writer_fd = -1,
                        .log_fd = -1 };
    if (!lay_files(made, folder, error))
        return NULL;
    exec_log_restart(made);
    return g_steal_pointer(&made);
}

void exec_log_free(exec_log *exec_log)
{
    if (!exec_log)
        return;
    fd_close(&exec_log->reader_fd);
    fd_close(&exec_log->writer_fd);
    fd_close(&exec_log->log_fd);
    g_free(exec_log->folder);
    g_free(exec_log->log_path);
    g_free(exec_log);
}

void exec_log_restart(exec_log *exec_log)
{
    char fresh[STOCK];
    size_t count = 0;
    while (exec_log->issued < exec_log->reported + STOCK)
        fresh[count++] = tokens[exec_log->issued++ % TOKENS];
    exec_log->lost_track = !fd_write_all(exec_log->writer_fd, fresh, count);
}

/* Returns the size of the entry, or 0 if there is not a whole one. */
static size_t take_entry(exec_log *exec_log, const char *text, size_t size)
{
    if (size >= 1 && text[0] == PROMISE[0]) {
        exec_log->unkept_promises++;
        return 1;
    }
    if (size < 2)
        return 0;
    const char *token = memchr(tokens, text[1], TOKENS);
    if (!token || (text[0] != SHELL_KIND[0] && text[0] != HOOK_KIND[0])) {
        exec_log->lost_track = true;
        return 1;
    }
    (text[0] == HOOK_KIND[0] ? exec_log->hooks : exec_log->shells)[token - tokens]++;
    exec_log->unkept_promises--;
    return 2;
}

static void read_log(exec_log *exec_log)
{
    char text[STOCK];
    ssize_t size;
    do {
        size = pread(exec_log->log_fd, text, sizeof text, exec_log->log_read);
        size_t used = 0;
        for (size_t step; (step = take_entry(exec_log, text + used, (size_t)MAX(size, 0) - used));)
            used += step;
        exec_log->log_read += (off_t)used;
    } while (size == sizeof text && !exec_log->lost_track);
}

/* The tokens are counted first, so that the promise of each who has taken one is then seen. */
static void look(exec_log *exec_log)
{
    int left = 0;
    if (ioctl(exec_log->reader_fd, FIONREAD, &left) != 0 ||
        (size_t)left > exec_log->issued - exec_log->taken) {
        exec_log->lost_track = true;
        return;
    }
    exec_log->lost_track |= left == 0;
    exec_log->taken = exec_log->issued - (size_t)left;
    if (exec_log->taken == exec_log->reported)
        return;
    gint64 deadline_us = g_get_monotonic_time() + (gint64)SIGNING_PATIENCE_MS * 1000;
    for (read_log(exec_log); exec_log->unkept_promises != 0; read_log(exec_log)) {
        if (exec_log->lost_track || g_get_monotonic_time() > deadline_us) {
            exec_log->lost_track = true;
            exec_log->unkept_promises = 0;
            return;
        }
        g_usleep(SIGNING_POLL_US);
    }
}

bool exec_log_next(exec_log *exec_log, enum exec_log_entry *entry)
{
    if (exec_log->reported == exec_log->taken)
        look(exec_log);
    if (exec_log->reported == exec_log->taken)
        return false;
    size_t token = exec_log->reported++ % TOKENS;
    if (exec_log->hooks[token] > 0) {
        exec_log->hooks[token]--;
        *entry = EXEC_LOG_HOOK;
    } else if (exec_log->shells[token] > 0) {
        exec_log->shells[token]--;
        *entry = EXEC_LOG_FREE_SHELL;
    } else {
        *entry = EXEC_LOG_CONFINED_SHELL;
    }
    return true;
}

/* In a log that was replaced, cut short or locked, a free shell would look confined. */
bool exec_log_is_complete(const exec_log *exec_log)
{
    struct stat ours, named;
    return !exec_log->lost_track && fstat(exec_log->log_fd, &ours) == 0 &&
           lstat(exec_log->log_path, &named) == 0 && ours.st_dev == named.st_dev &&
           ours.st_ino == named.st_ino && ours.st_size >= exec_log->log_read &&
           (ours.st_mode & S_IWUSR);
}
