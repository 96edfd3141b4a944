#include "proxy/record/tripwires.h"

#include "common/clock.h"
#include "common/memory.h"
#include "proxy/record/record.h"

#include <sys/inotify.h>

/* All that a queue holds by default, so that one read empties it. */
#define QUEUE_EVENTS 16385

static bool set_wire(struct tripwires *wires, const struct decoy *decoy, pid_t server)
{
    for (size_t i = 0; wires->count == 0 && i < TRIPWIRE_QUEUES; i++)
        wires->queues[i] = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    struct tripwire *wire = ARRAY_PUSH(wires->items, wires->count);
    *wire = (struct tripwire){ .decoy = decoy };
    AUTO_FREE char *path = string_format("/proc/%d/root%s", (int)server, decoy->place);
    for (size_t i = 0; i < TRIPWIRE_QUEUES; i++) {
        uint32_t mask = i == TRIPWIRE_FIRST ? IN_OPEN | IN_ONESHOT : IN_OPEN;
        if (wires->queues[i] < 0
            || (wire->watches[i] = inotify_add_watch(wires->queues[i], path, mask)) < 0)
            return false;
    }
    return true;
}

bool tripwires_set(struct tripwires *wires, const struct plan *plan, pid_t server,
                   struct error *err)
{
    for (const struct decoy *decoy = plan->decoys; decoy < plan->decoys + plan->decoy_count;
         decoy++)
        if (decoy->is_file && !set_wire(wires, decoy, server))
            return error_errno(err, "cannot watch the decoy %s", decoy->place)
                || error_advise(err, "Raise fs.inotify.max_user_instances or max_user_watches.");
    return true;
}

int tripwires_descriptor(const struct tripwires *wires)
{
    return wires->count > 0 ? wires->queues[TRIPWIRE_EVERY] : -1;
}

static void record_open(const struct decoy *decoy, struct trace_writer *trace)
{
    int64_t now = clock_monotonic();
    struct json_writer *json = trace_begin(trace, "decoy");
    json_put_integer(json, "at", trace_time(trace, now));
    json_put_string(json, "name", decoy->name);
    json_put_string(json, "target", decoy->place);
    trace_commit(trace);
}

/* Adds to the count of opens of each wire. An event on a file has no name after it. */
static void read_queue(struct tripwires *wires, enum tripwire_queue queue, size_t *opens,
                       struct trace_writer *trace)
{
    static char bytes[QUEUE_EVENTS * sizeof(struct inotify_event)];

    ssize_t size = read(wires->queues[queue], bytes, sizeof(bytes));
    struct inotify_event event;
    for (ssize_t at = 0; at < size; at += (ssize_t)sizeof(event)) {
        memcpy(&event, bytes + at, sizeof(event));
        if (event.mask & IN_Q_OVERFLOW)
            record_gap(trace, 1, "decoy-flood");
        for (size_t i = 0; i < wires->count && (event.mask & IN_OPEN); i++) {
            struct tripwire *wire = &wires->items[i];
            if (wire->watches[queue] != event.wd)
                continue;
            opens[i] += queue == TRIPWIRE_FIRST || wire->seen_in_every;
            wire->seen_in_every |= queue == TRIPWIRE_EVERY;
        }
    }
}

/* Opens that come faster than they are read make one record. */
void tripwires_record(struct tripwires *wires, struct trace_writer *trace)
{
    if (wires->count == 0)
        return;
    AUTO_FREE size_t *opens = memory_new(wires->count, sizeof(*opens));
    read_queue(wires, TRIPWIRE_EVERY, opens, trace);
    read_queue(wires, TRIPWIRE_FIRST, opens, trace);
    for (size_t i = 0; i < wires->count; i++)
        if (opens[i] > 0)
            record_open(wires->items[i].decoy, trace);
}

void tripwires_free(struct tripwires *wires)
{
    for (size_t i = 0; wires->count > 0 && i < TRIPWIRE_QUEUES; i++)
        close_fd(&wires->queues[i]);
    free(wires->items);
}
