#include "supervisor/tracer/flights.h"

#include "common/memory.h"
#include "supervisor/tracer/bpf/wire.h"

#include <limits.h>

/* Past this many, the oldest goes without its result. */
#define FLIGHTS_MAX 256

/* The kernel's own numbers for a call that a signal interrupted, and that may start again. */
#define RESTART_FIRST 512
#define RESTART_LAST 516

_Static_assert(WIRE_FOLDER_MAX == CAPTURE_FOLDER_MAX && WIRE_PATH_MAX == PATH_MAX,
               "both tracers have the same bounds");

static struct flight *find(const struct flights *flights, int64_t pid)
{
    for (size_t i = flights->count; i-- > 0;)
        if (flights->items[i].capture.facts.pid == pid)
            return &flights->items[i];
    return NULL;
}

static void end(struct flights *flights, struct flight *flight, struct buffer *events)
{
    flight->capture.facts.folder_unread |= !flight->complete;
    decode_call(&flight->capture, events);
    struct flight spare = *flight;
    struct flight *last = &flights->items[--flights->count];
    memmove(flight, flight + 1, (size_t)(last - flight) * sizeof(*flight));
    *last = spare;
}

/* If the thread still has a call, the result of that one was lost. */
static struct flight *begin(struct flights *flights, int64_t pid, struct buffer *events)
{
    struct flight *earlier = find(flights, pid);
    if (earlier || flights->count == FLIGHTS_MAX)
        end(flights, earlier ? earlier : flights->items, events);
    if (flights->count == flights->made)
        *ARRAY_PUSH(flights->items, flights->made) = (struct flight){ 0 };
    struct flight *flight = &flights->items[flights->count++];
    flight->climbed.size = 0;
    return flight;
}

/* Spelt as /proc spells it, which is where the seccomp tracer reads it. */
static void end_climb(struct flight *flight, bool deleted, struct buffer *folder)
{
    decode_climbed(flight->climbed.size > 0 ? buffer_span(&flight->climbed) : span_of("/"), folder);
    if (deleted)
        buffer_append_string(folder, " (deleted)");
    flight->climbed.size = 0;
}

static void take_item(struct flight *flight, enum wire_field field, struct span bytes)
{
    struct capture *capture = &flight->capture;
    switch (field) {
    case WIRE_TARGET_TEXT:
        buffer_append(&capture->target.text, bytes);
        break;
    case WIRE_SOURCE_TEXT:
        buffer_append(&capture->source.text, bytes);
        break;
    case WIRE_ADDRESS:
        capture_add_address(capture, bytes);
        break;
    case WIRE_NAME:
        buffer_append_byte(&flight->climbed, '/');
        buffer_append(&flight->climbed, bytes);
        break;
    case WIRE_TARGET_FOLDER:
        end_climb(flight, bytes.size > 0, &capture->target.folder);
        break;
    case WIRE_SOURCE_FOLDER:
        end_climb(flight, bytes.size > 0, &capture->source.folder);
        break;
    case WIRE_NO_FOLDER:
        flight->climbed.size = 0;
    }
}

static void take_items(struct flight *flight, const struct wire_head *head, struct span rest)
{
    for (struct wire_item item; rest.size >= sizeof(item); rest = span_skip(rest, item.size)) {
        memcpy(&item, rest.data, sizeof(item));
        rest = span_skip(rest, sizeof(item));
        take_item(flight, item.field, span_head(rest, item.size));
    }
    struct call_facts *facts = &flight->capture.facts;
    facts->memory_unread = head->flags & WIRE_MEMORY_UNREAD;
    facts->folder_unread |= (head->flags & WIRE_FOLDER_UNREAD) != 0;
}

/* What was unreadable at the entry has been read again. The folders of the entry still stand. */
static void take_second_reading(struct flight *flight, const struct wire_head *head,
                                struct span items)
{
    struct capture *capture = &flight->capture;
    if (!capture->facts.memory_unread || call_has_list(capture->facts.row))
        return;
    capture->target.text.size = capture->source.text.size = capture->address_count = 0;
    take_items(flight, head, items);
}

void flights_take(struct flights *flights, struct span report, struct buffer *events)
{
    struct wire_head head;
    if (report.size < sizeof(head))
        return;
    memcpy(&head, report.data, sizeof(head));
    struct span items = span_skip(report, sizeof(head));

    const struct judged_call *row = head.flags & WIRE_BEGINS ? call_row((int)head.number) : NULL;
    struct flight *flight = row ? begin(flights, head.pid, events) : find(flights, head.pid);
    if (!flight)
        return;
    if (row)
        capture_reset(
            &flight->capture,
            (struct call_facts){ row, (int64_t)head.at, head.pid, .open_flags = head.open_flags });
    if (head.flags & WIRE_RETURNED) {
        take_second_reading(flight, &head, items);
        flights_land(flights, head.pid, head.result, events);
    } else {
        take_items(flight, &head, items);
        flight->complete = head.flags & WIRE_COMPLETE;
    }
}

void flights_adopt(struct flights *flights, struct capture *capture, struct buffer *events)
{
    struct flight *flight = begin(flights, capture->facts.pid, events);
    struct capture spare = flight->capture;
    flight->capture = *capture;
    flight->complete = true;
    *capture = spare;
}

void flights_land(struct flights *flights, int64_t pid, int64_t result, struct buffer *events)
{
    struct flight *flight = find(flights, pid);
    if (!flight)
        return;
    bool interrupted = result <= -RESTART_FIRST && result >= -RESTART_LAST;
    flight->capture.facts.returned = true;
    flight->capture.facts.result = interrupted ? -EINTR : result;
    end(flights, flight, events);
}

void flights_give_up(struct flights *flights, int64_t begun_by, struct buffer *events)
{
    while (flights->count > 0 && flights->items->capture.facts.at <= begun_by)
        end(flights, flights->items, events);
}
