#include "replay/archive/search.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/trace/ahead.h"
#include "replay/archive/checkup.h"
#include "replay/calls/stream.h"
#include "replay/order.h"

#include <sys/stat.h>

struct reading {
    struct search *search;
    size_t index;
    size_t worker;
    struct visit *visit;
    struct trace_reader reader;
    struct call_stream stream;
    struct origin origin;
    struct list bases;
    bool is_traced;
    bool is_redacted;
    int64_t first_journaled; /* A seq. */
    bool journaled;          /* The record at hand is. */
};

static void reading_free(struct reading *reading)
{
    trace_reader_close(&reading->reader);
    origin_free(&reading->origin);
    list_free(&reading->bases);
}

static void on_call(void *context, const struct call *call)
{
    struct reading *reading = context;
    struct search *search = reading->search;
    bool *remarks = reading->visit->remarks;
    if (!selection_takes_call(&search->selection, call)
        || (search->outcomes && !(search->outcomes & 1U << call->outcome)))
        return;
    struct found_call found = {
        .call = call,
        .origin = &reading->origin,
        .trace = search->shelves.slots[reading->index].path,
        .trace_index = reading->index,
        .contact = touch_call(&search->touch, &reading->bases, call),
        .journaled = reading->journaled || call->seq >= reading->first_journaled,
        .redacted = reading->is_redacted,
    };
    if (found.contact.found) {
        rows_add(&search->rows, reading->worker, &found);
        return;
    }
    remarks[REMARK_MASKED] |= found.contact.is_masked;
    remarks[REMARK_UNTRACED] |= !reading->is_traced && call->outcome != OUTCOME_DENIED;
    remarks[REMARK_GAPPED] |=
        call->effects.gaps > 0 || call->effects.omitted > 0 || call->abandoned;
}

static void on_phase(void *context, enum phase phase, const struct effects *effects)
{
    const struct reading *reading = context;
    const struct search *search = reading->search;
    (void)phase;
    if (touch_is_asked(&search->touch))
        reading->visit->remarks[REMARK_OUTSIDE_CALLS] |=
            touch_effects(&search->touch, effects, search->selection.period);
}

static void on_record(void *context, const struct trace_record *record)
{
    struct reading *reading = context;
    reading->journaled = record->journaled;
    if (record->journaled)
        reading->first_journaled = clock_earlier(reading->first_journaled, record->seq);
    origin_feed(&reading->origin, record);
    call_stream_feed(&reading->stream, record);
}

static void read_calls(struct reading *reading, const struct trace_record *header,
                       struct error *err)
{
    struct call_stream *stream = &reading->stream;
    reading->is_traced = effects_are_traced(header->fields);
    reading->is_redacted = json_member(header->fields, "redacted") != NULL;
    touch_list_bases(header->fields, &reading->bases);
    call_stream_start(stream, (struct call_listener){ reading, NULL, on_call, on_phase });
    call_stream_feed(stream, header);
    trace_read_ahead(&reading->reader, on_record, reading, err);
    reading->journaled = false;
    reading->visit->remarks[REMARK_MASKED] |= stream->obscured > 0;
    call_stream_finish(stream);
}

static void read_trace(struct reading *reading, const struct slot *slot)
{
    const struct selection *selection = &reading->search->selection;
    struct trace_reader *reader = &reading->reader;
    struct visit *visit = reading->visit;
    struct trace_record header;
    struct error err = { 0 };
    if (trace_reader_open(reader, slot->path, &err) && trace_read(reader, &header, &err)) {
        origin_feed(&reading->origin, &header);
        visit->server = string_copy(reading->origin.server);
        if (!selection_takes_header(selection, header.fields))
            return;
        read_calls(reading, &header, &err);
    }
    visit->searched = true;
    if (reader->state == TRACE_INVALID) {
        string_replace(&visit->problem, string_copy(err.message));
        return;
    }

    /* One that stops early may have gone on for any length of time. */
    bool is_relevant = reader->earliest <= selection->period.last && !reader->journal.live;
    visit->remarks[REMARK_STOPS_EARLY] = is_relevant && reader->state != TRACE_WHOLE;
    visit->remarks[REMARK_EXTRA] =
        !slot->holding && inventory_is_sound(slot->inventory) && !reader->journal.live;
}

bool search_may_concern(const struct search *search, const struct holding *holding)
{
    return !holding->sealed
        || period_overlaps(search->selection.period,
                           (struct period){ holding->seal.first, holding->seal.last });
}

static void visit_slot(void *context, size_t index, size_t worker)
{
    struct search *search = context;
    const struct slot *slot = &search->shelves.slots[index];
    struct visit *visit = &search->visits[index];
    if (visit->repeats)
        return;
    bool is_sealed = slot->holding && slot->holding->sealed;
    bool lies_outside = is_sealed && inventory_is_sound(slot->inventory) && !search->reads_all
        && !search_may_concern(search, slot->holding);
    if (slot_is_missing(slot)) {
        visit->remarks[REMARK_PASSED_OVER] = lies_outside;
        if (!lies_outside)
            visit->problem = string_format("%s is missing, and was not pruned", slot->path);
        return;
    }
    if (is_sealed && !slot_ends_as_sealed(slot)) {
        visit->problem = string_format("%s is altered: " CHECKUP_NOT_AS_SEALED, slot->path);
    } else if (lies_outside) {
        visit->remarks[REMARK_PASSED_OVER] = true;
        return;
    }

    AUTO(reading_free)
    struct reading reading = { .search = search,
                               .index = index,
                               .worker = worker,
                               .visit = visit,
                               .first_journaled = INT64_MAX };
    read_trace(&reading, slot);
}

struct identity {
    uint64_t file[2];
    size_t index;
};

static int compare_identities(const void *left, const void *right)
{
    const struct identity *a = left, *b = right;
    return memcmp(a->file, b->file, sizeof(a->file)) ?: ORDER(a->index, b->index);
}

/* Sources may overlap, and a call must still be counted once. */
static void find_repeats(struct search *search)
{
    const struct shelves *shelves = &search->shelves;
    AUTO_FREE struct identity *files = memory_new(shelves->slot_count, sizeof(*files));
    size_t count = 0;
    for (size_t i = 0; i < shelves->slot_count; i++) {
        const struct holding *holding = shelves->slots[i].holding;
        struct stat status;
        if (!(holding && holding->superseded) && disk_stat(shelves->slots[i].path, &status))
            files[count++] = (struct identity){ { status.st_dev, status.st_ino }, i };
    }
    qsort(files, count, sizeof(*files), compare_identities);

    /* Two names in one folder are two claims, and each is held to the ledger. */
    for (size_t i = 1; i < count; i++)
        search->visits[files[i].index].repeats =
            memcmp(files[i].file, files[i - 1].file, sizeof(files[i].file)) == 0
            && shelves->slots[files[i].index].inventory
                != shelves->slots[files[i - 1].index].inventory;
}

void search_run(struct search *search)
{
    search->visits = memory_new(search->shelves.slot_count, sizeof(*search->visits));
    if (search->shelves.count > 1)
        find_repeats(search);
    shelves_visit(&search->shelves, visit_slot, search);
}

void search_free(struct search *search)
{
    for (size_t i = 0; search->visits && i < search->shelves.slot_count; i++) {
        free(search->visits[i].server);
        free(search->visits[i].problem);
    }
    free(search->visits);
    selection_free(&search->selection);
    touch_free(&search->touch);
    shelves_free(&search->shelves);
    rows_free(&search->rows);
}
