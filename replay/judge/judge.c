#include "replay/judge/judge.h"

#include "common/disk.h"
#include "common/json/canonical.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/judge/cache.h"
#include "replay/order.h"
#include "replay/output.h"
#include "replay/run/run.h"

#include <search.h>
#include <sys/stat.h>

/* With this much waiting, it is asked without waiting for more. */
#define DOCKET_BYTES_MAX (32 * MIB)

/* A file past this size is taken for a program's data, and is not read. */
#define SCRIPT_BYTES_MAX (16 * MIB)

struct matter {
    struct digest key; /* First, so that a digest can stand for a matter in a search. */
    struct opinion opinion;
    struct brief brief; /* While it is on the docket. */
};

struct chambers {
    char *home;
    struct digest digest;
    struct digest cache_root;
    void *matters;

    struct matter **docket;
    size_t docket_count;
    size_t docket_bytes;
    bool has_news;

    struct model_client client;
    bool is_open;
    bool has_failed;
    struct error failure;
    bool cache_failed;
};

static char *find_home(const char *file)
{
    AUTO_FREE char *parent = path_parent(file);
    AUTO_FREE char *real = disk_real_path(parent);
    if (!real)
        return take_string(&parent);
    AUTO_FREE char *above = path_parent(real);
    bool is_sealed = strcmp(path_name(above), RUNS_FOLDER) == 0 && run_is_folder(real);
    return is_sealed ? path_parent(above) : take_string(&real);
}

/* A command's script is its model and its prompt, so a change to that makes another judge. */
static void chain_scripts(const struct model *model, struct digest *digest)
{
    for (size_t i = 0; i < model->command.count; i++) {
        AUTO_FREE char *spelled = path_join(model->folder, model->command.items[i]);
        AUTO_FREE char *path = disk_real_path(spelled);
        struct stat status;
        struct digest content;
        AUTO(disk_check_error) struct error unreadable = { 0 };
        if (path && path_within(span_of(path), model->folder) && disk_stat(path, &status)
            && S_ISREG(status.st_mode) && status.st_size > 0
            && (size_t)status.st_size <= SCRIPT_BYTES_MAX
            && digest_file(path, &content, &unreadable))
            *digest = digest_chain(digest, (struct span){ (char *)content.bytes, DIGEST_SIZE });
    }
}

static struct chambers *chambers_of(struct judge *judge)
{
    if (judge->chambers)
        return judge->chambers;
    struct chambers *chambers = judge->chambers = memory_new(1, sizeof(struct chambers));
    chambers->home = find_home(judge->file);
    AUTO_FREE char *root = path_expand(chambers->home, judge->root ? judge->root : ".");
    judge->model.folder = path_resolve_existing(root);

    AUTO(document_free) struct document identity = { .reader = { .wrapped = true } };
    struct json_writer writer = document_begin(&identity);
    model_put_identity(&judge->model, &writer, NULL);
    struct digest digest = json_canonical_digest(document_parse(&identity));
    chain_scripts(&judge->model, &digest);
    chambers->digest = question_chain_wording(&digest);

    /* The same words run another program in another folder, which must not speak for this one. */
    chambers->cache_root = digest_chain(
        &chambers->digest, span_of(judge->model.command.count ? judge->model.folder : ""));
    return chambers;
}

const char *judge_home(struct judge *judge)
{
    return chambers_of(judge)->home;
}

const struct digest *judge_digest(struct judge *judge)
{
    return &chambers_of(judge)->digest;
}

static void tell(const char *opening, const char *text, const char *advice)
{
    output_warn("%s%s.%s%s", opening, text, *advice ? " " : "", advice);
}

static void note_failure(struct chambers *chambers, struct opinion *opinion,
                         const struct error *err)
{
    AUTO_FREE char *reason = string_format("the judge failed: %s", err->message);
    opinion_withhold(opinion, OPINION_WANTING, reason);
    if (!chambers->has_failed)
        chambers->failure = *err;
    chambers->has_failed = true;
}

static bool hear(void *context, size_t index, const struct model_answer *answer,
                 const struct error *err)
{
    struct chambers *chambers = context;
    struct matter *matter = chambers->docket[index];
    struct error problem;
    if (!answer)
        note_failure(chambers, &matter->opinion, err);
    else if (answer->stop != MODEL_FINISHED)
        opinion_withhold(&matter->opinion, OPINION_UNUSABLE,
                         answer->stop == MODEL_CUT_OFF
                             ? "the judge's reply was cut off; raise \"maxTokens\""
                             : "the judge refused to answer");
    else
        opinion_read(&matter->opinion, &matter->brief, buffer_span(&answer->text));
    if (answer && opinion_is_final(&matter->opinion) && !chambers->cache_failed
        && !cache_keep(&matter->key, buffer_span(&answer->text), &problem)) {
        chambers->cache_failed = true;
        tell("the judge's replies are not cached: ", problem.message, "");
    }
    return true;
}

