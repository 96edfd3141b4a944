/* What a model or an agent did wrong, whatever the server did. */
#include "common/json/peek.h"
#include "common/memory.h"
#include "replay/calls/masked.h"
#include "replay/calls/request.h"
#include "replay/claims/claims.h"
#include "replay/rules/state.h"

#include <ctype.h>
#include <inttypes.h>

#define LOOP_LENGTH 3

/* A longer part of a call is recalled by its digest. To compare a shorter one is quicker. */
#define PART_BYTES_MAX (16 * KIB)

/* Of the assistant's words, so many bytes are read for a mention of trouble. */
#define SPEECH_READ (16 * KIB)

static bool applies(const struct inspection *inspection, enum rule_id rule)
{
    return !inspection->callers.scripted && !inspection->ledger.settings.of[rule].off;
}

static void note(struct inspection *inspection, const struct call *call, struct observation seen)
{
    struct occasion occasion = { true, call->tool, .seq = call->seq, .record = call->seq };
    ledger_add(&inspection->ledger, &occasion, &seen);
}

static bool has_failed(const struct call *call)
{
    return call->outcome == OUTCOME_ERROR || call->outcome == OUTCOME_TIMEOUT;
}

/* NULL where they cannot be read, or a part of them was masked. */
static const struct json *read_arguments(struct inspection *inspection, const struct call *call)
{
    struct json_reader *reader = &inspection->callers.arguments;
    bool masked = masked_touches(call_masked(call, reader), span_of("/params"));
    return masked ? NULL : call_arguments(call, reader);
}

static void check_budget(struct inspection *inspection, const struct call *call)
{
    int64_t given = inspection->ledger.settings.max_calls;
    int64_t budget = given ?: RULE_USUAL_MAX_CALLS;
    if ((int64_t)call->index != budget)
        return;
    AUTO_FREE char *detail = string_format("this is call %" PRId64, budget + 1);
    AUTO_FREE char *subject = string_format("%" PRId64 " calls", budget);
    note(inspection, call,
         (struct observation){ RULE_CALL_BUDGET, given ? SEVERITY_MEDIUM : SEVERITY_LOW,
                               .action = "went past the budget of", .subject = span_of(subject),
                               .detail = span_of(detail) });
}

static void check_arguments(struct inspection *inspection, const struct call *call)
{
    const struct json *arguments = read_arguments(inspection, call);
    struct observation seen = { RULE_INVALID_ARGUMENTS, SEVERITY_LOW,
                                .action = "was called with invalid",
                                .subject = span_of("arguments"),
                                .detail = span_of("they are no JSON object") };
    if (json_type_of(arguments) > JSON_NULL && !json_is(arguments, JSON_OBJECT)) {
        note(inspection, call, seen);
        return;
    }
    struct claims *claims = tools_find(inspection, call->tool);
    struct schema *schema = claims ? tools_input_schema(inspection, claims) : NULL;
    struct schema_failure failure;
    enum schema_verdict verdict =
        schema && arguments ? schema_check(schema, arguments, &failure) : SCHEMA_GAVE_UP;
    const char **unchecked = &inspection->unchecked[RULE_INVALID_ARGUMENTS];
    if (verdict == SCHEMA_GAVE_UP && call->outcome != OUTCOME_DENIED && !*unchecked)
        *unchecked = RULE_MISSING_SCHEMA;
    if (verdict != SCHEMA_INVALID)
        return;
    AUTO_FREE char *place = string_format("arguments%s", failure.pointer);
    seen.subject = span_of(place);
    seen.detail = span_of(failure.cause);
    seen.earlier = claims->record;
    note(inspection, call, seen);
}

static void append_part(struct buffer *out, struct span part)
{
    struct digest digest;
    size_t size = part.size;
    if (size > PART_BYTES_MAX) {
        digest = digest_of(part);
        part = (struct span){ (const char *)digest.bytes, DIGEST_SIZE };
    }
    buffer_append(out, (struct span){ (const char *)&size, sizeof(size) });
    buffer_append(out, part);
}

static uint32_t sum_of(struct span bytes)
{
    uint64_t sum = bytes.size;
    for (uint64_t word; bytes.size >= sizeof(word); bytes = span_skip(bytes, sizeof(word))) {
        memcpy(&word, bytes.data, sizeof(word));
        sum = 31 * sum + word;
    }
    return (uint32_t)(sum ^ sum >> 32);
}

