/* Holds the JSON reader to JSONTestSuite: json_parsing SUITES */
#include "common/io.h"
#include "common/json/reader.h"
#include "common/path.h"

#include <glob.h>
#include <stdio.h>

/* The first group whose pattern matches a file's name judges it. */
struct group {
    const char *pattern;
    const char *claim;
    bool (*holds)(enum json_flaw flaw);
    size_t expected;
    size_t held;
};

static bool is_duplicate(enum json_flaw flaw)
{
    return flaw == JSON_DUPLICATE_KEY;
}

static bool is_accepted(enum json_flaw flaw)
{
    return flaw == JSON_SOUND;
}

static bool is_refused(enum json_flaw flaw)
{
    return flaw != JSON_SOUND && flaw != JSON_DUPLICATE_KEY;
}

static bool is_survived(enum json_flaw flaw)
{
    (void)flaw;
    return true;
}

static struct group groups[] = {
    { "y_object_duplicated_key*", "refused for a duplicate key", is_duplicate, 2, 0 },
    { "y_*", "accepted", is_accepted, 93, 0 },
    { "n_*", "refused", is_refused, 188, 0 },
    { "i_*", "survived", is_survived, 35, 0 },
};

static bool check_file(const char *path)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct error err;
    if (!io_read_file(path, 16 * MIB, &text, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return false;
    }
    json_parse(&reader, buffer_span(&text));

    struct group *group = groups;
    while (!span_matches(span_of(path_name(path)), group->pattern))
        group++;
    bool holds = group->holds(reader.flaw);
    group->held += holds;
    if (!holds)
        fprintf(stderr, "%s must be %s, but %s\n", path, group->claim,
                json_flaw_cause(reader.flaw));
    return holds;
}

int main(int argc, char **argv)
{
    AUTO(globfree) glob_t files = { 0 };
    if (argc != 2 || chdir(argv[1]) < 0
        || glob("json-parsing/[yni]_*.json", 0, NULL, &files) != 0) {
        fputs("json-parsing: no files. Name the folder that holds json-parsing/.\n", stderr);
        return EXIT_FAILURE;
    }

    bool passed = true;
    for (size_t i = 0; i < files.gl_pathc; i++)
        passed &= check_file(files.gl_pathv[i]);
    for (size_t i = 0; i < COUNT(groups); i++) {
        printf("json-parsing: %zu of %zu %s\n", groups[i].held, groups[i].expected,
               groups[i].claim);
        passed &= groups[i].held == groups[i].expected;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
