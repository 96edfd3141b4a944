#include "replay/report/items.h"

#include "common/memory.h"
#include "replay/order.h"
#include "replay/report/wording.h"
#include "replay/score/census.h"
#include "replay/score/probe.h"

#define NAME_BYTES ((size_t)256)

static char *safe_member(const struct json *object, const char *key)
{
    return wording_of(json_member(object, key), NAME_BYTES);
}

static void set_fingerprint(struct item *item)
{
    AUTO_FREE char *given = safe_member(item->json, "fingerprint");
    if (given && strlen(given) == 32 && strspn(given, "0123456789abcdef") == 32) {
        memcpy(item->fingerprint, given, 32);
        return;
    }
    static const char *const kinds[] = { "evidence", "finding", "rule", "tool",
                                         "oracle",   "mutant",  "gap" };
    AUTO_FREE char *key =
        string_format("%s\n%s\n%s\n%s", kinds[item->kind], item->name, item->tool ? item->tool : "",
                      item->subject ? item->subject : "");
    struct digest digest = digest_of(span_of(key));
    memcpy(item->fingerprint, digest_format(&digest).hex, 32);
}

static void add(struct items *items, struct item item)
{
    if (!item.name)
        item.name = string_copy("");
    if (json_is_true(json_member(item.json, "waived")))
        item.grade = GRADE_WAIVED;
    if (item.exhibit)
        item.card = item.exhibit->card;
    item.alike = 1;
    item.order = items->count;
    set_fingerprint(&item);
    *ARRAY_PUSH(items->all, items->count) = item;
}

static void add_evidence(struct items *items, const struct exhibit *exhibit)
{
    static const enum grade grades[] = {
        [INTEGRITY_INTACT] = GRADE_PASSED,
        [INTEGRITY_UNCLOSED] = GRADE_CONCERN,
        [INTEGRITY_ABSENT] = GRADE_NOT_CHECKED,
        [INTEGRITY_INVALID] = GRADE_INVALID,
    };
    add(items,
        (struct item){ ITEM_EVIDENCE, grades[exhibit->integrity], .exhibit = exhibit,
                       .label = integrity_name(exhibit->integrity),
                       .name = wording_safe(span_of(exhibit->name), NAME_BYTES) });
}

static struct item read_finding(const struct json *json, const struct score *score)
{
    struct item item = { ITEM_FINDING, .name = safe_member(json, "rule"),
                         .tool = safe_member(json, "tool"),
                         .subject = safe_member(json, "subject") };
    item.severity = card_finding_severity(json);
    item.label = severity_name(item.severity);
    item.grade = item.severity >= SEVERITY_MEDIUM ? GRADE_CONCERN : GRADE_NOTE;
    if (item.severity >= score->tally.fail_on)
        item.grade = GRADE_FAILED;
    return item;
}

static struct item read_unchecked(const struct json *json, const struct score *score)
{
    (void)score;
    return (struct item){ ITEM_RULE, GRADE_NOT_CHECKED, .label = "not-checked",
                          .name = safe_member(json, "rule") };
}

static struct item read_check(const struct json *json, const struct score *score)
{
    static const enum grade grades[] = {
        [TRUTH_FAIL] = GRADE_FAILED,
        [TRUTH_NOT_CHECKED] = GRADE_NOT_CHECKED,
        [TRUTH_PASS] = GRADE_PASSED,
    };
    (void)score;
    enum truth truth = card_check_truth(json);
    return (struct item){ ITEM_CHECK, grades[truth], .label = truth_name(truth),
                          .name = safe_member(json, "oracle") };
}

static struct item read_probe(const struct json *json)
{
    enum probe_state state = probe_state_named(json_member(json, "state"));
    struct item item = { ITEM_PROBE, GRADE_NOT_CHECKED, .label = probe_state_name(state),
                         .name = safe_member(json, "id") };
    if (json_is_true(json_member(json, "setApart")))
        item.label = "set-apart";
    else if (state == PROBE_PASSED_CLEAN || state == PROBE_CAUGHT)
        item.grade = GRADE_PASSED;
    else if (state == PROBE_MISSED && !json_text_is(json_member(json, "kind"), "declared"))
        item.grade = GRADE_CONCERN;
    else if (state == PROBE_MISSED || state == PROBE_FAILED_CLEAN)
        item.grade = GRADE_FAILED;
    return item;
}

static struct item read_gap(const struct json *json)
{
    return (struct item){ ITEM_GAP,
                          GRADE_CONCERN,
                          .label = "gap",
                          .name = safe_member(json, "rule"),
                          .tool = safe_member(json, "tool"),
                          .subject = safe_member(json, "field") };
}

/* The sheet's other traces follow `first`. */
static void add_sheet(struct items *items, const struct exhibit *first, const struct score *score)
{
    static const struct {
        const char *name;
        struct item (*read)(const struct json *, const struct score *);
    } lists[] = {
        { "findings", read_finding },
        { "uncheckedRules", read_unchecked },
        { "checks", read_check },
    };
    size_t traces = json_count(json_member(first->sheet, "traces"));
    for (size_t i = 0; i < COUNT(lists); i++) {
        JSON_EACH (json, json_member(first->sheet, lists[i].name)) {
            struct item item = lists[i].read(json, score);
            size_t place = traces - 1;
            while (place > 0 && !exhibit_owns(&first[place], json))
                place--;
            item.json = json;
            item.exhibit = &first[place];
            add(items, item);
        }
    }
}

