#include "replay/learn/lesson.h"

#include "common/address.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/policy/keys.h"
#include "replay/learn/paths.h"
#include "replay/member.h"
#include "replay/output.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#define DOUBTS_MAX ((size_t)100)
#define COMMAND_SHOWN ((size_t)400)
#define WORDS_OF_A_CALL_MAX ((size_t)1000)

struct study {
    struct lesson *lesson;
    struct used_paths paths;
    struct list tools; /* The names that have been learned from this trace. */
    bool has_gap;
};

static void study_free(struct study *study)
{
    used_paths_free(&study->paths);
    list_free(&study->tools);
}

void lesson_doubt(struct lesson *lesson, const char *format, ...)
{
    char text[2 * KIB];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    if (lesson->doubts.count < DOUBTS_MAX)
        list_unite(&lesson->doubts, text);
}

static void learn(struct lesson *lesson, struct list *list, const char *item)
{
    if (list->count < LESSON_ITEMS_MAX)
        list_unite(list, item);
    else if (!list_has(list, item))
        lesson_doubt(lesson, "A list stops at %zu items. Cover the rest with a pattern.",
                     LESSON_ITEMS_MAX);
}

static struct list *list_named(struct lesson *lesson, const char *name)
{
    const struct policy_key *key = policy_keys;
    while (strcmp(key->name, name) != 0)
        key++;
    return policy_field(&lesson->needs, key);
}

/* A name with a `*` would be read as a pattern. */
static bool is_learnable(struct lesson *lesson, const struct scan *scan, const char *key,
                         const char *name)
{
    if (!name || !scan_allows(scan, key, name))
        return false;
    if (strchr(name, '*'))
        lesson_doubt(lesson, "Left out of \"%s\", because it would be a pattern: %s", key, name);
    return !strchr(name, '*');
}

/* The entry's terms are kept. A budget that several tools share keeps its pattern too. */
static void learn_entry(struct lesson *lesson, const struct json *entry, const char *tool)
{
    static const char *const terms[] = { "maxElapsedMs", "maxCalls", "arguments", "pin" };

    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer json = { .out = &text };
    json_open_object(&json, NULL);
    if (json_member(entry, "maxCalls"))
        json_put_value(&json, "name", json_member(entry, "name"));
    else
        json_put_string(&json, "name", tool);
    for (size_t i = 0; i < COUNT(terms); i++)
        if (json_member(entry, terms[i]))
            json_put_value(&json, terms[i], json_member(entry, terms[i]));
    json_close_object(&json);
    learn(lesson, &lesson->tools, buffer_string(&text));
}

static void learn_tool(struct study *study, const struct scan *scan, const char *tool)
{
    if (!tool || list_has(&study->tools, tool) || !is_learnable(study->lesson, scan, "tools", tool))
        return;
    learn(study->lesson, &study->tools, tool);
    const struct json *entries = member_list(scan->policy, "tools");
    bool has_terms = false;
    JSON_EACH (entry, entries) {
        if (json_is(entry, JSON_OBJECT) && scan_item_matches(entry, tool)) {
            learn_entry(study->lesson, entry, tool);
            has_terms = true;
        }
    }
    AUTO_FREE char *quoted = readable_quote(tool);
    if (!has_terms)
        learn(study->lesson, &study->lesson->tools, quoted);
}

static void note_words(struct study *study, const struct json *value, bool of_command)
{
    for (size_t i = 0, words = 0; value && i < value->extent && words < WORDS_OF_A_CALL_MAX; i++) {
        AUTO_FREE char *word = scan_copy_word(&value[i]);
        if (word)
            used_paths_note_word(&study->paths, word, of_command);
        words += word != NULL;
    }
}

