#include "common/pattern.h"

#include "common/memory.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define STEPS_AT_LEAST (UINT64_C(10) * 1000 * 1000)
#define STEPS_PER_BYTE 32
#define STACK_BYTES (8 * MIB)

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    uint64_t steps_left;
    size_t position;
};

/*
 * PCRE2's own match limit starts again at each place in the text, so `\s+$` could still take
 * quadratic time. This runs before each item of the pattern, and charges for the distance moved.
 */
static int charge(pcre2_callout_block *block, void *data)
{
    struct pattern *pattern = data;
    size_t here = block->current_position;
    size_t cost =
        1 + (here > pattern->position ? here - pattern->position : pattern->position - here);
    pattern->position = here;
    if (cost > pattern->steps_left)
        return PCRE2_ERROR_MATCHLIMIT;
    pattern->steps_left -= cost;
    return 0;
}

static struct pattern *compile(struct span source, uint32_t options, struct error *err)
{
    int cause;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(
        (PCRE2_SPTR)source.data, source.size,
        options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT, &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR text[256];
        pcre2_get_error_message(cause, text, sizeof(text));
        error_store(err, ERROR_DEFECTS, "%s at offset %zu", (const char *)text, offset);
        return NULL;
    }

    struct pattern *pattern = memory_new(1, sizeof(*pattern));
    pattern->code = code;
    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->context)
        memory_fail();
    pcre2_set_callout(pattern->context, charge, pattern);
    pcre2_set_heap_limit(pattern->context, 8 * STACK_BYTES / KIB);

    /* Where the host forbids executable memory, the interpreter does the same work. */
    if (pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0)
        pattern->stack = pcre2_jit_stack_create(32 * KIB, STACK_BYTES, NULL);
    pcre2_jit_stack_assign(pattern->context, NULL, pattern->stack);
    return pattern;
}

struct pattern *pattern_compile(struct span source, struct error *err)
{
    return compile(source, 0, err);
}

struct pattern *pattern_compile_finder(struct span source, struct error *err)
{
    return compile(source, PCRE2_MATCH_INVALID_UTF, err);
}

static enum pattern_result search(struct pattern *pattern, struct span text, size_t from,
                                  uint32_t options)
{
    if (from == 0)
        pattern->steps_left = STEPS_AT_LEAST + STEPS_PER_BYTE * text.size;
    pattern->position = from;
    pcre2_set_match_limit(pattern->context, (uint32_t)size_min(pattern->steps_left, UINT32_MAX));
    int status = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, from, options,
                             pattern->match, pattern->context);
    if (status >= 0)
        return PATTERN_FOUND;
    return status == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT : PATTERN_GAVE_UP;
}

enum pattern_result pattern_search(struct pattern *pattern, struct span text)
{
    return search(pattern, text, 0, 0);
}

enum pattern_result pattern_find(struct pattern *pattern, struct span text, size_t from,
                                 struct span *match)
{
    enum pattern_result result = search(pattern, text, from, PCRE2_NOTEMPTY);
    if (result != PATTERN_FOUND)
        return result;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    *match = span_skip(span_head(text, bounds[1]), bounds[0] < from ? from : bounds[0]);
    return match->size > 0 ? PATTERN_FOUND : PATTERN_GAVE_UP;
}

void pattern_free(struct pattern **pattern)
{
    if (!*pattern)
        return;
    pcre2_jit_stack_free((*pattern)->stack);
    pcre2_match_context_free((*pattern)->context);
    pcre2_match_data_free((*pattern)->match);
    pcre2_code_free((*pattern)->code);
    free(*pattern);
    *pattern = NULL;
}
