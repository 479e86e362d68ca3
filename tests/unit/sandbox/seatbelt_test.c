/*
 * The profiles that the seatbelt backend emits, judged by a model of Seatbelt.
 *
 * It draws trees with awkward names and symlinks, draws profiles over them, and requires the model
 * to allow each of ten operations exactly where the plan does. Accounts of Seatbelt differ on which
 * of two matching rules wins, so every answer must be the same under both. The model cannot tell
 * whether a Mac accepts the profile, or whether the listed sysctls and Mach services are enough for
 * real programs.
 */
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/glob.h"
#include "sandbox/macos/regex.h"
#include "sandbox/macos/sbpl.h"
#include "tests/unit/sandbox/sbpl_model.h"
#include "tests/unit/support.h"

enum {
    TREES = 12,
    PROFILES_PER_TREE = 20,
    GLOB_TRIALS = 3000,
};

static const uint16_t PORTS[] = { 3128, 8081, 0 };

/* Names that mean something to Scheme, to a regular expression or to sandbox-exec. */
static const char *const NAMES[] = {
    "a",      "ab",   "a.b",   "a b",  "q\"))(allow default)", "b\\",
    "(x|.*)", "[a]",  "x=-D",  "l\nm", "caf\xc3\xa9",          "^$+{2}",
    ".git",   ".aws", "k.env", ";#'",
};
static const char *const GLOBS[] = {
    "**/*.env", "*.env", "a/**", "*/a*", "**/a/**/*b", "[a-b]", "**/[k(]*", "**/*\\", "**/^$+{2}*",
};

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static bool one_in(GRand *random, int count)
{
    return g_rand_int_range(random, 0, count) == 0;
}

static const char *any_of(GRand *random, const GPtrArray *paths)
{
    return paths->pdata[g_rand_int_range(random, 0, (int)paths->len)];
}

/* Makes folders, files and symlinks, and returns their paths among some that are missing. */
static GPtrArray *grow_tree(GRand *random, const char *top)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    assert_int_equal(g_mkdir_with_parents(top, 0755), 0);
    g_ptr_array_add(paths, g_strdup(top));
    g_ptr_array_add(folders, paths->pdata[0]);
    while (paths->len < 30) {
        char *path = g_build_filename(any_of(random, folders), PICK(random, NAMES), NULL);
        int kind = g_rand_int_range(random, 0, 10);
        if (g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL)) {
            g_free(path);
            continue;
        }
        if (kind < 5 && g_mkdir_with_parents(path, 0755) == 0)
            g_ptr_array_add(folders, path);
        else if (kind < 7)
            assert_true(file_write(path, "", 0644, NULL));
        else if (kind < 8)
            assert_int_equal(symlink(any_of(random, paths), path), 0);
        g_ptr_array_add(paths, path);
    }
    return paths;
}

static struct profile *draw_profile(GRand *random, const GPtrArray *paths)
{
    struct profile *profile =
        profile_new(one_in(random, 4) ? PROFILE_NO_ACCESS : PROFILE_READ_ONLY);
    profile->network = g_rand_int_range(random, NETWORK_OFF, NETWORK_ON + 1);
    if (one_in(random, 10))
        profile_add_path(profile, "/", ACCESS_WRITE);
    if (one_in(random, 2))
        profile_add_path(profile, paths->pdata[0], ACCESS_WRITE);
    for (int count = g_rand_int_range(random, 0, 9); count > 0; count--) {
        g_autofree char *path = g_build_filename(
            any_of(random, paths), one_in(random, 6) ? PICK(random, NAMES) : NULL, NULL);
        profile_add_path(profile, path, g_rand_int_range(random, ACCESS_DENY, ACCESS_WRITE + 1));
    }
    profile_add_workspace_root(profile,
                               one_in(random, 2) ? paths->pdata[0] : any_of(random, paths));
    while (one_in(random, 2))
        assert_true(
            profile_add(profile, BASE_WORKSPACE_ROOTS, PICK(random, GLOBS), ACCESS_DENY, NULL));
    return profile;
}

static struct plan *plan_of(const struct profile *profile)
{
    struct survey *survey = survey_new(profile, NULL);
    return survey ? plan_new(survey, profile->network, NULL) : NULL;
}

