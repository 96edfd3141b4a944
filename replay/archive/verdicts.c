#include "replay/archive/verdicts.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/output.h"
#include "replay/run/run.h"

#include <inttypes.h>

static const char *const signing_names[] = { "none", "not-checked", "invalid", "valid" };

static const struct {
    const char *name;
    enum tone tone;
} ledger_states[] = {
    [INVENTORY_ABSENT] = { "absent", TONE_DOUBT },
    [INVENTORY_INTACT] = { "intact", TONE_GOOD },
    [INVENTORY_CUT] = { "cut", TONE_DOUBT },
    [INVENTORY_INVALID] = { "invalid", TONE_BAD },
};

struct tally {
    size_t standings[STANDING_COUNT];
    size_t traces;
    size_t unsigned_traces;
    size_t gapped;
    size_t pruned;
    size_t written_off;
};

static bool has_failed(const struct checkup *checkup)
{
    return standing_status(checkup->standing) == EXIT_INVALID;
}

static void append_heading(struct buffer *out, enum tone tone, const char *word, const char *name)
{
    output_append_toned(out, tone, word);
    buffer_append_string(out, ": ");
    text_append_safe(out, span_of(name));
    buffer_append_byte(out, '\n');
}

/* A message is one line, whatever the names in it hold. */
static void append_problem(struct buffer *out, const char *problem, const char *remedy)
{
    buffer_append_string(out, "  ");
    text_append_safe(out, span_of(problem));
    buffer_append_byte(out, '\n');
    output_append_indented(out, "  ", span_of(remedy ? remedy : ""));
}

static void append_signature(struct buffer *out, const struct slot *slot,
                             const struct checkup *checkup, const struct public_key *key)
{
    if (key) {
        buffer_format(out, "  Signed with the key %s: ", key_name(key->id).text);
        text_append_safe_lines(out, span_of(checkup->comment));
        buffer_append_byte(out, '\n');
    } else if (checkup->signing == SIGNING_NOT_CHECKED) {
        buffer_append_string(out, "  Its signature was not checked: give --key PUBLIC.\n");
    } else {
        buffer_format(out, "  Not signed: only %s, kept elsewhere, rules out a forgery.\n",
                      slot->holding && slot->holding->sealed ? "the ledger's head" : "this digest");
    }
}

static void append_reading(struct buffer *out, const struct checkup *checkup)
{
    buffer_format(out, "  %" PRId64 " record%s verified, in %" PRId64 " bytes.\n", checkup->records,
                  text_plural((size_t)checkup->records), checkup->bytes);
    if (checkup->problem)
        append_problem(out, checkup->problem, NULL);
    if (checkup->journal_records > 0)
        buffer_format(out, "  Its journal holds %" PRId64 " more, not covered by the chain.\n",
                      checkup->journal_records);
    if (checkup->recovered_records > 0)
        buffer_format(out, "  Records that came from its journal: %" PRId64 ".\n",
                      checkup->recovered_records);
    if (checkup->gaps > 0)
        buffer_format(out, "  Gapped: the recording lost events in %" PRId64 " place%s.\n",
                      checkup->gaps, text_plural((size_t)checkup->gaps));
    if (checkup->bytes > 0)
        buffer_format(out, "  Digest: %s\n", digest_format(&checkup->digest).named);
}

static void put_checkup(struct json_writer *writer, const struct checkup *checkup,
                        const struct public_key *key)
{
    struct digest_text digest = digest_format(&checkup->digest);
    bool has_digest = checkup->standing != STANDING_INVALID && checkup->bytes > 0;
    json_put_string(writer, "state", standing_name(checkup->standing));
    json_put_integer(writer, "records", checkup->records);
    json_put_integer(writer, "journalRecords", checkup->journal_records);
    json_put_integer(writer, "verifiedBytes", checkup->bytes);
    json_put_string(writer, "digest", has_digest ? digest.named : NULL);
    json_put_string(writer, "problem", checkup->problem);
    json_put_string(writer, "signature", signing_names[checkup->signing]);
    if (checkup->signing == SIGNING_VALID) {
        json_put_string(writer, "key", key_name(key->id).text);
        json_put_string(writer, "trustedComment", checkup->comment);
    }
    json_put_integer(writer, "recoveredRecords", checkup->recovered_records);
    json_put_integer(writer, "gaps", checkup->gaps);
    json_put_boolean(writer, "live", checkup->live);
}

