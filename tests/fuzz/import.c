/* A file of chat transcripts, imported into a new folder. */
#include "replay/import/import.h"
#include "replay/oracle/transcript.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/fuzz/support/traces.h"

#include <glob.h>

#define SOURCE "transcripts.json"
#define FOLDER "imported"

static void run_import(struct import *import)
{
    *import = (struct import){ .folder = FOLDER,
                               .layout.pass_at = 1,
                               .failure = IMPORT_FAILURE_PATTERN,
                               .holdings.lock = -1 };
    struct error err;
    REQUIRE(import_start(import, &err) && import_file(import, SOURCE, &err), err.message);
}

static size_t count_calls(const char *path)
{
    static const struct steps steps;
    AUTO(transcript_free) struct transcript transcript = { .steps = &steps, .keeps_all = true };
    struct error err;
    transcript_start(&transcript);
    REQUIRE(transcript_read(&transcript, path, NULL, &err), err.message);
    REQUIRE(!transcript.unclosed, "an imported trace is whole");
    return transcript.count;
}

static void check_traces(const struct import_tally *tally)
{
    AUTO(globfree) glob_t found = { 0 };
    size_t calls = 0;
    glob(FOLDER "/*" TRACE_SUFFIX, 0, NULL, &found);
    REQUIRE(found.gl_pathc == tally->imported, "each transcript has one trace");
    for (size_t i = 0; i < found.gl_pathc; i++)
        calls += count_calls(found.gl_pathv[i]);
    REQUIRE(calls == tally->counts[COUNT_CALLS], "the traces have the calls that were counted");
}

void fuzz_one(struct span input)
{
    struct import import;
    fuzz_remove(FOLDER);
    fuzz_write(SOURCE, input);
    run_import(&import);
    check_traces(&import.tally);
    size_t imported = import.tally.imported, refused = import.refusals.total;
    import_free(&import);
    if (imported == 0 || fuzz_hash(input) % 4 != 0)
        return;

    run_import(&import);
    REQUIRE(import.tally.imported == 0 && import.tally.present == imported
                && import.refusals.total == refused,
            "nothing is imported twice");
    import_free(&import);
}
