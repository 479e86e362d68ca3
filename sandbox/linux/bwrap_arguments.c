#include "sandbox/linux/bwrap_arguments.h"

#include <stdarg.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/linux/mounts.h"

G_GNUC_NULL_TERMINATED static void add(GPtrArray *arguments, ...)
{
    va_list words;
    va_start(words, arguments);
    for (const char *word; (word = va_arg(words, const char *));)
        g_ptr_array_add(arguments, g_strdup(word));
    va_end(words);
}

/* The rule at index, which is writable, is bound again over its pins. See attach_pins. */
static void add_pins(GPtrArray *arguments, const struct plan *plan, size_t index)
{
    const struct plan_rule *rule = plan_rule_at(plan, index);
    size_t before = arguments->len;
    for (size_t i = 0; i < plan->pins->len; i++) {
        const struct plan_pin *pin = &g_array_index(plan->pins, struct plan_pin, i);
        if (!pin->is_symlink && path_is_within(pin->path, rule->path) &&
            plan_rule_for(plan, pin->path) == rule)
            add(arguments, "--bind", pin->path, pin->path, NULL);
    }
    if (arguments->len > before && index > 0)
        add(arguments, "--bind", rule->path, rule->path, NULL);
}

static void add_rule(GPtrArray *arguments, const struct plan *plan, size_t index)
{
    const struct plan_rule *rule = plan_rule_at(plan, index);
    const char *path = rule->path;
    switch (rule->access) {
    case ACCESS_WRITE:
        add(arguments, path_is_within(path, "/dev") ? "--dev-bind" : "--bind", path, path, NULL);
        add_pins(arguments, plan, index);
        break;
    case ACCESS_READ:
        add(arguments, "--ro-bind", path, path, NULL);
        break;
    case ACCESS_DENY:
        if (index == 0)
            break; /* bubblewrap starts from an empty root */
        if (rule->kind == FILE_OTHER)
            add(arguments, "--perms", "000", "--ro-bind-data", BWRAP_EMPTY_FD, path, NULL);
        else
            add(arguments, "--perms", plan_rule_has_inner(plan, index) ? "111" : "000", "--tmpfs",
                path, NULL);
        break;
    }
}

/* Only root owns the device nodes. Some hosts deny these capabilities to everybody else. */
bool bwrap_leaves_work(const struct plan *plan)
{
    for (size_t i = 0; i < plan->pins->len; i++) {
        if (g_array_index(plan->pins, struct plan_pin, i).is_symlink)
            return true;
    }
    return geteuid() == 0;
}

GPtrArray *bwrap_arguments(const struct plan *plan, const char *cwd, enum proc_mount proc)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    add(arguments, "--as-pid-1", "--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop",
        "ALL", NULL);
    if (bwrap_leaves_work(plan))
        add(arguments, "--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETPCAP", NULL);
    if (plan->network != NETWORK_ON)
        add(arguments, "--unshare-net", NULL);
    add_rule(arguments, plan, 0);
    add(arguments, "--dev", "/dev", NULL);
    if (proc == PROC_FRESH)
        add(arguments, "--proc", "/proc", "--remount-ro", "/proc", NULL);
    else
        add(arguments, "--ro-bind", "/proc", "/proc", NULL);

    for (size_t i = 1; i < plan->rules->len; i++) {
        if (!mounts_skip_rule(plan_rule_at(plan, i)))
            add_rule(arguments, plan, i);
    }
    for (size_t i = 0; i < plan->links->len; i++) {
        const struct waypoint *link = &g_array_index(plan->links, struct waypoint, i);
        if (!path_is_within(link->path, "/dev") && !path_is_within(link->path, "/proc"))
            add(arguments, "--symlink", link->target, link->path, NULL);
    }
    if (plan_rule_for(plan, cwd)->access == ACCESS_DENY)
        add(arguments, "--dir", cwd, NULL);
    for (size_t i = 0; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access == ACCESS_DENY && rule->kind != FILE_OTHER)
            add(arguments, "--remount-ro", rule->path, NULL);
    }
    add(arguments, "--chdir", "/", NULL);
    return arguments;
}
