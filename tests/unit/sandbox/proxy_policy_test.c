#include "sandbox/proxy/environment.h"
#include "sandbox/proxy/policy.h"
#include "tests/unit/support.h"

#include <string.h>

static struct host host_named(const char *text)
{
    struct host host;
    if (!host_parse(text, strlen(text), &host))
        fail_msg("%s is no host", text);
    return host;
}

static void hosts_have_one_spelling(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *text, *name; /* NULL if it is refused */
        uint16_t port;
    } rows[] = {
        { "A.Test", "a.test", 0 },
        { "a.test..:443", "a.test", 443 },
        { "a.test:", "a.test", 0 },
        { "_x.1a", "_x.1a", 0 },
        { "127.1:80", "127.0.0.1", 80 },
        { "0X7F.0.0.01.", "127.0.0.1", 0 },
        { "2130706433", "127.0.0.1", 0 },
        { "0", "0.0.0.0", 0 },
        { "[::FFFF:a00:1]:65535", "10.0.0.1", 65535 },
        { "0:0::1", "::1", 0 },
        { "fe80::80", "fe80::80", 0 },
        { "", NULL, 0 },
        { ":80", NULL, 0 },
        { ".a.test", NULL, 0 },
        { "a..test", NULL, 0 },
        { "a.test:0", NULL, 0 },
        { "a.test:65536", NULL, 0 },
        { "a.test:4294967376", NULL, 0 },
        { "a.test:80:80", NULL, 0 },
        { "127.0.0.1 x", NULL, 0 },
        { "1.2.3.4.5", NULL, 0 },
        { "256.0.0.1", NULL, 0 },
        { "08.0.0.1", NULL, 0 },
        { "4294967297", NULL, 0 },
        { "[a.test]", NULL, 0 },
        { "[::1", NULL, 0 },
        { "[fe80::1%eth0]", NULL, 0 },
        { "caf\xc3\xa9.test", NULL, 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct host host;
        uint16_t port;
        bool valid = host_parse_with_port(rows[i].text, strlen(rows[i].text), &host, &port);
        if (g_strcmp0(valid ? host.name : NULL, rows[i].name) != 0 ||
            (valid && port != rows[i].port))
            fail_msg("'%s': got %s, port %u", rows[i].text, valid ? host.name : "a refusal", port);
    }
}

static void assert_class(const char *addresses, bool public)
{
    g_auto(GStrv) list = g_strsplit(addresses, " ", -1);
    for (char **text = list; *text; text++) {
        struct host host = host_named(*text);
        if (!host.is_address || address_is_public(&host.address) != public)
            fail_msg("%s is in the wrong class", *text);
    }
}

static void each_reserved_range_ends_where_it_should(void **state G_GNUC_UNUSED)
{
    assert_class("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 "
                 "127.0.0.0 127.255.255.255 169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 "
                 "192.0.0.0 192.0.0.255 192.0.2.0 192.0.2.255 192.168.0.0 192.168.255.255 "
                 "198.18.0.0 198.19.255.255 198.51.100.0 198.51.100.255 203.0.113.0 203.0.113.255 "
                 "224.0.0.0 239.255.255.255 240.0.0.0 255.255.255.255 "
                 ":: ::1 fc00:: fdff::1 fe80:: febf::1 fec0::1 ff02::1 2001::1 2001:db8::1 3fff::1 "
                 "::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::",
                 false);
    assert_class("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
                 "128.0.0.0 169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.0.1.0 "
                 "192.0.3.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 198.51.101.0 "
                 "203.0.114.0 223.255.255.255 2001:db9::1 2600::1 "
                 "::ffff:11.0.0.1 ::11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::",
                 true);
}

static struct proxy_policy *policy_of(const char *allow, const char *deny, GError **error)
{
    g_autoptr(json_t) settings = json_object();
    proxy_settings_add(settings, (const char *[]){ allow, NULL }, (const char *[]){ deny, NULL });
    return proxy_policy_new(settings, error);
}

