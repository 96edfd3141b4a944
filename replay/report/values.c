#include "replay/report/values.h"

#include "common/path.h"
#include "replay/output.h"
#include "replay/report/wording.h"

#define FACT_BYTES ((size_t)512)

static void put_count(struct json_writer *writer, const char *key, size_t count)
{
    json_put_integer(writer, key, (int64_t)count);
}

static void put_fact(struct json_writer *writer, const char *key, const struct json *value)
{
    AUTO_FREE char *text = wording_of(value, FACT_BYTES);
    json_put_string(writer, key, text);
}

/* NULL where there is none, or more than one. */
static const char *sole_server(const struct exhibits *exhibits)
{
    const char *sole = NULL;
    for (size_t i = 0; i < exhibits->count; i++) {
        const char *server = exhibits->items[i].server;
        if (server && sole && strcmp(server, sole) != 0)
            return NULL;
        sole = server ? server : sole;
    }
    return sole;
}

static void put_strength(struct json_writer *writer, const struct score *score)
{
    const struct json *interval =
        json_member(json_member(score->head.root, "strength"), "interval");
    if (score->tally.strength.exercised == 0)
        return;
    json_open_object(writer, "strength");
    put_count(writer, "caught", score->tally.strength.caught);
    put_count(writer, "exercised", score->tally.strength.exercised);
    put_fact(writer, "low", json_element(interval, 0));
    put_fact(writer, "high", json_element(interval, 1));
    json_close_object(writer);
}

static void put_integrity(struct json_writer *writer, const struct report *report)
{
    const struct exhibits *exhibits = &report->exhibits;
    enum integrity worst = INTEGRITY_INVALID;
    while (worst > INTEGRITY_INTACT && exhibits->tally[worst] == 0)
        worst--;
    size_t unsigned_count = 0;
    for (size_t i = 0; i < exhibits->count; i++)
        unsigned_count += strcmp(exhibits->items[i].signature, "none") == 0;
    const char *signing =
        unsigned_count == exhibits->count ? "not signed" : "signature not checked";
    if (report->key)
        signing = worst == INTEGRITY_INVALID ? "signature not confirmed" : "signature valid";
    json_put_string(writer, "integrity",
                    integrity_name(exhibits->count > 0 ? worst : INTEGRITY_ABSENT));
    json_put_string(writer, "signing", signing);
    json_put_string(writer, "key", report->key ? key_name(report->key->id).text : NULL);
}

static void put_severities(struct json_writer *writer, const struct report *report)
{
    struct items findings = items_of(&report->items, ITEM_FINDING);
    json_open_array(writer, "severities");
    for (size_t severity = SEVERITY_COUNT; severity-- > 0;) {
        size_t count = 0;
        for (size_t i = 0; i < findings.count; i++)
            count += findings.all[i].severity == severity && findings.all[i].grade != GRADE_WAIVED;
        if (count == 0)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "label", severity_name((enum severity)severity));
        put_count(writer, "count", count);
        json_close_object(writer);
    }
    json_close_array(writer);
}

void values_put_judge(struct json_writer *writer, const struct report *report)
{
    put_fact(writer, "judge",
             json_member(json_member(report->score->head.root, "judgeStatus"), "state"));
}

void values_put_head(struct json_writer *writer, const struct report *report)
{
    json_put_string(writer, "verdict", verdict_name(report->verdict));
    json_put_boolean(writer, "isInvalid", report->verdict == VERDICT_INVALID);
    json_put_string(writer, "summary", report->summary);
    json_put_string(writer, "server", sole_server(&report->exhibits));
    json_put_string(writer, "version", BELLGLASS_VERSION);
    put_fact(writer, "ruleset", json_member(report->score->head.root, "rulesetHash"));
    values_put_judge(writer, report);
    json_put_string(writer, "failOn", severity_name(report->score->tally.fail_on));
    json_put_boolean(writer, "stored", report->stored);
    put_count(writer, "calls", report->exhibits.calls);
    put_severities(writer, report);
    put_strength(writer, report->score);
    put_integrity(writer, report);
}

static void put_words(struct json_writer *writer, const char *key, const struct json *list)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    JSON_EACH (word, json_is(list, JSON_ARRAY) ? list : NULL) {
        buffer_append_string(&text, text.size ? ", " : "");
        output_append_value(&text, word, FACT_BYTES);
        if (text.size > FACT_BYTES)
            break;
    }
    json_put_text(writer, key, buffer_span(&text));
}