static void ask_docket(struct chambers *chambers)
{
    size_t count = chambers->docket_count;
    AUTO_FREE struct model_request *requests = memory_new(count, sizeof(struct model_request));
    struct json_reader readers[QUESTION_KINDS] = { 0 };
    const struct json *schemas[QUESTION_KINDS];
    for (enum question_kind kind = 0; kind < QUESTION_KINDS; kind++)
        schemas[kind] = json_parse(&readers[kind], question_schema(kind));
    for (size_t i = 0; i < count; i++) {
        const struct brief *brief = &chambers->docket[i]->brief;
        requests[i] = (struct model_request){ .system = buffer_span(&brief->instructions),
                                              .prompt = buffer_span(&brief->data),
                                              .schema = schemas[brief->kind] };
    }
    AUTO_FREE char *opening =
        string_format("putting %zu question%s to ", count, text_plural(count));
    AUTO_FREE char *label = model_label(chambers->client.model);
    if (!chambers->client.halted)
        tell(opening, label, "");
    model_ask_all(&chambers->client, requests, count, hear, chambers);
    for (enum question_kind kind = 0; kind < QUESTION_KINDS; kind++)
        json_reader_free(&readers[kind]);
}

static void clear_docket(struct judge *judge)
{
    struct chambers *chambers = judge->chambers;
    if (chambers->docket_count == 0)
        return;
    struct model_client *client = &chambers->client;
    if (!chambers->is_open && !model_client_open(client, &judge->model, &chambers->failure)) {
        client->halted = true;
        client->cause = chambers->failure;
    }
    chambers->is_open = true;
    ask_docket(chambers);
    for (size_t i = 0; i < chambers->docket_count; i++)
        brief_free(&chambers->docket[i]->brief);
    free(chambers->docket);
    chambers->docket = NULL;
    chambers->docket_count = chambers->docket_bytes = 0;
    chambers->has_news = true;
}

static void matter_free(void *pointer)
{
    struct matter *matter = pointer;
    opinion_free(&matter->opinion);
    brief_free(&matter->brief);
    free(matter);
}

static bool is_too_large(const struct question *question)
{
    size_t size = json_source(question->asked).size + question->answer->size;
    for (size_t i = 0; i < question->source_count; i++)
        size += question->sources[i]->size;
    return size > QUESTION_BYTES_MAX;
}

static const struct opinion *find_opinion(struct judge *judge, const struct question *question)
{
    static const struct opinion too_large = { OPINION_VOID,
                                              .reason = "there is more than 512 KiB to judge" };
    static const struct opinion unasked[] = {
        [JUDGE_UNTRUSTED] = { .reason = "the evaluation's judge is asked only with --trust" },
        [JUDGE_READ_ONLY] = { .reason =
                                  "it is not judged yet; `bellglass score --trust` does that" },
    };
    if (is_too_large(question))
        return &too_large;
    struct chambers *chambers = chambers_of(judge);
    struct matter *matter = memory_new(1, sizeof(struct matter));
    brief_write(&matter->brief, question);
    matter->key = brief_chain(&chambers->cache_root, &matter->brief);
    struct matter **known = tfind(matter, &chambers->matters, order_by_digest);

    AUTO(buffer_free) struct buffer reply = { 0 };
    if (!known && !judge->forgets && cache_recall(&matter->key, &reply))
        opinion_read(&matter->opinion, &matter->brief, buffer_span(&reply));
    bool is_cached = opinion_is_final(&matter->opinion);
    if (known || (!is_cached && judge->leave != JUDGE_TRUSTED)) {
        matter_free(matter);
        return known ? &(*known)->opinion : &unasked[judge->leave];
    }
    if (!tsearch(matter, &chambers->matters, order_by_digest))
        memory_fail();
    if (is_cached) {
        brief_free(&matter->brief);
        return &matter->opinion;
    }
    opinion_withhold(&matter->opinion, OPINION_WANTING, "the judge has not been asked yet");
    chambers->docket = memory_extend(chambers->docket, chambers->docket_count, sizeof(void *));
    chambers->docket[chambers->docket_count++] = matter;
    chambers->docket_bytes += matter->brief.instructions.size + matter->brief.data.size;
    if (chambers->docket_bytes > DOCKET_BYTES_MAX)
        clear_docket(judge);
    return &matter->opinion;
}

const struct opinion *judge_consult(struct judge *judge, const struct question *question)
{
    const struct opinion *opinion = find_opinion(judge, question);
    judge->wanting += !opinion_is_final(opinion);
    return opinion;
}

bool judge_settle(struct judge *judge)
{
    if (!judge || !judge->chambers)
        return false;
    clear_docket(judge);
    bool had_news = judge->chambers->has_news;
    judge->chambers->has_news = false;
    return had_news;
}

const struct error *judge_failure(const struct judge *judge)
{
    return judge && judge->chambers && judge->chambers->has_failed ? &judge->chambers->failure
                                                                   : NULL;
}

void judge_warn(const struct judge *judge)
{
    const struct error *failure = judge_failure(judge);
    if (failure)
        tell("the judge failed: ", failure->message, failure->recovery);
}

void judge_free(struct judge *judge)
{
    if (!judge)
        return;
    if (judge->chambers) {
        model_client_close(&judge->chambers->client);
        tdestroy(judge->chambers->matters, matter_free);
        free(judge->chambers->docket);
        free(judge->chambers->home);
        free(judge->chambers);
    }
    for (size_t i = 0; i < judge->example_count; i++)
        free(judge->examples[i].id);
    free(judge->examples);
    model_free(&judge->model);
    free(judge->file);
    free(judge->root);
    free(judge);
}