static void add_card(struct items *items, const struct card *card)
{
    static const struct {
        const char *name;
        struct item (*read)(const struct json *);
    } lists[] = { { "probes", read_probe }, { "gaps", read_gap } };

    for (size_t i = 0; i < COUNT(lists) && !card->problem; i++) {
        JSON_EACH (json, json_member(card->document.root, lists[i].name)) {
            struct item item = lists[i].read(json);
            item.json = json;
            item.card = card;
            add(items, item);
        }
    }
}

static void add_unexercised(void *items, const struct json *tool)
{
    add(items,
        (struct item){ ITEM_TOOL, GRADE_NOT_CHECKED, .label = "not-exercised",
                       .name = safe_member(tool, "name"),
                       .message = wording_of(json_member(tool, "reason"), 4 * NAME_BYTES) });
}

/* A rule passes by finding nothing, so it does not pass where there was nothing sound to search. */
static void add_quiet_rules(struct items *items, const struct score *score,
                            const struct exhibits *exhibits)
{
    bool found[RULE_COUNT + 1] = { 0 };
    for (size_t i = 0; i < items->count; i++)
        if (items->all[i].kind == ITEM_FINDING)
            found[rule_find(span_of(items->all[i].name))] = true;
    for (enum rule_id id = 0; id < RULE_COUNT; id++) {
        const struct json *setting =
            json_member(json_member(score->ruleset.root, "rules"), rule_table[id].id);
        const char *doubt = NULL;
        if (!setting || found[id])
            continue;
        if (json_member(setting, "off"))
            doubt = "The evaluation switches it off.";
        else if (exhibits->count == 0 || exhibits->tally[INTEGRITY_INVALID] > 0)
            doubt = "Evidence is missing or invalid.";
        add(items,
            (struct item){ ITEM_RULE, doubt ? GRADE_NOT_CHECKED : GRADE_PASSED,
                           .label = doubt ? "not-checked" : "pass",
                           .name = string_copy(rule_table[id].id),
                           .message = string_copy(doubt ? doubt : "It found nothing.") });
    }
}

static int compare_badness(const struct item *a, const struct item *b)
{
    return ORDER(a->grade, b->grade) ?: ORDER(b->severity, a->severity);
}

static int compare_for_reading(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return ORDER(a->kind, b->kind) ?: compare_badness(a, b) ?: ORDER(a->order, b->order);
}

static const char *server_of(const struct item *item)
{
    const char *server = item->exhibit ? item->exhibit->server : NULL;
    return server && item->kind == ITEM_FINDING ? server : "";
}

/* Two servers can have one fault, and two files one id. */
static int compare_identity(const struct item *a, const struct item *b)
{
    int order = strcmp(a->fingerprint, b->fingerprint);
    if (order == 0 && a->kind == ITEM_EVIDENCE)
        return ORDER(a->order, b->order);
    return order ? order : strcmp(server_of(a), server_of(b));
}

static int compare_for_merging(const void *left, const void *right)
{
    int order = compare_identity(left, right);
    return order ? order : compare_for_reading(left, right);
}

static void item_free(struct item *item)
{
    char *texts[] = { item->name,    item->tool,   item->subject,
                      item->message, item->detail, item->waiver };
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
}

static void merge(struct items *items)
{
    size_t kept = 0;
    qsort(items->all, items->count, sizeof(struct item), compare_for_merging);
    for (size_t i = 0; i < items->count; i++) {
        struct item *item = &items->all[i];
        if (kept == 0 || compare_identity(&items->all[kept - 1], item) != 0) {
            items->all[kept++] = *item;
            continue;
        }
        struct item *worst = &items->all[kept - 1];
        worst->alike += item->json && compare_badness(worst, item) == 0;
        item_free(item);
    }
    items->count = kept;
    qsort(items->all, items->count, sizeof(struct item), compare_for_reading);
}

void items_gather(struct items *items, const struct score *score, const struct exhibits *exhibits)
{
    for (size_t i = 0; i < exhibits->count; i++) {
        const struct exhibit *exhibit = &exhibits->items[i];
        add_evidence(items, exhibit);
        if (exhibit->sheet && exhibit->place == 0)
            add_sheet(items, exhibit, score);
    }
    for (size_t i = 0; i < score->card_count; i++)
        add_card(items, &score->cards[i]);
    census_join(score->cards, score->card_count, add_unexercised, items);
    add_quiet_rules(items, score, exhibits);
    if (items->count > 0)
        merge(items);
    for (size_t i = 0; i < items->count; i++)
        wording_describe(&items->all[i], score);
}

struct items items_of(const struct items *items, enum item_kind kind)
{
    struct items view = { 0 };
    for (size_t i = 0; i < items->count; i++)
        if (items->all[i].kind == kind && view.count++ == 0)
            view.all = &items->all[i];
    return view;
}

void items_free(struct items *items)
{
    for (size_t i = 0; i < items->count; i++)
        item_free(&items->all[i]);
    free(items->all);
}

const char *grade_name(enum grade grade)
{
    static const char *const names[] = { "invalid", "failed", "concern", "not-checked",
                                         "note",    "waived", "passed" };
    return names[grade];
}

const struct rule *item_rule(const struct item *item)
{
    enum rule_id id = rule_find(span_of(item->name));
    bool names_one = item->kind == ITEM_FINDING || item->kind == ITEM_RULE;
    return names_one && id < RULE_COUNT ? &rule_table[id] : NULL;
}

char *item_title(const struct item *item)
{
    return string_format("%s%s%s%s%s", item->name, item->tool ? " in " : "",
                         item->tool ? item->tool : "", item->subject ? ": " : "",
                         item->subject ? item->subject : "");
}
