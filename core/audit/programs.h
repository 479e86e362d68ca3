/* What the audit knows about common programs. Lists are words between spaces (base/words.h). */
#pragma once

#include <stdbool.h>

#include "core/audit/hazard.h"

#define PROGRAMS_SHELLS "bash sh zsh dash ksh fish csh tcsh"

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

/* What an allow rule for a program frees. */
struct capability {
    const char *programs;
    const char *second_words; /* the subcommands or flags that it takes; NULL if it needs none */
    enum hazard hazard;
    const char *arguments;   /* that show it, after the rule's words */
    bool survives_arguments; /* whatever else the rule spells out */
};

/* Gravest first; ends with a row without programs. */
extern const struct capability capabilities[];

/* Whether the word is the name of a well-known program, and no usual argument. */
bool program_is_known(const char *word);

bool subcommand_is_known(const char *word);