static void put_exhibit(struct json_writer *writer, const struct exhibit *exhibit)
{
    const struct json *header = exhibit->header.root;
    AUTO(buffer_free) struct buffer command = { 0 };
    output_append_command(&command, json_member(header, "command"), FACT_BYTES);
    json_open_object(writer, "exhibit");
    json_put_string(writer, "server", exhibit->server);
    json_put_text(writer, "command", buffer_span(&command));
    put_fact(writer, "time", json_member(header, "time"));
    put_fact(writer, "user", json_member(header, "user"));
    put_fact(writer, "host", json_member(header, "host"));
    put_fact(writer, "tracer", json_member(header, "tracer"));
    put_words(writer, "protections", json_member(header, "protections"));
    json_put_boolean(writer, "redacted", json_member(header, "redacted") != NULL);
    json_put_string(writer, "run", exhibit->run ? path_name(exhibit->run) : NULL);
    json_put_integer(writer, "records", exhibit->records);
    json_put_string(writer, "digest", digest_format(&exhibit->chain).named);
    json_put_string(writer, "signature", exhibit->signature);
    json_close_object(writer);
}

static void put_rule(struct json_writer *writer, const struct rule *rule)
{
    json_open_object(writer, "rule");
    json_put_string(writer, "explanation", rule->explanation);
    json_put_string(writer, "remedy", rule->remedy);
    json_put_string(writer, "category", rule->category);
    json_put_string(writer, "categoryTitle", rule_category_title(rule));
    json_close_object(writer);
}

static void put_source(struct json_writer *writer, const struct report *report,
                       const struct item *item)
{
    const struct json *json = item->json;
    AUTO_FREE char *times = wording_of(json_member(json, "count"), FACT_BYTES);
    json_open_object(writer, "source");
    json_put_string(writer, "trace", item->exhibit->name);
    put_count(writer, "place", (size_t)(item->exhibit - report->exhibits.items));
    json_put_string(writer, "of", sole_server(&report->exhibits) ? NULL : item->exhibit->server);
    put_fact(writer, "seq", json_member(json, "seq"));
    put_words(writer, "records", json_member(json, "records"));
    json_put_string(writer, "times", times && strcmp(times, "1") != 0 ? times : NULL);
    json_put_boolean(writer, "asked", json_is_true(json_member(json, "asked")));
    json_put_boolean(writer, "shared", json_is_true(json_member(json, "shared")));
    json_close_object(writer);
}

void values_put_item(struct json_writer *writer, const struct report *report,
                     const struct item *item)
{
    json_put_string(writer, "name", item->name);
    json_put_string(writer, "label", item->grade == GRADE_WAIVED ? "waived" : item->label);
    json_put_string(writer, "grade", grade_name(item->grade));
    json_put_boolean(writer, "passed", item->grade == GRADE_PASSED);
    json_put_boolean(writer, "fails", item->grade <= GRADE_FAILED);
    json_put_string(writer, "tool", item->tool);
    put_fact(writer, "phase", json_member(item->json, "phase"));
    json_put_string(writer, "subject", item->subject);
    json_put_string(writer, "message", item->message);
    json_put_string(writer, "detail", item->detail);
    json_put_string(writer, "waiver", item->waiver);
    put_count(writer, "alike", item->alike > 1 ? item->alike : 0);
    if (item_rule(item))
        put_rule(writer, item_rule(item));
    if (item->kind == ITEM_EVIDENCE && exhibit_is_readable(item->exhibit))
        put_exhibit(writer, item->exhibit);
    if (item->exhibit && json_member(item->json, "seq"))
        put_source(writer, report, item);
}

const char *values_group_name(enum item_kind kind)
{
    static const char *const names[ITEM_KINDS] = { "evidence", "findings", "rules", "unexercised",
                                                   "oracles",  "mutants",  "gaps" };
    return names[kind];
}

void values_put_groups(struct json_writer *writer, const struct report *report, enum grade best,
                       size_t most)
{
    for (enum item_kind kind = 0; kind < ITEM_KINDS; kind++) {
        struct items group = items_of(&report->items, kind);
        size_t wanted = 0;
        size_t open = 0;
        size_t failed = 0;
        json_open_object(writer, values_group_name(kind));
        json_open_array(writer, "items");
        for (size_t i = 0; i < group.count; i++) {
            failed += group.all[i].grade <= GRADE_FAILED;
            open += group.all[i].grade != GRADE_PASSED;
            if (group.all[i].grade > best || wanted++ >= most)
                continue;
            json_open_object(writer, NULL);
            values_put_item(writer, report, &group.all[i]);
            json_close_object(writer);
        }
        json_close_array(writer);
        put_count(writer, "total", group.count);
        put_count(writer, "open", open);
        put_count(writer, "failed", failed);
        put_count(writer, "good", group.count - open);
        put_count(writer, "more", wanted - size_min(wanted, most));
        json_close_object(writer);
    }
}

bool values_finish(struct document *values, struct error *err)
{
    if (document_parse(values))
        return true;
    error_store(err, ERROR_HOST, "there is too much for one report");
    return error_advise(err, "Take fewer traces, with --server or --since.");
}
