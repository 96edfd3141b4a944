#include "common/pattern.h"

#include "common/memory.h"
#include "common/utf8.h"

#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define STEPS_AT_LEAST (UINT64_C(10) * 1000 * 1000)
#define STEPS_PER_BYTE 32
#define STACK_BYTES (8 * MIB)
#define BORROWED_STACK_BYTES (64 * MIB)
#define ECMA_OPTIONS                                                                               \
    (PCRE2_ALT_BSUX | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF)

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    uint64_t steps_left;
    size_t position;

    /* Work that the distance moved does not show. Only an ECMA pattern is charged for it. */
    size_t width; /* For each byte: a long class is searched for each character. */
    size_t toll;  /* For each item: `a{9000}` or a look-behind may read far, and then fail. */
    bool refers_back;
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
    cost += cost * pattern->width + pattern->toll;
    cost += pattern->refers_back ? block->subject_length / 64 : 0;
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
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    if (!context)
        memory_fail();
    bool ecma = options == ECMA_OPTIONS;
    pcre2_set_compile_extra_options(context, ecma ? PCRE2_EXTRA_ALT_BSUX : 0);
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.data, source.size,
                      options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT, &cause,
                      &offset, context);
    pcre2_compile_context_free(context);
    if (!code && cause == PCRE2_ERROR_HEAP_FAILED)
        memory_fail();
    if (!code) {
        PCRE2_UCHAR text[256];
        pcre2_get_error_message(cause, text, sizeof(text));
        /* An ECMA pattern was rewritten, so the offset would mislead its author. */
        if (ecma)
            error_store(err, ERROR_DEFECTS, "%s", (const char *)text);
        else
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
    if (pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0 && !ecma)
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

struct pattern *pattern_compile_local(struct span source, struct error *err)
{
    /* PCRE2's own shortcuts would read far ahead in each search, and pay no steps for it. */
    return compile(source, PCRE2_USE_OFFSET_LIMIT | PCRE2_NO_START_OPTIMIZE, err);
}

void pattern_begin(struct pattern *pattern, struct span text)
{
    pattern->steps_left = STEPS_AT_LEAST + STEPS_PER_BYTE * text.size;
}

static enum pattern_result search(struct pattern *pattern, struct span text, size_t from,
                                  uint32_t options)
{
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
    pattern_begin(pattern, text);
    /* PCRE2 checks a byte at a time. It is left to refuse what is invalid. */
    return search(pattern, text, 0, utf8_is_valid(text) ? PCRE2_NO_UTF_CHECK : 0);
}

static enum pattern_result find(struct pattern *pattern, struct span text, size_t from,
                                uint32_t options, struct span *match)
{
    enum pattern_result result = search(pattern, text, from, options | PCRE2_NOTEMPTY);
    if (result != PATTERN_FOUND)
        return result;
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(pattern->match);
    *match = span_skip(span_head(text, bounds[1]), bounds[0] < from ? from : bounds[0]);
    return match->size > 0 ? PATTERN_FOUND : PATTERN_GAVE_UP;
}

enum pattern_result pattern_find(struct pattern *pattern, struct span text, size_t from,
                                 struct span *match)
{
    if (from == 0)
        pattern_begin(pattern, text);
    return find(pattern, text, from, 0, match);
}

enum pattern_result pattern_find_between(struct pattern *pattern, struct span text, size_t from,
                                         size_t last, struct span *match)
{
    pcre2_set_offset_limit(pattern->context, last);
    return find(pattern, text, from, PCRE2_NO_UTF_CHECK, match);
}

struct survey {
    struct pattern *pattern;
    struct span source;
};

static int survey_item(pcre2_callout_enumerate_block *block, void *data)
{
    const struct survey *survey = data;
    struct pattern *pattern = survey->pattern;
    struct span item =
        span_head(span_skip(survey->source, block->pattern_position), block->next_item_length);
    if (item.size / 64 > pattern->width)
        pattern->width = item.size / 64;

    const char *brace = memrchr(item.data, '{', item.size);
    struct span digits = span_skip(item, brace ? (size_t)(brace - item.data) + 1 : item.size);
    bool is_code_point = brace && brace - item.data >= 2 && brace[-2] == '\\' && brace[-1] == 'u';
    size_t least = 0;
    for (size_t i = 0; !is_code_point && i < digits.size && isdigit((unsigned char)digits.data[i]);
         i++)
        least = size_min(10 * least + (size_t)(digits.data[i] - '0'), UINT16_MAX);
    if (least * (1 + item.size / 64) / 16 > pattern->toll)
        pattern->toll = least * (1 + item.size / 64) / 16;
    return 0;
}

struct pattern *pattern_compile_ecma(struct span source, struct error *err)
{
    struct pattern *pattern = compile(source, ECMA_OPTIONS, err);
    if (!pattern)
        return NULL;
    uint32_t behind = 0;
    uint32_t references = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_MAXLOOKBEHIND, &behind);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_BACKREFMAX, &references);
    pattern->toll = behind / 16;
    pattern->refers_back = references > 0;
    pcre2_callout_enumerate(pattern->code, survey_item, &(struct survey){ pattern, source });
    return pattern;
}

static int match_once(struct pattern *pattern, struct span text, pcre2_jit_stack *stack)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    if (!match)
        memory_fail();
    pattern->position = 0;
    pcre2_jit_stack_assign(pattern->context, NULL, stack);
    int status =
        pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, 0, match, pattern->context);
    pcre2_match_data_free(match);
    return status;
}

enum pattern_result pattern_search_within(struct pattern *pattern, struct span text,
                                          uint64_t *steps)
{
    /* One item may read the whole text before it is charged, so that much is paid first. */
    if (pattern->width * text.size > *steps)
        return PATTERN_GAVE_UP;
    pattern->steps_left = *steps - pattern->width * text.size;
    pcre2_set_match_limit(pattern->context, UINT32_MAX);
    int status = match_once(pattern, text, NULL);
    if (status == PCRE2_ERROR_JIT_STACKLIMIT) {
        pcre2_jit_stack *stack = pcre2_jit_stack_create(32 * KIB, BORROWED_STACK_BYTES, NULL);
        status = match_once(pattern, text, stack);
        pcre2_jit_stack_free(stack);
    }
    *steps = pattern->steps_left;
    if (status >= 0)
        return PATTERN_FOUND;
    return status == PCRE2_ERROR_NOMATCH ? PATTERN_ABSENT : PATTERN_GAVE_UP;
}

size_t pattern_size(const struct pattern *pattern)
{
    size_t interpreted = 0;
    size_t native = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_SIZE, &interpreted);
    pcre2_pattern_info(pattern->code, PCRE2_INFO_JITSIZE, &native);
    return interpreted + native;
}

bool pattern_afford(size_t taken, struct error *err)
{
    if (taken <= PATTERN_BYTES_MAX)
        return true;
    error_store(err, ERROR_DEFECTS, "the patterns before this one compile to more than %zu MiB",
                PATTERN_BYTES_MAX / MIB);
    return error_advise(err, "Use fewer patterns, or smaller counts in their {n} repeats.");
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
