/* Seeded mutations of requests and responses, through the proxy's reader and rewriter. */
#include "sandbox/proxy/server/http_rewrite.h"
#include "tests/unit/support.h"

#include <string.h>

enum {
    ROUNDS = 30000
};

static const char *const REQUESTS[] = {
    "GET http://a.test:81/x?y HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade, x\r\nUpgrade: w\r\n"
    "X: 1\r\nY:\r\n\r\n",
    "POST https://[::1]/ HTTP/1.0\r\nContent-Length: 3\r\nA: b\r\n\r\nabcGET",
    "PUT http://0x7f.1 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;e=1\r\nab\r\n1\r\nc\r\n0\r\n"
    "T: 1\r\n\r\n",
    "\r\nQUERY http://a.test/\xc3\xa9?\xff HTTP/1.1\r\nContent-Length: 1\r\n\r\na",
    NULL,
};

static const char *const RESPONSES[] = {
    "HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: a\r\nA: b\r\n\r\nabc",
    "HTTP/1.1 404\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n",
    NULL,
};

static const char *const SPLICES[] = {
    "\r",
    "\n",
    "\r\n",
    " ",
    "\t",
    ":",
    "@",
    "0",
    "Content-Length: 2\r\n",
    "Host: b.test\r\n",
    "Transfer-Encoding: chunked\r\n",
    "Connection: content-length\r\n",
};

static void mutate(GString *text, GRand *random)
{
    for (int count = g_rand_int_range(random, 0, 4); count > 0; count--) {
        int place = g_rand_int_range(random, 0, (int)text->len);
        int choice = g_rand_int_range(random, -4, G_N_ELEMENTS(SPLICES));
        if (choice >= 0)
            g_string_insert(text, place, SPLICES[choice]);
        else if (choice % 2)
            g_string_erase(text, place, 1);
        else
            text->str[place] = (char)g_rand_int(random);
    }
}

/* One message as it would be passed on. */
struct passage {
    GString *head, *body;
    size_t used;
    bool whole;
};

static void passage_clear(struct passage *passage)
{
    g_string_free(passage->head, TRUE);
    g_string_free(passage->body, TRUE);
}
typedef struct passage passage;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(passage, passage_clear)

static bool write_head(GString *output, const struct http_head *head, const struct destination *via,
                       struct destination *destination)
{
    const struct http_hop hop = { head->framing, true, false };
    if (!head->method)
        http_write_response(output, head, hop);
    else if (http_is_connect(head) || http_find_destination(head, via, destination))
        return false;
    else
        http_write_request(output, head, destination, hop);
    /* Each passage adds one, which would hide that two are otherwise the same. */
    const char *added = g_strrstr(output->str, "\r\nVia: ");
    assert_non_null(added);
    g_string_erase(output, added - output->str, strlen("\r\nVia: 1.1 permatrix"));
    return true;
}

/* Each piece is a block of its own, so that a sanitizer sees any read past it. */
static passage pass_on(enum http_side side, const GString *input, size_t piece_size,
                       const struct destination *via, struct destination *destination)
{
    passage result = { g_string_new(NULL), g_string_new(NULL), 0, false };
    struct http_reader *reader = http_reader_new(side);
    const struct http_head *head = http_reader_head(reader);
    enum http_progress progress = HTTP_MORE;
    while (progress == HTTP_MORE && result.used < input->len) {
        size_t size = MIN(piece_size, input->len - result.used), used;
        g_autofree char *piece = g_memdup2(input->str + result.used, size);
        bool in_body = result.head->len > 0;
        progress = in_body ? http_read_body(reader, piece, size, &used, result.body, HTTP_UNFRAMED)
                           : http_read_head(reader, piece, size, &used);
        result.used += used;
        if (progress == HTTP_DONE && !in_body && !write_head(result.head, head, via, destination))
            progress = HTTP_BAD;
        else if (progress == HTTP_DONE && !in_body && head->has_body)
            progress = HTTP_MORE;
    }
    result.whole = progress == HTTP_DONE;
    http_reader_free(reader);
    return result;
}

static void assert_same(const passage *left, const passage *right, const GString *input)
{
    if (left->whole == right->whole && (!left->whole || (g_string_equal(left->head, right->head) &&
                                                         g_string_equal(left->body, right->body))))
        return;
    fail_msg("read in two ways: %s", g_strescape(input->str, NULL));
}

static GString *as_sent(const passage *message)
{
    GString *sent = g_string_new(message->head->str);
    bool chunked = strstr(sent->str, "\r\nTransfer-Encoding: chunked\r\n");
    if (chunked && message->body->len > 0)
        g_string_append_printf(sent, "%zx\r\n", message->body->len);
    g_string_append_len(sent, message->body->str, (gssize)message->body->len);
    if (chunked)
        g_string_append(sent, message->body->len > 0 ? "\r\n0\r\n\r\n" : "0\r\n\r\n");
    return sent;
}

/*
 * However a message is cut into packets, the same is passed on. And what is passed on reads as
 * exactly that one message again, for the same host, so nothing can ride along with it.
 */
static void check_mutations(enum http_side side, const char *const *seeds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(side);
    unsigned accepted = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) input = g_string_new(seeds[round % g_strv_length((GStrv)seeds)]);
        mutate(input, random);
        struct destination destination, again;
        g_auto(passage) in_pieces = pass_on(side, input, 1 + round % 7, NULL, &destination);
        g_auto(passage) at_once = pass_on(side, input, input->len, NULL, &destination);
        assert_same(&at_once, &in_pieces, input);
        if (!at_once.whole)
            continue;
        accepted++;
        g_autoptr(GString) sent = as_sent(&at_once);
        g_auto(passage) second = pass_on(side, sent, sent->len, &destination, &again);
        assert_same(&at_once, &second, input);
        assert_int_equal(second.used, sent->len);
    }
    assert_in_range(accepted, ROUNDS / 5, ROUNDS * 4 / 5);
}

static void a_request_has_one_reading(void **state G_GNUC_UNUSED)
{
    check_mutations(HTTP_REQUESTS, REQUESTS);
}

static void a_response_has_one_reading(void **state G_GNUC_UNUSED)
{
    check_mutations(HTTP_RESPONSES, RESPONSES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_has_one_reading),
        cmocka_unit_test(a_response_has_one_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
