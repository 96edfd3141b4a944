/* tau-bench's published transcripts import whole, and give its published pass^1 to pass^4. */
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/import/import.h"
#include "replay/score/score.h"
#include "replay/store/catalog.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>

#define TRACES 200
#define CALLS 1164

static const double published[] = { 0.420, 0.273, 0.220, 0.200 };

static bool import_whole(const char *file, const char *folder, size_t expected, struct error *err)
{
    AUTO(import_free)
    struct import import = { .folder = folder,
                             .layout.pass_at = 1,
                             .failure = IMPORT_FAILURE_PATTERN,
                             .holdings.lock = -1 };
    if (!import_start(&import, err) || !import_file(&import, file, err)
        || !defects_none(&import.refusals, err))
        return false;
    const struct import_tally *tally = &import.tally;
    size_t loose = tally->counts[COUNT_UNANSWERED] + tally->counts[COUNT_ORPHANS]
        + tally->counts[COUNT_UNREAD] + tally->counts[COUNT_UNPARSABLE];
    return (tally->imported == expected && tally->present == TRACES - expected && loose == 0)
        || error_set(err, ERROR_INVALID, "%zu were imported, not %zu, with %zu loose parts",
                     tally->imported, expected, loose);
}

/* The calls are counted as a reader finds them in the traces. */
static bool has_published_figures(const struct score *score)
{
    size_t calls = 0;
    for (size_t i = 0; i < score->card_count; i++)
        calls += (size_t)json_to_double(
            json_at(score->cards[i].document.root, span_of("/sheets/0/calls")));
    printf("tau-bench: %zu traces, %zu calls", score->tally.traces, calls);

    const struct json *values = json_at(score->head.root, span_of("/passK/values"));
    bool agrees =
        score->tally.traces == TRACES && calls == CALLS && json_count(values) == COUNT(published);
    for (size_t k = 0; k < COUNT(published); k++) {
        double value = json_to_double(json_member(json_element(values, k), "value"));
        printf(", pass^%zu %.3f", k + 1, value);
        agrees &= fabs(value - published[k]) < 0.0005;
    }
    putchar('\n');
    return agrees;
}

static bool score_folder(const char *folder, struct error *err)
{
    AUTO(list_free) struct list paths = { 0 };
    AUTO(score_free) struct score score = { 0 };
    static struct evaluation none;
    struct scoring scoring = { .evaluation = &none, .fail_on = SEVERITY_HIGH, .transient = true };
    return catalog_scan(folder, false, &paths, err) && score_make(&score, &scoring, &paths, err)
        && (has_published_figures(&score)
            || error_set(err, ERROR_INVALID, "those are not the published figures"));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(int argc, char **argv)
{
    AUTO_FREE char *file =
        string_format("%s/tau-bench/gpt-4o-airline.json.zst", argc == 2 ? argv[1] : "");
    AUTO_FREE char *folder = string_format("%s/tau-bench-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    struct error err = { 0 };
    if (!mkdtemp(folder)) {
        perror(folder);
        return EXIT_FAILURE;
    }
    bool passed = digest_setup(&err) && import_whole(file, folder, TRACES, &err)
        && import_whole(file, folder, 0, &err) && score_folder(folder, &err);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (!passed)
        fprintf(stderr, "tau-bench: %s\n", err.message);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
