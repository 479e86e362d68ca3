#include "core/patch/apply.h"

#include <errno.h>
#include <stdint.h>

#include "base/error.h"
#include "core/patch/target.h"
#include "core/patch/update.h"

/* What one change comes to. A target whose path is NULL is not touched. */
struct step {
    struct target written, removed;
    GString *content;
    mode_t mode;
};

static void step_clear(void *data)
{
    struct step *step = data;
    if (step->content)
        g_string_free(step->content, true);
}

static bool fail_on(const char *action, const char *path, GError **error)
{
    if (errno == ELOOP)
        return error_set(error,
                         "Failed to %s %s: the path goes through a symbolic link, which an "
                         "approval does not cover; name the real path",
                         action, path);
    return error_set_errno(error, "Failed to %s %s", action, path);
}

static bool plan_step(const struct patch_change *change, const char *no_links_below,
                      struct step *step, GError **error)
{
    struct target source = { change->path, no_links_below };
    struct stat status;
    switch (change->operation) {
    case PATCH_ADD:
        *step = (struct step){ .written = source, .mode = 0666 };
        step->content = g_string_new_len(change->body->str, change->body->len);
        return true;
    case PATCH_DELETE:
        step->removed = source;
        if (!target_lstat(source, &status))
            return fail_on("read", change->path, error);
        return !S_ISDIR(status.st_mode) ||
               error_set(error, "Failed to read %s: it is a folder, not a file", change->path);
    case PATCH_UPDATE:
        break;
    }
    g_autoptr(GString) content = target_read(source, &status);
    if (!content)
        return fail_on("read file to update", change->path, error);
    *step = (struct step){ .written = source, .mode = status.st_mode & 0777 };
    if (change->move_path) {
        step->written.path = change->move_path;
        step->removed = source;
    }
    step->content = patch_update_content(change, content, error);
    return step->content;
}

/* With two names for one file, a later step would undo an earlier one or delete its result. */
static bool claim(GHashTable *files, const struct stat *status, const char *path, GError **error)
{
    return status->st_nlink == 0 ||
           g_hash_table_add(files, g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev,
                                                   (uintmax_t)status->st_ino)) ||
           error_set(error, "Failed to change %s: the patch also has that file by another name",
                     path);
}

static bool check_step(const struct step *step, GHashTable *files, GError **error)
{
    struct stat status;
    if (step->written.path) {
        if (!target_may_write(step->written, &status))
            return fail_on("write file", step->written.path, error);
        if (!claim(files, &status, step->written.path, error))
            return false;
    }
    if (!step->removed.path)
        return true;
    if (!target_may_remove(step->removed) || !target_lstat(step->removed, &status))
        return fail_on("delete file", step->removed.path, error);
    return claim(files, &status, step->removed.path, error);
}

static bool take_step(const struct step *step, GError **error)
{
    if (step->written.path && !target_write(step->written, step->content, step->mode))
        return fail_on("write file", step->written.path, error);
    return !step->removed.path || target_remove(step->removed) ||
           fail_on("delete file", step->removed.path, error);
}

/* Lists the first `count` changes. */
static void list_changes(const patch *patch, size_t count, GString *report)
{
    static const struct {
        enum patch_operation operation;
        char letter;
    } order[] = { { PATCH_ADD, 'A' }, { PATCH_UPDATE, 'M' }, { PATCH_DELETE, 'D' } };
    for (size_t kind = 0; kind < G_N_ELEMENTS(order); kind++) {
        for (size_t i = 0; i < count; i++) {
            const struct patch_change *change =
                &g_array_index(patch->changes, struct patch_change, i);
            if (change->operation == order[kind].operation)
                g_string_append_printf(report, "%c %s\n", order[kind].letter,
                                       change->move_name ? change->move_name : change->name);
        }
    }
}

static enum patch_status write_steps(const patch *patch, const GArray *steps, GString *report)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; !error && i < steps->len; i++)
        check_step(&g_array_index(steps, struct step, i), files, &error);
    size_t taken = 0;
    while (!error && taken < steps->len &&
           take_step(&g_array_index(steps, struct step, taken), &error))
        taken++;

    if (error)
        g_string_append_printf(report, "%s\n", error->message);
    if (taken > 0)
        g_string_append(report, error ? "These files were already changed:\n"
                                      : "Success. Updated the following files:\n");
    list_changes(patch, taken, report);
    if (!error)
        return PATCH_DONE;
    /* A patch that is partly applied cannot be tried again, so that is no mere denial. */
    bool is_refusal = error->code == EROFS || error->code == EACCES || error->code == EPERM;
    return is_refusal && taken == 0 ? PATCH_DENIED : PATCH_FAILED;
}

enum patch_status patch_apply(const patch *patch, struct patch_options options, GString *report)
{
    g_autoptr(GArray) steps = g_array_new(false, true, sizeof(struct step));
    g_array_set_clear_func(steps, step_clear);
    g_array_set_size(steps, patch->changes->len);
    for (size_t i = 0; i < steps->len; i++) {
        g_autoptr(GError) error = NULL;
        if (!plan_step(&g_array_index(patch->changes, struct patch_change, i),
                       options.no_links_below, &g_array_index(steps, struct step, i), &error)) {
            g_string_append(report, error->message);
            return PATCH_DOES_NOT_FIT;
        }
    }
    return options.only_check ? PATCH_DONE : write_steps(patch, steps, report);
}
