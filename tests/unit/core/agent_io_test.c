#include "tests/unit/support.h"

#include "core/io/output.h"
#include "core/io/sse.h"

/* Each event's data in brackets. */
static char *parse_in_pieces(const char *stream, size_t size, size_t piece)
{
    g_autoptr(sse_parser) parser = sse_parser_new();
    GString *events = g_string_new(NULL);
    for (const char *rest = stream; rest < stream + size;) {
        const char *end = MIN(rest + piece, stream + size);
        for (const GString *data; (data = sse_next(parser, &rest, end));)
            g_string_append_printf(events, "[%s]", data->str);
    }
    return g_string_free(events, FALSE);
}

static void events_are_found_wherever_the_stream_is_cut(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *stream, *events;
    } rows[] = {
        { "data: a\n\ndata: b\n\n", "[a][b]" },
        { "data: a\r\n\r\ndata: b\r\rdata: c\n\r\n", "[a][b][c]" },
        { "data:a\r\ndata\ndata:  b\n\n", "[a\n\n b]" },
        { "\357\273\277data: a\n\n\357\273\277data: b\n\n", "[a]" },
        { "\n\n: ping\n\nevent: x\nid: 1\ndatabase: no\ndata: a\nretry: 1\n\n", "[a]" },
        { "data: a\n\ndata: unfinished\n", "[a]" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        size_t size = strlen(rows[i].stream);
        for (size_t piece = 1; piece <= size; piece++) {
            g_autofree char *events = parse_in_pieces(rows[i].stream, size, piece);
            assert_string_equal(events, rows[i].events);
        }
    }
}

static void any_bytes_give_the_same_events_whole_or_in_pieces(void **state G_GNUC_UNUSED)
{
    static const char *const parts[] = { "data", "data:", ":", " ", "\r", "\n", "\n", "x", "\xff" };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) stream = g_string_new(NULL);
        while (stream->len < 80)
            g_string_append(stream, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
        g_autofree char *whole = parse_in_pieces(stream->str, stream->len, stream->len);
        g_autofree char *cut = parse_in_pieces(stream->str, stream->len, 1 + round % 7);
        assert_string_equal(whole, cut);
    }
}

static void output_is_shortened_between_characters(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *printed;
        size_t max_bytes;
        const char *text;
    } rows[] = {
        { "", 0, "" },
        { "abcd", 4, "abcd" },
        { "abcde", 4, "ab\n[1 bytes left out]\nde" },
        { "abc", 0, "\n[3 bytes left out]\n" },
        { "ééééé", 6, "éé\n[4 bytes left out]\né" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct output output = { 0 };
        output_append(&output, rows[i].printed, strlen(rows[i].printed));
        g_autofree char *text = output_text(&output, rows[i].max_bytes);
        assert_string_equal(text, rows[i].text);
        output_clear(&output);
    }
}

static void a_flood_keeps_its_true_beginning_and_end(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) all = g_string_new(NULL);
    struct output output = { 0 };
    for (int number = 0; number < 600000; number++) {
        size_t start = all->len;
        g_string_append_printf(all, "%d\n", number);
        output_append(&output, all->str + start, all->len - start);
    }
    assert_true(output.head->len + output.tail->len <= OUTPUT_MAX_BYTES * 3 / 2);
    g_autofree char *text = output_text(&output, G_MAXSIZE);
    g_autofree char *wanted =
        g_strdup_printf("%.*s\n[%zu bytes left out]\n%s", OUTPUT_MAX_BYTES / 2, all->str,
                        all->len - OUTPUT_MAX_BYTES, all->str + all->len - OUTPUT_MAX_BYTES / 2);
    assert_true(g_str_equal(text, wanted));
    output_clear(&output);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_found_wherever_the_stream_is_cut),
        cmocka_unit_test(any_bytes_give_the_same_events_whole_or_in_pieces),
        cmocka_unit_test(output_is_shortened_between_characters),
        cmocka_unit_test(a_flood_keeps_its_true_beginning_and_end),
    };
    return cmocka_run_group_tests_name("agent_io", tests, NULL, NULL);
}
