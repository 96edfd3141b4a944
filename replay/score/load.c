/* Reads a stored score back. It may be a stranger's. */
#include "common/disk.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/member.h"
#include "replay/run/run.h"
#include "replay/score/ruleset.h"
#include "replay/score/score.h"
#include "replay/score/store.h"

bool score_is_folder(const char *path)
{
    AUTO_FREE char *ruleset = path_join(path, SCORE_RULESET);
    return path_is_file(ruleset);
}

static bool refuse(const struct score *score, const char *problem, struct error *err)
{
    error_store(err, ERROR_INVALID, "the score %s %s", score->path, problem);
    return error_advise(err, "Make it again with `bellglass score`.");
}

/* A score of several runs lies in the first, and the others usually beside that. */
static char *locate_run(const struct card *card, const char *home)
{
    AUTO_FREE char *id = json_copy_text(json_member(json_member(card->document.root, "run"), "id"));
    AUTO_FREE char *parent = path_parent(home);
    AUTO_FREE char *sibling = id && !strchr(id, '/') && id[0] != '.' ? path_join(parent, id) : NULL;
    return sibling && run_is_folder(sibling) ? take_string(&sibling) : string_copy(home);
}

/* A trace is found only under the name that it was recorded with. */
static void locate(struct card *card, const char *home)
{
    const struct json *sheets = json_member(card->document.root, "sheets");
    card->is_run = json_member(card->document.root, "run") != NULL;
    JSON_EACH (sheet, sheets)
        card->trace_count += json_count(json_member(sheet, "traces"));
    if (home && card->is_run && run_is_folder(home))
        card->path = locate_run(card, home);
    AUTO_FREE char *id = json_copy_text(json_first(json_member(json_first(sheets), "traces")));
    if (!home || card->is_run || !id || strchr(id, '/'))
        return;
    AUTO_FREE char *path = string_format("%s/%s" TRACE_SUFFIX, home, id);
    if (path_is_file(path))
        card->path = take_string(&path);
}

static bool load_cards(struct score *score, const struct store *store, struct error *err)
{
    const struct json *digests = json_member(score->head.root, "cards");
    AUTO_FREE char *home = store_home(score->path);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    size_t bytes = 0;
    score->cards = memory_new(json_count(digests), sizeof(struct card));
    JSON_EACH (digest, digests) {
        struct card *card = &score->cards[score->card_count++];
        if (json_is(digest, JSON_NULL))
            *card = (struct card){ .problem = string_copy("a source was altered or unreadable"),
                                   .trace_count = 1 };
        else if (digest_parse(json_text(digest, &scratch), &card->digest)
                 && store_recall(store, card))
            locate(card, home);
        else
            return refuse(score, "has verdicts that were altered or lost", err);
        if ((bytes += card->document.text.size) > SCORE_FILE_BYTES_MAX)
            return refuse(score, "is too large", err);
        tally_add(&score->tally, card);
    }
    return true;
}

/* The verdict is worked out again, so that a head cannot say more than its cards do. */
static bool conclude(struct score *score, const struct store *store, struct error *err)
{
    const struct json *settings = json_member(score->ruleset.root, "settings");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct digest hash = ruleset_hash(&score->ruleset);
    if (!json_text_is(json_member(score->head.root, "rulesetHash"), digest_format(&hash).hex)
        || !severity_parse(json_text(json_member(settings, "failOn"), &scratch),
                           &score->tally.fail_on))
        return refuse(score, "has a ruleset that was altered", err);
    score->tally.judge = ruleset_judge(&score->ruleset);
    score->tally.is_partial = json_member(score->head.root, "shard") != NULL;
    if (!load_cards(score, store, err))
        return false;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    if (!json_same(json_member(score->head.root, "judgeStatus"),
                   json_parse(&reader, tally_judge_status(&score->tally))))
        return refuse(score, "has a judge status that was altered", err);
    score->verdict = tally_verdict(&score->tally, member_number(settings, "minStrength"));
    return json_text_is(json_member(score->head.root, "verdict"), verdict_name(score->verdict))
        || refuse(score, "has a verdict that was altered", err);
}

bool score_load(struct score *score, const char *path, struct error *err)
{
    AUTO(store_close) struct store store = { .fd = -1 };
    if (!store_visit(&store, path, err) || !store_load(&store, SCORE_HEAD, &score->head, err))
        return false;
    score->path = disk_real_path(path);
    if (!score->path)
        return error_errno(err, "cannot find %s", path);
    int64_t format;
    if (!json_to_integer(json_member(score->head.root, "format"), &format)
        || format > SCORE_FORMAT) {
        error_store(err, ERROR_INVALID, "the score %s is in a format that this version cannot read",
                    path);
        return error_advise(err, "Use a later bellglass, or make it again with `bellglass score`.");
    }
    return store_load(&store, SCORE_RULESET, &score->ruleset, err) && conclude(score, &store, err);
}
