#include <string.h>

#include "base/file.h"
#include "core/patch/patch.h"
#include "sandbox/survey.h"

void patch_describe_links(const patch *patch, GString *text)
{
    g_autoptr(GPtrArray) targets = patch_targets(patch);
    g_autofree char *real_cwd = survey_follow(patch->cwd, NULL);
    for (size_t i = 0; i < targets->len; i++) {
        const char *target = targets->pdata[i];
        g_autofree char *real = survey_follow(target, NULL);
        g_autofree char *plain = path_is_within(target, patch->cwd)
                                     ? g_build_filename(real_cwd, target + strlen(patch->cwd), NULL)
                                     : g_strdup(target);
        if (strcmp(real, plain) != 0)
            g_string_append_printf(text, "%s%s leads to %s", text->len ? "\n" : "", target, real);
    }
}
