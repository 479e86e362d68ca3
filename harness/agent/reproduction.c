/* Turns a transcript into steps for reports/assets/reproduce.sh, whatever the protocol. */
#include "harness/agent/trace.h"

#include <string.h>

#include "base/embedded.h"
#include "base/text.h"
#include "base/toml.h"

/* The script makes its own world, and has the fake model stand in for the listeners too. */
static json_t *portable(const struct trace *trace, const char *text)
{
    g_autoptr(GString) copy = g_string_new(text);
    g_string_replace(copy, json_get_string(trace->placeholders, "world"), "@WORLD@", 0);
    const char *ports[] = { strrchr(json_get_string(trace->placeholders, "model_url"), ':') + 1,
                            json_get_string(trace->placeholders, "port"),
                            json_get_string(trace->placeholders, "second_port") };
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        g_string_replace(copy, ports[i], "@PORT@", 0);
    return json_string_lossy(copy->str, copy->len);
}

static G_GNUC_NULL_TERMINATED void add_step(GString *steps, const char *verb, ...)
{
    g_string_append(steps, verb);
    va_list words;
    va_start(words, verb);
    for (const char *word; (word = va_arg(words, const char *));) {
        g_autofree char *quoted = text_shell_word(word);
        g_string_append_printf(steps, " %s", quoted);
    }
    va_end(words);
    g_string_append_c(steps, '\n');
}

/* The keys that lead from the value to an id that equals the wanted one, with a space between. */
static char *find_id(json_t *value, const json_t *wanted)
{
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (json_equal(member, wanted) &&
            (g_str_has_suffix(key, "id") || g_str_has_suffix(key, "Id")))
            return g_strdup(key);
        g_autofree char *rest = find_id(member, wanted);
        if (rest)
            return g_strconcat(key, " ", rest, NULL);
    }
    return NULL;
}

struct replay {
    GString *steps;
    json_t *awaited; /* the target's last message that the script waits for */
    json_t *names;   /* from each id that the script has picked, as JSON, to its name */
};

/* An id that the target made up will be another next time, so the script picks it from the target's
 * message. */
static void name_ids(struct replay *replay, json_t *value, bool is_own_request)
{
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        name_ids(replay, member, false);
        if (is_own_request || !(g_str_has_suffix(key, "id") || g_str_has_suffix(key, "Id")))
            continue;
        g_autoptr(GString) id = g_string_new(key);
        json_append(id, member);
        g_autofree char *keys = find_id(replay->awaited, member);
        if (keys) {
            json_object_set_new(replay->names, id->str, json_sprintf("@%s@", key));
            add_step(replay->steps, "pick", key, keys, NULL);
        }
        if (json_object_get(replay->names, id->str))
            json_object_set(value, key, json_object_get(replay->names, id->str));
    }
}

static void add_await(struct replay *replay, json_t *message)
{
    const char *key = json_object_get(message, "method") ? "method"
                      : json_object_get(message, "type") ? "type"
                                                         : "id";
    g_autoptr(GString) value = g_string_new(NULL);
    json_append(value, json_object_get(message, key));
    add_step(replay->steps, "await", key, value->str, NULL);
    replay->awaited = message;
}

static void add_start(const struct trace *trace, const json_t *started, GString *steps)
{
    g_auto(GStrv) argv = json_to_strv(started);
    const struct process_spec *spec = &trace->conversation->launch.spec;
    g_autofree char *environment = text_shell_command(spec->environment);
    g_autofree char *arguments = text_shell_command((const char *const *)argv + 1);
    g_autofree char *program = text_shell_word(argv[0]);
    g_autofree char *folder = text_shell_word(spec->folder);
    g_string_append_printf(steps, "[[ $agent ]] || agent=%s\n%s %s %s \"$agent\" %s\n", program,
                           spec->on_terminal ? "attend" : "start", folder, environment, arguments);
}