/* Like realpath, for a path that need not exist. */
static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *folder = g_path_get_dirname(path), *real_folder = real_path(folder);
    g_autofree char *name = g_build_filename(real_folder, strrchr(path, '/'), NULL);
    g_autofree char *target = g_file_read_link(name, NULL);
    return target ? real_path(target) : g_steal_pointer(&name);
}

/* Whether the glob matches a relative path, or a folder above it. */
static bool glob_covers(const char *glob, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return path_glob_match(glob, path) || (strchr(path, '/') && glob_covers(glob, folder));
}

/* Whether the glob matches a dangling symlink that leads to path, or to a folder above it. */
static bool glob_leads_to(const char *root, const char *glob, const GPtrArray *paths,
                          const char *path)
{
    for (size_t i = 0; i < paths->len; i++) {
        const char *link = paths->pdata[i];
        if (!g_file_test(link, G_FILE_TEST_IS_SYMLINK) || access(link, F_OK) == 0 ||
            errno != ENOENT || !path_is_within(link, root) || g_str_equal(link, root) ||
            !path_glob_match(glob, link + strlen(root) + 1))
            continue;
        g_autofree char *target = real_path(link);
        if (path_is_within(path, target))
            return true;
    }
    return false;
}

/* Globs and missing paths are denied when they come to exist, so the plan's rules cannot tell. */
static bool is_denied_by_name(const struct profile *profile, const GPtrArray *paths,
                              const char *path)
{
    g_autoptr(GArray) rules = profile_rules(profile);
    for (size_t i = 0; i < rules->len; i++) {
        const struct profile_rule *rule = &g_array_index(rules, struct profile_rule, i);
        g_autofree char *real = rule->access == ACCESS_DENY ? real_path(rule->path) : NULL;
        if (real && rule->glob && glob_leads_to(real, rule->glob, paths, path))
            return true;
        if (!real || !path_is_within(path, real))
            continue;
        const char *rest = path + strlen(real);
        if (rule->glob ? *rest && glob_covers(rule->glob, rest + 1) : access(real, F_OK) < 0)
            return true;
    }
    return false;
}

static bool is_pinned(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->pins->len; i++) {
        if (g_str_equal(g_array_index(plan->pins, struct plan_pin, i).path, path))
            return true;
    }
    return g_str_equal(plan_rule_for(plan, path)->path, path);
}

static bool allows(const sbpl_model *model, struct sbpl_request request)
{
    bool allowed = sbpl_model_allows(model, SBPL_LAST_RULE_WINS, &request);
    if (allowed != sbpl_model_allows(model, SBPL_NAMED_OPERATION_WINS, &request))
        fail_msg("%s on %s depends on the precedence of rules", request.operation, request.path);
    return allowed;
}

static sbpl_model *model_of(const struct plan *plan)
{
    g_autoptr(seatbelt_profile) sbpl = sbpl_compile(plan, NULL, PORTS);
    assert_null(strstr(sbpl->text->str, g_get_tmp_dir()));
    return sbpl_model_new(sbpl->text->str, sbpl->definitions);
}

static void compare_at(const sbpl_model *model, const struct plan *plan, const char *path,
                       enum path_access access, unsigned seed)
{
    bool reads = access >= ACCESS_READ, writes = access == ACCESS_WRITE;
    const struct {
        const char *operation;
        bool wanted;
    } rows[] = {
        { "file-read-data", reads },
        { "file-read-xattr", reads },
        { "file-clone", reads },
        { "process-exec", reads },
        { "file-write-data", writes },
        { "file-write-mode", writes },
        { "file-link", writes },
        { "file-write-create", writes && !is_pinned(plan, path) },
        { "file-write-unlink", writes && !is_pinned(plan, path) },
        { "network-outbound", writes && plan->network == NETWORK_ON },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const struct sbpl_request request = { .operation = rows[i].operation, .path = path };
        if (allows(model, request) == rows[i].wanted)
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        plan_describe(plan, text);
        fputs(text->str, stderr); /* The message of a failure is cut short. */
        fail_msg("seed %u: %s on %s should be %s under the plan above", seed, rows[i].operation,
                 path, rows[i].wanted ? "allowed" : "denied");
    }
}

