/*
 * Of Seatbelt's rules for one operation the last that matches decides, but a rule that names the
 * operation beats one that covers it with a wildcard. So that nothing depends on this, a grant
 * excludes its own restrictions, and no denial is followed by a grant for the same files.
 */
#include "sandbox/macos/sbpl.h"

#include <string.h>

#include "base/file.h"
#include "sandbox/macos/regex.h"
#include "sandbox/sandbox.h"

#define READ_OPERATIONS "file-read* file-clone process-exec"
#define WRITE_OPERATIONS "file-write* file-link"
#define SOCKET_OPERATIONS "network-bind network-inbound network-outbound"
#define TERMINALS "(regex #\"^/dev/ttys[0-9]+$\")"
#define OWN_TERMINAL "(extension \"com.apple.sandbox.pty\")"

static const char OPENING[] =
    "(version 1)\n"
    "(deny default)\n"
    "; The default does not cover these.\n"
    "(deny process-info* nvram* file-link file-clone)\n"
    "(deny mach-lookup (xpc-service-name-prefix \"\"))\n"
    "; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a descriptor for reading.\n"
    "(deny system-fcntl (fcntl-command 80 110))\n"
    "; Processes\n"
    "(allow process-fork)\n"
    "(allow signal (target same-sandbox))\n"
    "(allow process-info* (target same-sandbox))\n"
    "(allow ipc-posix-sem)\n"
    "(allow sysctl-read\n"
    "  (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
    "  (sysctl-name-prefix \"kern.proc.pid.\") (sysctl-name-prefix \"kern.proc.pgrp.\")\n"
    "  (sysctl-name \"kern.argmax\" \"kern.boottime\" \"kern.hostname\" \"kern.ngroups\")\n"
    "  (sysctl-name \"kern.secure_kernel\" \"kern.usrstack64\" \"kern.version\")\n"
    "  (sysctl-name \"sysctl.proc_cputype\" \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
    "(allow mach-lookup\n"
    "  (global-name \"com.apple.system.opendirectoryd.libinfo\")\n"
    "  (global-name \"com.apple.system.opendirectoryd.membership\"))\n"
    "; Devices, and the root folder, which the dynamic linker opens\n"
    "(allow file-read* (literal \"/\") (literal \"/dev/random\") (literal \"/dev/urandom\")\n"
    "  (literal \"/dev/stdin\") (literal \"/dev/stdout\") (literal \"/dev/stderr\"))\n"
    "(allow file-read* file-write-data file-ioctl (literal \"/dev/null\") (literal \"/dev/zero\")\n"
    "  (literal \"/dev/tty\") (literal \"/dev/ptmx\") (subpath \"/dev/fd\"))\n"
    "(allow pseudo-tty)\n"
    "(allow file-ioctl " TERMINALS ")\n"
    "(allow file-read* file-write* (require-all " TERMINALS " " OWN_TERMINAL "))\n";

static const char OPEN_NETWORK[] =
    "(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
    "(allow network-bind network-inbound (local ip))\n"
    "(allow system-socket (socket-domain AF_UNIX)\n"
    "  (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))\n"
    "(allow sysctl-read (sysctl-name-prefix \"net.routetable.\"))\n"
    "(allow mach-lookup\n"
    "  (global-name \"com.apple.SystemConfiguration.DNSConfiguration\")\n"
    "  (global-name \"com.apple.SystemConfiguration.configd\")\n"
    "  (global-name \"com.apple.networkd\") (global-name \"com.apple.ocspd\")\n"
    "  (global-name \"com.apple.SecurityServer\") (global-name \"com.apple.trustd.agent\"))\n";

static const char OTHER_TERMINALS[] =
    "(deny file-read-data file-write-data\n"
    "  (require-all " TERMINALS " (require-not " OWN_TERMINAL ")))\n";

