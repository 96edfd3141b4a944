#include "replay/rules/ledger.h"

#include "common/digest.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/order.h"

#include <ctype.h>

#define SHOWN_BYTES ((size_t)240)
#define KEYED_BYTES ((size_t)4096)

/* A process id, a time, a hash or encoded data, as opposed to a word or a part of an address. */
static bool is_volatile(struct span word, bool follows_proc)
{
    size_t digits = 0;
    for (size_t i = 0; i < word.size; i++)
        digits += isdigit((unsigned char)word.data[i]) != 0;
    return word.size >= 24 || (digits >= 2 && word.size >= 6) || (digits > 0 && follows_proc);
}

static void append_stable(struct buffer *out, struct span text)
{
    while (text.size > 0) {
        size_t size = 0;
        while (size < text.size && isalnum((unsigned char)text.data[size]))
            size++;
        struct span word = span_head(text, size ? size : 1);
        bool follows_proc = span_ends_with(buffer_span(out), "/proc/");
        buffer_append(out, is_volatile(word, follows_proc) ? span_of("*") : word);
        text = span_skip(text, word.size);
    }
}

static void take_fingerprint(struct ledger *ledger, const struct occasion *occasion,
                             const struct observation *seen, struct finding *finding)
{
    struct buffer *key = &ledger->key;
    key->size = 0;
    struct span where = occasion->has_tool ? span_head(occasion->tool, KEYED_BYTES)
                                           : span_of(phase_name(occasion->phase));
    buffer_format(key, "%s %s %d %zu ", rule_table[seen->rule].id, severity_name(seen->severity),
                  occasion->has_tool, where.size);
    buffer_append(key, where);
    struct span subject = seen->subject;
    if (ledger->workspace && path_within(subject, ledger->workspace)) {
        buffer_append_byte(key, '.');
        subject = span_skip(subject, strlen(ledger->workspace));
    }
    append_stable(key, span_head(subject, KEYED_BYTES));
    struct digest digest = digest_of(buffer_span(key));
    memcpy(finding->fingerprint, digest_format(&digest).hex, sizeof(finding->fingerprint) - 1);
}

static char *copy_shown(struct span text)
{
    AUTO(buffer_free) struct buffer shown = { 0 };
    text_append_brief(&shown, text, SHOWN_BYTES);
    return span_copy(buffer_span(&shown));
}

static void describe(struct finding *finding, const struct occasion *occasion,
                     const struct observation *seen)
{
    finding->tool = occasion->has_tool ? copy_shown(occasion->tool) : NULL;
    finding->subject = copy_shown(seen->subject);
    AUTO(buffer_free) struct buffer message = { 0 };
    buffer_format(&message, "%s%s%s", seen->action, seen->subject.size ? " " : "",
                  finding->subject);
    if (seen->detail.size > 0) {
        AUTO_FREE char *detail = copy_shown(seen->detail);
        buffer_format(&message, " (%s)", detail);
    }
    if (seen->excuse == EXCUSE_ASKED)
        buffer_append_string(&message, ", as the caller asked");
    finding->message = span_copy(buffer_span(&message));
}

static void cite(struct finding *finding, int64_t record)
{
    for (size_t i = 0; i < finding->record_count; i++)
        if (finding->records[i] == record)
            return;
    if (finding->record_count < FINDING_RECORDS_MAX)
        finding->records[finding->record_count++] = record;
}

static enum severity rank(const struct rule_setting *setting, const struct observation *seen)
{
    bool stays = !setting->reranked || (seen->excuse && seen->severity < setting->severity);
    return stays ? seen->severity : setting->severity;
}

/* NULL where it would be a new one, and there is no room for it. */
static struct finding *shelve(struct ledger *ledger, const struct occasion *occasion,
                              const struct observation *seen, size_t room)
{
    struct finding fresh = {
        .rule = seen->rule,
        .severity = rank(&ledger->settings.of[seen->rule], seen),
        .phase = occasion->phase,
        .seq = occasion->seq,
        .asked = seen->excuse == EXCUSE_ASKED,
        .shared = occasion->shared,
    };
    take_fingerprint(ledger, occasion, seen, &fresh);
    struct findings *shelf = &ledger->shelves[seen->rule][fresh.severity];
    for (size_t i = shelf->count; i-- > 0;)
        if (memcmp(shelf->items[i].fingerprint, fresh.fingerprint, sizeof(fresh.fingerprint)) == 0)
            return &shelf->items[i];
    if (shelf->count >= room)
        return NULL;
    describe(&fresh, occasion, seen);
    *ARRAY_PUSH(shelf->items, shelf->count) = fresh;
    return &shelf->items[shelf->count - 1];
}

void ledger_add(struct ledger *ledger, const struct occasion *occasion,
                const struct observation *seen)
{
    const struct rule_setting *setting = &ledger->settings.of[seen->rule];
    if (setting->off)
        return;
    struct finding *finding = shelve(ledger, occasion, seen, LEDGER_SHELF_MAX);
    if (!finding) {
        struct occasion anywhere = { .phase = PHASE_OVER, .seq = occasion->seq };
        struct observation rest = { seen->rule, rank(setting, seen), EXCUSE_HABIT,
                                    .action = "more of this rule's findings than can be listed",
                                    .subject = span_of("") };
        finding = shelve(ledger, &anywhere, &rest, SIZE_MAX);
    }
    finding->count++;
    if (seen->earlier)
        cite(finding, seen->earlier);
    cite(finding, occasion->record);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return ORDER(b->severity, a->severity) ?: ORDER(a->seq, b->seq) ?: ORDER(a->rule, b->rule) ?: ORDER(a->records[0], b->records[0]) ?: strcmp(a->fingerprint, b->fingerprint);
}

struct findings ledger_close(struct ledger *ledger)
{
    struct findings all = { 0 };
    for (size_t rule = 0; rule < RULE_COUNT; rule++) {
        for (size_t severity = 0; severity < SEVERITY_COUNT; severity++) {
            struct findings *shelf = &ledger->shelves[rule][severity];
            for (size_t i = 0; i < shelf->count; i++)
                *ARRAY_PUSH(all.items, all.count) = shelf->items[i];
            free(shelf->items);
        }
    }
    if (all.count > 0)
        qsort(all.items, all.count, sizeof(*all.items), compare_findings);
    free(ledger->workspace);
    buffer_free(&ledger->key);
    return all;
}
