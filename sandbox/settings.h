/*
 * What the engine reads from its home. Whoever can write these chooses the next thread's limits.
 *
 * A command that could write to `$CODEX_HOME` could give the next thread an allow rule, a hook or a
 * wider profile. So no grant from above opens it, not even one of `/`, and a patch to it counts as
 * one outside the project.
 *
 *   $CODEX_HOME is   What is read-only
 *   --------------   ------------------------------------------------------------------------------
 *   Inside a         All of it, even if it is missing. Writable roots inside it stay writable
 *    writable root
 *   A writable       config.toml, hooks.json, rules and .sandbox_migration, even if they are
 *    root itself     missing; hooks and each NAME.config.toml that exists at the start
 *   Anywhere         The targets of those settings and of rules files that are symlinks
 *
 * A `write` entry for the very path opens it. In a home that is a writable root, a command can make
 * a new `NAME.config.toml`, which counts only if you then pass `-p NAME`.
 */
#pragma once

#define SETTINGS_RULES "rules"
#define SETTINGS_MIGRATION_MARK ".sandbox_migration"

/* Protected even while they are missing. */
#define SETTINGS_NAMES "config.toml", "hooks.json", SETTINGS_RULES, SETTINGS_MIGRATION_MARK

/* These count only once the user has named them: the scripts of hooks, and the files of -p. */
#define SETTINGS_SCRIPTS "hooks"
#define SETTINGS_PROFILE_SUFFIX ".config.toml"