static const char *parameter(struct sbpl *sbpl, const char *value)
{
    char *name = g_hash_table_lookup(sbpl->names, value);
    if (!name) {
        name = g_strdup_printf("%s_%u", *value == '/' ? "PATH" : "REGEX", sbpl->definitions->len);
        g_hash_table_insert(sbpl->names, g_strdup(value), name);
        g_ptr_array_add(sbpl->definitions, g_strconcat("-D", name, "=", value, NULL));
    }
    return name;
}

static void add_rule(struct sbpl *sbpl, const char *verdict, const char *filter, const char *value)
{
    g_string_append_printf(sbpl->text, "(%s (%s (param \"%s\")))\n", verdict, filter,
                           parameter(sbpl, value));
}

static void add_exception(struct sbpl *sbpl, const char *filter, const char *value)
{
    g_string_append_printf(sbpl->text, "\n  (require-not (%s (param \"%s\")))", filter,
                           parameter(sbpl, value));
}

/* Whether a glob's own expression denies this path, so that it need not be listed. */
static bool is_left_to_glob(const struct plan *plan, const struct plan_rule *rule)
{
    for (size_t i = 0; rule->origin == ORIGIN_GLOB && i < plan->survey->scans->len; i++) {
        const struct scan *scan = plan->survey->scans->pdata[i];
        if (!path_is_within(rule->path, scan->real_root))
            continue;
        const char *rest = rule->path + strlen(scan->real_root);
        if (*rest && scan_matches(scan, rest + (*rest == '/')))
            return true;
    }
    return false;
}

/* Allows the operations under the rule at index, wherever the access stays at that level. */
static void add_grant(struct sbpl *sbpl, const struct plan *plan, size_t index,
                      enum path_access level, const char *operations)
{
    const char *root = plan_rule_at(plan, index)->path, *excepted = NULL;
    g_string_append_printf(sbpl->text, "(allow %s (require-all (subpath (param \"%s\"))",
                           operations, parameter(sbpl, root));
    while (++index < plan->rules->len && path_is_within(plan_rule_at(plan, index)->path, root)) {
        const struct plan_rule *inner = plan_rule_at(plan, index);
        if (inner->access >= level || (excepted && path_is_within(inner->path, excepted)) ||
            is_left_to_glob(plan, inner))
            continue;
        excepted = inner->path;
        add_exception(sbpl, "literal", excepted);
        add_exception(sbpl, "subpath", excepted);
        if (inner->kind == FILE_MISSING && level == ACCESS_WRITE) {
            g_autofree char *regex = regex_for_any_case(excepted);
            add_exception(sbpl, "regex", regex);
        }
    }
    g_string_append(sbpl->text, "))\n");
}

static void add_grants(struct sbpl *sbpl, const struct plan *plan, enum path_access level,
                       const char *operations)
{
    for (size_t i = 0; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access >= level && rule->outer < level)
            add_grant(sbpl, plan, i, level, operations);
    }
}

/* realpath and getcwd examine each folder on the way to a grant, and a symlink has to be read. */
static void open_way(struct sbpl *sbpl, const struct plan *plan, GHashTable *seen, const char *path)
{
    if (!g_hash_table_add(seen, g_strdup(path)))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    open_way(sbpl, plan, seen, folder);
    if (plan_rule_for(plan, path)->access == ACCESS_DENY)
        add_rule(sbpl, "allow file-read-metadata", "literal", path);
}

static void add_ways(struct sbpl *sbpl, const struct plan *plan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 1; i < plan->rules->len; i++) {
        const struct plan_rule *rule = plan_rule_at(plan, i);
        if (rule->access != ACCESS_DENY && rule->outer == ACCESS_DENY)
            open_way(sbpl, plan, seen, rule->path);
    }
    for (size_t i = 0; i < plan->links->len; i++)
        open_way(sbpl, plan, seen, g_array_index(plan->links, struct waypoint, i).path);
}