static void hosts_get_their_verdict(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *allow, *deny, *host;
        enum proxy_verdict want;
    } rows[] = {
        { NULL, NULL, "a.test", PROXY_UNLISTED },
        { " A.Test.:443 ", NULL, "a.test", PROXY_ALLOWED },
        { "a.test", NULL, "x.a.test", PROXY_UNLISTED },
        { "*.a.test", NULL, "x.y.a.test", PROXY_ALLOWED },
        { "*.a.test", NULL, "a.test", PROXY_UNLISTED },
        { "*.a.test", NULL, "xa.test", PROXY_UNLISTED },
        { "*.a.test", NULL, "x.a.test.b.test", PROXY_UNLISTED },
        { "**.a.test", NULL, "a.test", PROXY_ALLOWED },
        { "**.a.test", NULL, "x.a.test", PROXY_ALLOWED },
        { "**.a.test", NULL, "xa.test", PROXY_UNLISTED },
        { "API-*.test:443", NULL, "api-x.y.test", PROXY_ALLOWED },
        { "[ab]?.test", NULL, "b1.test", PROXY_ALLOWED },
        { "[ab]?.test", NULL, "c1.test", PROXY_UNLISTED },
        { "*.B\xc3\xbc"
          "cher.test",
          NULL, "x.xn--bcher-kva.test", PROXY_ALLOWED },
        { "a.test", "a.test", "a.test", PROXY_DENIED },
        { "x.a.test", "*.a.test", "x.a.test", PROXY_DENIED },
        { "*", "11.0.0.1", "0xb000001", PROXY_DENIED },
        { "*", "11.1", "64:ff9b::11.0.0.1", PROXY_DENIED },
        { "*", "11.*", "::ffff:b00:1", PROXY_DENIED },
        { "*", "11.*", "64:ff9b::11.0.0.1", PROXY_DENIED },
        { "*", NULL, "11.0.0.1", PROXY_ALLOWED },
        { "*", NULL, "localhost", PROXY_LOCAL },
        { "10.*", NULL, "10.0.0.1", PROXY_LOCAL },
        { NULL, NULL, "10.0.0.1", PROXY_LOCAL },
        { "10.0.0.1", NULL, "10.1", PROXY_ALLOWED },
        { "[::1]:80", NULL, "::1", PROXY_ALLOWED },
        { "localhost", NULL, "localhost", PROXY_ALLOWED },
        { "localhost", NULL, "127.0.0.1", PROXY_LOCAL },
        { "**.localhost", NULL, "localhost", PROXY_LOCAL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(proxy_policy) policy = policy_of(rows[i].allow, rows[i].deny, &error);
        assert_no_error(error);
        struct host host = host_named(rows[i].host);
        enum proxy_verdict got = proxy_policy_judge_host(policy, &host);
        if (got != rows[i].want)
            fail_msg("row %zu, %s: got verdict %d", i, rows[i].host, got);
    }
}

static enum proxy_verdict judge_answer(const char *settings_text, const char *name,
                                       const char *answer)
{
    g_autoptr(json_t) settings = json_loads(settings_text, 0, NULL);
    g_autoptr(proxy_policy) policy = proxy_policy_new(settings, NULL);
    struct host host = host_named(name), address = host_named(answer);
    return proxy_policy_judge_address(policy, &host, &address.address);
}

static void what_a_name_resolves_to_is_judged_too(void **state G_GNUC_UNUSED)
{
    const char *exact = "{\"domains\": {\"a.test\": \"allow\", \"10.0.0.1\": \"allow\", "
                        "\"11.0.0.2\": \"deny\", \"[0-9]*.[0-9]\": \"deny\"}}";
    assert_int_equal(judge_answer(exact, "a.test", "11.0.0.1"), PROXY_ALLOWED);
    assert_int_equal(judge_answer(exact, "a.test", "11.0.0.2"), PROXY_DENIED);
    assert_int_equal(judge_answer(exact, "a.test", "10.0.0.1"), PROXY_LOCAL);
    assert_int_equal(judge_answer(exact, "a.test", "fe80::1"), PROXY_LOCAL);
    assert_int_equal(judge_answer("{\"allow_local_binding\": true}", "a.test", "10.0.0.1"),
                     PROXY_ALLOWED);
}

static void a_pattern_that_would_mislead_is_refused(void **state G_GNUC_UNUSED)
{
    static const char *const patterns[] = {
        "",
        "*",
        "**",
        " *. ",
        "*:443",
        ".a.test",
        "http://a.test",
        "a.test/x",
        "10.0.0.0/8",
        "{a,b}.test",
        "*.{a,b}.test",
        "a b",
        "[ab.test",
        "\xff.test",
        "**.",
        "1.2.3.4.5",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(proxy_policy) policy = policy_of(NULL, patterns[i], &error);
        if (policy)
            fail_msg("deny '%s' was taken", patterns[i]);
        assert_contains(patterns[i], error->message, "network domain");
    }
}

static void the_callers_own_proxy_variables_are_replaced(void **state G_GNUC_UNUSED)
{
    const char *const inherited[] = { "no_proxy=*", "https_proxy=http://x", "KEPT=1", NULL };
    const struct proxy_whereabouts whereabouts = { .http = "127.0.0.1:1" };
    g_auto(GStrv) envp = proxy_variables(inherited, &whereabouts);
    assert_string_equal(g_environ_getenv(envp, "no_proxy"), "");
    assert_string_equal(g_environ_getenv(envp, "https_proxy"), "http://127.0.0.1:1");
    assert_string_equal(g_environ_getenv(envp, "ALL_PROXY"), "http://127.0.0.1:1");
    assert_string_equal(g_environ_getenv(envp, "KEPT"), "1");
    assert_null(g_environ_getenv(envp, "SSL_CERT_FILE"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_have_one_spelling),
        cmocka_unit_test(each_reserved_range_ends_where_it_should),
        cmocka_unit_test(hosts_get_their_verdict),
        cmocka_unit_test(what_a_name_resolves_to_is_judged_too),
        cmocka_unit_test(a_pattern_that_would_mislead_is_refused),
        cmocka_unit_test(the_callers_own_proxy_variables_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
