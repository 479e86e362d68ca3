/*
 * What a host can lack that sandboxes are built on, simulated for one process and its descendants.
 * The kernel itself does the refusing, so a fault holds for any program.
 *
 *   host                     Stands for                   Simulated by
 *   ----------------------   --------------------------   -----------------------------------------
 *   no-user-namespaces,      A hardened kernel            The user.max_* limit set to 0
 *    no-pid-namespaces,
 *    no-network-namespaces
 *   container                Docker's default filter      EPERM from unshare, setns, and clone of a
 *                                                         user namespace
 *   powerless-namespaces     Ubuntu's AppArmor limit      EACCES from every mount call. The real
 *                                                         limit may strike sooner, at the id map or
 *                                                         the loopback interface
 *   masked-proc              A container's /proc          A mount over part of it, so that the
 *                                                         kernel refuses a fresh one
 *   no-proc                  A bare chroot                An empty /proc
 *   failing-bind,            A set-up that fails          ENOENT from bind mounts; EPERM from
 *    failing-remount         halfway                      making a mount read-only
 *   old-mount-calls          Linux before 5.2             ENOSYS from open_tree, mount_setattr and
 *                                                         their kin
 *   no-landlock,             A kernel without Landlock;   ENOSYS from all its calls; E2BIG from the
 *    failing-landlock        too many nested domains      last step
 *   no-seccomp               A kernel without filters     EINVAL from installing one
 *   no-bubblewrap            A missing package            Every bwrap on PATH covered
 */
#pragma once

#include "harness/world/platform.h"

/* Tries what the fault makes impossible. */
bool host_fault_is_in_force(const char *name);
