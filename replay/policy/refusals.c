#include "replay/policy/refusals.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/member.h"
#include "replay/order.h"

#define SUBJECT_BYTES_MAX ((size_t)1024)
#define LISTED_MAX ((size_t)10000)

static void refusal_free(struct refusal *refusal)
{
    free(refusal->subject);
    free(refusal->value);
    free(refusal->pin);
}

/* Paths and hosts that one grant would cure are one refusal. */
static bool is_same(const struct refusal *a, const struct refusal *b)
{
    if (a->kind != b->kind)
        return false;
    if (a->value && b->value)
        return strcmp(a->value, b->value) == 0;
    return !a->value && !b->value && strcmp(a->subject, b->subject) == 0;
}

void refusals_remove(struct refusals *refusals, size_t index)
{
    refusals->of_kind[refusals->items[index].kind]--;
    refusal_free(&refusals->items[index]);
    refusals->items[index] = refusals->items[--refusals->count];
}

void refusals_add(struct refusals *refusals, struct refusal refusal)
{
    if (refusal.wall < refusals->since) {
        refusal_free(&refusal);
        return;
    }
    refusal.count = 1;
    struct refusal *oldest = NULL;
    for (struct refusal *known = refusals->items; known < refusals->items + refusals->count;
         known++) {
        if (is_same(known, &refusal)) {
            refusal.count += known->count;
            struct refusal *earlier = known->wall > refusal.wall ? &refusal : known;
            struct refusal later = earlier == known ? refusal : *known;
            later.count = refusal.count;
            refusal_free(earlier);
            *known = later;
            return;
        }
        if (known->kind == refusal.kind && (!oldest || known->wall < oldest->wall))
            oldest = known;
    }
    if (oldest && refusals->of_kind[refusal.kind] == REFUSALS_OF_A_KIND_MAX) {
        refusals->omitted++;
        refusal_free(oldest);
        *oldest = refusal;
        return;
    }
    refusals->of_kind[refusal.kind]++;
    *ARRAY_PUSH(refusals->items, refusals->count) = refusal;
}

/* A server must not talk the user into a pattern. */
static struct refusal refusal_of_name(enum refusal_kind kind, struct span name, int64_t wall)
{
    return (struct refusal){ .kind = kind,
                             .subject = span_copy(span_head(name, SUBJECT_BYTES_MAX)),
                             .value = span_has(name, '*') ? NULL : scan_copy_span(name),
                             .wall = wall };
}

/* Takes the pin and the tightest `key` of the recorded entries for its tool. */
static void read_entries(const struct scan *scan, const char *key, struct refusal *refusal)
{
    json_to_integer(json_member(scan->policy, key), &refusal->in_force);
    const struct json *tools = member_list(scan->policy, "tools");
    JSON_EACH (entry, tools) {
        int64_t bound;
        if (!json_is(entry, JSON_OBJECT) || !scan_item_matches(entry, refusal->subject))
            continue;
        if (!refusal->pin)
            refusal->pin = scan_copy_word(json_member(entry, "pin"));
        if (json_to_integer(json_member(entry, key), &bound)
            && (!refusal->is_of_entry || bound < refusal->in_force)) {
            refusal->in_force = bound;
            refusal->is_of_entry = true;
        }
    }
}

static void note_tool(struct refusals *refusals, const struct scan *scan, struct refusal refusal)
{
    if (refusal.kind != REFUSAL_TOOL)
        read_entries(scan, refusal.kind == REFUSAL_BUDGET ? "maxCalls" : "maxElapsedMs", &refusal);
    refusals_add(refusals, refusal);
}

static void note_call(void *refusals, const struct scan *scan, const struct call *call)
{
    static const struct {
        const char *reason;
        enum refusal_kind kind;
    } kinds[] = {
        { "tool-not-authorized", REFUSAL_TOOL },
        { "tool-changed", REFUSAL_PIN },
        { "arguments-not-authorized", REFUSAL_ARGUMENTS },
        { "call-budget-spent", REFUSAL_BUDGET },
        { "timeout", REFUSAL_TIMEOUT },
    };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (strcmp(call->reason, kinds[i].reason) == 0)
            note_tool(refusals, scan, refusal_of_name(kinds[i].kind, call->tool, call->wall));
}

static const struct {
    const char *key;
    enum refusal_kind kind;
    const char *member; /* That names an item, where a reply lists them under `key`. */
} lists[] = {
    { "tools", REFUSAL_TOOL, "name" },     { "resources", REFUSAL_RESOURCE, "uri" },
    { "prompts", REFUSAL_PROMPT, "name" }, { "clientFeatures", REFUSAL_FEATURE, NULL },
    { "methods", REFUSAL_METHOD, NULL },
};

