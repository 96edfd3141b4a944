#include "replay/score/score.h"

#include "common/disk.h"
#include "common/memory.h"
#include "replay/output.h"
#include "replay/score/cards.h"
#include "replay/score/repeats.h"
#include "replay/score/ruleset.h"
#include "replay/score/store.h"
#include "replay/stats/interval.h"

#include <stdio.h>

#define NOT_KEPT "The score is not kept; name a folder for it with --into DIR."

static void put_strength(struct json_writer *writer, const struct tally *tally, double floor)
{
    struct interval interval = wilson_interval(tally->strength.caught, tally->strength.exercised);
    json_open_object(writer, "strength");
    json_put_integer(writer, "caught", (int64_t)tally->strength.caught);
    json_put_integer(writer, "exercised", (int64_t)tally->strength.exercised);
    json_put_integer(writer, "setApart", (int64_t)tally->set_apart);
    interval_put(writer, "interval", interval, 3);
    if (floor > 0)
        json_put_decimal(writer, "floor", floor, 3);
    json_close_object(writer);
}

/* These decide nothing, so they are outside the hash and the cards. */
static void put_notes(struct json_writer *writer, const struct evaluation *evaluation,
                      const struct score *model)
{
    if (model) {
        json_put_value(writer, "descriptions", json_member(model->head.root, "descriptions"));
        json_put_value(writer, "waivers", json_member(model->head.root, "waivers"));
        return;
    }
    json_open_object(writer, "descriptions");
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        const struct json *description = json_member(evaluation->oracles[i].source, "description");
        if (json_is(description, JSON_STRING))
            json_put_value(writer, evaluation->oracles[i].id, description);
    }
    json_close_object(writer);
    json_open_array(writer, "waivers");
    for (size_t i = 0; i < evaluation->waivers.count; i++)
        if (!evaluation->waivers.items[i].expired)
            json_put_value(writer, NULL, evaluation->waivers.items[i].source);
    json_close_array(writer);
}

static void put_sources(struct json_writer *writer, const char *key, const struct score *score)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < score->card_count; i++)
        json_put_string(writer, NULL,
                        score->cards[i].problem ? NULL
                                                : digest_format(&score->cards[i].digest).named);
    json_close_array(writer);
}

/* Scoring the same sources again must not take their score's name away. */
static const struct json *recall_labels(const struct score *score, const struct store *store,
                                        struct document *last)
{
    AUTO(document_free) struct document now = { 0 };
    struct json_writer writer = document_begin(&now);
    struct error absent;
    put_sources(&writer, NULL, score);
    return store->fd >= 0 && store_load(store, SCORE_HEAD, last, &absent)
            && span_equals(buffer_span(&now.text), json_source(json_member(last->root, "cards")))
        ? json_member(last->root, "labels")
        : NULL;
}

static void put_labels(struct json_writer *writer, const struct score *score,
                       const struct scoring *scoring, const struct store *store)
{
    AUTO(document_free) struct document last = { 0 };
    const struct json *labels =
        scoring->labels.count > 0 || scoring->portion ? NULL : recall_labels(score, store, &last);
    if (json_is(labels, JSON_OBJECT))
        json_put_value(writer, "labels", labels);
    else
        json_put_pairs(writer, "labels", &scoring->labels);
}

static void put_shards(struct json_writer *writer, const struct score *score,
                       const struct portion *portion)
{
    if (portion)
        portion_put(writer, portion);
    else if (score->card_count == 1 && card_shard(score->cards))
        json_put_value(writer, "shard", card_shard(score->cards));
    if (score->missing_count == 0)
        return;
    json_open_array(writer, "missingShards");
    for (size_t i = 0; i < score->missing_count; i++)
        json_put_integer(writer, NULL, (int64_t)score->missing[i]);
    json_close_array(writer);
}

static void make_head(struct score *score, const struct scoring *scoring, const struct store *store,
                      const struct score *model)
{
    const struct tally *tally = &score->tally;
    struct digest hash = ruleset_hash(&score->ruleset);
    AUTO(buffer_free) struct buffer summary = { 0 };
    tally_append_summary(tally, scoring->min_strength, &summary);

    struct json_writer writer = document_begin(&score->head);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", SCORE_FORMAT);
    json_put_string(&writer, "verdict", verdict_name(score->verdict));
    json_put_text(&writer, "summary", buffer_span(&summary));
    if (score->verdict == VERDICT_INVALID)
        json_put_string(&writer, "recovery", tally_recovery(tally));
    json_put_string(&writer, "rulesetHash", digest_format(&hash).hex);
    json_put_integer(&writer, "traces", (int64_t)tally->traces);
    json_put_integer(&writer, "passed", (int64_t)tally->marks[TRUTH_PASS]);
    json_put_integer(&writer, "failed", (int64_t)tally->marks[TRUTH_FAIL]);
    json_put_integer(&writer, "notChecked", (int64_t)tally->marks[TRUTH_NOT_CHECKED]);
    put_strength(&writer, tally, scoring->min_strength);
    repeats_put(&writer, score->cards, score->card_count);
    json_put_source(&writer, "judgeStatus", tally_judge_status(tally));
    put_labels(&writer, score, scoring, store);
    put_notes(&writer, scoring->evaluation, model);
    put_shards(&writer, score, scoring->portion);
    put_sources(&writer, "cards", score);
    json_close_object(&writer);
    json_end_line(&writer);
    document_parse(&score->head);
}

