/* The seatbelt backend. All but its spawn, which is in darwin/, works on any host. */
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
