#include "replay/select/fulfil.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/select/logbook.h"

#include <stdio.h>

/* A log that is no terminal gets this many lines of progress for each model. */
#define PROGRESS_STEPS ((size_t)10)

/* One model's requests. */
struct round {
    struct fulfilment *fulfilment;
    const struct cases *cases;
    const struct entrant *entrant;
    struct model_client *client;
    struct logbook *logbook;
    struct error *err;
    bool unsaved;

    size_t *places; /* The case of each request. */
    size_t count;
    size_t answered;
    size_t failed;
};

static struct fingerprint settings_of(const struct model *model)
{
    AUTO(document_free) struct document identity = { .reader.wrapped = true };
    struct json_writer writer = document_begin(&identity);
    model_put_identity(model, &writer, NULL);
    return fingerprint_of(document_parse(&identity));
}

bool fulfil_add(struct fulfilment *fulfilment, const char *word, struct error *err)
{
    if (fulfilment->count == OUTPUTS_MODELS_MAX)
        return error_set(err, ERROR_USAGE, "there are more than %zu models", OUTPUTS_MODELS_MAX);
    size_t name_size = strcspn(word, "=:{/");
    bool is_named = name_size > 0 && word[name_size] == '=';
    struct entrant *entrant = ARRAY_PUSH(fulfilment->entrants, fulfilment->count);
    *entrant = (struct entrant){ 0 };
    if (!model_parse(&entrant->model, is_named ? word + name_size + 1 : word, err))
        return false;
    entrant->name =
        is_named ? span_copy((struct span){ word, name_size }) : model_label(&entrant->model);
    entrant->settings = settings_of(&entrant->model);
    for (const struct entrant *other = fulfilment->entrants; other < entrant; other++) {
        if (strcmp(other->name, entrant->name) != 0)
            continue;
        error_store(err, ERROR_USAGE, "two models are named %s", entrant->name);
        return error_advise(err, "Give each a name of its own, as in --model NAME=MODEL.");
    }
    return true;
}

static void expect_entrants(const struct fulfilment *fulfilment, struct outputs *outputs)
{
    for (size_t i = 0; i < fulfilment->count; i++)
        outputs_expect(outputs, fulfilment->entrants[i].name, fulfilment->entrants[i].settings);
}

void fulfil_read(const struct fulfilment *fulfilment, struct outputs *outputs, const char *path,
                 struct defects *defects)
{
    AUTO(records_free) struct records records;
    expect_entrants(fulfilment, outputs);
    records_open(&records, path, defects);
    outputs_read(outputs, &records);
}

static bool redraws(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void show_progress(const struct round *round, bool is_last)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    size_t done = round->answered + round->failed;
    size_t step = (round->count + PROGRESS_STEPS - 1) / PROGRESS_STEPS;
    if (!is_last && !redraws() && (done % step != 0 || done == round->count))
        return;
    text_append_safe(&line, span_of(round->entrant->name));
    buffer_format(&line, ": %zu of %zu request%s answered", round->answered, round->count,
                  text_plural(round->count));
    if (round->failed > 0)
        buffer_format(&line, ", %zu failed", round->failed);
    fprintf(stderr, "%sbellglass: %s%s", redraws() ? "\r\033[K" : "", buffer_string(&line),
            is_last || !redraws() ? "\n" : "");
}

static bool is_halted(struct model_client *client)
{
    pthread_mutex_lock(&client->lock);
    bool halted = client->halted;
    pthread_mutex_unlock(&client->lock);
    return halted;
}

static bool hear(void *context, size_t index, const struct model_answer *answer,
                 const struct error *failure)
{
    struct round *round = context;
    size_t place = round->places[index];
    struct logbook_entry entry = {
        .id = round->cases->ids.names.items[place],
        .item = &round->cases->items[place],
        .model = round->entrant->name,
        .settings = &round->entrant->settings,
        .answer = answer,
        .failure = failure,
    };
    round->unsaved = round->unsaved || !logbook_append(round->logbook, &entry, round->err);
    ++*(answer ? &round->answered : &round->failed);
    if (failure)
        round->fulfilment->cause = *failure;
    show_progress(round, false);
    return !round->unsaved && !is_halted(round->client);
}

/* Every case is asked once before any is asked twice, so a run that is cut short covers most. */
static bool play(struct round *round, const struct respondent *so_far)
{
    const struct cases *cases = round->cases;
    size_t most = cases_count(cases) * round->fulfilment->repeats;
    AUTO_FREE struct model_request *requests = memory_new(most, sizeof(*requests));
    AUTO_FREE size_t *places = memory_new(most, sizeof(*places));
    for (size_t i = 0; i < most; i++) {
        size_t place = i % cases_count(cases);
        const struct select_case *item = &cases->items[place];
        if (so_far->replies[place].count > i / cases_count(cases))
            continue;
        places[round->count] = place;
        requests[round->count++] = (struct model_request){
            .system = span_of(item->system ? item->system : ""),
            .prompt = span_of(item->prompt),
            .tools = item->tools->list.root,
        };
    }
    if (round->count == 0)
        return true;
    round->places = places;
    show_progress(round, false);
    model_ask_all(round->client, requests, round->count, hear, round);
    show_progress(round, true);
    round->places = NULL;
    round->fulfilment->unanswered += round->count - round->answered;
    return !round->unsaved;
}

bool fulfil_run(struct fulfilment *fulfilment, const struct cases *cases, const char *path,
                struct defects *defects, struct error *err)
{
    AUTO(outputs_free) struct outputs so_far = { .cases = cases };
    AUTO_FREE struct model_client *clients = memory_new(fulfilment->count, sizeof(*clients));
    struct logbook logbook = { .fd = -1 };
    expect_entrants(fulfilment, &so_far);

    /* A missing key shows before anything is paid for. */
    bool sound = true;
    size_t opened = 0;
    for (; sound && opened < fulfilment->count; opened++)
        sound = model_client_open(&clients[opened], &fulfilment->entrants[opened].model, err);
    sound = sound && logbook_open(&logbook, path, &so_far, defects, err);
    for (size_t i = 0; sound && i < fulfilment->count; i++) {
        struct round round = { fulfilment,  cases,    &fulfilment->entrants[i],
                               &clients[i], &logbook, .err = err };
        sound = play(&round, &so_far.models[i]);
    }
    while (opened > 0)
        model_client_close(&clients[--opened]);
    close_fd(&logbook.fd);
    return sound;
}

void fulfil_free(struct fulfilment *fulfilment)
{
    for (size_t i = 0; i < fulfilment->count; i++) {
        free(fulfilment->entrants[i].name);
        model_free(&fulfilment->entrants[i].model);
    }
    free(fulfilment->entrants);
}
