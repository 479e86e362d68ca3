#include "core/agent/turn.h"

#include "base/error.h"
#include "core/approval/approval.h"

static void cancel_side_tasks(struct turn *turn)
{
    for (GList *link = turn->side_tasks; link; link = link->next)
        task_cancel(link->data);
}

void turn_interrupt(struct turn *turn)
{
    task_cancel(turn->task);
    cancel_side_tasks(turn);
}

json_t *turn_describe(const struct turn *turn, const char *status, const char *failure)
{
    return json_pack("{ss s[] ss so?}", "id", turn->id, "items", "status", status, "error",
                     failure ? json_pack("{so}", "message", rpc_text(failure)) : NULL);
}

struct profile *turn_profile(const struct turn *turn)
{
    struct profile *profile = profile_copy(turn->thread->config->profile);
    grant_apply(turn->thread->grant, profile);
    grant_apply(turn->grant, profile);
    return profile;
}

struct side_task {
    struct turn *turn;
    task_body *body;
    void *data;
};

static void run_side_task(struct task *task, void *data)
{
    g_autofree struct side_task *side = data;
    side->body(task, side->data);
    side->turn->side_tasks = g_list_remove(side->turn->side_tasks, task);
    task_wake(side->turn->task);
}

bool turn_start_side_task(struct turn *turn, task_body *body, void *data, GError **error)
{
    if (task_is_cancelled(turn->task))
        return error_set(error, "the turn was interrupted");
    struct side_task *side = g_new(struct side_task, 1);
    *side = (struct side_task){ turn, body, data };
    struct task *task = task_start(turn->thread->engine->loop, run_side_task, side, error);
    if (task)
        turn->side_tasks = g_list_prepend(turn->side_tasks, task);
    else
        g_free(side);
    return task != NULL;
}

void turn_end_side_tasks(struct turn *turn)
{
    while (turn->side_tasks) {
        cancel_side_tasks(turn);
        task_wait_regardless(turn->task);
    }
}

answer turn_ask(struct turn *turn, struct task *task, const struct question *question)
{
    answer given = approval_ask(&turn->approvals, task, question);
    /* A side task is also cancelled when the turn merely ends. */
    if (given.kind == ANSWER_CANCELLED && !task_is_cancelled(task))
        turn_interrupt(turn);
    return given;
}