static void compare(GRand *random, const struct profile *profile, const struct plan *plan,
                    const GPtrArray *paths, unsigned seed, unsigned *tally)
{
    g_autoptr(sbpl_model) model = model_of(plan);
    for (size_t i = 0; i < 3 * paths->len; i++) {
        const char *base = paths->pdata[i / 3];
        if (i % 3 == 1 && g_file_test(base, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_SYMLINK))
            continue;
        /* The path itself, something in it, and a neighbour whose name starts the same. */
        g_autofree char *path = i % 3 == 1 ? g_build_filename(base, PICK(random, NAMES), NULL)
                                           : g_strconcat(base, i % 3 ? "x" : "", NULL);
        enum path_access access = is_denied_by_name(profile, paths, path)
                                      ? ACCESS_DENY
                                      : plan_rule_for(plan, path)->access;
        compare_at(model, plan, path, access, seed);
        tally[access]++;
    }
}

static void a_profile_grants_exactly_what_its_plan_does(void **state)
{
    unsigned tally[ACCESS_WRITE + 1] = { 0 };
    g_autofree char *scratch = real_path(*state);
    for (unsigned seed = 0; seed < TREES; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *top = g_strdup_printf("%s/%u/%s", scratch, seed, PICK(random, NAMES));
        g_autoptr(GPtrArray) paths = grow_tree(random, top);
        for (unsigned i = 0; i < PROFILES_PER_TREE; i++) {
            g_autoptr(permission_profile) profile = draw_profile(random, paths);
            g_autoptr(sandbox_plan) plan = plan_of(profile);
            if (plan)
                compare(random, profile, plan, paths, seed, tally);
        }
    }
    for (size_t access = 0; access < G_N_ELEMENTS(tally); access++)
        assert_true(tally[access] > 1000);
}

static char *draw_text(GRand *random, const char *const *pieces, size_t count)
{
    GString *text = g_string_new(NULL);
    do {
        if (text->len > 0 && one_in(random, 3))
            g_string_append_c(text, '/');
        g_string_append(text, pieces[g_rand_int_range(random, 0, (int)count)]);
    } while (!one_in(random, 2));
    return g_string_free(text, false);
}

