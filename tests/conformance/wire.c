/* Plays recorded MCP traffic through the exchange. Under a policy of `*`, none may change. */
#include "common/io.h"
#include "common/memory.h"
#include "tests/unit/support/bench.h"

#include <glob.h>
#include <stdio.h>

#define EVERYTHING                                                                                 \
    "{'tools':['*'],'resources':['*'],'prompts':['*'],'methods':['*'],"                            \
    "'clientFeatures':['sampling','elicitation','roots']}"

struct tally {
    size_t unchanged;
    size_t late; /* Replies to cancelled requests, which are dropped by design. */
    size_t changed;
};

static void play_line(struct bench *bench, const struct json *entry, struct tally *tally)
{
    AUTO_FREE char *line = json_copy_text(json_member(entry, "line"));
    if (!line)
        return;
    enum side from = json_text_is(json_member(entry, "dir"), "c2s") ? SIDE_CLIENT : SIDE_SERVER;
    bench_take(bench, from, span_of(line));
    if (strcmp(bench_next(bench, side_opposite(from)), line) == 0) {
        tally->unchanged++;
    } else if (bench->last.reason == REASON_LATE_REPLY) {
        tally->late++;
    } else {
        tally->changed++;
        printf("  %s: %.200s\n", reasons[bench->last.reason].name, line);
    }
}

/* A recording may hold several processes, each a connection of its own. */
static bool play(const char *path, struct tally *tally)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(list_free) struct list pids = { 0 };
    struct error err;
    if (!io_read_file(path, 64 * MIB, &text, &err))
        return false;
    for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line);) {
        AUTO_FREE char *pid = span_copy(json_source(json_member(json_parse(&reader, line), "pid")));
        list_unite(&pids, pid);
    }
    for (size_t i = 0; i < pids.count; i++) {
        AUTO(bench_close) struct bench bench;
        if (!bench_open(&bench, EVERYTHING))
            return false;
        for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line);) {
            const struct json *entry = json_parse(&reader, line);
            if (span_is(json_source(json_member(entry, "pid")), pids.items[i]))
                play_line(&bench, entry, tally);
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    AUTO_FREE char *pattern = string_format("%s/wire/*.jsonl", argc == 2 ? argv[1] : "");
    glob_t found;
    struct error err;
    if (!digest_setup(&err) || glob(pattern, 0, NULL, &found) != 0) {
        fprintf(stderr, "wire: nothing matches %s\n", pattern);
        return EXIT_FAILURE;
    }
    struct tally tally = { 0 };
    bool played = true;
    for (size_t i = 0; i < found.gl_pathc; i++)
        played &= play(found.gl_pathv[i], &tally);
    printf("wire: %zu messages unchanged, %zu late replies dropped, %zu changed, in %zu files\n",
           tally.unchanged, tally.late, tally.changed, found.gl_pathc);
    globfree(&found);
    return played && tally.unchanged > 0 && tally.changed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