/* With the proxy there is no name service and no trustd: either would carry data past it. */
static void add_network(struct sbpl *sbpl, enum network_policy network, const uint16_t *ports)
{
    if (network == NETWORK_ON)
        g_string_append(sbpl->text, OPEN_NETWORK);
    for (size_t i = 0; network == NETWORK_PROXY && i < SANDBOX_MAX_PROXY_PORTS && ports[i]; i++)
        g_string_append_printf(sbpl->text,
                               "(allow network-outbound (remote tcp4 \"localhost:%u\"))\n",
                               (unsigned)ports[i]);
}

/* What is denied by name, whether it exists now or is made later. */
static void add_denials(struct sbpl *sbpl, const struct survey *survey)
{
    static const char DENY[] = "deny " READ_OPERATIONS " " WRITE_OPERATIONS " " SOCKET_OPERATIONS;
    for (size_t i = 0; i < survey->paths->len; i++) {
        const struct surveyed_path *surveyed =
            &g_array_index(survey->paths, struct surveyed_path, i);
        if (surveyed->access == ACCESS_DENY && surveyed->kind == FILE_MISSING)
            add_rule(sbpl, DENY, "subpath", surveyed->destination);
    }
    for (size_t i = 0; i < survey->scans->len; i++) {
        const struct scan *scan = survey->scans->pdata[i];
        for (size_t glob = 0; glob < scan->patterns->len; glob++) {
            g_autofree char *regex = regex_for_glob(scan->real_root, scan->patterns->pdata[glob]);
            add_rule(sbpl, DENY, "regex", regex);
        }
    }
}

/* Rules go by path, so moving a folder would free what it holds. That includes a writable root. */
static void add_pins(struct sbpl *sbpl, const struct plan *plan)
{
    static const char PIN[] = "deny file-write-unlink file-write-create";
    for (size_t i = 0; i < plan->rules->len; i++) {
        if (plan_rule_at(plan, i)->access == ACCESS_WRITE)
            add_rule(sbpl, PIN, "literal", plan_rule_at(plan, i)->path);
    }
    for (size_t i = 0; i < plan->pins->len; i++)
        add_rule(sbpl, PIN, "literal", g_array_index(plan->pins, struct plan_pin, i).path);
}

struct sbpl *sbpl_compile(const struct plan *plan, const char *launcher,
                          const uint16_t *proxy_ports)
{
    struct sbpl *sbpl = g_new(struct sbpl, 1);
    sbpl->text = g_string_new(OPENING);
    sbpl->definitions = g_ptr_array_new_with_free_func(g_free);
    sbpl->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    g_string_append(sbpl->text, "; Reading\n");
    if (launcher)
        add_rule(sbpl, "allow file-read* process-exec", "literal", launcher);
    add_ways(sbpl, plan);
    add_grants(sbpl, plan, ACCESS_READ, READ_OPERATIONS);
    g_string_append(sbpl->text, "; Writing\n");
    add_grants(sbpl, plan, ACCESS_WRITE,
               plan->network == NETWORK_ON ? WRITE_OPERATIONS " " SOCKET_OPERATIONS
                                           : WRITE_OPERATIONS);
    g_string_append_printf(sbpl->text, "; Network: %s\n", network_policy_name(plan->network));
    add_network(sbpl, plan->network, proxy_ports);
    g_string_append(sbpl->text, "; Denials\n");
    g_string_append(sbpl->text, OTHER_TERMINALS);
    add_denials(sbpl, plan->survey);
    add_pins(sbpl, plan);
    return sbpl;
}

size_t sbpl_bytes(const struct sbpl *sbpl)
{
    size_t bytes = sbpl->text->len;
    for (size_t i = 0; i < sbpl->definitions->len; i++)
        bytes += sizeof(char *) + strlen(sbpl->definitions->pdata[i]) + 1;
    return bytes;
}

void sbpl_free(struct sbpl *sbpl)
{
    if (!sbpl)
        return;
    g_string_free(sbpl->text, true);
    g_ptr_array_unref(sbpl->definitions);
    g_hash_table_unref(sbpl->names);
    g_free(sbpl);
}
