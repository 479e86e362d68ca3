/* What the engine reads from its home. Whoever can write these chooses the next thread's limits. */
#pragma once

#define SETTINGS_RULES "rules"
#define SETTINGS_MIGRATION_MARK ".sandbox_migration"

/* Protected even while they are missing. */
#define SETTINGS_NAMES "config.toml", "hooks.json", SETTINGS_RULES, SETTINGS_MIGRATION_MARK

/* These count only once the user has named them: the scripts of hooks, and the files of -p. */
#define SETTINGS_SCRIPTS "hooks"
#define SETTINGS_PROFILE_SUFFIX ".config.toml"