void verdicts_print_trace(const struct slot *slot, const struct checkup *checkup,
                          const struct public_key *key, bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    if (as_json) {
        struct json_writer writer = { .out = &out };
        json_open_object(&writer, NULL);
        json_put_string(&writer, "trace", slot->path);
        put_checkup(&writer, checkup, key);
        json_close_object(&writer);
        output_json(&writer);
        return;
    }

    enum tone tone = checkup->standing == STANDING_INTACT ? TONE_GOOD : TONE_DOUBT;
    append_heading(&out, has_failed(checkup) ? TONE_BAD : tone, standing_name(checkup->standing),
                   slot->path);
    if (has_failed(checkup)) {
        append_problem(&out, checkup->problem, checkup->remedy);
    } else {
        append_reading(&out, checkup);
        append_signature(&out, slot, checkup, key);
    }
    output_text(&out);
}

static struct tally count_up(const struct shelf *shelf, const struct checkup *checkups)
{
    struct tally tally = { 0 };
    for (const struct checkup *each = checkups; each < checkups + shelf->count; each++) {
        if (each->has_left)
            continue;
        tally.traces++;
        tally.standings[each->standing]++;
        tally.unsigned_traces += !has_failed(each) && each->signing == SIGNING_NONE;
        tally.gapped += each->gaps > 0;
    }
    for (size_t i = 0; i < shelf->inventory.count; i++) {
        tally.pruned += shelf->inventory.holdings[i]->fate == FATE_PRUNED;
        tally.written_off += shelf->inventory.holdings[i]->fate == FATE_WRITTEN_OFF;
    }
    return tally;
}

static bool has_head(const struct inventory *inventory)
{
    return inventory_is_sound(inventory) && inventory->entries > 0;
}

static struct digest_text head_of(const struct inventory *inventory)
{
    return has_head(inventory) ? digest_format(&inventory->heads[inventory->entries - 1])
                               : (struct digest_text){ 0 };
}

static void print_shelf_json(const struct shelf *shelf, const struct tally *tally)
{
    const struct inventory *inventory = &shelf->inventory;
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    struct digest_text head = head_of(inventory);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "folder", shelf->folder);
    json_put_string(&writer, "ledger", ledger_states[inventory->state].name);
    json_put_string(&writer, "head", has_head(inventory) ? head.named : NULL);
    json_put_integer(&writer, "entries", (int64_t)inventory->entries);
    json_put_integer(&writer, "tornLines", (int64_t)inventory->torn);
    json_put_string(&writer, "problem",
                    inventory->state == INVENTORY_INVALID ? inventory->problem.message : NULL);
    json_open_object(&writer, "traces");
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++)
        json_put_integer(&writer, standing_name(standing), (int64_t)tally->standings[standing]);
    json_close_object(&writer);
    json_put_integer(&writer, "unsigned", (int64_t)tally->unsigned_traces);
    json_put_integer(&writer, "gapped", (int64_t)tally->gapped);
    json_put_integer(&writer, "pruned", (int64_t)tally->pruned);
    json_put_integer(&writer, "writtenOff", (int64_t)tally->written_off);
    json_close_object(&writer);
    output_json(&writer);
}

static void append_tally(struct buffer *out, const struct tally *tally)
{
    const char *separator = ": ";
    buffer_format(out, "  %zu trace%s", tally->traces, text_plural(tally->traces));
    for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
        if (tally->standings[standing] == 0)
            continue;
        buffer_format(out, "%s%zu %s", separator, tally->standings[standing],
                      standing_name(standing));
        separator = ", ";
    }
    buffer_append_byte(out, '.');
    if (tally->unsigned_traces > 0)
        buffer_format(out, " %zu unsigned.", tally->unsigned_traces);
    if (tally->gapped > 0)
        buffer_format(out, " %zu gapped.", tally->gapped);
    if (tally->pruned > 0)
        buffer_format(out, " %zu pruned.", tally->pruned);
    buffer_append_byte(out, '\n');
}

