#include "replay/score/parts.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/order.h"
#include "replay/run/join.h"
#include "replay/score/results.h"
#include "replay/score/ruleset.h"
#include "replay/score/store.h"

static void part_free(struct part *part)
{
    score_free(&part->score);
    shard_free(&part->shard);
}

static const struct json *shard_of(const struct part *part)
{
    return json_member(part->score.head.root, "shard");
}

static char *rules_difference(const struct part *a, const struct part *b)
{
    AUTO(list_free) struct list changes = { 0 };
    if (span_equals(buffer_span(&a->score.ruleset.text), buffer_span(&b->score.ruleset.text)))
        return NULL;
    ruleset_list_changes(a->score.ruleset.root, b->score.ruleset.root, &changes);
    return changes.count ? string_format("rules, at %s", changes.items[0]) : string_copy("rules");
}

static bool check_job(const struct part *first, const struct part *part, struct error *err)
{
    AUTO_FREE char *difference =
        shard_difference(&first->shard, &part->shard) ?: rules_difference(first, part);
    if (!difference)
        return true;
    error_store(err, ERROR_INVALID, "%s and %s are shards of different jobs: they differ in the %s",
                first->score.path, part->score.path, difference);
    return error_advise(err,
                        "Name one job's shards only. Make them all with the same inputs and "
                        "options, apart from the I of --shard.");
}

/* A copy is harmless. But a choice between two tries could hide the one that failed. */
static bool check_repeat(const struct part *held, const struct part *part, struct error *err)
{
    if (span_equals(buffer_span(&held->score.head.text), buffer_span(&part->score.head.text)))
        return true;
    error_store(err, ERROR_INVALID, "shard %zu of %zu was made twice: %s and %s", part->shard.index,
                part->shard.count, held->score.path, part->score.path);
    return error_advise(err, "Name only the one that counts, or remove the other.");
}

static bool add(struct parts *parts, struct part *part, struct error *err)
{
    if (!shard_read(&part->shard, shard_of(part))) {
        error_store(err, ERROR_INVALID, "%s is no shard's score", part->score.path);
        return error_advise(err,
                            "`merge` joins what `eval` or `score` made with --shard I/N. To score "
                            "several runs or traces as one, name them all to `bellglass score`.");
    }
    if (!parts->first) {
        parts->count = part->shard.count;
        parts->items = memory_new(parts->count, sizeof(*parts->items));
        parts->first = &parts->items[part->shard.index - 1];
    } else if (!check_job(parts->first, part, err)) {
        return false;
    }
    struct part *place = &parts->items[part->shard.index - 1];
    if (place->score.path)
        return check_repeat(place, part, err);
    for (size_t i = 0; i < part->score.card_count; i++)
        parts->bytes += part->score.cards[i].document.text.size;
    *place = *part;
    *part = (struct part){ 0 };
    if (parts->bytes <= SCORE_FILE_BYTES_MAX)
        return true;
    error_store(err, ERROR_INVALID, "the shards hold more than the %zu MiB of one score",
                SCORE_FILE_BYTES_MAX / MIB);
    return error_advise(err, "Score fewer sources in one job, such as with --since and --until.");
}

static bool add_score(struct parts *parts, const char *path, struct error *err)
{
    AUTO(part_free) struct part part = { 0 };
    return score_load(&part.score, path, err) && add(parts, &part, err);
}

static bool is_shard(const char *path)
{
    AUTO(document_free) struct document head = { 0 };
    return store_peek(path, &head) && json_member(head.root, "shard");
}

/* A shard that was never made has left no folder, so a name that leads nowhere is passed over. */
bool parts_gather(struct parts *parts, const struct list *names, struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        AUTO(list_free) struct list runs = { 0 }, scores = { 0 };
        bool is_named = score_is_folder(names->items[i]);
        if (is_named)
            list_add(&scores, names->items[i]);
        else
            results_find(names->items[i], &runs, &scores);
        for (size_t at = 0; at < scores.count; at++)
            if ((is_named || is_shard(scores.items[at]))
                && !add_score(parts, scores.items[at], err))
                return false;
    }
    if (parts->first)
        return true;
    error_store(err, ERROR_INVALID, "every shard is missing: there is none in %s%s",
                names->items[0], names->count > 1 ? " or the others" : "");
    return error_advise(err, "Name the scores that --shard made, or a folder above them.");
}

