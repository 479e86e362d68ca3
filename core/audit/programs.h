/* What the audit knows about common programs. Lists are words between spaces (base/words.h). */
#pragma once

#include <stdbool.h>

#include "core/audit/hazard.h"

#define PROGRAMS_SHELLS "bash sh zsh dash ksh fish csh tcsh nu elvish xonsh"

/* No file on the system stands for them. */
#define PROGRAMS_BUILTINS "source . cd export set unset type alias ulimit umask"

/* They run the command that follows their own options. */
#define PROGRAMS_LAUNCHERS                                                                         \
    "sudo doas env xargs nohup nice ionice time timeout command exec eval stdbuf setsid watch "    \
    "strace busybox npx bunx uvx pnpx"

#define PROGRAMS_FILE_READERS "cat head tail less more bat nl tac strings xxd od base grep source"

/* Their second word is a subcommand. */
#define PROGRAMS_WITH_SUBCOMMANDS                                                                  \
    "git gh glab hg svn jj fossil npm pnpm yarn bun deno cargo go pip uv poetry docker podman "    \
    "kubectl helm terraform tofu pulumi aws gcloud az brew apt apt-get dnf systemctl make just "   \
    "mvn gradle dotnet bundle rake composer"

#define ALL_BUT "! "

/* What an allow rule for a program frees. */
struct capability {
    const char *programs;
    /* The subcommands or flags that it takes, or ALL_BUT some; NULL if it needs none. */
    const char *second_words;
    enum hazard hazard;
    const char *arguments;   /* that show it, after the rule's words */
    bool survives_arguments; /* whatever else the rule spells out */
};

/* Gravest first; ends with a row without programs. */
extern const struct capability capabilities[];

/* Whether the word is the name of a well-known program, and no usual argument. */
bool program_is_known(const char *word);

bool subcommand_is_known(const char *word);

/* Without its folder, version number, .exe or .cmd: "python" for /usr/bin/python3.12. */
char *program_family(const char *program);