/* A run has a manifest in place of a ledger. */
static void append_no_ledger(struct buffer *out, const char *folder)
{
    AUTO_FREE char *parent = path_join(folder, "..");
    buffer_append_string(out, ", so nothing here would show that a trace was deleted.\n");
    if (run_is_folder(parent))
        buffer_append_string(out,
                             "  These belong to a run, whose manifest was not checked. "
                             "`bellglass score RUN` checks it.\n");
}

static void append_ledger(struct buffer *out, const struct shelf *shelf)
{
    const struct inventory *inventory = &shelf->inventory;
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->holdings[i]->fate != FATE_WRITTEN_OFF)
            continue;
        buffer_append_string(out, "  Written off as missing: ");
        text_append_safe(out, span_of(inventory->holdings[i]->name));
        buffer_append_byte(out, '\n');
    }
    buffer_append_string(out, "  Ledger: ");
    output_append_toned(out, ledger_states[inventory->state].tone,
                        ledger_states[inventory->state].name);
    if (inventory->state == INVENTORY_ABSENT) {
        append_no_ledger(out, shelf->folder);
        return;
    }
    buffer_format(out, ", with %zu entr%s", inventory->entries,
                  inventory->entries == 1 ? "y" : "ies");
    if (inventory->torn > 0)
        buffer_format(out, " and %zu torn line%s", inventory->torn, text_plural(inventory->torn));
    buffer_append_string(out, ".\n");
    if (inventory->state == INVENTORY_INVALID)
        append_problem(out, inventory->problem.message, inventory->problem.recovery);
    if (has_head(inventory))
        buffer_format(out,
                      "  Head: %s\n"
                      "  Keep it elsewhere, and check it later with --head. Nothing else shows a "
                      "ledger that was rewritten.\n",
                      head_of(inventory).named);
}

void verdicts_print_shelf(const struct shelf *shelf, const struct checkup *checkups, bool as_json)
{
    struct tally tally = count_up(shelf, checkups);
    if (as_json) {
        print_shelf_json(shelf, &tally);
        return;
    }
    AUTO(buffer_free) struct buffer out = { 0 };
    append_heading(&out, TONE_STRONG, "folder", shelf->folder);
    append_tally(&out, &tally);
    append_ledger(&out, shelf);
    output_text(&out);
}

void verdicts_print_head(const struct digest *head, const struct shelf *shelf, size_t place,
                         bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    size_t later = shelf ? shelf->inventory.entries - place : 0;
    size_t pruned = 0;
    for (size_t i = 0; shelf && i < shelf->inventory.count; i++)
        pruned += shelf->inventory.holdings[i]->pruned_by > place;
    if (as_json) {
        struct json_writer writer = { .out = &out };
        json_open_object(&writer, NULL);
        json_put_string(&writer, "keptHead", digest_format(head).named);
        json_put_string(&writer, "foundIn", shelf ? shelf->folder : NULL);
        json_put_integer(&writer, "laterEntries", (int64_t)later);
        json_put_integer(&writer, "prunedSince", (int64_t)pruned);
        json_close_object(&writer);
        output_json(&writer);
        return;
    }

    append_heading(&out, shelf ? TONE_GOOD : TONE_BAD, shelf ? "head found" : "head not found",
                   digest_format(head).named);
    if (shelf) {
        buffer_format(&out, "  It is entry %zu of ", place);
        text_append_safe(&out, span_of(shelf->inventory.path));
        buffer_append_string(&out, ".\n");
        if (later > 0)
            buffer_format(&out, "  It vouches for none of the %zu after it, which prune %zu.\n",
                          later, pruned);
    } else {
        buffer_append_string(&out,
                             "  No intact ledger here has it: the ledger was deleted, cut back or "
                             "rewritten, or it is another folder's.\n");
    }
    output_text(&out);
}
