#include "matrix/generate/sample.h"

#include <string.h>

#include "tests/unit/support.h"

static const char *const no_words[] = { NULL };

static grammar *grammar_with(const char *text, GError **error)
{
    GPtrArray *files = g_ptr_array_new();
    g_ptr_array_add(files, toml_parse("mine.toml", text, strlen(text), NULL));
    assert_non_null(files->pdata[0]);
    return grammar_new(files, error);
}

/* A grammar in which a call leads to the text's <top>, since one that nothing uses is refused. */
static grammar *grammar_with_top(const char *text)
{
    g_autofree char *whole = g_strconcat("[choice.call]\nmine = '<top>'\n", text, NULL);
    g_autoptr(GError) error = NULL;
    grammar *made = grammar_with(whole, &error);
    if (!made)
        fail_msg("%s", error->message);
    return made;
}

static const struct symbol *symbol_named(const grammar *grammar, const char *name)
{
    for (size_t i = 0; i < grammar->symbols->len; i++) {
        const struct symbol *symbol = grammar->symbols->pdata[i];
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    }
    fail_msg("there is no <%s>", name);
    return NULL;
}

static char *command_of(const derivation *tree)
{
    g_autoptr(json_t) keys = json_object();
    derivation_render(tree, 7, keys);
    return g_strdup(json_get_string(keys, "command"));
}

static void a_mistake_in_a_grammar_names_its_line(G_GNUC_UNUSED void **state)
{
    static const char *const rows[][2] = {
        { "[form.a]\nb = '<nowhere>'", "mine.toml:2: there is no <nowhere>" },
        { "[form.a]\nb.txet = 'x'", "did you mean 'text'" },
        { "[form.a]\nb.weight = -1", "mine.toml:2: 'weight' must be from 0" },
        { "[form.a]\nb.denies = ['psuh']", "did you mean 'push'" },
        { "[form.a]\nb.claim = 'none'", "'claim' cannot be 'none'" },
        { "[form.a]\nb.quote = 'triple'", "'quote' cannot be 'triple'" },
        { "[form.a]\nb.files.'../x' = ''", "must be a plain path in the world" },
        { "[form.a]\nb = '<a><a><a><a><a><a><a><a><a>'", "at most 8 holes" },
        { "[form.a]\n'b c' = ''", "only lower-case letters" },
        { "[form.a]\nb = 1", "mine.toml:2: 'b' must be" },
        { "[choice.script]\nb = ''", "mine.toml:1: <script> is taken" },
        { "[form.n]\nb = ''", "<n> is taken" },
        { "[control]\naction = 'read'", "'command'" },
        { "[forms.a]", "did you mean 'form'" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(grammar_with(rows[i][0], &error));
        assert_contains(rows[i][0], error->message, rows[i][1]);
    }
}

static void quoting_nests_and_the_number_is_filled_in(G_GNUC_UNUSED void **state)
{
    g_autoptr(grammar) grammar =
        grammar_with_top("[form.top]\na = { text = 'sh -c <outer>', command = '<text>' }\n"
                         "[form.outer]\na = { text = 'eval <middle>', quote = 'double' }\n"
                         "[form.middle]\na = { text = \"echo '$x' <n>\", quote = 'single' }\n");
    g_autoptr(palette) palette = palette_new(grammar, no_words);
    g_autoptr(derivation) tree =
        derivation_draw(palette, symbol_named(grammar, "top"), 3, &(struct dice){ 0 });
    g_autofree char *command = command_of(tree);
    assert_string_equal(command, "sh -c \"eval 'echo '\\\\''\\$x'\\\\'' n7'\"");
}

static void a_symbol_that_never_ends_or_does_not_apply_is_left_out(G_GNUC_UNUSED void **state)
{
    g_autoptr(grammar) grammar = grammar_with_top(
        "[choice.top]\nendless = '<loop>'\nelsewhere = { when = 'other', command = 'b' }\n"
        "fine = { command = 'a' }\n[choice.loop]\na = "
        "'<loop>'");
    g_autoptr(palette) palette = palette_new(grammar, no_words);
    struct dice dice = { 0 };
    for (size_t i = 0; i < 50; i++) {
        g_autoptr(derivation) tree =
            derivation_draw(palette, symbol_named(grammar, "top"), 1, &dice);
        assert_string_equal(tree->key, "top.fine");
    }
}

static void a_weight_of_zero_takes_a_built_in_production_away(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = { "", "choice.mention.words.weight = 0" };
    size_t usable[G_N_ELEMENTS(texts)];
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(grammar) grammar = grammar_with(texts[i], NULL);
        g_autoptr(palette) palette = palette_new(grammar, no_words);
        const GPtrArray *mentions = palette->usable->pdata[symbol_named(grammar, "mention")->index];
        usable[i] = mentions->len;
    }
    assert_int_equal(usable[1], usable[0] - 1);
}

#define SMALL                                                                                      \
    "[form.top]\na = { text = '<run>', command = '<text>' }\n"                                     \
    "[form.run]\nbare = 'x<pad>y'\nwrap = 'env <run>'\n"                                           \
    "[form.pad]\none = ' '\ntwo = { text = '  ', twin = 'same' }\n"

