/* Which shell runs a script. Only the system's own bash, zsh and sh ever do. */
#pragma once

/* The user's, from the password database; bash or sh if that is another or a missing one. */
char *shell_of_user(void);

/*
 * The shell for a call that asks for one by name or path. Only the last component counts: the gate
 * judges the script, so a program of the model's choosing would run unjudged.
 */
char *shell_for_request(const char *requested, const char *users_shell);
