/* Holds the validator to the JSON Schema Test Suite: json_schema SUITES */
#include "common/io.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/schema/schema.h"

#include <glob.h>
#include <stdio.h>

#define REMOTE "http://localhost:1234/"

struct draft {
    const char *folder;
    struct schema_options options;
    size_t expected;
    size_t passed;
    size_t unsupported;
    size_t failed;
};

/* Where the suite keeps its remote documents, and the metaschemas. */
static bool is_elsewhere(struct span uri)
{
    return span_starts_with(uri, REMOTE) || span_starts_with(uri, "http://json-schema.org/")
        || span_starts_with(uri, "https://json-schema.org/");
}

/* Whether an `$id` anywhere in the schema is this URI, or ends with it. */
static bool defines(const struct json *root, const char *uri)
{
    AUTO_FREE char *ending = string_format("/%s", uri);
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (const struct json *token = root; token < root + root->extent; token++) {
        const struct json *id = json_member(token, "$id");
        if (json_text_is(id, uri) || span_ends_with(json_text(id, &scratch), ending))
            return true;
    }
    return false;
}

/* A second opinion on "unsupported", which shares no URI code with the validator. */
static bool needs_another_document(const struct json *root, const struct json *reference)
{
    AUTO_FREE char *uri = json_copy_text(reference);
    AUTO_FREE char *base = json_copy_text(json_member(root, "$id"));
    if (!uri)
        return false;
    if (reference == json_member(root, "$schema"))
        return span_starts_with(span_of(uri), REMOTE);
    uri[strcspn(uri, "#")] = '\0';
    bool relative = !strchr(uri, ':');
    return is_elsewhere(span_of(relative && base ? base : uri)) && !defines(root, uri);
}

static void run_case(struct draft *draft, const char *file, struct schema *schema,
                     const struct json *test)
{
    struct schema_failure failure = { 0 };
    bool valid = json_is_true(json_member(test, "valid"));
    enum schema_verdict verdict = schema_check(schema, json_member(test, "data"), &failure);
    if (verdict == (valid ? SCHEMA_VALID : SCHEMA_INVALID) && (valid || failure.cause[0])) {
        draft->passed++;
        return;
    }
    draft->failed++;
    AUTO_FREE char *name = json_copy_text(json_member(test, "description"));
    fprintf(stderr, "%s: wrong verdict on \"%s\": %s %s\n", file, name, failure.pointer,
            failure.cause);
}

static void run_group(struct draft *draft, const char *file, const struct json *group)
{
    const struct json *root = json_member(group, "schema");
    const struct json *tests = json_member(group, "tests");
    struct schema_defect defect;
    struct schema *schema = schema_compile(root, draft->options, &defect);
    if (schema) {
        JSON_EACH (test, tests)
            run_case(draft, file, schema, test);
        schema_free(schema);
    } else if (defect.unsupported && needs_another_document(root, defect.at)) {
        draft->unsupported += json_count(tests);
    } else {
        draft->failed += json_count(tests);
        fprintf(stderr, "%s: %s\n", file, defect.message);
    }
}

static void run_file(struct draft *draft, const char *file)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct error err;
    const struct json *groups =
        io_read_file(file, 16 * MIB, &text, &err) ? json_parse(&reader, buffer_span(&text)) : NULL;
    if (!groups)
        fprintf(stderr, "%s cannot be read\n", file);
    JSON_EACH (group, groups)
        run_group(draft, file, group);
}

static bool run_draft(struct draft *draft, const char *suites)
{
    AUTO_FREE char *pattern = string_format("%s/json-schema/%s/*.json", suites, draft->folder);
    AUTO(globfree) glob_t files = { 0 };
    if (glob(pattern, 0, NULL, &files) != 0)
        fprintf(stderr, "json-schema: nothing matches %s\n", pattern);
    for (size_t i = 0; i < files.gl_pathc; i++)
        run_file(draft, files.gl_pathv[i]);
    printf("json-schema: %s: %zu passed, %zu unsupported, %zu failed, of %zu\n", draft->folder,
           draft->passed, draft->unsupported, draft->failed, draft->expected);
    return draft->failed == 0 && draft->passed + draft->unsupported == draft->expected;
}

int main(int argc, char **argv)
{
    struct draft drafts[] = {
        { .folder = "draft2020-12", .expected = 1299 },
        { .folder = "draft7", .options.draft7 = true, .expected = 927 },
    };
    bool passed = true;
    for (size_t i = 0; i < COUNT(drafts); i++)
        passed &= run_draft(&drafts[i], argc == 2 ? argv[1] : "");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