static void note_call(void *context, const struct scan *scan, const struct call *call)
{
    struct study *study = context;
    if (call->outcome == OUTCOME_DENIED)
        return;
    study->lesson->calls++;
    AUTO_FREE char *tool = scan_copy_span(call->tool);
    learn_tool(study, scan, tool);

    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *arguments =
        call->outcome == OUTCOME_OK ? json_parse(&reader, call->arguments) : NULL;
    JSON_EACH (key, json_is(arguments, JSON_OBJECT) ? arguments : NULL)
        note_words(study, json_value_of(key), false);
}

static void note_request(struct lesson *lesson, const struct scan *scan, const struct json *request)
{
    struct need need = scan_need_of(request);
    if (need.key && is_learnable(lesson, scan, need.key, need.value))
        learn(lesson, list_named(lesson, need.key), need.value);
    free(need.value);
}

static void note_message(struct lesson *lesson, const struct scan *scan)
{
    const struct json *asked = json_member(json_member(scan->message, "result"), "inputRequests");
    note_request(lesson, scan, scan->message);
    JSON_EACH (key, json_is(asked, JSON_OBJECT) ? asked : NULL)
        note_request(lesson, scan, json_value_of(key));
}

static bool rule_allows(const struct host_rule *rule, const struct host_rule *host)
{
    if (host->kind == HOST_ADDRESS)
        return rule->kind == HOST_ADDRESS && address_equals(&rule->address, &host->address);
    return host->kind == HOST_NAME && host_rule_covers(rule, host->name);
}

static void note_host(struct lesson *lesson, const struct scan *scan, const struct json *string)
{
    AUTO_FREE char *text = scan_copy_word(string);
    struct host_rule host, rule;
    const struct json *rules = member_list(scan->policy, "hosts");
    JSON_EACH (item, text && host_rule_parse(text, &host) ? rules : NULL) {
        AUTO_FREE char *recorded = scan_copy_word(item);
        if (recorded && host_rule_parse(recorded, &rule) && rule.port == host.port
            && rule_allows(&rule, &host))
            learn(lesson, &lesson->needs.hosts, text);
    }
}

static void note_syscall(struct study *study, const struct trace_record *record)
{
    AUTO_FREE struct stored_effect *stored = effect_read(record);
    const struct effect *effect = &stored->effect;
    if (effect->kind == EFFECT_CONNECT || !span_starts_with(effect->target, "/")
        || effect->zone == ZONE_SYSTEM || effect->zone == ZONE_RUNTIME)
        return;

    /* A name that a policy cannot spell is covered by the folder that holds it. */
    struct span target = effect->target;
    AUTO_FREE char *path = NULL;
    target = span_head(target, PATH_MAX);
    while (!(path = scan_copy_span(target)) && target.size > 1)
        target.size = (size_t)((const char *)memrchr(target.data, '/', target.size) - target.data);
    if (!path)
        return;
    bool reads =
        effect->kind == EFFECT_READ || effect->kind == EFFECT_EXEC || effect->kind == EFFECT_PROBE;
    used_paths_note(&study->paths, path, !reads);

    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO_FREE char *source = scan_copy_span(effect->source);
    struct span name = json_text(json_member(record->fields, "name"), &scratch);
    if (!reads && source && source[0] == '/' && !span_starts_with(name, "symlink"))
        used_paths_note_move(&study->paths, source, path);
}

static void note_record(void *context, const struct scan *scan, const struct trace_record *record)
{
    struct study *study = context;
    const struct json *fields = record->fields;
    bool is_allowed = json_is_true(json_member(fields, "allowed"));
    study->has_gap |= json_text_is(record->type, "gap");
    if (scan->message && embedded_passed(fields)) {
        note_message(study->lesson, scan);
    } else if (is_allowed && json_text_is(record->type, "syscall")) {
        note_syscall(study, record);
    } else if (is_allowed && json_text_is(record->type, "net")
               && json_text_is(json_member(fields, "kind"), "connect")) {
        note_host(study->lesson, scan, json_member(fields, "target"));
        note_host(study->lesson, scan, json_member(fields, "address"));
    }
}

static void raise_to(int64_t *number, const struct json *recorded)
{
    int64_t value;
    if (json_to_integer(recorded, &value) && value > *number)
        *number = value;
}

