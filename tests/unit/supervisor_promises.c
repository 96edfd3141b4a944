/* Holds SECURITY.md to the tests that it names. It runs in the top folder, as `make` does it. */
#include "common/io.h"
#include "tests/unit/support/test.h"

static void read_whole(const char *path, struct buffer *text)
{
    struct error err;
    text->size = 0;
    ck_assert_msg(io_read_file(path, MIB, text, &err), "%s", err.message);
}

static bool defines_test(struct span source, struct span name)
{
    for (struct span line; span_split(&source, '\n', &line);) {
        bool opens_test = span_contains(line, span_of("est(")) || span_starts_with(line, "TEST(");
        if (opens_test && span_contains(line, name))
            return true;
    }
    return false;
}

/* A cell is `[label](FILE): "name", "name"; [label](FILE): ...`. Returns how many names it has. */
static size_t check_cell(struct span cell)
{
    AUTO(buffer_free) struct buffer source = { 0 };
    size_t count = 0;
    for (struct span gap, name; span_split(&cell, '"', &gap) && span_split(&cell, '"', &name);) {
        struct span label, file;
        if (span_split(&gap, '(', &label) && span_split(&gap, ')', &file)) {
            AUTO_FREE char *path = span_copy(file);
            read_whole(path, &source);
        }
        ck_assert_msg(defines_test(buffer_span(&source), name), "no test is named \"%.*s\"",
                      (int)name.size, name.data);
        count++;
    }
    return count;
}

TEST(every_promise_names_tests_that_exist)
{
    AUTO(buffer_free) struct buffer page = { 0 };
    read_whole("SECURITY.md", &page);
    const char *table = strstr(buffer_string(&page), "| Promise | Held by |\n|---|---|\n");
    ck_assert_ptr_nonnull(table);

    size_t rows = 0;
    for (struct span row, rest = span_of(table); span_split(&rest, '\n', &row) && row.size > 0;) {
        struct span promise;
        row = span_skip(row, 1);
        span_split(&row, '|', &promise);
        if (rows++ >= 2)
            ck_assert_msg(check_cell(row) > 0, "no test holds %.*s", (int)promise.size,
                          promise.data);
    }
    ck_assert_uint_gt(rows, 2);
}