/* What was sent is what was listed with items left out, so the two are walked in step. */
static void note_filtered(struct refusals *refusals, const struct scan *scan, size_t row,
                          const struct json *sent)
{
    const struct json *listed = member_list(json_member(scan->message, "result"), lists[row].key);
    const struct json *passed = member_list(json_member(sent, "result"), lists[row].key);
    const struct json *next = json_first(passed);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t seen = 0;
    JSON_EACH (item, listed) {
        const struct json *name = json_member(item, lists[row].member);
        if (next
            && span_equals(json_source(name), json_source(json_member(next, lists[row].member)))) {
            next = json_next(passed, next);
            continue;
        }
        if (!json_is(name, JSON_STRING) || seen++ >= LISTED_MAX)
            continue;
        struct refusal refusal =
            refusal_of_name(lists[row].kind, json_text(name, &scratch), scan->wall);
        if (refusal.kind == REFUSAL_TOOL && scan_allows(scan, "tools", refusal.subject)) {
            refusal.kind = REFUSAL_PIN;
            note_tool(refusals, scan, refusal);
        } else {
            refusals_add(refusals, refusal);
        }
    }
}

static void note_request(struct refusals *refusals, const struct scan *scan,
                         const struct json *request)
{
    struct need need = scan_need_of(request);
    for (size_t i = 0; need.value && i < COUNT(lists); i++)
        if (strcmp(need.key, lists[i].key) == 0 && !scan_allows(scan, need.key, need.value))
            refusals_add(refusals, refusal_of_name(lists[i].kind, span_of(need.value), scan->wall));
    free(need.value);
}

static void note_limit(struct refusals *refusals, const struct scan *scan, const char *name)
{
    struct refusal refusal = refusal_of_name(REFUSAL_LIMIT, span_of(name), scan->wall);
    json_to_integer(json_member(json_member(scan->policy, "limits"), name), &refusal.in_force);
    refusals_add(refusals, refusal);
}

static void note_message(struct refusals *refusals, const struct scan *scan,
                         const struct json *fields)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span reason = json_text(json_member(fields, "reason"), &scratch);
    if (json_text_is(json_member(fields, "from"), "proxy"))
        return;
    if (span_is(reason, "message-too-large"))
        note_limit(refusals, scan, "messageMiB");
    if (span_is(reason, "list-filtered")) {
        AUTO(embedded_free) struct embedded embedded = { 0 };
        const struct json *sent = embedded_read(&embedded, fields, "sent");
        for (size_t i = 0; lists[i].member; i++)
            note_filtered(refusals, scan, i, sent);
    }
    if (span_ends_with(reason, "-not-authorized") && !span_starts_with(reason, "task")) {
        const struct json *asked =
            json_member(json_member(scan->message, "result"), "inputRequests");
        note_request(refusals, scan, scan->message);
        JSON_EACH (key, json_is(asked, JSON_OBJECT) ? asked : NULL)
            note_request(refusals, scan, json_value_of(key));
    }
}

static void note_end(struct refusals *refusals, const struct scan *scan, const struct json *end)
{
    const struct json *reason = json_member(end, "reason");
    bool is_start = json_text_is(reason, "startup-timeout");
    if (is_start || json_text_is(reason, "session-timeout")) {
        const char *key = is_start ? "maxStartupMs" : "maxSessionMs";
        struct refusal refusal = refusal_of_name(REFUSAL_BOUND, span_of(key), scan->wall);
        json_to_integer(json_member(scan->policy, key), &refusal.in_force);
        refusals_add(refusals, refusal);
    }
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (json_text_is(json_member(end, "limit"), policy_limit_name(limit)))
            note_limit(refusals, scan, policy_limit_name(limit));

    int64_t status = 0;
    json_to_integer(json_member(end, "exit"), &status);
    if (status != 0 && (json_text_is(reason, "exited") || json_text_is(reason, "failed")))
        refusals_add(refusals,
                     (struct refusal){ .kind = REFUSAL_EXIT,
                                       .subject = string_copy(scan->reader.path),
                                       .value = string_copy("exit"),
                                       .in_force = status,
                                       .wall = scan->wall });
}

static void note_record(void *refusals, const struct scan *scan, const struct trace_record *record)
{
    if (json_text_is(record->type, "message") || json_text_is(record->type, "noise"))
        note_message(refusals, scan, record->fields);
    else if (json_text_is(record->type, "end"))
        note_end(refusals, scan, record->fields);
    else
        refusals_note_effect(refusals, scan, record);
}

struct scan_listener refusals_listener(struct refusals *refusals)
{
    list_free(&refusals->stand_ins);
    return (struct scan_listener){ refusals, note_record, note_call };
}

static int compare_refusals(const void *a, const void *b)
{
    const struct refusal *first = a, *second = b;
    return ORDER(first->kind, second->kind) ?: ORDER(second->wall, first->wall) ?: strcmp(first->subject, second->subject);
}

void refusals_sort(struct refusals *refusals)
{
    if (refusals->count > 1)
        qsort(refusals->items, refusals->count, sizeof(*refusals->items), compare_refusals);
}

void refusals_free(struct refusals *refusals)
{
    for (size_t i = 0; i < refusals->count; i++)
        refusal_free(&refusals->items[i]);
    free(refusals->items);
    list_free(&refusals->stand_ins);
}
