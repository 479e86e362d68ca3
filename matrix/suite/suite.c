#include "matrix/suite/suite.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "matrix/suite/layer.h"

/* What the suite as a whole, or one axis value, adds: a limit on the crossing, and rows. */
struct scope {
    const toml_file *file;
    const json_t *table;
    const struct selector *with;
    size_t first_row, end_row;
    bool used;
};

struct compiler {
    suite *suite;
    const GPtrArray *files;
    const char *const *traits;
    struct scope whole;
    struct scope *scopes[AXES_MAX]; /* by axis, then by value */
};

static void cell_free(void *data)
{
    struct cell *cell = data;
    g_free(cell->id);
    outcome_free(cell->expected);
    g_free(cell);
}

void suite_free(suite *suite)
{
    if (!suite)
        return;
    g_ptr_array_unref(suite->cells);
    g_ptr_array_unref(suite->rows);
    vocabulary_free(suite->vocabulary);
    axis_free(suite->answers);
    g_ptr_array_unref(suite->axes);
    json_decref(suite->layer);
    json_decref(suite->terms);
    g_free(suite);
}

static const toml_file *find_declaration(const catalogue *catalogue, const GPtrArray *files,
                                         const char *name, GError **error)
{
    const toml_file *found = NULL;
    for (size_t i = 0; i < files->len; i++) {
        const toml_file *file = files->pdata[i];
        if (!json_object_get(file->root, "axes"))
            continue;
        if (found) {
            toml_fail(file, file->root, "axes", error,
                      "%s already declares the suite '%s'; to add to it, leave out 'axes'",
                      found->path, name);
            return NULL;
        }
        found = file;
    }
    if (!found) {
        g_auto(GStrv) names = catalogue_suites(catalogue);
        g_autofree char *hint = text_suggest(name, (const char *const *)names);
        error_set(error, "there is no suite '%s'; %s", name, hint);
    }
    return found;
}

static bool gather_axes(struct compiler *compiler, GError **error)
{
    const toml_file *file = compiler->whole.file;
    g_auto(GStrv) names = json_to_strv(json_object_get(file->root, "axes"));
    if (!names[0] || g_strv_length(names) > AXES_MAX)
        return toml_fail(file, file->root, "axes", error, "list from 1 to %d axes", AXES_MAX);
    static const char *const reserved[] = { "answer", "is", "not", NULL };
    size_t combinations = 1;
    for (size_t i = 0; names[i]; i++) {
        if (!catalogue_key_is_axis(names[i]) || g_strv_contains(reserved, names[i]) ||
            g_strv_contains((const char *const *)names + i + 1, names[i]))
            return toml_fail(file, file->root, "axes", error,
                             "'%s' is reserved or listed twice; choose another name", names[i]);
        axis *gathered = axis_gather(compiler->files, names[i], error);
        if (!gathered)
            return false;
        g_ptr_array_add(compiler->suite->axes, gathered);
        combinations *= gathered->values->len;
        if (combinations == 0)
            return toml_fail(file, file->root, "axes", error,
                             "the axis '%s' has no values; add [%s.NAME]", names[i], names[i]);
        if (combinations > SUITE_MAX_COMBINATIONS)
            return toml_fail(file, file->root, "axes", error,
                             "these axes have more than %d combinations; split the suite",
                             SUITE_MAX_COMBINATIONS);
    }
    compiler->suite->answers = axis_gather(compiler->files, "answer", error);
    return compiler->suite->answers != NULL;
}

static bool add_rows(suite *suite, const toml_file *file, const json_t *owner, GError **error)
{
    const json_t *tables = json_object_get(owner, "row");
    for (size_t i = 0; i < json_array_size(tables); i++) {
        row *compiled =
            row_compile(suite->vocabulary, suite->answers, file, json_array_get(tables, i), error);
        if (!compiled)
            return false;
        g_ptr_array_add(suite->rows, compiled);
    }
    return true;
}

static bool compile_with(const suite *suite, struct scope *scope, GError **error)
{
    scope->with = selector_compile(suite->vocabulary, scope->file,
                                   json_object_get(scope->table, "with"), error);
    scope->end_row = suite->rows->len;
    return scope->with != NULL;
}