/* A score lies with the first source that can be read. NULL where there is none. */
static char *home_of(const struct score *score)
{
    for (size_t i = 0; i < score->card_count; i++) {
        const struct card *card = &score->cards[i];
        char *home = card->problem ? NULL : store_home_of(card->path);
        if (home)
            return home;
    }
    return NULL;
}

/* An archive that cannot be written is still scored, unless a place was named or a merge needs it.
 */
static bool excuse_store(struct store *store, const struct scoring *scoring, struct error *err)
{
    if (scoring->into || scoring->shard.count > 0)
        return false;
    output_warn("%s. " NOT_KEPT, err->message);
    close_fd(&store->fd);
    return true;
}

static bool open_store(struct score *score, struct store *store, const struct scoring *scoring,
                       const char *home, struct error *err)
{
    const struct shard *shard = scoring->portion ? &scoring->portion->shard : &(struct shard){ 0 };
    AUTO(document_free) struct document last = { 0 };
    if (home && store_last_ruleset(home, &last))
        ruleset_list_changes(last.root, score->ruleset.root, &score->rules_changed);
    if (!store_open(store, home, scoring->into, &score->ruleset, shard, err))
        return excuse_store(store, scoring, err);
    if (store->damaged)
        output_warn("the stored verdicts were altered or damaged. They are made again.");
    return true;
}

static void warn_of_expiry(const struct waivers *waivers)
{
    for (size_t i = 0; i < waivers->count; i++)
        if (waivers->items[i].expired)
            output_warn("a waiver of %s has expired. Renew it or remove it.",
                        waivers->items[i].rule);
}

/* From the cards to the verdict, and into the store. */
static bool settle(struct score *score, struct store *store, const struct scoring *scoring,
                   const struct score *model, struct error *err)
{
    score->tally =
        (struct tally){ .fail_on = scoring->fail_on,
                        .judge = ruleset_judge(&score->ruleset),
                        .is_partial = scoring->portion && scoring->portion->shard.total > 0 };
    for (size_t i = 0; i < score->card_count; i++)
        tally_add(&score->tally, &score->cards[i]);
    score->verdict = tally_verdict(&score->tally, scoring->min_strength);
    make_head(score, scoring, store, model);

    if (store->fd < 0)
        return true;
    if (!store_save(store, score->cards, score->card_count, buffer_span(&score->head.text), err))
        return excuse_store(store, scoring, err);
    score->path = disk_real_path(store->path);
    return true;
}

bool score_make(struct score *score, const struct scoring *scoring, const struct list *paths,
                struct error *err)
{
    warn_of_expiry(&scoring->evaluation->waivers);
    ruleset_make(&score->ruleset, scoring);
    score->cards = memory_new(paths->count, sizeof(struct card));
    score->card_count = paths->count;
    cards_identify(score->cards, paths);

    AUTO(store_close) struct store store = { .fd = -1 };
    AUTO_FREE char *own = home_of(score);
    const char *home = scoring->portion ? scoring->portion->home : own;
    if (home && !scoring->transient && !open_store(score, &store, scoring, home, err))
        return false;
    cards_make(score->cards, score->card_count, scoring, &store);
    cards_finish(score->cards, score->card_count, scoring);
    return settle(score, &store, scoring, NULL, err);
}

bool score_assemble(struct score *score, const struct scoring *scoring, const struct score *model,
                    const char *home, struct error *err)
{
    buffer_append(&score->ruleset.text, buffer_span(&model->ruleset.text));
    score->ruleset.reader.wrapped = true;
    document_parse(&score->ruleset);
    bool has_place = home || scoring->into;
    if (!has_place && score->missing_count == 0)
        output_warn("the shards lie in no scores/ folder. " NOT_KEPT);

    AUTO(store_close) struct store store = { .fd = -1 };
    return (!has_place || open_store(score, &store, scoring, home, err))
        && settle(score, &store, scoring, model, err);
}

void score_free(struct score *score)
{
    for (size_t i = 0; i < score->card_count; i++)
        card_free(&score->cards[i]);
    free(score->cards);
    free(score->path);
    free(score->missing);
    document_free(&score->ruleset);
    document_free(&score->head);
    list_free(&score->rules_changed);
}