bool parts_are_runs(const struct parts *parts)
{
    return !json_member(shard_of(parts->first), "places");
}

bool parts_are_complete(const struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        if (!parts->items[i].score.path)
            return false;
    return true;
}

/* Such as "shards 2, 5 to 8 of 8 are missing". */
static char *describe_missing(const struct score *score, size_t of)
{
    const size_t *missing = score->missing;
    size_t count = score->missing_count;
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && missing[end] == missing[end - 1] + 1;)
            end++;
        buffer_format(&text, "%s%zu", start > 0 ? ", " : "", missing[start]);
        if (end - start > 2)
            buffer_format(&text, " to %zu", missing[end - 1]);
        else
            end = start + 1;
    }
    return string_format("shard%s %s of %zu %s missing", text_plural(count), buffer_string(&text),
                         of, count == 1 ? "is" : "are");
}

struct placed_card {
    int64_t place;
    struct part *part;
    struct card *card;
};

/* Two may claim one place, where the shards were given their sources in different orders. */
static int compare_placed(const void *left, const void *right)
{
    const struct placed_card *a = left, *b = right;
    return ORDER(a->place, b->place) ?: ORDER(a->part, b->part);
}

static struct placed_card *order_cards(struct parts *parts, size_t *count)
{
    struct placed_card *placed = NULL;
    for (struct part *part = parts->items; part < parts->items + parts->count; part++) {
        size_t i = 0;
        JSON_EACH (place, json_member(shard_of(part), "places")) {
            struct placed_card one = { .part = part };
            if (i == part->score.card_count || !json_to_integer(place, &one.place))
                break;
            one.card = &part->score.cards[i++];
            *ARRAY_PUSH(placed, *count) = one;
        }
    }
    if (placed)
        qsort(placed, *count, sizeof(*placed), compare_placed);
    return placed;
}

bool parts_pool_cards(struct parts *parts, struct score *score, struct error *err)
{
    size_t count = 0;
    AUTO_FREE struct placed_card *placed = order_cards(parts, &count);
    score->cards = memory_new(count + 1, sizeof(struct card));
    for (size_t i = 0; i < count; i++) {
        struct card *card = &score->cards[score->card_count++];
        *card = *placed[i].card;
        *placed[i].card = (struct card){ 0 };
        if (card->problem)
            string_replace(&card->problem,
                           string_format("%s; shard %zu printed its name", card->problem,
                                         placed[i].part->shard.index));
    }
    for (size_t i = 0; i < parts->count; i++)
        if (!parts->items[i].score.path)
            *ARRAY_PUSH(score->missing, score->missing_count) = i + 1;
    if (score->missing_count > 0)
        score->cards[score->card_count++] =
            (struct card){ .problem = describe_missing(score, parts->count), .is_hole = true };
    if (score->missing_count > 0 || count == parts->first->shard.total)
        return true;
    error_store(err, ERROR_INVALID, "the shards hold %zu sources, but their job has %zu", count,
                parts->first->shard.total);
    return error_advise(err, "A score was altered. Make the shards again.");
}

static bool open_run(struct run *run, const struct part *part, struct error *err)
{
    const struct card *card = part->score.card_count == 1 ? part->score.cards : NULL;
    if (card && card->is_run && card->path && !run_open(run, card->path, err))
        return false;
    AUTO_FREE char *difference = shard_difference(&run->shard, &part->shard);
    if (card && !difference && run->shard.index == part->shard.index
        && digest_equals(&run->seal, &card->digest))
        return true;
    error_store(err, ERROR_INVALID, "%s does not lie in the run that it scored", part->score.path);
    return error_advise(err, "Copy each shard's whole run: the merge needs its traces.");
}

char *parts_join_runs(const struct parts *parts, const char *folder, bool trusted,
                      struct error *err)
{
    AUTO_FREE struct run *runs = memory_new(parts->count, sizeof(*runs));
    bool opened = true;
    for (size_t i = 0; i < parts->count && opened; i++)
        opened = open_run(&runs[i], &parts->items[i], err);
    char *path = opened ? runs_join(runs, parts->count, folder, trusted, err) : NULL;
    for (size_t i = 0; i < parts->count; i++)
        run_free(&runs[i]);
    return path;
}

void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        part_free(&parts->items[i]);
    free(parts->items);
}
