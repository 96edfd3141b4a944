#include "replay/redact/censor.h"

#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "replay/redact/shapes.h"

/* A rule remembers its next match, or each hit of another would make it search the text again. */
struct censor_pattern {
    char *name;
    struct pattern *pattern;
    size_t start;
    size_t end; /* 0 where the text has no more. */
};

static bool add_rule(struct censor *censor, const char *name, const char *source, struct error *err)
{
    struct pattern *pattern = pattern_compile_finder(span_of(source), err);
    if (pattern)
        *ARRAY_PUSH(censor->patterns, censor->pattern_count) =
            (struct censor_pattern){ .name = string_copy(name), .pattern = pattern };
    return pattern;
}

void censor_add_shapes(struct censor *censor)
{
    struct error err;
    censor->uses_shapes = true;
    for (const struct shape *shape = shapes; shape->name; shape++)
        if (!add_rule(censor, shape->name, shape->pattern, &err))
            memory_fail(); /* The patterns are fixed and sound. */
}

/* It is named by its number, since its text may be the very secret. */
bool censor_add_pattern(struct censor *censor, const char *source, struct error *err)
{
    AUTO_FREE char *name = string_format("pattern-%zu", ++censor->own_patterns);
    struct error cause;
    if (add_rule(censor, name, source, &cause))
        return true;
    error_store(err, ERROR_USAGE, "%s is not valid: %s", name, cause.message);
    return error_advise(err, "Write a PCRE2 pattern. Between \\Q and \\E, text stands for itself.");
}

bool censor_add_pointer(struct censor *censor, const char *pointer, struct error *err)
{
    static const char *const starts[] = { "/msg/*", "/sent/*", "/labels/*", "/policy/*",
                                          "/argv/*" };

    struct span text = span_of(pointer);
    bool sound = text.size > 1 && !span_has(span_skip(text, 1), '/')
        && !mask_keeps(span_skip(text, 1)) && !span_is(text, "/msg") && !span_is(text, "/*");
    for (size_t i = 0; i < COUNT(starts); i++)
        sound |= span_matches(text, starts[i]);
    if (sound && json_pointer_is_valid(text)) {
        list_add(&censor->pointers, pointer);
        return true;
    }
    error_store(err, ERROR_USAGE, "\"%s\" is no pointer to a part that can be redacted", pointer);
    return error_advise(err, "Start at the record, as in /msg/params/arguments/name or /argv.");
}

static void find_next(struct censor *censor, struct censor_pattern *rule, struct span text,
                      size_t from)
{
    struct span match;
    enum pattern_result result = pattern_find(rule->pattern, text, from, &match);
    if (result == PATTERN_GAVE_UP) {
        censor->given_up++;
        match = span_skip(text, from);
    }
    rule->start = result == PATTERN_ABSENT ? 0 : (size_t)(match.data - text.data);
    rule->end = result == PATTERN_ABSENT ? 0 : rule->start + match.size;
}

/* Where two matches overlap, what is left of the second is a hit of its own. */
static bool find(void *context, struct span text, size_t from, struct mask_hit *hit)
{
    struct censor *censor = context;
    const struct censor_pattern *first = NULL;
    for (size_t i = 0; i < censor->pattern_count && from < text.size; i++) {
        struct censor_pattern *rule = &censor->patterns[i];
        if (from == 0)
            find_next(censor, rule, text, 0);
        while (rule->end > 0 && rule->end <= from)
            find_next(censor, rule, text, rule->end);
        if (rule->end > 0 && (!first || rule->start < first->start))
            first = rule;
    }
    if (!first)
        return false;
    size_t start = first->start < from ? from : first->start;
    *hit = (struct mask_hit){ start, first->end - start, first->name };
    return true;
}

static bool steps_match(struct span rule, struct span pointer)
{
    for (;;) {
        struct span wanted, step;
        bool more = span_split(&rule, '/', &wanted);
        if (more != span_split(&pointer, '/', &step))
            return false;
        if (!more)
            return true;
        if (!span_is(wanted, "*") && !span_equals(wanted, step))
            return false;
    }
}

/* What was sent in a message's place has the same secrets. */
static bool is_same_field(struct span wanted, struct span field)
{
    return span_equals(wanted, field) || (span_is(wanted, "msg") && span_is(field, "sent"));
}

/* No pointer leads into bytes, so a field in base64 goes whole. */
static bool is_opaque(const struct censor *censor, struct span field)
{
    return !json_member_named(censor->record, field);
}

static const char *claim(void *context, struct span field, struct span pointer)
{
    const struct censor *censor = context;
    for (size_t i = 0; i < censor->pointers.count; i++) {
        struct span rule = span_of(censor->pointers.items[i] + 1);
        struct span wanted = span_head(rule, strcspn(rule.data, "/"));
        if (is_same_field(wanted, field)
            && (steps_match(span_skip(rule, wanted.size), pointer)
                || (pointer.size == 0 && is_opaque(censor, field))))
            return "pointer";
    }
    return censor->uses_shapes ? shapes_claim(field, pointer) : NULL;
}

bool censor_apply(struct censor *censor, const struct json *record, struct buffer *out)
{
    censor->masker.context = censor;
    censor->masker.find = find;
    censor->masker.claim = claim;
    censor->record = record;
    buffer_clear(out);
    buffer_append(out, json_source(record));
    mask_record(&censor->masker, out); /* It cannot fail: the record is an object. */
    return !span_equals(buffer_span(out), json_source(record));
}

void censor_free(struct censor *censor)
{
    for (size_t i = 0; i < censor->pattern_count; i++) {
        free(censor->patterns[i].name);
        pattern_free(&censor->patterns[i].pattern);
    }
    free(censor->patterns);
    list_free(&censor->pointers);
    masker_free(&censor->masker);
}
