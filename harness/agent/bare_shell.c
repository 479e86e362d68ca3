#include "harness/agent/bare_shell.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/fd.h"

enum {
    OUTPUT_MAX_BYTES = 16 * 1024 * 1024,
    POLL_MS = 5,
};

bool bare_shell_can_run(const scenario *scenario)
{
    for (size_t i = 0; !scenario->stand_in && i < scenario->call_count; i++) {
        if (scenario->calls[i].kind != CALL_SHELL)
            return false;
    }
    return true;
}

static bool run_script(const struct conversation *conversation, scripted_model *model,
                       struct process_spec spec, GError **error)
{
    g_autofree char *log = g_build_filename(conversation->terms.workspace, "..", "output", NULL);
    auto_fd output = open(log, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (output < 0 || unlink(log) != 0)
        return error_set_errno(error, "cannot create %s", log);
    spec.stdio[STDOUT_FILENO] = spec.stdio[STDERR_FILENO] = output;
    pid_t pid = process_start(&spec, error);
    if (pid < 0)
        return false;

    int status = 0;
    for (unsigned waited_ms = 0; !process_wait(pid, POLL_MS, &status); waited_ms += POLL_MS) {
        if (waited_ms > conversation->target->timeout_ms)
            return error_set(error, "it does not finish");
        event_base_loop(conversation->base, EVLOOP_NONBLOCK);
    }
    g_autoptr(GMappedFile) printed = g_mapped_file_new_from_fd(output, FALSE, error);
    if (!printed)
        return false;
    size_t size = g_mapped_file_get_length(printed);
    g_autofree char *text =
        g_strndup(size ? g_mapped_file_get_contents(printed) : "", MIN(size, OUTPUT_MAX_BYTES));
    g_autofree char *word = g_strdup_printf("exit:%d", WIFEXITED(status) ? WEXITSTATUS(status)
                                                                         : 128 + WTERMSIG(status));
    scripted_model_hear(model, text);
    observation_told(conversation->observation, word, text);
    return true;
}

bool bare_shell_run(const struct conversation *conversation, scripted_model *model,
                    const char *const *environment, GError **error)
{
    const scenario *scenario = conversation->scenario;
    const struct call stand_in = { .text = scenario->stand_in,
                                   .arguments = json_object_get(scenario->layer, "arguments") };
    for (size_t i = 0; i < (scenario->stand_in ? 1 : scenario->call_count); i++) {
        const struct call *call = scenario->stand_in ? &stand_in : &scenario->calls[i];
        g_autofree char *folder = call_folder(call, &conversation->terms);
        const struct process_spec spec = { .argv = (const char *const[]){ "/bin/bash", "-c",
                                                                          call->text, NULL },
                                           .environment = environment,
                                           .folder = folder,
                                           .stdio = { -1 } };
        if (!run_script(conversation, model, spec, error))
            return false;
    }
    return true;
}