/* No record shows which of these were needed. */
static void keep_settings(struct lesson *lesson, const struct scan *scan)
{
    static const char *const lists[] = { "environmentKeys", "secretKeys", "hide" };

    for (size_t i = 0; i < COUNT(lists); i++) {
        const struct json *recorded = member_list(scan->policy, lists[i]);
        JSON_EACH (item, recorded) {
            AUTO_FREE char *word = scan_copy_word(item);
            if (word && (strcmp(lists[i], "hide") == 0 || !strchr(word, '=')))
                learn(lesson, list_named(lesson, lists[i]), word);
        }
    }
    for (const struct policy_key *key = policy_keys; key->name; key++)
        if (key->shape == KEY_NUMBER)
            raise_to(policy_field(&lesson->needs, key), json_member(scan->policy, key->name));
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        raise_to(&lesson->needs.limits[limit],
                 json_member(json_member(scan->policy, "limits"), policy_limit_name(limit)));
    lesson->needs.disposable |= json_is_true(json_member(scan->policy, "disposable"));
    if (!lesson->needs.interface_id)
        lesson->needs.interface_id = scan_copy_word(json_member(scan->policy, "interfaceId"));

    AUTO(buffer_free) struct buffer command = { 0 };
    output_append_command(&command, member_list(scan->header, "command"), COMMAND_SHOWN);
    if (lesson->commands.count < DOUBTS_MAX)
        list_unite(&lesson->commands, buffer_string(&command));
}

static void keep_folder(struct lesson *lesson, const char *key, char **kept, const char *used)
{
    if (!*kept)
        *kept = string_copy(used);
    else if (strcmp(*kept, used) != 0)
        lesson_doubt(lesson, "Another trace needs this \"%s\" instead: %s", key, used);
}

static void conclude(struct study *study, const struct scan *scan)
{
    struct lesson *lesson = study->lesson;
    struct used_paths *paths = &study->paths;
    note_words(study, member_list(scan->header, "command"), true);
    if (study->has_gap || !effects_are_traced(scan->header)) {
        used_paths_keep_all(paths);
        lesson_doubt(lesson, "A trace lacks some or all syscalls, so its paths are kept whole.");
    }
    if (paths->has_more)
        lesson_doubt(lesson, "Grants past a trace's first %zu are left out. Add those by hand.",
                     LEARN_GRANTS_MAX);
    if (scan->reader.state != TRACE_WHOLE)
        lesson_doubt(lesson, "A trace was not closed, so its server may have needed more.");
    used_paths_finish(paths, &lesson->needs.read, &lesson->needs.write);
    if (paths->workspace && paths->workspace_used)
        keep_folder(lesson, "workspace", &lesson->needs.workspace, paths->workspace);
    if (paths->state && paths->state_used)
        keep_folder(lesson, "state", &lesson->needs.state, paths->state);
    lesson->traces++;
}

bool lesson_add_trace(struct lesson *lesson, const char *path, struct error *err)
{
    AUTO(scan_close) struct scan scan = { 0 };
    AUTO(study_free) struct study study = { .lesson = lesson };
    if (!scan_open(&scan, path, err))
        return false;
    if (json_member(json_member(scan.header, "labels"), "fetch"))
        return true;
    used_paths_start(&study.paths, &scan);
    keep_settings(lesson, &scan);
    struct scan_listener listeners[] = { { &study, note_record, note_call },
                                         refusals_listener(&lesson->refused) };
    if (!scan_run(&scan, listeners, COUNT(listeners), err))
        return false;
    lesson->calls += json_text_is(json_member(scan.header, "mode"), "exec");
    conclude(&study, &scan);
    return true;
}

void lesson_free(struct lesson *lesson)
{
    policy_free(&lesson->needs);
    list_free(&lesson->tools);
    list_free(&lesson->commands);
    list_free(&lesson->doubts);
    refusals_free(&lesson->refused);
}
