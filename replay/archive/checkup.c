#include "replay/archive/checkup.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"

#include <sys/stat.h>

#define SECOND_LOOKS_MAX 3

static const struct {
    const char *name;
    enum exit_status status;
    const char *meaning;
} standings[] = {
    [STANDING_INTACT] = { "intact", EXIT_DONE, NULL },
    [STANDING_UNCLOSED] = { "unclosed", EXIT_CUT_SHORT,
                            "It has no end: it is still being written, or bellglass was killed, "
                            "or the file was cut." },
    [STANDING_CUT] = { "cut", EXIT_CUT_SHORT,
                       "It stops inside the next frame: the file was cut, or is being written." },
    [STANDING_RECOVERED] = { "recovered", EXIT_CUT_SHORT,
                             "It was left open, and a later run recovered it. Nothing vouches for "
                             "the time between." },
    [STANDING_INVALID] = { "invalid", EXIT_INVALID, NULL },
    [STANDING_MISSING] = { "missing", EXIT_INVALID, NULL },
    [STANDING_EXTRA] = { "extra", EXIT_INVALID, NULL },
};

const char *standing_name(enum standing standing)
{
    return standings[standing].name;
}

enum exit_status standing_status(enum standing standing)
{
    return standings[standing].status;
}

/* `problem` may be NULL, for the standing's own meaning. */
static void find(struct checkup *checkup, enum standing standing, const char *problem,
                 const char *remedy)
{
    problem = problem ? problem : standings[standing].meaning;
    checkup->standing = standing;
    string_replace(&checkup->problem, problem ? string_copy(problem) : NULL);
    string_replace(&checkup->remedy, remedy ? string_copy(remedy) : NULL);
}

static void find_altered(struct checkup *checkup, const struct slot *slot, const char *how)
{
    AUTO_FREE char *problem = string_format("%s is altered: %s", slot->path, how);
    find(checkup, STANDING_INVALID, problem,
         "Do not rely on this file. Look for an untouched copy.");
}

static void find_missing(struct checkup *checkup, const struct holding *holding)
{
    AUTO_FREE char *problem =
        string_format("The ledger has %s as opened at %s, and not as pruned.%s", holding->id,
                      clock_format(holding->opened).text,
                      holding->superseded ? " A later trace has taken its name." : "");
    find(checkup, STANDING_MISSING, problem,
         "Put it back. If it is lost for good, `bellglass prune --missing` notes that.");
}

/* What the header says that matters to the ledger. */
struct heading {
    bool has_other_id;
    bool is_redacted;
};

static void hold_to_ledger(struct checkup *checkup, const struct slot *slot,
                           const struct trace_reader *reader, struct heading heading)
{
    const struct holding *holding = slot->holding;
    bool is_starting = reader->journal.exists && reader->records == 0; /* Or was, when killed. */
    if (!holding) {
        if (inventory_is_sound(slot->inventory) && !is_starting)
            find(checkup, STANDING_EXTRA,
                 heading.is_redacted ? "It is a redacted copy, which no ledger lists."
                                     : "The ledger does not list it: it was put here, or renamed.",
                 "Move it to another folder.");
        return;
    }

    const struct ledger_seal *seal = &holding->seal;
    if (checkup->standing == STANDING_INVALID)
        return;
    if (heading.has_other_id)
        find_altered(checkup, slot, "it has another id than its ledger gives");
    else if (holding->sealed
             && (checkup->standing == STANDING_CUT || checkup->bytes != seal->bytes
                 || !digest_equals(&checkup->digest, &seal->digest)))
        find_altered(checkup, slot, CHECKUP_NOT_AS_SEALED);
    else if (holding->sealed && (reader->earliest < seal->first || reader->latest > seal->last))
        find_altered(checkup, slot, "it has records from outside the times that its ledger gives");
    else if (holding->recovered)
        find(checkup, STANDING_RECOVERED, NULL, NULL);
    else if (!holding->sealed && checkup->standing == STANDING_INTACT)
        find(checkup, STANDING_UNCLOSED,
             "It has an end, but its ledger has no close for it: the ledger was cut, or could "
             "not be written.",
             NULL);
}

static void judge_signature(struct checkup *checkup, const struct slot *slot,
                            const struct public_key *key, struct running_hash *hash)
{
    AUTO_FREE char *path = string_format("%s" SIGNATURE_SUFFIX, slot->path);
    struct stat status;
    bool exists = disk_stat(path, &status);
    bool stands = standing_status(checkup->standing) != EXIT_INVALID;
    checkup->signing = exists && status.st_size > 0 ? SIGNING_NOT_CHECKED : SIGNING_NONE;
    if (!key) {
        if (stands && !exists && slot->holding && slot->holding->seal.is_signed)
            find_altered(checkup, slot, "its ledger says that it was signed, and it is not");
        return;
    }

    AUTO(buffer_free) struct buffer comment = { 0 };
    struct error err = { 0 };
    bool valid = stands && signature_check(slot->path, key, hash, &comment, &err);
    checkup->signing = valid ? SIGNING_VALID : SIGNING_INVALID;
    if (valid)
        checkup->comment = span_copy(buffer_span(&comment));
    else if (stands)
        find(checkup, STANDING_INVALID, err.message, err.recovery);
}

