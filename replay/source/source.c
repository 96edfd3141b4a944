#include "replay/source/source.h"

#include "common/digest.h"
#include "common/memory.h"
#include "replay/order.h"
#include "replay/source/sites.h"

#include <endian.h>
#include <stdio.h>

/* How much of its line, on each side, tells one site from another. */
#define CONTEXT_SIZE ((size_t)60)

struct candidate {
    struct source_mutant mutant;
    uint64_t identity;
    uint64_t order[2]; /* What the next sort goes by. */
};

struct candidates {
    struct candidate *items;
    size_t count;
};

static const char *source_kind_name(enum source_kind kind)
{
    static const char *const names[] = {
        [SOURCE_COMPARISON] = "comparison",
        [SOURCE_BOOLEAN] = "boolean",
        [SOURCE_NUMBER] = "number",
        [SOURCE_STRING] = "string",
        [SOURCE_REMOVED_LINE] = "removed-line",
    };
    return names[kind];
}

static uint64_t hash_of(struct span bytes)
{
    struct digest digest = digest_of(bytes);
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof(hash); i++)
        hash = hash << 8 | digest.bytes[i];
    return hash;
}

static uint64_t hash_pair(uint64_t first, uint64_t second)
{
    const uint64_t pair[] = { htole64(first), htole64(second) };
    return hash_of((struct span){ (const char *)pair, sizeof(pair) });
}

static int compare_orders(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    size_t i = a->order[0] == b->order[0];
    if (a->order[i] == b->order[i])
        return ORDER(a->identity, b->identity);
    return a->order[i] < b->order[i] ? -1 : 1;
}

static void order_by(struct candidate *candidate, uint64_t first, uint64_t second)
{
    candidate->order[0] = first;
    candidate->order[1] = second;
}

/* Sorts by the orders that were set, and keeps the first `maximum`. */
static void sort(struct candidates *all, size_t maximum)
{
    if (all->count > 0)
        qsort(all->items, all->count, sizeof(*all->items), compare_orders);
    all->count = size_min(all->count, maximum);
}

static uint64_t identify(const struct source_file *file, const struct site *site)
{
    struct span line = span_trim(source_line_around(file->bytes, site->old.data, CONTEXT_SIZE));
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_format(&text, "%s\n%s\n%s\n%td\n", file->name, source_kind_name(site->kind),
                  site->replacement, site->old.data > line.data ? site->old.data - line.data : 0);
    buffer_append(&text, line);
    return hash_of(buffer_span(&text));
}

/* Sites that look alike are told apart by their order in the file. */
static void name_all(struct candidates *all)
{
    sort(all, SIZE_MAX);
    uint64_t twins = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct candidate *candidate = &all->items[i];
        twins = i > 0 && candidate[-1].order[0] == candidate->order[0] ? twins + 1 : 0;
        candidate->identity = hash_pair(candidate->identity, twins);
        snprintf(candidate->mutant.id, sizeof(candidate->mutant.id), "S-%010llx",
                 (unsigned long long)(candidate->identity >> 24));
    }
}

/* Shuffles each kind, and then lets the kinds take turns. */
static void deal_kinds(struct candidates *all, uint64_t seed, size_t maximum)
{
    for (size_t i = 0; i < all->count; i++)
        order_by(&all->items[i], all->items[i].mutant.kind,
                 hash_pair(all->items[i].identity, seed));
    sort(all, SIZE_MAX);
    uint64_t turn = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct candidate *candidate = &all->items[i];
        turn = i > 0 && candidate[-1].mutant.kind == candidate->mutant.kind ? turn + 1 : 0;
        order_by(candidate, turn, hash_pair(candidate->order[1], seed));
    }
    sort(all, maximum);
}

