#include "replay/score/census.h"

#include "common/memory.h"
#include "replay/calls/header.h"
#include "replay/claims/claims.h"

bool census_has_label(const char *path, const char *label)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    return json_member(json_member(header_read(&reader, path), "labels"), label);
}

static void put_tool(struct json_writer *writer, const struct tool_claim *tool)
{
    AUTO(buffer_free) struct buffer reason = { 0 };
    claim_append_reason(&reason, tool);
    json_open_object(writer, NULL);
    json_put_string(writer, "key", digest_format(&tool->key).hex);
    json_put_string(writer, "name", tool->name);
    json_put_string(writer, "state", reach_name(tool->reach));
    json_put_text(writer, "reason", buffer_span(&reason));
    json_close_object(writer);
}

bool census_put(struct json_writer *writer, const char *path, struct error *err)
{
    AUTO(claims_free) struct claim_table table = { 0 };
    if (!census_has_label(path, AUDIT_LABEL))
        return true;
    if (!claims_read(&table, path, err))
        return false;
    json_open_object(writer, "audit");
    json_put_string(writer, "id", table.audit);
    json_put_boolean(writer, "listOnly", table.list_only);
    json_put_boolean(writer, "cutShort", table.interrupted || table.overflowed);
    json_open_array(writer, "tools");
    for (size_t i = 0; i < table.tool_count; i++)
        put_tool(writer, table.tools[i]);
    json_close_array(writer);
    json_close_object(writer);
    return true;
}

/* One trace's word on one tool; or, without a tool, that the trace exists. */
struct share {
    const struct json *audit;
    const struct json *tool;
    struct span id;
    struct span key;
    enum reach reach;
};

struct shares {
    struct share *items;
    size_t count;
};

static void add_share(struct shares *shares, const struct json *audit, const struct json *tool)
{
    enum reach reach = REACH_EXERCISED;
    while (reach > 0 && !json_text_is(json_member(tool, "state"), reach_name(reach)))
        reach--;
    *ARRAY_PUSH(shares->items, shares->count) =
        (struct share){ audit, tool, json_source(json_member(audit, "id")),
                        json_source(json_member(tool, "key")), reach };
}

/* By audit and tool, and the furthest reach first. */
static int compare_shares(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return span_compare(a->id, b->id) ?: span_compare(a->key, b->key)
        ?: (int)b->reach - (int)a->reach;
}

static struct shares gather(const struct card *cards, size_t count)
{
    struct shares shares = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct json *audit =
            cards[i].problem ? NULL : json_member(cards[i].document.root, "audit");
        if (audit)
            add_share(&shares, audit, NULL);
        JSON_EACH (tool, json_member(audit, "tools"))
            add_share(&shares, audit, tool);
    }
    if (shares.count > 0)
        qsort(shares.items, shares.count, sizeof(struct share), compare_shares);
    return shares;
}

struct census census_join(const struct card *cards, size_t count,
                          void (*missed)(void *context, const struct json *tool), void *context)
{
    struct shares shares = gather(cards, count);
    struct census census = { 0 };
    bool barren = false;
    for (size_t i = 0; i < shares.count; i++) {
        const struct share *share = &shares.items[i];
        bool starts = i == 0 || !span_equals(share->id, share[-1].id);
        if (starts) {
            census.audits++;
            census.barren += barren;
            barren = !json_is_true(json_member(share->audit, "listOnly"));
        }
        if (!share->tool)
            census.cut_short += json_is_true(json_member(share->audit, "cutShort"));
        if (!share->tool || (!starts && span_equals(share->key, share[-1].key)))
            continue;
        census.tools++;
        census.exercised += share->reach == REACH_EXERCISED;
        if (share->reach == REACH_EXERCISED)
            barren = false;
        else if (missed)
            missed(context, share->tool);
    }
    census.barren += barren;
    free(shares.items);
    return census;
}
