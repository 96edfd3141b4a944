#include "replay/init/document.h"

#include "common/path.h"
#include "common/text.h"
#include "replay/layout.h"
#include "replay/output.h"
#include "replay/policy/readable.h"

#define REMARK_SIZE ((size_t)88)
#define NOTE_SIZE ((size_t)400)

/* Line ends are spelled out, so that a server's text cannot leave the comment. */
static void add_comment(struct buffer *out, size_t depth, const char *lead, const char *text,
                        size_t limit)
{
    layout_start_line(out, depth);
    buffer_format(out, "// %s", lead);
    text_append_brief(out, span_trim(span_of(text)), limit);
}

static void add_item(struct buffer *out, struct span json, bool last)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    layout_start_line(out, 2);
    layout_append(out, json_parse(&reader, json), 2);
    buffer_append_string(out, last ? "" : ",");
}

static void add_path(struct buffer *out, const char *key, const char *from, const char *to)
{
    AUTO_FREE char *path = init_path_between(from, to);
    AUTO_FREE char *quoted = readable_quote(path);
    buffer_format(out, "\n  \"%s\": %s,", key, quoted);
}

static void add_registry(struct buffer *out, const struct init_document *document)
{
    AUTO(buffer_free) struct buffer entry = { 0 };
    init_entry_write(&document->entry, &(struct json_writer){ .out = &entry });
    buffer_append_string(out, "\n\n  // The server, and all that it may do.");
    for (size_t i = 0; i < document->review->count; i++)
        add_comment(out, 1, "", document->review->items[i], NOTE_SIZE);
    buffer_append_string(out, "\n  \"registry\": [");
    add_item(out, buffer_span(&entry), true);
    buffer_append_string(out, "\n  ],");
}

static void add_step(struct buffer *out, const struct init_step *step, bool last)
{
    AUTO(buffer_free) struct buffer json = { 0 };
    struct json_writer writer = { .out = &json };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "stepId", step->id);
    json_put_string(&writer, "tool", step->tool);
    if (step->bound)
        json_open_object(&writer, "inputBinding");
    json_put_source(&writer, "arguments", span_of(step->arguments));
    if (step->bound)
        json_close_object(&writer);
    json_close_object(&writer);

    if (step->about && step->about[0])
        add_comment(out, 2, "", step->about, REMARK_SIZE);
    if (step->refusal)
        add_comment(out, 2, "This was answered with an error: ", step->refusal, NOTE_SIZE);
    add_item(out, buffer_span(&json), last);
}

static void add_plan(struct buffer *out, const struct init_plan *plan)
{
    buffer_append_string(out,
                         "\n\n  // The calls of one trial, in order, over one connection. The "
                         "remarks are the server's own.\n  \"plan\": [");
    for (size_t i = 0; i < plan->count; i++)
        add_step(out, &plan->steps[i], i + 1 == plan->count);
    for (size_t i = 0; i < plan->left_out.count; i++)
        add_comment(out, 2, "", plan->left_out.items[i], NOTE_SIZE);
    buffer_append_string(out, "\n  ],");
}

static void add_oracles(struct buffer *out, const struct init_plan *plan)
{
    buffer_append_string(out,
                         "\n\n  // What counts as correct. Times, ids and whatever else varied "
                         "are not pinned.\n  \"oracles\": [");
    size_t end = plan->count;
    while (end > 0 && !plan->steps[end - 1].oracle)
        end--;
    for (size_t i = 0; i < end; i++)
        if (plan->steps[i].oracle)
            add_item(out, span_of(plan->steps[i].oracle), i + 1 == end);
    buffer_append_string(out, "\n  ],");
}

void init_write_evaluation(const struct init_document *document, struct buffer *out)
{
    AUTO_FREE char *requirements = path_join(document->folder, INIT_REQUIREMENTS);
    buffer_append_string(
        out,
        "// Drafted by `bellglass init`. The oracles say what the server did, which may be wrong.\n"
        "// Write down what it should do in " INIT_REQUIREMENTS ", and correct them to match.\n"
        "{\n  // The project that each trial gets a copy of. Every other path starts there.");
    add_path(out, "root", document->folder, document->entry.root);
    add_path(out, "requirements", document->entry.root, requirements);
    add_registry(out, document);
    add_plan(out, document->plan);
    add_oracles(out, document->plan);
    buffer_append_string(
        out,
        "\n\n  // Defects that the oracles must catch: your own, and automatic ones in these "
        "files.\n"
        "  // \"mutants\": [{ \"id\": \"M-001\", \"file\": \"src/server.js\", \"find\": \"a < b\", "
        "\"replace\": \"a > b\" }],\n"
        "  // \"mutate\": [\"src/*.js\"],\n\n"
        "  \"trials\": 3\n}\n");
}

void init_write_requirements(const struct init_plan *plan, struct buffer *out)
{
    buffer_append_string(out,
                         "# Requirements\n\n"
                         "What the server must do, whatever it does today. This file is sealed "
                         "with each run.\n\n"
                         "Who relies on the server, and for what?\n");
    for (size_t i = 0; i < plan->tools.count; i++) {
        buffer_append_string(out, "\n## `");
        for (const char *letter = plan->tools.items[i]; *letter; letter++)
            buffer_append(out, *letter == '`' ? span_of("'") : (struct span){ letter, 1 });
        buffer_append_string(out,
                             "`\n\n"
                             "- A correct answer:\n"
                             "- Input that it must refuse:\n"
                             "- What it may change, and what it must not:\n");
    }
}