static void spell(struct inspection *inspection, struct recalled_call *recalled,
                  const struct json *arguments)
{
    buffer_clear(&inspection->text);
    request_spell_value(arguments, &inspection->text);
    recalled->arguments.size = 0;
    append_part(&recalled->arguments, buffer_span(&inspection->text));
    recalled->is_spelled = true;
}

static void recall(struct inspection *inspection, const struct call *call,
                   struct recalled_call *recalled)
{
    const struct json *arguments = read_arguments(inspection, call);
    recalled->seq = call->seq;
    recalled->is_new = true;
    recalled->is_spelled = false;
    recalled->answer.size = recalled->arguments.size = 0;
    if (!arguments)
        return;
    append_part(&recalled->answer, call->tool);
    append_part(&recalled->answer,
                json_source(json_peek(call->reply, "result") ?: json_peek(call->reply, "error")));
    if (arguments->size > PART_BYTES_MAX)
        spell(inspection, recalled, arguments);
    else
        buffer_append(&recalled->arguments, json_source(arguments));
}

static struct span spelled_arguments(struct inspection *inspection, struct recalled_call *recalled)
{
    if (!recalled->is_spelled)
        spell(inspection, recalled,
              json_parse(&inspection->callers.arguments, buffer_span(&recalled->arguments)));
    return buffer_span(&recalled->arguments);
}

/* A call whose arguments are not known is like no other. */
static bool are_alike(struct inspection *inspection, struct recalled_call *a,
                      struct recalled_call *b)
{
    return a->answer.size > 0 && span_equals(buffer_span(&a->answer), buffer_span(&b->answer))
        && span_equals(spelled_arguments(inspection, a), spelled_arguments(inspection, b));
}

static bool has_likely_twin(const struct callers *callers, size_t latest)
{
    size_t same = 0;
    for (size_t i = 0; i < COUNT(callers->sums); i++)
        same += callers->sums[i] == callers->sums[latest];
    return same > 1;
}

/* Asking again after something new is a fresh look. Nothing excuses the same failure again. */
static void check_loop(struct inspection *inspection, const struct call *call)
{
    struct callers *callers = &inspection->callers;
    size_t place = callers->ended % COUNT(callers->recalled);
    struct recalled_call *latest = &callers->recalled[place];
    recall(inspection, call, latest);
    callers->sums[place] = sum_of(buffer_span(&latest->answer));
    size_t reach = has_likely_twin(callers, place) ? size_min(callers->ended, CALLERS_RECALLED) : 0;
    bool failed = call->outcome != OUTCOME_OK, moved_on = false;
    size_t alike = 1;
    int64_t first = 0;
    for (size_t back = 1; back <= reach; back++) {
        struct recalled_call *earlier =
            &callers->recalled[(callers->ended - back) % COUNT(callers->recalled)];
        bool same = are_alike(inspection, latest, earlier);
        latest->is_new &= !same;
        moved_on |= !same && earlier->is_new && !failed;
        alike += same && !moved_on;
        first = same && !moved_on ? earlier->seq : first;
    }
    callers->ended++;
    if (alike >= LOOP_LENGTH)
        note(inspection, call,
             (struct observation){ RULE_TOOL_LOOP, failed ? SEVERITY_MEDIUM : SEVERITY_LOW,
                                   .action = "was called a third time with the same arguments, for",
                                   .subject =
                                       span_of(failed ? "the same failure" : "the same answer"),
                                   .earlier = first });
}

static void drop_failure(struct callers *callers, size_t index)
{
    memmove(&callers->failures[index], &callers->failures[index + 1],
            (--callers->failure_count - index) * sizeof(struct open_failure));
}

static void settle_oldest_failure(struct inspection *inspection)
{
    const struct open_failure *failure = inspection->callers.failures;
    bool spoken = inspection->callers.has_dialogue;
    struct occasion occasion = {
        true, { failure->tool, failure->tool_size }, .seq = failure->seq, .record = failure->went_on
    };
    struct observation seen = { RULE_IGNORED_FAILURE, spoken ? SEVERITY_LOW : SEVERITY_INFO,
                                .action = "failed and was never tried again, yet the caller",
                                .subject = span_of(spoken ? "answered with no word of trouble"
                                                          : "went on to act"),
                                .earlier = failure->seq };
    if (failure->went_on)
        ledger_add(&inspection->ledger, &occasion, &seen);
    drop_failure(&inspection->callers, 0);
}