static bool compile_scopes(struct compiler *compiler, GError **error)
{
    suite *suite = compiler->suite;
    for (size_t i = 0; i < compiler->files->len; i++) {
        const toml_file *file = compiler->files->pdata[i];
        json_object_update(suite->terms, json_object_get(file->root, "term"));
        if (!add_rows(suite, file, file->root, error))
            return false;
    }
    if (!compile_with(suite, &compiler->whole, error))
        return false;
    for (size_t a = 0; a < suite->axes->len; a++) {
        const axis *each = suite->axes->pdata[a];
        compiler->scopes[a] = g_new0(struct scope, each->values->len);
        for (size_t v = 0; v < each->values->len; v++) {
            const struct axis_value *value = axis_value(each, v);
            struct scope *scope = &compiler->scopes[a][v];
            *scope = (struct scope){ value->file, value->table, .first_row = suite->rows->len };
            if (!add_rows(suite, value->file, value->table, error) ||
                !compile_with(suite, scope, error))
                return false;
            for (size_t r = scope->first_row; r < scope->end_row; r++)
                ((row *)suite->rows->pdata[r])->owner =
                    g_strconcat(each->name, " ", value->name, NULL);
        }
    }
    return true;
}

/* The scopes of a point: the suite's, then one for each axis. */
static struct scope *scope_at(struct compiler *compiler, const struct point *point, size_t index)
{
    return index == 0 ? &compiler->whole : &compiler->scopes[index - 1][point->at[index - 1]];
}

static char *point_name(const suite *suite, const struct point *point)
{
    GString *name = g_string_new(suite->name);
    for (size_t i = 0; i < suite->axes->len; i++) {
        g_string_append_c(name, '/');
        g_string_append(name, axis_value(suite->axes->pdata[i], point->at[i])->name);
    }
    return g_string_free(name, FALSE);
}

/* Where to look for a fault of one combination: a user's own value, if it has one. */
static const struct scope *likely_culprit(struct compiler *compiler, const struct point *point)
{
    const struct scope *culprit = &compiler->whole;
    for (size_t f = 0; f < compiler->files->len; f++) {
        for (size_t i = 1; i <= compiler->suite->axes->len; i++) {
            const struct scope *scope = scope_at(compiler, point, i);
            if (scope->file == compiler->files->pdata[f] &&
                (!g_str_has_prefix(scope->file->path, "cases/shared/")))
                culprit = scope;
        }
    }
    return culprit;
}

static row *find_row(struct compiler *compiler, const struct point *point, const char *name,
                     GError **error)
{
    row *found = NULL;
    for (size_t i = 0; i <= compiler->suite->axes->len; i++) {
        const struct scope *scope = scope_at(compiler, point, i);
        for (size_t r = scope->first_row; r < scope->end_row; r++) {
            row *candidate = compiler->suite->rows->pdata[r];
            if (!selector_matches(candidate->when, point))
                continue;
            if (found) {
                error_set(error, "%s: this row and the one at %s both cover %s; narrow a 'when'",
                          candidate->source, found->source, name);
                return NULL;
            }
            found = candidate;
        }
    }
    if (!found) {
        const struct scope *culprit = likely_culprit(compiler, point);
        toml_fail(culprit->file, culprit->table, NULL, error,
                  "no row covers %s; add a row or a tag, or leave it out with 'with'", name);
    }
    return found;
}

static bool add_cell(struct compiler *compiler, struct cell shape, const char *name, GError **error)
{
    suite *suite = compiler->suite;
    const struct scope *whole = &compiler->whole;
    if (suite->cells->len == SUITE_MAX_CELLS)
        return toml_fail(whole->file, whole->table, "axes", error,
                         "more than %d cells; split the suite", SUITE_MAX_CELLS);
    struct cell *cell = g_memdup2(&shape, sizeof shape);
    g_ptr_array_add(suite->cells, cell);
    cell->id = g_strconcat(name, "/", cell->answer, NULL);

    g_autoptr(json_t) scenario = cell_scenario(cell, NULL);
    g_autoptr(json_t) calls = layer_calls(scenario);
    if (json_array_size(calls) == 0) {
        const struct scope *culprit = likely_culprit(compiler, &cell->point);
        return toml_fail(culprit->file, culprit->table, NULL, error,
                         "%s has nothing to run; give it a 'command' or 'calls'", name);
    }
    cell->expected = row_expect(cell->row, cell->answer, scenario, error);
    if (!cell->expected && error && *error) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        error_set(error, "%s (in %s)", cause->message, name);
    }
    return cell->expected != NULL;
}

