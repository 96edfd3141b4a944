#include "common/trace/framer.h"

#include "common/clock.h"

#include <signal.h>

/* A frame is cut when this much waits, or when the oldest record has waited this long. */
#define FRAME_TARGET (512 * KIB)
#define FRAME_DELAY NS_PER_SECOND

/* Once records have come faster than they were framed, compression is quick for this long. */
#define BEHIND_PERIOD NS_PER_SECOND

struct framer framer_new(const struct ledger *ledger, struct running_hash *file_hash)
{
    return (struct framer){
        .frames = { .fd = -1, .file_hash = file_hash },
        .ledger = ledger,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .room = PTHREAD_COND_INITIALIZER,
        .due = CLOCK_NEVER,
        .backlog_wanted = SIZE_MAX,
    };
}

static size_t backlog(const struct framer *framer)
{
    return journal_peek(&framer->journal).size;
}

static bool has_full_frame(const struct framer *framer)
{
    return backlog(framer) - framer->held_back >= FRAME_TARGET;
}

static void write_frame(struct framer *framer, struct span records)
{
    size_t size = frame_write(&framer->frames, records);
    if (size == 0)
        framer->failure = errno;
    framer->file_bytes += size;
}

/* Takes the oldest of the journal's records. */
static void move_to_frame(struct framer *framer, struct span records)
{
    if (records.size > 0)
        write_frame(framer, records);
    if (!framer->failure)
        journal_release(&framer->journal, records.size);
}

void framer_cut(struct framer *framer)
{
    move_to_frame(framer, journal_peek(&framer->journal));
}

void framer_sync(struct framer *framer)
{
    if (fdatasync(framer->frames.fd) < 0 && errno != EINVAL)
        framer->failure = errno;
}

/* Waits, under the lock, until a frame is wanted. Tells whether all must go to the disk now. */
static bool await_work(struct framer *framer)
{
    while (clock_monotonic() < framer->due) {
        if (framer->closing || has_full_frame(framer) || backlog(framer) > framer->backlog_wanted)
            return false;
        struct timespec until = { framer->due / NS_PER_SECOND, framer->due % NS_PER_SECOND };
        if (framer->due == CLOCK_NEVER)
            pthread_cond_wait(&framer->work, &framer->lock);
        else
            pthread_cond_clockwait(&framer->work, &framer->lock, CLOCK_MONOTONIC, &until);
    }
    framer->due = CLOCK_NEVER;
    return true;
}

/* Chooses, under the lock, what the next frame holds. */
static struct span next_frame(struct framer *framer, bool is_due)
{
    struct span records = journal_peek(&framer->journal);
    if (is_due || framer->closing || framer->held_back > framer->backlog_wanted)
        framer->held_back = 0;
    return span_head(records, records.size - framer->held_back);
}

static void *frame_records(void *argument)
{
    struct framer *framer = argument;
    bool ledger_synced = false;
    pthread_mutex_lock(&framer->lock);
    while (!framer->failure && !(framer->closing && backlog(framer) == 0)) {
        bool is_due = await_work(framer);
        struct span records = next_frame(framer, is_due);
        framer->frames.quick = clock_monotonic() < framer->behind_until;
        pthread_mutex_unlock(&framer->lock);

        move_to_frame(framer, records);
        if (is_due) {
            framer_sync(framer);
            ledger_synced = ledger_synced || ledger_sync(framer->ledger, &(struct error){ 0 });
        }
        pthread_mutex_lock(&framer->lock);
        pthread_cond_signal(&framer->room);
    }
    pthread_mutex_unlock(&framer->lock);
    return NULL;
}

bool framer_start(struct framer *framer)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(&framer->thread, NULL, frame_records, framer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    framer->started = status == 0;
    /* Waking for a frame must not push a peer off its core. The thread keeps its fair share. */
    if (framer->started)
        pthread_setschedparam(framer->thread, SCHED_BATCH, &(struct sched_param){ 0 });
    errno = status;
    return framer->started;
}

/* Waits, under the lock, until at most `size` bytes are left in the journal. */
static void await_backlog(struct framer *framer, size_t size)
{
    framer->backlog_wanted = size;
    pthread_cond_signal(&framer->work);
    while (!framer->failure && backlog(framer) > size)
        pthread_cond_wait(&framer->room, &framer->lock);
    framer->backlog_wanted = SIZE_MAX;
}

static void make_room(struct framer *framer, size_t size)
{
    struct journal *journal = &framer->journal;
    if (size <= journal->capacity - backlog(framer))
        return;
    if (journal->capacity < JOURNAL_RECORD_MAX) {
        await_backlog(framer, 0);
        if (!framer->failure)
            journal_widen(journal);
    } else {
        framer->behind_until = clock_monotonic() + BEHIND_PERIOD;
        await_backlog(framer, journal->capacity - size_min(size, journal->capacity));
    }
}

void framer_store(struct framer *framer, struct span record, bool keep_with_next)
{
    pthread_mutex_lock(&framer->lock);
    make_room(framer, record.size);
    if (!framer->failure && record.size > framer->journal.capacity) {
        /* It cannot pass through the journal, so it is written before anyone acts on it. */
        write_frame(framer, record);
    } else if (!framer->failure) {
        journal_append(&framer->journal, record);
        framer->held_back = keep_with_next ? record.size : 0;
    }
    bool starts_clock = framer->due == CLOCK_NEVER;
    if (starts_clock)
        framer->due = clock_monotonic() + FRAME_DELAY;
    if (starts_clock || has_full_frame(framer))
        pthread_cond_signal(&framer->work);
    pthread_mutex_unlock(&framer->lock);
}

void framer_stop(struct framer *framer)
{
    if (!framer->started)
        return;
    pthread_mutex_lock(&framer->lock);
    framer->closing = true;
    pthread_cond_signal(&framer->work);
    pthread_mutex_unlock(&framer->lock);
    pthread_join(framer->thread, NULL);
    framer->started = false;
}

void framer_free(struct framer *framer)
{
    journal_unmap(&framer->journal);
    frame_writer_free(&framer->frames);
}
