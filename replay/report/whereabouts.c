#include "replay/report/whereabouts.h"

#include "common/memory.h"
#include "replay/calls/header.h"
#include "replay/score/store.h"
#include "replay/store/catalog.h"

static char *read_id(const char *path)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    return json_copy_text(json_member(header_read(&reader, path), "id")) ?: string_copy("");
}

static void list_neighbours(struct neighbours *neighbours)
{
    AUTO_FREE char *home = store_home(neighbours->score);
    struct error unreadable;
    neighbours->listed = true;
    if (home)
        catalog_scan(home, false, &neighbours->paths, &unreadable);
    for (size_t i = 0; i < neighbours->paths.count; i++)
        list_take(&neighbours->ids, read_id(neighbours->paths.items[i]));
}

static void consider(struct whereabouts *source, const char *path, const struct card *card)
{
    if (source->path && !source->problem)
        return;
    string_replace(&source->path, string_copy(path));
    string_replace(&source->problem,
                   card_is_of(card, path)
                       ? NULL
                       : string_format("%s was altered, or has grown, since it was scored", path));
}

/* A trace may have any name, and a redacted copy has the id of its source. */
static void find_trace(struct whereabouts *source, const struct card *card,
                       struct neighbours *neighbours)
{
    const struct json *sheet = json_first(json_member(card->document.root, "sheets"));
    if (card->path)
        consider(source, card->path, card);
    if (source->path && !source->problem)
        return;
    if (!neighbours->listed)
        list_neighbours(neighbours);
    for (size_t i = 0; i < neighbours->ids.count; i++)
        if (json_text_is(json_first(json_member(sheet, "traces")), neighbours->ids.items[i]))
            consider(source, neighbours->paths.items[i], card);
}

/* A run that is not beside a stored score has the path of the run that holds the score. */
static char *find_run(const struct card *card, const struct neighbours *neighbours)
{
    AUTO_FREE char *id = json_copy_text(json_member(json_member(card->document.root, "run"), "id"));
    if (!neighbours->score || !card->path || !id)
        return card->path ? string_copy(card->path) : NULL;
    AUTO(run_free) struct run home = { 0 };
    struct error altered;
    bool is_other = run_open(&home, card->path, &altered) && strcmp(home.id, id) != 0;
    return is_other ? NULL : string_copy(card->path);
}

static void open_run(struct whereabouts *source, const struct card *card)
{
    struct error err;
    if (!run_open(&source->run, source->path, &err))
        source->problem = string_copy(err.message);
    else if (!digest_equals(&source->run.seal, &card->digest))
        source->problem = string_format("%s was altered since it was scored", source->path);
}

void whereabouts_find(struct whereabouts *source, const struct card *card,
                      struct neighbours *neighbours)
{
    if (card->problem || (!card->is_run && !neighbours->score)) {
        source->path = card->path ? string_copy(card->path) : NULL;
        source->problem = card->problem ? string_copy(card->problem) : NULL;
    } else if (!card->is_run) {
        find_trace(source, card, neighbours);
    } else {
        source->path = find_run(card, neighbours);
        if (source->path)
            open_run(source, card);
    }
}

void whereabouts_free(struct whereabouts *source)
{
    free(source->path);
    free(source->problem);
    run_free(&source->run);
}

void neighbours_free(struct neighbours *neighbours)
{
    list_free(&neighbours->paths);
    list_free(&neighbours->ids);
}
