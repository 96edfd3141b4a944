#include "supervisor/tracer/observer.h"

#include "common/memory.h"
#include "supervisor/tracer/loader.h"
#include "supervisor/tracer/tracee.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* The server pays for each wake-up, so while it is busy the ring is read at this period instead. */
#define NAP_MS 2

#define BATCH_SIZE (32 * KIB)
#define KERNEL_MINOR_BITS 20

static void give_rows(struct wire_orders *orders, struct tracing tracing)
{
    for (const struct judged_call *row = calls_judged; row->name; row++) {
        if (row->number < 0 || row->number >= WIRE_CALLS || !call_is_watched(row, tracing))
            continue;
        orders->rows[row->number] = (struct wire_row){
            .duty = call_waits(row, tracing) ? WIRE_RESULT_ONLY : WIRE_CAPTURE,
            .target_folder = row->target.folder,
            .target_path = row->target.path,
            .source_folder = row->source.folder,
            .source_path = row->source.path,
            .link_text = row->link_text,
            .open_flags = row->open_flags,
            .address = row->address,
            .message = row->message,
            .sends = row->sends,
            .probes = row->effect == EFFECT_PROBE,
        };
    }
}

/* How often the kernel did not run the program, because it was already running on that CPU. */
static uint64_t count_skipped(const struct observer *observer)
{
    static const char label[] = "recursion_misses:";

    char text[KIB] = { 0 };
    const char *line =
        pread(observer->statistics, text, sizeof(text) - 1, 0) > 0 ? strstr(text, label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, 10) : observer->skipped;
}

bool observer_open(struct observer *observer, struct tracing tracing, struct error *err)
{
    struct loaded loaded;
    if (!loader_attach(&loaded, err))
        return false;
    AUTO_FREE char *statistics = string_format("/proc/self/fdinfo/%d", loaded.entry_program);
    *observer = (struct observer){
        .orders = mmap(NULL, sizeof(*observer->orders), PROT_READ | PROT_WRITE, MAP_SHARED,
                       loaded.orders, 0),
        .ring_descriptor = loaded.reports,
        .statistics = open(statistics, O_RDONLY | O_CLOEXEC),
        .namespace = -1,
    };
    if (observer->orders == MAP_FAILED || observer->statistics < 0
        || !ring_map(&observer->ring, loaded.reports, WIRE_RING_SIZE))
        return error_errno(err, "cannot reach the bpf tracer's maps");
    give_rows(observer->orders, tracing);
    return true;
}

bool observer_aim(struct observer *observer, pid_t server, struct error *err)
{
    struct stat status;
    observer->namespace = tracee_pid_namespace(server);
    if (observer->namespace < 0 || fstat(observer->namespace, &status) < 0)
        return error_errno(err, "cannot aim the bpf tracer at the sandbox");
    observer->skipped = count_skipped(observer);
    observer->orders->namespace_device =
        major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev);
    __atomic_store_n(&observer->orders->namespace_inode, status.st_ino, __ATOMIC_SEQ_CST);
    return true;
}

static void note_gap(const char *reason, uint64_t total, uint64_t *told, struct buffer *events)
{
    if (total > *told)
        decode_gap(reason, total - *told, events);
    *told = total;
}

bool observer_read(struct observer *observer, int64_t begun_by, struct buffer *events)
{
    if (!observer->reading) {
        uint64_t end = ring_end(&observer->ring);
        observer->napping = end != observer->end;
        observer->end = end;
    }
    observer->reading = true;
    for (struct span report; ring_peek(&observer->ring, observer->end, &report);) {
        flights_take(&observer->flights, report, events);
        ring_release(&observer->ring, report);
        if (events->size >= BATCH_SIZE)
            return false;
    }
    observer->reading = false;

    flights_give_up(&observer->flights, begun_by, events);
    if (observer->namespace >= 0) {
        note_gap("overflow", __atomic_load_n(&observer->orders->lost, __ATOMIC_ACQUIRE),
                 &observer->lost, events);
        note_gap("skipped", count_skipped(observer), &observer->skipped, events);
    }
    return true;
}

int observer_descriptor(const struct observer *observer)
{
    return observer->napping ? -1 : observer->ring_descriptor;
}

int observer_timeout(const struct observer *observer)
{
    const struct flights *flights = &observer->flights;
    if (observer->napping)
        return NAP_MS;
    if (flights->count == 0)
        return -1;
    return clock_poll_timeout(clock_monotonic(),
                              flights->items->capture.facts.at + OBSERVER_PATIENCE);
}