/* Returns why there are none, or NULL. */
static const char *find_sites(const struct source_file *file, struct sites *sites)
{
    if (file->bytes.size > SOURCE_SIZE_MAX)
        return "is larger than 4 MiB";
    if (span_has(file->bytes, '\0'))
        return "is binary, or saved as UTF-16 or UTF-32 instead of UTF-8";
    const struct language *language = language_of(file);
    if (!language)
        return "is not of a kind that can be mutated";
    sites->text = source_text(file->bytes);
    if (language->traits & TRAIT_SETTINGS)
        sites_find_in_settings(sites);
    else
        sites_find_in_code(sites, language);
    if (sites->count > 0)
        return NULL;
    for (struct span rest = sites->text, line; span_split(&rest, '\n', &line);)
        if (line.size > SITE_LINE_SIZE_MAX)
            return "is minified";
    return "has nothing to mutate";
}

static struct candidates list_candidates(const struct source_file *files, size_t index,
                                         const struct sites *sites)
{
    struct candidates all = { memory_new(sites->count, sizeof(*all.items)), sites->count };
    for (size_t i = 0; i < sites->count; i++) {
        const struct site *site = &sites->items[i];
        struct candidate *candidate = &all.items[i];
        candidate->mutant = (struct source_mutant){
            .kind = site->kind,
            .file = index,
            .offset = (size_t)(site->old.data - files[index].bytes.data),
            .length = site->old.size,
        };
        memcpy(candidate->mutant.replacement, site->replacement, sizeof(site->replacement));
        candidate->identity = identify(&files[index], site);
        order_by(candidate, candidate->identity, candidate->mutant.offset);
    }
    return all;
}

static void number_lines(const struct source_file *files, struct source_mutants *mutants)
{
    size_t line = 1;
    size_t offset = 0;
    for (size_t i = 0; i < mutants->count; i++) {
        struct source_mutant *mutant = &mutants->items[i];
        if (i > 0 && mutant[-1].file != mutant->file) {
            line = 1;
            offset = 0;
        }
        for (struct span bytes = files[mutant->file].bytes; offset < mutant->offset; offset++)
            line += bytes.data[offset] == '\n'
                || (bytes.data[offset] == '\r'
                    && !span_starts_with(span_skip(bytes, offset), "\r\n"));
        mutant->line = line;
    }
}

struct source_mutants source_mutate(const struct source_file *files, size_t count, uint64_t seed,
                                    size_t maximum)
{
    struct source_mutants mutants = { 0 };
    struct candidates drawn = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct sites sites = { 0 };
        const char *reason = find_sites(&files[i], &sites);
        if (reason) {
            *ARRAY_PUSH(mutants.skipped, mutants.skipped_count) = (struct source_skip){ i, reason };
            continue;
        }
        mutants.possible += sites.count;
        struct candidates own = list_candidates(files, i, &sites);
        name_all(&own);
        deal_kinds(&own, seed, maximum);
        drawn.items = memory_resize(drawn.items, drawn.count + own.count + 1, sizeof(*own.items));
        for (size_t turn = 0; turn < own.count; turn++) {
            order_by(&own.items[turn], turn, hash_pair(own.items[turn].order[1], seed));
            drawn.items[drawn.count++] = own.items[turn];
        }
        if (drawn.count / 2 > maximum)
            sort(&drawn, maximum);
        free(own.items);
        free(sites.items);
    }
    sort(&drawn, maximum);

    for (size_t i = 0; i < drawn.count; i++)
        order_by(&drawn.items[i], drawn.items[i].mutant.file, drawn.items[i].mutant.offset);
    sort(&drawn, maximum);
    for (size_t i = 0; i < drawn.count; i++)
        *ARRAY_PUSH(mutants.items, mutants.count) = drawn.items[i].mutant;
    free(drawn.items);
    number_lines(files, &mutants);
    return mutants;
}

void source_mutants_free(struct source_mutants *mutants)
{
    free(mutants->items);
    free(mutants->skipped);
    *mutants = (struct source_mutants){ 0 };
}
