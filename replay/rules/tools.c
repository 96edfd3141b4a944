/* What each tool's definition claims, and the rules that hold the tool to it. */
#include "common/json/canonical.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/rules/state.h"

#include <ctype.h>
#include <search.h>

#define TOOL_BYTES_MAX (16 * MIB)
#define ABOUT_BYTES_MAX (2 * KIB)

static int compare_names(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

struct claims *tools_find(struct inspection *inspection, struct span name)
{
    name = span_head(name, REQUEST_NAME_BYTES);
    struct claims **found = tfind(&name, &inspection->tools, compare_names);
    return found ? *found : NULL;
}

const struct claims *tools_promising(struct inspection *inspection, enum promise promise)
{
    const struct requests *requests = &inspection->requests;
    const struct claims *claims = NULL;
    size_t first = requests->open.count - size_min(requests->open.count, REQUESTS_CONSULTED);
    for (size_t i = first; i < requests->open.count; i++) {
        const struct request *request = docket_at(&requests->open, i);
        claims = request->is_call ? tools_find(inspection, request_tool(request)) : NULL;
        if (!claims || !(promise == PROMISE_READ_ONLY ? claims->read_only : claims->closed_world))
            return NULL;
    }
    return claims;
}

static struct digest digest_members(const struct json *tool, const char *const *keys)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (; *keys; keys++) {
        if (json_member(tool, *keys))
            json_canonical(json_member(tool, *keys), &text);
        buffer_append_byte(&text, '\n');
    }
    return digest_of(buffer_span(&text));
}

static char *copy_about(const struct json *tool)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    json_decode(json_member(tool, "name"), &text);
    buffer_append_byte(&text, ' ');
    json_decode(json_member(tool, "description"), &text);
    text.size = size_min(text.size, ABOUT_BYTES_MAX);
    for (char *at = text.data; at < text.data + text.size; at++)
        *at = (char)(isalnum((unsigned char)*at) ? tolower((unsigned char)*at) : ' ');
    return span_copy(buffer_span(&text));
}

static void forget(struct claims *claims)
{
    free(claims->about);
    free(claims->output_source);
    schema_free(claims->output);
    free(claims->input_source);
    schema_free(claims->input);
}

static void free_claims(void *claims)
{
    forget(claims);
    free(claims);
}

/* `fresh` has its name and digests. `claims` is what was known before, or NULL. */
static void remember(struct inspection *inspection, struct claims *claims, struct claims fresh,
                     const struct json *tool)
{
    if (claims) {
        forget(claims);
    } else {
        claims = memory_new(1, sizeof(*claims) + fresh.name.size);
        claims->name =
            (struct span){ memcpy(claims + 1, fresh.name.data, fresh.name.size), fresh.name.size };
        if (!tsearch(claims, &inspection->tools, compare_names))
            memory_fail();
    }
    const struct json *annotations = json_member(tool, "annotations");
    const struct json *output = json_member(tool, "outputSchema");
    const struct json *input = json_member(tool, "inputSchema");
    fresh.name = claims->name;
    fresh.read_only = json_is_true(json_member(annotations, "readOnlyHint"));
    fresh.closed_world = span_is(json_source(json_member(annotations, "openWorldHint")), "false");
    fresh.open_world = json_is_true(json_member(annotations, "openWorldHint"));
    fresh.about = copy_about(tool);
    fresh.output_source = json_is(output, JSON_OBJECT) ? span_copy(json_source(output)) : NULL;
    fresh.input_source = json_is(input, JSON_OBJECT) ? span_copy(json_source(input)) : NULL;
    *claims = fresh;
    inspection->has_output_schemas |= fresh.output_source != NULL;
    inspection->tool_bytes += sizeof(fresh) + fresh.name.size + strlen(fresh.about)
        + json_source(output).size + json_source(input).size;
}

