/* What each operating system does in its own way. base/linux/ and base/darwin/ provide it. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The real path of the running program; NULL if that file has been removed or replaced. */
char *system_own_program(void);

/* A path by which this process can start that same program again; NULL if there is none. */
char *system_own_image(void);

/* How many this process may use. */
size_t system_processors(void);

bool system_has_attribute(const char *path, const char *name);

/* The size of the list of its extended attributes; 0 where there are none to be had. */
size_t system_attribute_bytes(int fd);

/* Makes sure of room for a file of that size, where the file system can, and changes no content. */
bool system_reserve(int fd, off_t size);

/* Closes that descriptor and every higher one. */
void system_close_from(int lowest_fd);

/* Blocks the signals, and returns a descriptor that is readable when one has come, or -1. */
int system_watch_signals(const sigset_t *signals);

/* The next signal's number, or 0. Waits unless the descriptor is readable. */
int system_take_signal(int fd);

/* Keeps this process's memory out of core dumps, and from the user's other processes. */
void system_hide_memory(void);

/* Where the system can promise it, nothing that this process executes gains privileges. */
void system_forgo_privileges(void);

/* The kernel's Landlock ABI, or 0 with errno set. */
int system_landlock_version(void);