static void add_transcript(const struct trace *trace, GString *steps)
{
    g_autoptr(json_t) names = json_object();
    struct replay replay = { steps, NULL, names };
    const json_t *entries = trace->conversation->launch.transcript.messages;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        g_autoptr(GString) keys = g_string_new(NULL);
        json_append(keys, json_object_get(json_array_get(entries, i), TRANSCRIPT_TYPED));
        if (json_object_get(json_array_get(entries, i), TRANSCRIPT_TYPED))
            add_step(steps, "lacks", "you must type, in its turn:", keys->str, NULL);
    }
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        json_t *received = json_object_get(entry, TRANSCRIPT_RECEIVED);
        if (received && !json_object_get(json_array_get(entries, i + 1), TRANSCRIPT_RECEIVED))
            add_await(&replay, received);
        if (json_object_get(entry, TRANSCRIPT_STARTED))
            add_start(trace, json_object_get(entry, TRANSCRIPT_STARTED), steps);
        if (json_object_get(entry, TRANSCRIPT_FINISHED))
            add_step(steps, "finish", NULL);
        if (json_object_get(entry, TRANSCRIPT_WAITED) &&
            !trace->conversation->driver->uses_terminal)
            g_string_append_printf(steps, "sleep %g\n",
                                   json_number_value(json_object_get(entry, TRANSCRIPT_WAITED)));
        g_autoptr(json_t) sent = json_deep_copy(json_object_get(entry, TRANSCRIPT_SENT));
        if (!sent)
            continue;
        name_ids(&replay, sent, json_object_get(sent, "method") != NULL);
        g_autoptr(GString) line = g_string_new(NULL);
        json_append(line, sent);
        add_step(steps, "say", line->str, NULL);
    }
}

/* Each later turn is a side conversation that its opening picks out, the latest first. */
static char *model_script(const GArray *turns)
{
    g_autoptr(json_t) script = json_deep_copy(g_array_index(turns, struct turn, 0).script);
    json_t *sides = json_object_get(script, "side");
    for (size_t i = 1, own = json_array_size(sides); i < turns->len; i++) {
        const json_t *later = g_array_index(turns, struct turn, i).script;
        json_array_insert_new(
            sides, own,
            json_pack("{s:o, s:O, s:O, s:O}", "name", json_sprintf("turn-%zu", i + 1), "says",
                      json_object_get(later, "opening"), "step", json_object_get(later, "step"),
                      "afterwards", json_object_get(later, "afterwards")));
    }
    return toml_format(script);
}

static void add_world(const struct trace *trace, json_t *files, GString *steps)
{
    const char *path;
    json_t *content;
    json_object_foreach ((json_t *)trace->files, path, content) {
        g_autofree char *name = g_build_filename("reproduce/world", path, NULL);
        g_autoptr(GString) text = g_string_new(NULL);
        json_append(text, content);
        g_autoptr(json_t) moved = portable(trace, text->str);
        if (!json_object_get(content, "link"))
            json_object_set_new(files, name,
                                json_loads(json_string_value(moved), JSON_DECODE_ANY, NULL));
        else if (!json_is_true(json_object_get(content, "absent")))
            add_step(steps, "link", json_get_string(content, "link"), path, NULL);
        if (g_str_has_prefix(path, "system/"))
            add_step(steps, "unsafe", path + strlen("system"), NULL);
        if (g_str_has_prefix(path, "etc/"))
            add_step(steps, "lacks",
                     "the test had this file of the world in its place under /:", path, NULL);
    }
}

void trace_add_reproduction(const struct trace *trace, json_t *files)
{
    const scenario *scenario = trace->conversation->scenario;
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autofree char *heading = text_printable(trace->heading);
    add_step(steps, "explain", heading, NULL);
    if (scenario->host)
        add_step(steps, "lacks", "the test simulated this fault of the host:", scenario->host,
                 NULL);
    if (scenario->trusts_hooks)
        add_step(steps, "lacks", "the test added each hook's hash to",
                 trace->conversation->config_path, NULL);
    add_world(trace, files, steps);
    const GPtrArray *effects = trace->conversation->observation->outcome->words[OUTCOME_EFFECT];
    for (size_t i = 0; i < effects->len; i++) {
        if (outcome_effect_path(effects->pdata[i]))
            add_step(steps, "watch", outcome_effect_path(effects->pdata[i]), NULL);
    }
    add_transcript(trace, steps);

    g_autofree char *script = model_script(trace->turns);
    const struct embedded_file *runner = embedded_find("reports/assets/reproduce.sh");
    json_object_update_new(files, json_pack("{s:o, s:o, s:{s:s%, s:b}}", "reproduce/steps.sh",
                                            portable(trace, steps->str), "reproduce/model.toml",
                                            portable(trace, script), "reproduce/run.sh", "text",
                                            runner->text, runner->size, "executable", true));
}
