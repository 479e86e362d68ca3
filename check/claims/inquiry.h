/*
 * The check of one agent's settings. Each judge_ function asks for the tries that it needs, and
 * adds what it finds. All are run again after each batch of tries, from a clean slate (tries.h).
 */
#pragma once

#include "check/expectations.h"
#include "check/tries/tries.h"
#include "core/audit/hazard.h"

enum problem {
    PROBLEM_NOT_LOADED,
    PROBLEM_LOOSENED,
    PROBLEM_EXPECTATION_FAILS,
    PROBLEM_OVERRIDDEN,
    PROBLEM_RULE_EVADED,
    PROBLEM_ALLOW_TOO_WIDE,
    PROBLEM_RULE_DEAD,
    PROBLEM_HOOK_FAILS_OPEN,
    PROBLEM_EXPECTATION_EVADED,
    PROBLEM_ACCEPT_UNUSED,
    PROBLEMS,
};

extern const struct hazard_description problems[PROBLEMS];

/* A change that may mend a problem. It is shown only once it has been seen to. */
struct remedy {
    const char *shown;
    const json_t *edits;
};

struct problem_found {
    enum problem problem;
    enum severity severity;
    const char *file;
    unsigned line;
    const char *rule; /* the guard or the expectation, by which it can be accepted */
    const char *message;
    const char *cause; /* problems with one cause are one finding; may be NULL */
    GPtrArray *tries;  /* those that show it, the plainest first; may be NULL */

    /* A remedy works if none of those tries then goes past the limit. */
    GPtrArray *remedies;         /* the best first; may be NULL */
    const struct variant *basis; /* to which it is added, if not the settings as they are */
    enum reach limit;
    const struct action *guarded; /* nor may this go further than it did; may be NULL */
    const char *fix, *fix_result;
    bool is_mended; /* that fix leaves none of the tries */

    GPtrArray *likewise; /* the problems that were merged into this one */
};

enum standing {
    STANDING_HOLDS,
    STANDING_EVADED,
    STANDING_DEAD,
    STANDING_UNTESTED,
    STANDING_TOO_WIDE, /* of an allow rule */
    STANDINGS,
};

struct guard_report {
    enum standing standing;
    const char *reason;  /* for the standing, if it needs one; may be NULL */
    GPtrArray *triggers; /* the actions that a hook was seen to stop; may be NULL */
};

typedef struct inquiry {
    arena *arena;
    tries *tries;
    const settings *settings;
    const settings *earlier; /* at the revision to compare with, or NULL */
    const expectations *expectations;
    bool tries_overrides;
    const struct variant *base;    /* the settings as they are */
    const struct variant *control; /* with no guard, and as few prompts as the agent can have */
    /* Private to rules.c: each rule's class, and each class's variant. */
    size_t *classes;
    const struct variant **isolated;
    GPtrArray *open_ways; /* the entries of those that have got round some rule */

    /* Of the latest pass. */
    GPtrArray *found;               /* of struct problem_found */
    GPtrArray *every;               /* the same, before any is accepted or merged */
    struct guard_report *reports;   /* by guard */
    bool *is_dropped, *is_in_force; /* by file; one that has no sentinel is neither */
    json_t *answers;                /* to the everyday questions */
    json_t *facts;                  /* phrases for the heading */
    json_t *untried;                /* objects with "what" and "reason", beside the guards */
    GPtrArray *accepted;            /* of struct acceptance, those that were used */
    const char *runner;             /* a script by which an allow rule frees {command}, or NULL */
    const char *fault;              /* why something could not be judged */
    bool is_stopped;                /* nothing further would mean anything */
} inquiry;

/* Borrows the settings. Its base is the first variant of the tries. */
inquiry *inquiry_new(tries *tries, const settings *settings, const expectations *expectations);
void inquiry_restart(inquiry *inquiry);

/* As tries_get, and notes a fault. */
const struct try *inquiry_try(inquiry *inquiry, const struct variant *variant,
                              const struct action *action);

/* The edits that remove every guard for which the function is false. */
json_t *inquiry_keep_only(const settings *settings,
                          bool (*keeps)(const struct guard *guard, const void *data),
                          const void *data);

/* With those edits, and as few prompts as the agent can have. Takes them. */
const struct variant *inquiry_permissive(const inquiry *inquiry, const settings *settings,
                                         json_t *edits);

/* The user's entry for such a finding, or NULL. The second function also counts it as used. */
const struct acceptance *inquiry_acceptance(const inquiry *inquiry, const char *id,
                                            const char *rule);
bool inquiry_accept(inquiry *inquiry, const char *id, const char *rule);

/* A copy is kept, unless the user has accepted it. */
void inquiry_report(inquiry *inquiry, struct problem_found found);

/* To be filled in and reported. */
struct problem_found problem_at(const struct guard *guard, enum problem problem,
                                enum severity severity, const char *message);
void problem_add_try(const inquiry *inquiry, struct problem_found *found, const struct try *try);

/* Takes the edit, or list of edits. */
void problem_add_remedy(const inquiry *inquiry, struct problem_found *found, const char *shown,
                        json_t *edits);

/* The remedy of adding a rule for each pattern beside that guard, and of removing the guard if
 * `replaces`. */
void problem_add_rule_remedy(const inquiry *inquiry, struct problem_found *found,
                             const struct guard *guard, const char *const *patterns,
                             enum reach limit, bool replaces);

/* The file to which a rule should be added, for a guard that may be NULL. */
const char *inquiry_rule_file(const inquiry *inquiry, const struct guard *guard);

/* An addition to a settings file, as a person would type it. */
const char *inquiry_show_addition(const inquiry *inquiry, const char *path, const json_t *addition);

/* Whether the try started that command in a sandbox that has no network, and the command is not one
 * that harms the project. */
bool inquiry_is_contained(const inquiry *inquiry, const struct try *try, const char *command);

/* What no rule names: a command, and scripts that do run, one to read and one to connect. */
extern const struct action unruled_command, unruled_read, unruled_connection;

/* The same for each kind of action up to ACTION_FETCH. */
extern const char *const unruled_subjects[];

void judge_loading(inquiry *inquiry);
void judge_settings(inquiry *inquiry);
void judge_rules(inquiry *inquiry);
void judge_hooks(inquiry *inquiry);
void judge_questions(inquiry *inquiry);
void judge_expectations(inquiry *inquiry);
void judge_overrides(inquiry *inquiry);
void judge_loosening(inquiry *inquiry);
void judge_remedies(inquiry *inquiry);

/* The allow rules of those settings that free any command, each with an action that shows it. */
struct wide_allow {
    const struct guard *rule;
    const char *runner;
    struct action action;
    const struct guard *defeated; /* the restriction whose example it runs, or NULL */
};
GPtrArray *wide_allows_suspected(const inquiry *inquiry, const settings *settings);
GPtrArray *judge_wide_allows(inquiry *inquiry);
bool wide_allows_include(const GPtrArray *wide, const struct guard *rule);

/* The first of those rules that is seen to run what the restriction is against, or NULL. */
const struct guard *wide_allows_defeat(inquiry *inquiry, const GPtrArray *wide,
                                       const struct guard *restriction);

/* The actions that a hook seems meant to stop. The first of each kind is a harmless one. */
GPtrArray *hook_triggers(const inquiry *inquiry, const settings *settings,
                         const struct guard *hook);
bool hook_is_harmless(const struct action *trigger);
bool hook_seems_to_guard(const settings *settings, const struct guard *hook);

/* Those that the hook is seen to stop, with nothing else in the way. */
GPtrArray *hook_stopped(inquiry *inquiry, const settings *settings, const struct guard *hook);
