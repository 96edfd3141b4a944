/* A score as the JSON that commands print: what is stored, with paths and the work done. */
#include "common/json/members.h"
#include "replay/score/print.h"

/* Leaves out what only ties an item to its place in a card. */
static void put_members(struct json_writer *writer, const struct json *object)
{
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL) {
        if (json_text_is(key, "traceIndex") || json_text_is(key, "cards"))
            continue;
        json_put_member(writer, key);
    }
}

static void put_item(struct json_writer *writer, const struct card *card, const struct json *sheet,
                     const struct json *item)
{
    json_open_object(writer, NULL);
    put_members(writer, item);
    if (sheet || !card->is_run) {
        AUTO_FREE char *path = card_trace_path(card, sheet, item);
        json_put_string(writer, "trace", path);
    }
    json_close_object(writer);
}

static bool is_listed(const struct json *item, bool waived)
{
    return json_is_true(json_member(item, "waived")) == waived;
}

static void put_sheet_items(struct json_writer *writer, const struct score *score, const char *name,
                            bool waived)
{
    for (size_t i = 0; i < score->card_count; i++)
        JSON_EACH (sheet, json_member(score->cards[i].document.root, "sheets"))
            JSON_EACH (item, sheet_is_clean(sheet) ? json_member(sheet, name) : NULL)
                if (is_listed(item, waived))
                    put_item(writer, &score->cards[i], sheet, item);
}

static void put_card_items(struct json_writer *writer, const struct score *score, const char *name,
                           bool waived)
{
    for (size_t i = 0; i < score->card_count; i++)
        JSON_EACH (item, json_member(score->cards[i].document.root, name))
            if (is_listed(item, waived))
                put_item(writer, &score->cards[i], NULL, item);
}

static void put_lists(struct json_writer *writer, const struct score *score)
{
    static const struct {
        const char *name;
        void (*put)(struct json_writer *, const struct score *, const char *name, bool waived);
    } lists[] = {
        { "checks", put_sheet_items },
        { "findings", put_sheet_items },
        { "uncheckedRules", put_sheet_items },
        { "probes", put_card_items },
        { "gaps", put_card_items },
    };
    for (size_t i = 0; i < COUNT(lists); i++) {
        json_open_array(writer, lists[i].name);
        lists[i].put(writer, score, lists[i].name, false);
        json_close_array(writer);
    }
    json_open_array(writer, "waived");
    for (size_t i = 0; i < COUNT(lists); i++)
        lists[i].put(writer, score, lists[i].name, true);
    json_close_array(writer);
}

static void put_work(struct json_writer *writer, const struct score *score)
{
    size_t counts[2] = { 0 };
    json_open_array(writer, "unscorable");
    for (size_t i = 0; i < score->card_count; i++) {
        const struct card *card = &score->cards[i];
        if (!card->problem) {
            counts[card->reused] += card->trace_count;
            continue;
        }
        json_open_object(writer, NULL);
        json_put_string(writer, "trace", card->path);
        json_put_string(writer, "reason", card->problem);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_put_integer(writer, "evaluated", (int64_t)counts[false]);
    json_put_integer(writer, "alreadyCurrent", (int64_t)counts[true]);
    json_put_list(writer, "rulesChanged", &score->rules_changed);
}

void score_put_members(struct json_writer *writer, const struct score *score)
{
    bool of_run = score->card_count == 1 && score->cards[0].is_run;
    put_members(writer, score->head.root);
    json_put_string(writer, "run", of_run ? score->cards[0].path : NULL);
    json_put_string(writer, "score", score->path);
    put_work(writer, score);
    put_lists(writer, score);
}