static void an_expression_matches_what_its_glob_does(void **state G_GNUC_UNUSED)
{
    static const char *const items[] = { "*",     "**", "?",     "a",    ".",     "\\",
                                         "[",     "]",  "[ab]",  "[!a]", "[]-a]", "[z-a]",
                                         "[\\^]", "é",  "[à-ü]", "(",    "$",     "[+-0]" };
    static const char *const characters[] = { "a", "b", ".", "\\", "[",  "]",
                                              "^", "(", "$", "é",  "\n", "😀" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned matched = 0;
    for (unsigned trial = 0; trial < GLOB_TRIALS; trial++) {
        g_autofree char *glob = draw_text(random, items, G_N_ELEMENTS(items));
        g_autofree char *pattern = regex_for_glob("/w.s", glob);
        regex_t regex;
        assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
        for (int i = 0; i < 20; i++) {
            g_autofree char *name = draw_text(random, characters, G_N_ELEMENTS(characters));
            g_autofree char *path = g_strconcat("/w.s/", name, NULL);
            bool wanted = glob_covers(glob, name), got = regexec(&regex, path, 0, NULL, 0) == 0;
            bool is_plain = g_str_is_ascii(name) && !strchr(name, '\n');
            if (wanted ? !got : got && is_plain)
                fail_msg("%s, as %s, is wrong about %s", glob, pattern, name);
            path[2] = 'x';
            assert_int_not_equal(regexec(&regex, path, 0, NULL, 0), 0);
            matched += wanted;
        }
        regfree(&regex);
    }
    assert_true(matched > GLOB_TRIALS);
}

/* In a writable folder whose .git is missing. `allowed` has a letter for off, proxy and on. */
static const struct {
    struct sbpl_request request;
    const char *allowed;
} FIXED_ROWS[] = {
    { { "network-outbound", NULL, "remote", "tcp4 localhost:3128" }, "-PO" },
    { { "network-outbound", NULL, "remote", "tcp4 localhost:8081" }, "-PO" },
    { { "network-outbound", NULL, "remote", "tcp4 localhost:22" }, "--O" },
    { { "network-outbound", NULL, "remote", "udp4 localhost:3128" }, "--O" },
    { { "network-outbound", NULL, "remote", "tcp4 elsewhere:3128" }, "--O" },
    { { "network-bind", NULL, "local", "tcp4 localhost:80" }, "--O" },
    { { "network-outbound", "/private/var/run/mDNSResponder", NULL, NULL }, "--O" },
    { { "network-outbound", "/private/var/run/docker.sock", NULL, NULL }, "---" },
    { { "mach-lookup", NULL, "global-name", "com.apple.trustd.agent" }, "--O" },
    { { "mach-lookup", NULL, "global-name", "com.apple.coreservices.launchservicesd" }, "---" },
    { { "mach-lookup", NULL, "xpc-service-name", "com.apple.hiservices-xpcservice" }, "---" },
    { { "signal", NULL, "target", "same-sandbox" }, "FPO" },
    { { "signal", NULL, "target", "others" }, "---" },
    { { "process-info-pidinfo", NULL, "target", "same-sandbox" }, "FPO" },
    { { "process-info-pidinfo", NULL, "target", "others" }, "---" },
    { { "sysctl-read", NULL, "sysctl-name", "hw.ncpu" }, "FPO" },
    { { "sysctl-read", NULL, "sysctl-name", "kern.procargs2" }, "---" },
    { { "system-fcntl", NULL, "fcntl-command", "1" }, "FPO" },
    { { "system-fcntl", NULL, "fcntl-command", "110" }, "---" },
    { { "file-write-data", "/dev/null", NULL, NULL }, "FPO" },
    { { "file-write-mode", "/dev/null", NULL, NULL }, "---" },
    { { "file-write-data", "/dev/ttys001", "extension", "com.apple.sandbox.pty" }, "FPO" },
    { { "file-read-data", "/dev/ttys001", NULL, NULL }, "---" },
    { { "file-write-create", ".gitignore", NULL, NULL }, "FPO" },
    { { "file-write-create", ".GiT", NULL, NULL }, "---" },
    { { "file-write-create", ".aw\u017f/config", NULL, NULL }, "---" },
    { { "file-write-create", "sub/.git", NULL, NULL }, "FPO" },
};

static void the_rest_of_the_system_is_closed(void **state)
{
    g_autofree char *scratch = real_path(*state);
    g_autoptr(permission_profile) profile = profile_new(PROFILE_READ_ONLY);
    profile_add_path(profile, scratch, ACCESS_WRITE);
    for (profile->network = NETWORK_OFF; profile->network <= NETWORK_ON; profile->network++) {
        g_autoptr(sandbox_plan) plan = plan_of(profile);
        g_autoptr(sbpl_model) model = model_of(plan);
        for (size_t i = 0; i < G_N_ELEMENTS(FIXED_ROWS); i++) {
            struct sbpl_request request = FIXED_ROWS[i].request;
            g_autofree char *path =
                request.path ? g_canonicalize_filename(request.path, scratch) : NULL;
            request.path = path;
            if (allows(model, request) != (FIXED_ROWS[i].allowed[profile->network] != '-'))
                fail_msg("network %s: wrong on %s %s", network_policy_name(profile->network),
                         request.operation, path ? path : request.value);
        }
    }
}

static void the_way_to_a_grant_can_be_examined_but_not_listed(void **state)
{
    g_autofree char *scratch = real_path(*state);
    g_autofree char *link = g_build_filename(scratch, "link", NULL);
    g_autofree char *beside = g_build_filename(scratch, "beside", NULL);
    scratch_write(scratch, "real/file", "");
    assert_int_equal(symlink("real", link), 0);
    g_autoptr(permission_profile) profile = profile_new(PROFILE_NO_ACCESS);
    profile_add_path(profile, link, ACCESS_READ);
    g_autoptr(sandbox_plan) plan = plan_of(profile);
    g_autoptr(sbpl_model) model = model_of(plan);
    assert_true(allows(model, (struct sbpl_request){ "file-read-metadata", .path = scratch }));
    assert_true(allows(model, (struct sbpl_request){ "file-read-metadata", .path = link }));
    assert_false(allows(model, (struct sbpl_request){ "file-read-data", .path = scratch }));
    assert_false(allows(model, (struct sbpl_request){ "file-read-metadata", .path = beside }));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_profile_grants_exactly_what_its_plan_does),
        cmocka_unit_test(an_expression_matches_what_its_glob_does),
        scratch_test(the_rest_of_the_system_is_closed),
        scratch_test(the_way_to_a_grant_can_be_examined_but_not_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