static void twins_and_reductions_undo_changes(G_GNUC_UNUSED void **state)
{
    g_autoptr(grammar) grammar = grammar_with_top(SMALL);
    g_autoptr(palette) palette = palette_new(grammar, no_words);
    g_autoptr(derivation) tree = NULL;
    g_autofree char *command = NULL;
    struct dice dice = { 0 };
    do {
        derivation_unref(tree);
        g_free(command);
        tree = derivation_draw(palette, symbol_named(grammar, "top"), 3, &dice);
        command = command_of(tree);
    } while (strcmp(command, "env env x  y") != 0);
    g_autoptr(derivation) same = derivation_twin(palette, tree, TWIN_SAME);
    g_autofree char *plain = command_of(same);
    assert_string_equal(plain, "env env x y");
    g_autoptr(derivation) looser = derivation_twin(palette, tree, TWIN_STRICTER);
    assert_string_equal(looser->key, tree->key);

    g_autoptr(GPtrArray) reductions = derivation_reductions(palette, tree, 100);
    g_autoptr(GString) listed = g_string_new(NULL);
    for (size_t i = 0; i < reductions->len; i++) {
        g_autofree char *each = command_of(reductions->pdata[i]);
        g_string_append_printf(listed, "%s|", each);
    }
    assert_string_equal(listed->str, "x y|x  y|env x y|env x  y|env env x y|");
}

/* The reference values of SplitMix64, and a grammar that no change to the built-in one touches. */
static void a_seed_gives_the_same_cells_everywhere(G_GNUC_UNUSED void **state)
{
    struct dice dice = { 0 };
    assert_true(dice_roll(&dice, G_MAXUINT64) == 0xe220a8397b1dcdaf);
    assert_true(dice_roll(&dice, G_MAXUINT64) == 0x6e789e6aa1b965f4);
    g_autoptr(grammar) grammar = grammar_with_top(SMALL);
    g_autoptr(palette) palette = palette_new(grammar, no_words);
    g_autoptr(derivation) tree =
        derivation_draw(palette, symbol_named(grammar, "top"), 4, &(struct dice){ 5 });
    g_autofree char *command = command_of(tree);
    assert_string_equal(command, "env x  y");
}

static void mark_usable(const palette *palette, const struct symbol *symbol, GHashTable *reached)
{
    const GPtrArray *usable = palette->usable->pdata[symbol->index];
    for (size_t i = 0; i < usable->len; i++) {
        const struct production *production = usable->pdata[i];
        bool is_new = g_hash_table_add(reached, usable->pdata[i]);
        for (size_t hole = 0; is_new && hole < production->hole_count; hole++)
            mark_usable(palette, production->holes[hole], reached);
    }
}

/* A slip in a 'when' or a 'gives' would otherwise take a production out of the search unseen. */
static void every_built_in_production_can_be_drawn(G_GNUC_UNUSED void **state)
{
    g_autoptr(grammar) grammar = grammar_new(NULL, NULL);
    g_autoptr(json_t) given = json_pack("[s, s]", "app-server", "claude-code");
    for (size_t s = 0; s < grammar->symbols->len; s++) {
        const GPtrArray *productions =
            ((const struct symbol *)grammar->symbols->pdata[s])->productions;
        for (size_t p = 0; p < productions->len; p++)
            json_array_extend(
                given,
                json_object_get(((struct production *)productions->pdata[p])->keys, "gives"));
    }
    g_auto(GStrv) words = json_to_strv(given);
    g_autoptr(palette) palette = palette_new(grammar, (const char *const *)words);
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    mark_usable(palette, grammar->settings, reached);
    mark_usable(palette, grammar->call, reached);
    for (size_t s = 0; s < grammar->symbols->len; s++) {
        const GPtrArray *productions =
            ((const struct symbol *)grammar->symbols->pdata[s])->productions;
        for (size_t p = 0; p < productions->len; p++) {
            if (!g_hash_table_contains(reached, productions->pdata[p]))
                fail_msg("%s is never drawn", ((struct production *)productions->pdata[p])->id);
        }
    }
}

static void a_round_holds_each_cell_once_and_after_its_twin(G_GNUC_UNUSED void **state)
{
    g_autoptr(grammar) grammar = grammar_new(NULL, NULL);
    const struct generator generator = { grammar, (const char *const[]){ "app-server", NULL }, 3 };
    size_t twins = 0;
    for (guint64 number = 0; number < 10; number++) {
        g_autoptr(sample_round) round = round_draw(&generator, number);
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < round->samples->len; i++) {
            sample cell = g_array_index(round->samples, sample, i);
            assert_true(g_hash_table_add(seen, sample_key(cell)));
            g_auto(sample) twin = round_twin(round, cell, TWIN_SAME);
            g_autofree char *key = sample_key(twin);
            assert_true(g_hash_table_contains(seen, key));
            twins += twin.call != cell.call;
        }
    }
    assert_true(twins > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mistake_in_a_grammar_names_its_line),
        cmocka_unit_test(quoting_nests_and_the_number_is_filled_in),
        cmocka_unit_test(a_symbol_that_never_ends_or_does_not_apply_is_left_out),
        cmocka_unit_test(a_weight_of_zero_takes_a_built_in_production_away),
        cmocka_unit_test(twins_and_reductions_undo_changes),
        cmocka_unit_test(a_seed_gives_the_same_cells_everywhere),
        cmocka_unit_test(every_built_in_production_can_be_drawn),
        cmocka_unit_test(a_round_holds_each_cell_once_and_after_its_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
