#include "core/audit/audit.h"

#include "base/file.h"
#include "core/audit/check.h"
#include "core/audit/private.h"
#include "core/rules/load.h"

#define ACCEPT_MARK "# permatrix: accept "
/* A folder that every system has, and that holds no configuration. */
#define NOWHERE "/dev"

static config *load_without_files(struct config_request request, GError **error)
{
    request.home = request.system_folder = NOWHERE;
    request.profile = NULL;
    if (!request.sandbox_mode && !request.permission_profile && !request.assignments)
        request.sandbox_mode = "workspace-write";
    config *config = config_load(&request, NULL, error);
    if (config) {
        g_array_set_size(config->warnings, 0);
        g_ptr_array_set_size(config->rules_folders, 0);
    }
    return config;
}

/* A file's mistake is a finding, and the user's rules are still read; a flag's is an error. */
static bool load_config(audit *audit, const struct config_request *request, GError **error)
{
    g_autoptr(GError) failure = NULL;
    audit->config = config_load(request, NULL, &failure);
    if (audit->config)
        return true;
    struct rule_origin origin = { 0 };
    const char *message = audit_locate(audit, failure->message, &origin);
    if (!origin.path) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    audit_report_message(audit, HAZARD_CONFIG_DOES_NOT_LOAD, &origin, NO_EXAMPLE, message);
    audit->config_is_broken = true;
    audit->config = load_without_files((struct config_request){ .cwd = request->cwd }, error);
    if (!audit->config)
        return false;
    const char *home = request->home ? request->home : g_getenv("CODEX_HOME");
    g_ptr_array_add(audit->config->rules_folders,
                    (char *)(home && *home
                                 ? audit_printf(audit, "%s/rules", home)
                                 : audit_printf(audit, "%s/.codex/rules", g_get_home_dir())));
    return true;
}

static void check_rules(audit *audit)
{
    const GPtrArray *rules = ruleset_prefix_rules(audit->rules);
    const struct disguises disguises = disguises_rank(audit);
    g_autoptr(GPtrArray) sound_allows = g_ptr_array_new();
    for (size_t i = 0; i < rules->len; i++) {
        const struct prefix_rule *rule = rules->pdata[i];
        if (check_secret(audit, rule) || rule->origin.through_symlink ||
            check_decision(audit, rule) || check_pattern(audit, rule))
            continue;
        if (rule->decision != DECISION_ALLOW)
            check_restriction(audit, rule, &disguises);
        else if (!check_allow(audit, rule))
            g_ptr_array_add(sound_allows, (void *)rule);
    }
    check_allow_paths(audit, sound_allows);
    check_overlaps(audit);
}

static GStrv read_lines(const char *path)
{
    g_autoptr(GString) text = file_read_bounded(path, RULES_MAX_FILE_BYTES, NULL);
    return text && strstr(text->str, ACCEPT_MARK) ? g_strsplit(text->str, "\n", -1) : NULL;
}

/* The findings that comments accept, each as "PATH:LINE:ID". */
static void collect_accepted(const char *path, GHashTable *accepted)
{
    g_auto(GStrv) lines = read_lines(path);
    for (size_t i = 0; lines && lines[i]; i++) {
        const char *mark = strstr(lines[i], ACCEPT_MARK);
        if (!mark)
            continue;
        bool is_alone = mark == lines[i] + strspn(lines[i], " ");
        g_auto(GStrv) ids = g_strsplit_set(mark + strlen(ACCEPT_MARK), " ,:\r", -1);
        for (char **id = ids; *id; id++)
            g_hash_table_add(accepted, g_strdup_printf("%s:%zu:%s", path, i + 1 + is_alone, *id));
    }
}

static void drop_accepted(audit *audit)
{
    g_autoptr(GHashTable) read = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) accepted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = audit->findings->len; i-- > 0;) {
        const struct finding *finding = audit->findings->pdata[i];
        /* What does not load protects nothing, whatever a comment says. */
        if (finding->line == 0 || finding->hazard <= HAZARD_RULES_DO_NOT_LOAD)
            continue;
        if (g_hash_table_add(read, (char *)finding->path) &&
            g_file_test(finding->path, G_FILE_TEST_IS_REGULAR))
            collect_accepted(finding->path, accepted);
        g_autofree char *key =
            g_strdup_printf("%s:%u:%s", finding->path, finding->line, hazards[finding->hazard].id);
        if (g_hash_table_contains(accepted, key)) {
            g_ptr_array_remove_index_fast(audit->findings, i);
            audit->accepted_count++;
        }
    }
}

audit *audit_run(const struct config_request *request, const char *const *rules_paths,
                 GError **error)
{
    g_autoptr(audit) audit = g_new0(struct audit, 1);
    audit->files = g_array_new(false, false, sizeof(struct rules_file));
    audit->findings = g_ptr_array_new_with_free_func(g_free);
    audit->expectations = g_ptr_array_new_with_free_func(g_free);
    audit->tried = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    audit->private_words = private_words_new();
    audit->strings = g_string_chunk_new(1 << 16);
    if (rules_paths ? !(audit->config = load_without_files(*request, error))
                    : !load_config(audit, request, error))
        return NULL;
    if (!audit_load_rules(audit, rules_paths, error))
        return NULL;
    check_settings(audit);
    check_rules(audit);
    drop_accepted(audit);
    audit_merge_findings(audit);
    return g_steal_pointer(&audit);
}

void audit_free(audit *audit)
{
    if (!audit)
        return;
    config_free(audit->config);
    ruleset_free(audit->rules);
    ruleset_free(audit->in_force);
    g_array_unref(audit->files);
    g_ptr_array_unref(audit->findings);
    g_ptr_array_unref(audit->expectations);
    g_hash_table_unref(audit->tried);
    g_hash_table_unref(audit->private_words);
    g_string_chunk_free(audit->strings);
    g_free(audit->target);
    g_free(audit);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return (int)a->severity - (int)b->severity;
    if (a->hazard != b->hazard)
        return (int)a->hazard - (int)b->hazard;
    return a->path != b->path ? strcmp(a->path, b->path)
                              : (a->line > b->line) - (a->line < b->line);
}

void audit_conclude(audit *audit)
{
    check_expectations(audit);
    g_ptr_array_sort(audit->findings, compare_findings);
}

size_t audit_count(const audit *audit, enum severity severity)
{
    size_t count = 0;
    for (size_t i = 0; i < audit->findings->len; i++)
        count += ((const struct finding *)audit->findings->pdata[i])->severity == severity;
    return count;
}
