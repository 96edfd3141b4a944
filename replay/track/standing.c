#include "replay/track/standing.h"

#include "common/disk.h"
#include "common/memory.h"
#include "replay/score/observation.h"
#include "replay/score/sheet.h"

static void add_text(struct list *list, const char *prefix, const struct json *value)
{
    AUTO_FREE char *text = json_copy_text(value);
    AUTO_FREE char *name = text ? string_format("%s%s", prefix, text) : NULL;
    if (name)
        list_unite(list, name);
}

/* A finding that leaves a verdict as it is does not fail its case. */
static bool weighs(const struct json *finding, enum severity fail_on)
{
    enum severity severity = card_finding_severity(finding);
    return !json_member(finding, "waived") && (severity >= SEVERITY_MEDIUM || severity >= fail_on);
}

static void put_key(struct json_writer *writer, const struct card *card, const struct json *sheet,
                    bool anonymous)
{
    const struct json *run = json_member(json_member(card->document.root, "run"), "id");
    AUTO(buffer_free) struct buffer key = { 0 };
    if (!card->is_run) {
        const struct json *named = json_member(sheet, "case");
        json_decode(named ? named : json_first(json_member(sheet, "traces")), &key);
    } else if (!anonymous) {
        json_decode(run, &key);
        buffer_append_string(&key, " trial ");
        buffer_append(&key, json_source(json_member(sheet, "trial")));
    }
    if (key.size > 0)
        json_put_text(writer, "key", buffer_span(&key));
}

static void put_case(struct json_writer *writer, const struct score *score, const struct card *card,
                     const struct json *sheet, bool anonymous)
{
    AUTO(list_free) struct list failed = { 0 };
    AUTO(list_free) struct list unchecked = { 0 };
    JSON_EACH (check, json_member(sheet, "checks")) {
        enum truth truth = card_check_truth(check);
        if (truth != TRUTH_PASS)
            add_text(truth == TRUTH_NOT_CHECKED ? &unchecked : &failed, "",
                     json_member(check, "oracle"));
    }
    JSON_EACH (finding, json_member(sheet, "findings"))
        if (weighs(finding, score->tally.fail_on))
            add_text(&failed, STANDING_RULE_PREFIX, json_member(finding, "rule"));
    JSON_EACH (rule, json_member(sheet, "uncheckedRules"))
        add_text(&unchecked, STANDING_RULE_PREFIX, json_member(rule, "rule"));
    list_sort(&failed);
    list_sort(&unchecked);
    json_open_object(writer, NULL);
    put_key(writer, card, sheet, anonymous);
    json_put_list(writer, "failed", &failed);
    json_put_list(writer, "notChecked", &unchecked);
    json_close_object(writer);
}

static void put_cases(struct json_writer *writer, const struct score *score, bool anonymous)
{
    AUTO(list_free) struct list servers = { 0 };
    json_open_array(writer, "cases");
    for (const struct card *card = score->cards; card < score->cards + score->card_count; card++) {
        add_text(&servers, "", json_member(json_member(card->document.root, "run"), "project"));
        JSON_EACH (sheet, json_member(card->document.root, "sheets")) {
            if (!sheet_is_clean(sheet))
                continue;
            put_case(writer, score, card, sheet, anonymous);
            JSON_EACH (target, json_member(sheet, "targets"))
                add_text(&servers, "", target);
        }
    }
    json_close_array(writer);
    list_sort(&servers);
    json_put_list(writer, "server", &servers);
}

static void put_probes(struct json_writer *writer, const struct score *score)
{
    json_open_array(writer, "probes");
    for (size_t i = 0; i < score->card_count; i++)
        JSON_EACH (probe, json_member(score->cards[i].document.root, "probes")) {
            if (json_member(probe, "waived"))
                continue;
            json_open_object(writer, NULL);
            json_put_value(writer, "id", json_member(probe, "id"));
            json_put_value(writer, "kind", json_member(probe, "kind"));
            json_put_value(writer, "state", json_member(probe, "state"));
            json_close_object(writer);
        }
    json_close_array(writer);
}

/* A lone trace's card holds no answers, since an archive's would then be a copy of it. */
static void observe_trace(struct json_writer *writer, const struct card *card)
{
    AUTO(transcript_free)
    struct transcript transcript = { .steps = &(struct steps){ 0 }, .keeps_all = true };
    AUTO(varying_free) struct varying varying = { 0 };
    AUTO(list_free) struct list paths = { 0 };
    AUTO(disk_check_error) struct error unreadable = { 0 };
    list_add(&paths, card->path);
    transcript_start(&transcript);
    if (!transcript_read(&transcript, card->path, NULL, &unreadable))
        return;
    transcript_finish(&transcript);
    varying_learn(&varying, &transcript, 1, NULL);
    observations_put(writer, "observations", &(struct sitting){ &transcript, &paths }, 1, &varying);
}

void standing_make(struct document *standing, const struct score *score, bool anonymous)
{
    struct json_writer writer = document_begin(standing);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", STANDING_FORMAT);
    json_put_string(&writer, "verdict", verdict_name(score->verdict));
    json_put_value(&writer, "rulesetHash", json_member(score->head.root, "rulesetHash"));
    put_cases(&writer, score, anonymous);
    put_probes(&writer, score);

    const struct card *only =
        score->card_count == 1 && !score->cards->problem ? score->cards : NULL;
    if (only && json_member(only->document.root, "observations"))
        json_put_value(&writer, "observations", json_member(only->document.root, "observations"));
    else if (only && !only->is_run && card_is_at_hand(only))
        observe_trace(&writer, only);
    if (only && json_member(only->document.root, OBSERVATIONS_CUT))
        json_put_value(&writer, OBSERVATIONS_CUT,
                       json_member(only->document.root, OBSERVATIONS_CUT));
    json_put_value(&writer, "ruleset", score->ruleset.root);
    json_close_object(&writer);
    standing->reader.wrapped = true;
    document_parse(standing);
}
