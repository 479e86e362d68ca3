/*
 * The seatbelt backend. All but its spawn, which is in darwin/, works on any host.
 *
 * A plan becomes an SBPL profile that starts from `(deny default)`. Every path, and every regular
 * expression made from one, is a `-D` parameter, so no file name can change the profile's text.
 * `permatrix-seatbelt`, which must lie beside `permatrix`, starts `/usr/bin/sandbox-exec` and then
 * reports from inside the sandbox. A sandbox that fails to start is therefore never taken for a
 * denial. The command gets `CODEX_SANDBOX=seatbelt`.
 *
 *   In the plan            In the profile
 *   --------------------   ------------------------------------------------------------------------
 *   A readable or          A subpath, less the restrictions in it. Running and cloning a file count
 *    writable path         as reading it, and linking to it as writing
 *   A missing protected    Excluded in either case, as APFS would take .GIT for .git. There are no
 *    name                  placeholders
 *   A deny glob            A regular expression, matched at each access and at any depth. A match
 *                          cannot be created either. Among non-ASCII names, ? and classes may deny
 *                          more than they match
 *   A pin, or a writable   Cannot be removed, renamed or replaced
 *    root itself
 *   Always                 No XPC service can be looked up, since one would act outside the
 *                          sandbox. (deny default) leaves those open, so there is a rule for it, as
 *                          in Codex 0.177.4
 *   Network off            Nothing: not even the command's own loopback listeners and UNIX sockets
 *   Proxy                  TCP to the proxy's two ports on localhost. Unlike in Codex there is no
 *                          DNS and no trustd, which could carry data past the proxy; programs that
 *                          verify certificates through the system will fail
 *   Network on             IP, DNS, the certificate and keychain services, and UNIX sockets whose
 *                          path is writable
 */
#include "base/error.h"
#include "base/text.h"
#include "sandbox/backend.h"
#include "sandbox/macos/darwin/process.h"
#include "sandbox/macos/launcher/protocol.h"
#include "sandbox/macos/sbpl.h"

enum {
    /* Half of macOS's ARG_MAX, which the command and its environment share. */
    MAX_PROFILE_KIB = 512
};

static const uint16_t USUAL_PORTS[] = { SANDBOX_HTTP_PORT, SANDBOX_SOCKS_PORT, 0 };

static bool accepts(const struct plan *plan, GError **error)
{
    g_autoptr(seatbelt_profile) sbpl = sbpl_compile(plan, NULL, USUAL_PORTS);
    if (sbpl_bytes(sbpl) > (size_t)MAX_PROFILE_KIB * 1024)
        return error_set(error,
                         "its %u rules and %u pinned folders take more than %d KiB of "
                         "sandbox-exec's command line; deny whole folders instead of many files",
                         plan->rules->len, plan->pins->len, MAX_PROFILE_KIB);
    return true;
}

static void describe(const struct plan *plan, GString *text)
{
    g_autoptr(seatbelt_profile) sbpl = sbpl_compile(plan, NULL, USUAL_PORTS);
    g_string_append(text, "launch   " SANDBOX_EXEC " -p PROFILE DEFINITION... -- COMMAND\n");
    for (size_t i = 0; i < sbpl->definitions->len; i++) {
        g_autofree char *harmless = text_one_line(sbpl->definitions->pdata[i]);
        g_string_append_printf(text, "define   %s\n", harmless);
    }
    g_string_append_printf(text, "\n%s", sbpl->text->str);
}

static void list_limits(GPtrArray *limits)
{
    g_ptr_array_add(limits, g_strdup("A child that leaves the command's process group stays "
                                     "confined, but outlives the command."));
}

const struct sandbox_backend SEATBELT_BACKEND = {
    .name = "seatbelt",
    .accepts = accepts,
    .describe = describe,
    .list_limits = list_limits,
    .elsewhere = "it runs only on macOS",
#ifdef __APPLE__
    .spawn = process_launch_seatbelt,
#endif
};