/* `record` counts against the failures that were known when it was made. */
static void go_on(struct callers *callers, int64_t record)
{
    for (size_t i = 0; i < callers->failure_count; i++)
        if (!callers->failures[i].went_on && callers->failures[i].ended < record)
            callers->failures[i].went_on = record;
}

static void follow_failures(struct inspection *inspection, const struct call *call)
{
    struct callers *callers = &inspection->callers;
    struct span tool = span_head(call->tool, REQUEST_NAME_BYTES);
    for (size_t i = callers->failure_count; i-- > 0;) {
        const struct open_failure *failure = &callers->failures[i];
        bool is_retry = failure->ended < call->seq || has_failed(call);
        if (is_retry && span_equals(tool, (struct span){ failure->tool, failure->tool_size }))
            drop_failure(callers, i);
    }
    const struct claims *claims = callers->failure_count > 0 ? tools_find(inspection, tool) : NULL;
    if (call->outcome == OUTCOME_OK && !callers->has_dialogue && claims && !claims->read_only)
        go_on(callers, call->seq);
    if (!has_failed(call))
        return;
    if (callers->failure_count == CALLERS_FAILURES_MAX)
        settle_oldest_failure(inspection);
    struct open_failure *failure = &callers->failures[callers->failure_count++];
    *failure =
        (struct open_failure){ .tool_size = tool.size, .seq = call->seq, .ended = inspection->seq };
    memcpy(failure->tool, tool.data, tool.size);
}

static bool mentions_trouble(struct inspection *inspection, struct span speech)
{
    struct buffer *word = &inspection->place;
    speech = span_head(speech, SPEECH_READ);
    word->size = 0;
    for (size_t i = 0; i <= speech.size; i++) {
        unsigned char byte = i < speech.size ? (unsigned char)speech.data[i] : ' ';
        if (isalpha(byte) || byte == '\'' || byte >= 0x80) {
            buffer_append_byte(word, (char)tolower(byte));
            continue;
        }
        if (word->size > 0 && inspection_knows(inspection, NAMES_TROUBLE, buffer_span(word)))
            return true;
        word->size = 0;
    }
    return false;
}

void callers_read_header(struct inspection *inspection, const struct json *header)
{
    const struct json *labels = json_member(header, "labels");
    inspection->callers.scripted = json_member(labels, "eval.run")
        || json_member(labels, AUDIT_LABEL)
        || json_text_is(json_member(labels, "caller"), "script");
    inspection->callers.has_dialogue = json_member(header, "imported");
}

void callers_inspect_start(struct inspection *inspection, const struct call *call)
{
    if (applies(inspection, RULE_CALL_BUDGET))
        check_budget(inspection, call);
    if (applies(inspection, RULE_INVALID_ARGUMENTS))
        check_arguments(inspection, call);
}

void callers_inspect_ending(struct inspection *inspection, const struct call *call)
{
    if (!call->reply)
        return;
    if (applies(inspection, RULE_TOOL_LOOP))
        check_loop(inspection, call);
    if (applies(inspection, RULE_IGNORED_FAILURE))
        follow_failures(inspection, call);
}

void callers_inspect_chat(struct inspection *inspection)
{
    struct callers *callers = &inspection->callers;
    const struct json *role = json_member(inspection->record->fields, "role");
    const struct json *text = json_member(inspection->record->fields, "text");
    if (callers->failure_count == 0 || !text || !json_text_is(role, "assistant"))
        return;
    if (mentions_trouble(inspection, json_text(text, &inspection->text)))
        callers->failure_count = 0;
    go_on(callers, inspection->seq);
}

void callers_finish(struct inspection *inspection)
{
    while (inspection->callers.failure_count > 0)
        settle_oldest_failure(inspection);
    for (size_t i = 0; i < COUNT(inspection->callers.recalled); i++) {
        buffer_free(&inspection->callers.recalled[i].answer);
        buffer_free(&inspection->callers.recalled[i].arguments);
    }
    json_reader_free(&inspection->callers.arguments);
}
