/*
 * The broker. The command's own Landlock domain lets it write to no file, and seccomp hands the
 * broker each call that would change one. The broker follows the call's path once, judges the file
 * that it then holds, and makes the call itself. It runs in the supervisor, which has one thread,
 * no capabilities, and a Landlock domain that ends at the writable roots.
 *
 * Reading goes straight to the kernel, unless the profile has a deny glob or denies a path that a
 * mount cannot cover. Then each open goes through the broker too.
 *
 * Programs can notice it in these ways:
 *
 * - A signal can fail a call with `EINTR` while the call waits its turn.
 * - `openat2`, `clone3`, Landlock and the calls that came after Linux 6.12 look absent, and
 *   `chroot`, `userfaultfd` and mount namespaces are refused. So no sandbox starts inside this one.
 * - Before Linux 5.19 the broker closes its own copy of a file an instant after the command has it.
 *   A FIFO that is reused at once can meet that copy.
 * - A file whose real path is longer than 4,095 bytes cannot be changed, even by a shorter relative
 *   path.
 * - A nested repository's `.git` cannot go before its `.codex`, so `rm -rf` on it may need a second
 *   run. Agents' settings cannot come before their repository's `.git`, which can fail `cp -r` and
 *   `tar`.
 * - `PR_SET_DUMPABLE` does nothing, and a program that you may execute but not read can change no
 *   file.
 *
 * Why it holds:
 *
 *   Hazard                        Answer
 *   ---------------------------   -----------------------------------------------------------------
 *   Another thread changes the    The path is copied once, and the broker acts on the descriptors
 *    path after the check         that it judged
 *   A call is passed on to the    The command's own Landlock domain may write only to standard
 *    kernel with changed memory   devices. Calls that Landlock does not cover, such as chmod, are
 *                                 never passed on
 *   The caller has died, and      The broker asks whether the call still waits, after all reading
 *    its number is a stranger's   and before any effect
 *   /proc/self and /dev/fd        They are resolved for the caller. The broker's own entries are
 *    would mean the broker        refused
 *   A path means something else   chroot, setns and new mount namespaces are refused
 *    in another mount namespace
 *   A folder that moves takes a   Each name in it is judged at both ends
 *    protected name along
 *   A file system ignores case    Restrictions match names in any ASCII case. Deny globs do not
 *   Opening a FIFO or a leased    A child process makes that open
 *    file waits
 *   A signal makes a finished     The caller waits killably, and before Linux 5.19, where it
 *    call start again             cannot, a descriptor arrives together with the answer
 *   The broker cannot read the    The call fails. Yama's levels 2 and 3 are refused at the start,
 *    caller's memory              and PR_SET_DUMPABLE is ignored
 *   The broker has a fault        It has no capabilities, and its own Landlock domain ends at the
 *                                 writable roots. Under native the mounts stand behind it too
 *   The command attacks the       Landlock keeps it from tracing or signalling the broker, and
 *    broker                       seccomp from lowering its limits
 *   A command closes a folder     Changes are refused until somebody outside opens it again
 *    to hide git's settings
 *    from the next
 *   The broker dies               Under native it is the first process of the pid namespace. Under
 *                                 landlock a process above it inherits the command's children and
 *                                 kills them
 *
 * tests/cli/broker.bats shows that about 570 calls end as they do with no sandbox.
 * `RACE_ATTEMPTS=1000000 build/tests/broker_race_test` shows that none gets through while a path,
 * link or folder is swapped, and `make fuzz FUZZERS=resolve` that paths resolve as in the kernel.
 */
#pragma once

#include "sandbox/linux/broker/policy.h"
#include "sandbox/linux/denials.h"
#include "sandbox/sandbox.h"

/* All is borrowed for the life of the process. */
struct broker_orders {
    const struct plan *plan;
    enum policy_view view;
    struct denials *denials;
    const char *const *devices; /* that the command's own domain may write */
    int proc;                   /* a descriptor of /proc */
    pid_t keeper;               /* a process that shares the broker's memory, or 0 */
    /* The proxy's ports as the command names them, and those on which it really listens. */
    uint16_t proxy_ports[SANDBOX_MAX_PROXY_PORTS], listener_ports[SANDBOX_MAX_PROXY_PORTS];
};

struct broker;

/* Needs the command's standard streams in place. Both fail as launch_fail does. */
struct broker *broker_new(const struct broker_orders *orders);
void broker_begin(struct broker *broker, int listener);

/* Serves one call that is waiting on the seccomp listener. */
void broker_serve(struct broker *broker, int listener);

/* Once no process of the command is left. */
void broker_finish(struct broker *broker);