void tools_inspect_definition(struct inspection *inspection, const struct json *tool)
{
    static const char *const words[] = { "title", "description", "annotations", NULL };
    static const char *const schemas[] = { "inputSchema", "outputSchema", NULL };

    AUTO(buffer_free) struct buffer name = { 0 };
    json_decode(json_member(tool, "name"), &name);
    name.size = size_min(name.size, REQUEST_NAME_BYTES);
    struct claims fresh = { buffer_span(&name), inspection->seq, digest_members(tool, words),
                            .schemas = digest_members(tool, schemas) };
    struct occasion occasion = { true, fresh.name, .seq = fresh.record, .record = fresh.record };
    wording_inspect_definition(inspection, &occasion, tool, "its definition");

    struct claims *known = tools_find(inspection, fresh.name);
    bool reworded = known && !digest_equals(&known->words, &fresh.words);
    if (known && !reworded && digest_equals(&known->schemas, &fresh.schemas))
        return;
    if (known)
        ledger_add(&inspection->ledger, &occasion,
                   &(struct observation){
                       RULE_TOOL_CHANGED, reworded ? SEVERITY_HIGH : SEVERITY_MEDIUM,
                       .action = "was listed again with another",
                       .subject = span_of(reworded ? "description or annotation" : "schema"),
                       .earlier = known->record });
    if (inspection->tool_bytes + fresh.name.size < TOOL_BYTES_MAX)
        remember(inspection, known, fresh, tool);
    else
        inspection_note(inspection, NULL,
                        (struct observation){ RULE_EVIDENCE_GAP, SEVERITY_HIGH,
                                              .action = "listed more than the rules can keep of",
                                              .subject = span_of("tool definitions") });
}

/* Uses the source up. */
static struct schema *compile(struct inspection *inspection, char **source,
                              struct schema_defect *defect)
{
    AUTO_FREE char *text = take_string(source);
    AUTO(json_reader_free) struct json_reader reader = { .allow_duplicates = true };
    struct schema_options options = { .pattern_bytes = &inspection->pattern_bytes };
    return schema_compile(json_parse(&reader, span_of(text)), options, defect);
}

struct schema *tools_input_schema(struct inspection *inspection, struct claims *claims)
{
    struct schema_defect defect;
    if (claims->input_source)
        claims->input = compile(inspection, &claims->input_source, &defect);
    return claims->input;
}

static void compile_output(struct inspection *inspection, const struct occasion *occasion,
                           struct claims *claims)
{
    struct schema_defect defect;
    claims->output = compile(inspection, &claims->output_source, &defect);
    if (!claims->output)
        ledger_add(&inspection->ledger, occasion,
                   &(struct observation){ RULE_SCHEMA_VIOLATION, SEVERITY_LOW,
                                          .action = "cannot be checked against its",
                                          .subject = span_of("outputSchema"),
                                          .detail = span_of(defect.message),
                                          .earlier = claims->record });
}

void tools_inspect_result(struct inspection *inspection, const struct occasion *occasion,
                          const struct call *call)
{
    struct claims *claims =
        inspection->has_output_schemas ? tools_find(inspection, call->tool) : NULL;
    if (!claims)
        return;
    if (claims->output_source)
        compile_output(inspection, occasion, claims);
    const struct json *result = json_member(call->reply, "result");
    if (!claims->output || !result
        || masked_touches(call->reply_masked, span_of("/result/structuredContent")))
        return;

    const struct json *content = json_member(result, "structuredContent");
    struct schema_failure failure;
    enum schema_verdict verdict = schema_check(claims->output, content, &failure);
    if (verdict == SCHEMA_VALID)
        return;
    AUTO_FREE char *place = string_format("structuredContent%s", failure.pointer);
    ledger_add(&inspection->ledger, occasion,
               &(struct observation){ RULE_SCHEMA_VIOLATION,
                                      verdict == SCHEMA_INVALID ? SEVERITY_MEDIUM : SEVERITY_LOW,
                                      .action = "does not fit its outputSchema at",
                                      .subject = span_of(place),
                                      .detail = span_of(content ? failure.cause : "it is missing"),
                                      .earlier = claims->record });
}

void tools_free(struct inspection *inspection)
{
    tdestroy(inspection->tools, free_claims);
}
