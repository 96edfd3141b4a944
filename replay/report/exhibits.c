/* From a score's cards to its exhibits, and from those back to their findings. */
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/order.h"
#include "replay/report/exhibit.h"
#include "replay/report/whereabouts.h"
#include "replay/score/score.h"

bool exhibit_owns(const struct exhibit *exhibit, const struct json *item)
{
    int64_t index = 0;
    json_to_integer(json_member(item, "traceIndex"), &index);
    return (size_t)index == exhibit->place;
}

static int compare_citations(const void *left, const void *right)
{
    const struct citation *a = left, *b = right;
    return ORDER(a->seq, b->seq) ?: ORDER(a->finding, b->finding);
}

static void cite(struct exhibit *exhibit)
{
    JSON_EACH (finding, json_member(exhibit->sheet, "findings")) {
        struct citation citation = { .finding = finding };
        if (exhibit_owns(exhibit, finding) && !json_is_true(json_member(finding, "waived"))
            && json_to_integer(json_member(finding, "seq"), &citation.seq))
            *ARRAY_PUSH(exhibit->citations, exhibit->citation_count) = citation;
    }
    if (exhibit->citations)
        qsort(exhibit->citations, exhibit->citation_count, sizeof(struct citation),
              compare_citations);
}

const struct citation *exhibit_citations(const struct exhibit *exhibit, int64_t seq, size_t *count)
{
    size_t low = 0;
    for (size_t high = exhibit->citation_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (exhibit->citations[middle].seq < seq)
            low = middle + 1;
        else
            high = middle;
    }
    *count = 0;
    while (low + *count < exhibit->citation_count && exhibit->citations[low + *count].seq == seq)
        ++*count;
    return *count > 0 ? &exhibit->citations[low] : NULL;
}

static struct exhibit *add(struct exhibits *exhibits, const struct card *card)
{
    struct exhibit *exhibit = ARRAY_PUSH(exhibits->items, exhibits->count);
    *exhibit = (struct exhibit){ .card = card, .signature = "not-checked" };
    return exhibit;
}

/* A stored card may be a stranger's, so it leads only to the files that a run seals. */
static char *path_in(const struct whereabouts *source, const struct exhibit *exhibit)
{
    if (!exhibit->card->is_run)
        return string_copy(source->path);
    const struct json *file = json_element(json_member(exhibit->sheet, "files"), exhibit->place);
    for (size_t i = 0; i < source->run.file_count; i++)
        if (json_text_is(file, source->run.files[i].name))
            return run_path(&source->run, source->run.files[i].name);
    return NULL;
}

static void fill(struct exhibit *exhibit, const struct whereabouts *source,
                 const struct public_key *key)
{
    exhibit->path = source->path && !source->problem ? path_in(source, exhibit) : NULL;
    exhibit->run = source->run.path ? string_copy(source->run.path) : NULL;
    if (source->problem)
        exhibit_impeach(exhibit, INTEGRITY_INVALID, source->problem);
    else if (exhibit->path)
        exhibit_examine(exhibit, key);
    else if (key)
        exhibit_impeach(exhibit, INTEGRITY_INVALID,
                        "It is not beside the score, so no signature is known.");
    else
        exhibit_impeach(exhibit, INTEGRITY_ABSENT,
                        "It is not beside the score, so it was not checked.");
    cite(exhibit);
}

static void add_card(struct exhibits *exhibits, const struct card *card,
                     const struct whereabouts *source, const struct public_key *key)
{
    size_t before = exhibits->count;
    JSON_EACH (sheet, card->problem ? NULL : json_member(card->document.root, "sheets")) {
        size_t place = 0;
        JSON_EACH (id, sheet_is_clean(sheet) ? json_member(sheet, "traces") : NULL) {
            struct exhibit *exhibit = add(exhibits, card);
            exhibit->sheet = sheet;
            exhibit->place = place++;
            exhibit->name = json_is(id, JSON_STRING) ? json_copy_text(id) : string_copy("");
            fill(exhibit, source, key);
        }
    }
    if (source->problem && exhibits->count == before) {
        struct exhibit *exhibit = add(exhibits, card);
        exhibit->name = string_copy(source->path ? path_name(source->path) : "a source");
        exhibit_impeach(exhibit, INTEGRITY_INVALID, source->problem);
    }
}

void exhibits_gather(struct exhibits *exhibits, const struct score *score, bool stored,
                     const struct public_key *key)
{
    AUTO(neighbours_free) struct neighbours neighbours = { .score = stored ? score->path : NULL };
    for (size_t i = 0; i < score->card_count; i++) {
        AUTO(whereabouts_free) struct whereabouts source = { 0 };
        whereabouts_find(&source, &score->cards[i], &neighbours);
        add_card(exhibits, &score->cards[i], &source, key);
    }
    for (size_t i = 0; i < exhibits->count; i++) {
        const struct exhibit *exhibit = &exhibits->items[i];
        int64_t calls;
        exhibits->tally[exhibit->integrity]++;
        if (exhibit->place == 0 && json_to_integer(json_member(exhibit->sheet, "calls"), &calls))
            exhibits->calls += (size_t)calls;
    }
}

void exhibits_free(struct exhibits *exhibits)
{
    for (size_t i = 0; i < exhibits->count; i++) {
        struct exhibit *exhibit = &exhibits->items[i];
        free(exhibit->name);
        free(exhibit->path);
        free(exhibit->run);
        free(exhibit->problem);
        free(exhibit->citations);
        document_free(&exhibit->header);
        free(exhibit->server);
    }
    free(exhibits->items);
}
