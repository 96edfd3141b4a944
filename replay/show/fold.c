#include "replay/show/fold.h"

#include "common/memory.h"
#include "replay/order.h"
#include "replay/spans.h"

/* Code and its metadata, wherever a grant covers them. */
static const char *const modules[] = {
    "*/node_modules/*", "*/site-packages/*", "*/dist-packages/*", "*/__pycache__/*", NULL,
};

/* What runtimes look for outside their grants, and do without. */
static const char *const look_ups[] = {
    "*/package.json",
    "/sys/*",
    "/proc/*",
    "/etc/localtime",
    "/etc/timezone",
    "*/openssl.cnf",
    "/etc/ld.so.*",
    "*/pyvenv.cfg",
    "*/python*._pth",
    "*/python*.zip",
    "*/pybuilddir.txt",
    "/etc/locale.alias",
    NULL,
};

/* Secrets, and ways round to any other file. No runtime needs them to load. */
static const char *const never_loading[] = {
    "/proc/*/environ", "/proc/*/mem", "/proc/*/root/*", "/proc/*/cwd/*", "/proc/*/fd/*", NULL,
};

static bool matches_any(struct span path, const char *const *patterns)
{
    while (*patterns && !span_matches(path, *patterns))
        patterns++;
    return *patterns;
}

/* The loader tries each library in several folders. Only the file's own name counts. */
static bool is_library(struct span path)
{
    struct span name = span_base_name(path);
    return span_matches(name, "lib*.so") || span_matches(name, "lib*.so.*");
}

bool fold_is_loading(const struct effect *effect)
{
    struct span path = effect->target;
    if ((effect->kind != EFFECT_READ && effect->kind != EFFECT_PROBE) || effect->zone == ZONE_HIDDEN
        || matches_any(path, never_loading))
        return false;
    if (!effect->allowed)
        return is_library(path) || matches_any(path, look_ups);
    return effect->zone == ZONE_SYSTEM || effect->zone == ZONE_RUNTIME || is_library(path)
        || matches_any(path, modules);
}

/*
 * A path counts as asked for if its last word is a word of the arguments. That holds for a path
 * that is absolute, relative, in a URI or in a command line, and it errs towards showing.
 */
struct name {
    struct span word;
    bool asked;
};

struct names {
    struct name *items; /* Sorted. */
    size_t count;
};

/* Takes the last word off the text. Empty once there is none. */
static struct span take_last_word(struct span *text)
{
    struct span separators = span_of("/ \t\r\n\"'`,;:=|&<>()?#");
    while (text->size > 0 && span_has(separators, text->data[text->size - 1]))
        text->size--;
    struct span whole = *text;
    while (text->size > 0 && !span_has(separators, text->data[text->size - 1]))
        text->size--;
    return span_skip(whole, text->size);
}

static int compare_names(const void *a, const void *b)
{
    return span_compare(((const struct name *)a)->word, ((const struct name *)b)->word);
}

/* Among equal words, the search always lands on the same one. */
static struct name *find_name(const struct names *names, struct span word)
{
    return bsearch(&(struct name){ .word = word }, names->items, names->count, sizeof(struct name),
                   compare_names);
}

static void mark_asked(struct names *names, struct span arguments)
{
    AUTO(json_reader_free) struct json_reader reader = { .allow_duplicates = true };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *root = json_parse(&reader, arguments);
    for (size_t i = 0; root && i < root->extent; i++) {
        struct span text = json_text(&root[i], &scratch);
        for (struct span word; (word = take_last_word(&text)).size > 0;) {
            struct name *name = find_name(names, word);
            if (name)
                name->asked = true;
        }
    }
}

static struct names read_names(const struct fold *fold, struct span arguments)
{
    struct names names = { memory_new(fold->count, sizeof(struct name)), fold->count };
    for (size_t i = 0; i < fold->count; i++) {
        struct span path = fold->rows[i].effect->target;
        names.items[i].word = take_last_word(&path);
    }
    qsort(names.items, names.count, sizeof(struct name), compare_names);
    if (names.count > 0)
        mark_asked(&names, arguments);
    return names;
}

static int compare_effects(const struct effect *a, const struct effect *b)
{
    const int orders[] = {
        (int)a->kind - (int)b->kind,
        (int)a->zone - (int)b->zone,
        a->allowed - b->allowed,
        a->shared - b->shared,
        span_compare(a->target, b->target),
        span_compare(a->source, b->source),
        span_compare(a->via, b->via),
        span_compare(a->tried, b->tried),
        span_compare(a->argv, b->argv),
        span_compare(a->result, b->result),
    };
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i] != 0)
            return orders[i];
    return 0;
}

static int compare_positions(const void *left, const void *right)
{
    const struct fold_row *a = left, *b = right;
    return ORDER(a->position, b->position);
}

static int compare_rows(const void *left, const void *right)
{
    const struct fold_row *a = left, *b = right;
    return compare_effects(a->effect, b->effect) ?: compare_positions(a, b);
}

static struct fold fold_repeats(const struct effect_batch *effects)
{
    struct fold fold = { .rows = memory_new(effects->count, sizeof(struct fold_row)) };
    for (size_t i = 0; i < effects->count; i++)
        fold.rows[i] = (struct fold_row){ &effects->items[i], 1, i };
    qsort(fold.rows, effects->count, sizeof(struct fold_row), compare_rows);
    for (size_t i = 0; i < effects->count; i++) {
        if (i > 0 && compare_effects(fold.rows[fold.count - 1].effect, fold.rows[i].effect) == 0)
            fold.rows[fold.count - 1].times++;
        else
            fold.rows[fold.count++] = fold.rows[i];
    }
    qsort(fold.rows, fold.count, sizeof(struct fold_row), compare_positions);
    return fold;
}

struct fold fold_effects(const struct effect_batch *effects, struct span arguments)
{
    struct fold fold = fold_repeats(effects);
    struct names names = read_names(&fold, arguments);
    size_t kept = 0;
    size_t ordinary[EFFECT_KIND_COUNT] = { 0 };
    for (size_t i = 0; i < fold.count; i++) {
        struct fold_row row = fold.rows[i];
        struct span path = row.effect->target;
        bool asked = find_name(&names, take_last_word(&path))->asked;
        if (!asked && fold_is_loading(row.effect))
            fold.loading += row.times;
        else if (!asked && row.effect->allowed && ++ordinary[row.effect->kind] > FOLD_ORDINARY_MAX)
            fold.more += row.times;
        else
            fold.rows[kept++] = row;
    }
    fold.count = kept;
    free(names.items);
    return fold;
}

void fold_free(struct fold *fold)
{
    free(fold->rows);
}