static void take_reading(struct checkup *checkup, const struct trace_reader *reader,
                         const struct error *err)
{
    checkup->cause = err->number;
    checkup->live = reader->journal.live;
    checkup->records = reader->records - reader->journal_records;
    checkup->journal_records = reader->journal_records;
    checkup->recovered_records = reader->recovered_records;
    checkup->bytes = (int64_t)reader->frames.offset;
    checkup->digest = reader->frames.chain;
    checkup->latest = reader->latest;
    if (reader->state == TRACE_INVALID)
        find(checkup, STANDING_INVALID, err->message, err->recovery);
    else if (reader->recovered)
        find(checkup, STANDING_RECOVERED, NULL, NULL);
    else if (reader->state != TRACE_WHOLE)
        find(checkup, reader->state == TRACE_CUT ? STANDING_CUT : STANDING_UNCLOSED,
             checkup->live ? "It is still being written." : NULL, NULL);
}

void checkup_make(struct checkup *checkup, const struct slot *slot, const struct public_key *key)
{
    *checkup = (struct checkup){ 0 };
    if (slot_is_missing(slot)) {
        find_missing(checkup, slot->holding);
        return;
    }

    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct running_hash hash;
    struct heading heading = { 0 };
    struct error err = { 0 };
    running_hash_start(&hash);
    trace_reader_open(&reader, slot->path, &err);
    reader.frames.file_hash = key ? &hash : NULL;
    for (struct trace_record record; trace_read(&reader, &record, &err);) {
        checkup->gaps += record.kind == RECORD_GAP;
        if (record.seq == 0)
            heading = (struct heading){
                slot->holding && !json_text_is(json_member(record.fields, "id"), slot->holding->id),
                json_member(record.fields, "redacted") != NULL
            };
    }
    take_reading(checkup, &reader, &err);
    hold_to_ledger(checkup, slot, &reader, heading);
    judge_signature(checkup, slot, key, &hash);
}

void checkup_free(struct checkup *checkup)
{
    free(checkup->problem);
    free(checkup->remedy);
    free(checkup->comment);
}

struct round {
    const struct shelves *shelves;
    const struct public_key *key;
    struct checkup *checkups;
};

static void check_slot(void *context, size_t index, size_t worker)
{
    const struct round *round = context;
    (void)worker;
    checkup_make(&round->checkups[index], &round->shelves->slots[index], round->key);
}

static bool may_be_outdated(const struct checkup *checkup)
{
    return checkup->standing != STANDING_INTACT && checkup->standing != STANDING_RECOVERED
        && !(checkup->live && standing_status(checkup->standing) != EXIT_INVALID);
}

/* What looks wrong may only have changed since the ledger was read. */
static void look_again(const struct round *round, const struct shelf *shelf,
                       const struct inventory *fresh)
{
    for (size_t i = shelf->first; i < shelf->first + shelf->count; i++) {
        struct slot slot = round->shelves->slots[i];
        const struct holding *holding = slot.holding ? inventory_find(fresh, slot.holding->id)
                                                     : inventory_named(fresh, path_name(slot.path));
        if (!holding || !may_be_outdated(&round->checkups[i]))
            continue;
        slot = (struct slot){ slot.path, fresh, holding };
        bool has_left = holding->fate != FATE_HELD && slot_is_missing(&slot);
        if (!has_left && holding->fate == FATE_DISCARDED)
            continue;
        checkup_free(&round->checkups[i]);
        round->checkups[i] = (struct checkup){ .has_left = true };
        if (!has_left)
            checkup_make(&round->checkups[i], &slot, round->key);
    }
}

struct checkup *checkup_all(const struct shelves *shelves, const struct public_key *key)
{
    struct round round = { shelves, key, memory_new(shelves->slot_count, sizeof(struct checkup)) };
    shelves_visit(shelves, check_slot, &round);
    for (size_t i = 0; i < shelves->count; i++) {
        const struct shelf *shelf = shelves->items[i];
        bool stale = inventory_is_sound(&shelf->inventory) && inventory_is_stale(&shelf->inventory);
        for (int looks = 0; stale && looks < SECOND_LOOKS_MAX; looks++) {
            AUTO(inventory_free) struct inventory fresh;
            inventory_read(&fresh, shelf->folder);
            if (inventory_is_sound(&fresh))
                look_again(&round, shelf, &fresh);
            stale = inventory_is_stale(&fresh);
        }
    }
    return round.checkups;
}