static bool add_cells(struct compiler *compiler, const struct point *point, GError **error)
{
    for (size_t i = 0; i <= compiler->suite->axes->len; i++) {
        if (!selector_matches(scope_at(compiler, point, i)->with, point))
            return true;
    }
    for (size_t i = 0; i <= compiler->suite->axes->len; i++)
        scope_at(compiler, point, i)->used = true;

    g_autofree char *name = point_name(compiler->suite, point);
    row *covering = find_row(compiler, point, name, error);
    if (!covering)
        return false;
    const char *answer;
    json_t *expectation;
    json_object_foreach (covering->expectations, answer, expectation) {
        const struct cell shape = {
            .suite = compiler->suite, .point = *point, .answer = answer, .row = covering
        };
        if (!add_cell(compiler, shape, name, error))
            return false;
        covering->cells++;
    }
    return true;
}

static bool advance(const GPtrArray *axes, struct point *point)
{
    for (size_t i = axes->len; i-- > 0;) {
        if (++point->at[i] < ((const axis *)axes->pdata[i])->values->len)
            return true;
        point->at[i] = 0;
    }
    return false;
}

static bool check_nothing_is_dead(const struct compiler *compiler, GError **error)
{
    const suite *suite = compiler->suite;
    for (size_t i = 0; i < suite->rows->len; i++) {
        const row *each = suite->rows->pdata[i];
        if (each->cells == 0 && !selector_names_trait(each->when))
            return error_set(error, "%s: this row covers no cell; correct its 'when' or remove it",
                             each->source);
    }
    for (size_t a = 0; a < suite->axes->len; a++) {
        for (size_t v = 0; v < ((const axis *)suite->axes->pdata[a])->values->len; v++) {
            const struct scope *scope = &compiler->scopes[a][v];
            if (!scope->used && !selector_names_trait(scope->with) &&
                json_object_get(scope->file->root, "suite"))
                return toml_fail(scope->file, scope->table, NULL, error,
                                 "this value is in no cell; widen a 'with' or remove it");
        }
    }
    return true;
}

static bool compile(struct compiler *compiler, GError **error)
{
    suite *suite = compiler->suite;
    const toml_file *file = compiler->whole.file;
    const char *protocol = json_get_string(file->root, "protocol");
    suite->name = json_get_string(file->root, "suite");
    suite->about = json_get_string(file->root, "about");
    suite->protocol = protocol ? protocol : "app-server";
    suite->target = json_get_string(file->root, "target");
    suite->scored = json_is_true(json_object_get(file->root, "scored"));
    suite->layer =
        axis_resolve_layer(compiler->files, file, json_object_get(file->root, "scenario"), error);
    if (!suite->layer || !gather_axes(compiler, error))
        return false;
    suite->vocabulary = vocabulary_new(suite->axes, compiler->files, compiler->traits, error);
    if (!suite->vocabulary || !compile_scopes(compiler, error))
        return false;

    struct point point = { 0 };
    do {
        if (!add_cells(compiler, &point, error))
            return false;
    } while (advance(suite->axes, &point));
    return check_nothing_is_dead(compiler, error);
}

suite *suite_compile(catalogue *catalogue, const char *name, GError **error)
{
    if (!catalogue_read_built_in(catalogue, name, error))
        return NULL;
    g_autoptr(GPtrArray) files = catalogue_files_for(catalogue, name);
    const toml_file *declaration = find_declaration(catalogue, files, name, error);
    if (!declaration)
        return NULL;

    g_autoptr(suite) compiled = g_new0(suite, 1);
    compiled->declaration = declaration;
    compiled->terms = json_object();
    compiled->axes = g_ptr_array_new_with_free_func((GDestroyNotify)axis_free);
    compiled->rows = g_ptr_array_new_with_free_func((GDestroyNotify)row_free);
    compiled->cells = g_ptr_array_new_with_free_func(cell_free);
    struct compiler compiler = { compiled, files, (const char *const *)catalogue->traits,
                                 .whole = { declaration, declaration->root } };
    bool sound = compile(&compiler, error);
    for (size_t i = 0; i < AXES_MAX; i++)
        g_free(compiler.scopes[i]);
    return sound ? g_steal_pointer(&compiled) : NULL;
}
