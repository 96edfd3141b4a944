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

/* Waits, under the lock, until a frame is wanted or `due` has come. */
static void await_work(struct framer *framer, int64_t *due)
{
    while (!framer->hurry && !framer->closing && !has_full_frame(framer)) {
        if (*due == CLOCK_NEVER && backlog(framer) > 0)
            *due = clock_monotonic() + FRAME_DELAY;
        struct timespec until = { *due / NS_PER_SECOND, *due % NS_PER_SECOND };
        if (*due == CLOCK_NEVER)
            pthread_cond_wait(&framer->work, &framer->lock);
        else if (pthread_cond_clockwait(&framer->work, &framer->lock, CLOCK_MONOTONIC, &until) != 0)
            break;
    }
    framer->hurry = false;
    if (*due == CLOCK_NEVER)
        *due = clock_monotonic() + FRAME_DELAY;
}

/* Chooses, under the lock, what the next frame holds. */
static struct span next_frame(struct framer *framer, bool takes_all)
{
    struct span records = journal_peek(&framer->journal);
    if (takes_all || framer->closing || framer->held_back == records.size)
        framer->held_back = 0;
    return span_head(records, records.size - framer->held_back);
}

static void *frame_records(void *argument)
{
    struct framer *framer = argument;
    int64_t due = CLOCK_NEVER; /* When all that is recorded must be on the disk. */
    bool ledger_synced = false;
    pthread_mutex_lock(&framer->lock);
    while (!framer->failure && !(framer->closing && backlog(framer) == 0)) {
        await_work(framer, &due);
        int64_t now = clock_monotonic();
        struct span records = next_frame(framer, now >= due);
        framer->frames.quick = now < framer->behind_until;
        pthread_mutex_unlock(&framer->lock);

        move_to_frame(framer, records);
        if (now >= due) {
            framer_sync(framer);
            ledger_synced = ledger_synced || ledger_sync(framer->ledger, &(struct error){ 0 });
            due = CLOCK_NEVER;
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
    while (!framer->failure && backlog(framer) > size) {
        framer->hurry = true;
        pthread_cond_signal(&framer->work);
        pthread_cond_wait(&framer->room, &framer->lock);
    }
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
    bool was_empty = backlog(framer) == 0;
    if (!framer->failure && record.size > framer->journal.capacity) {
        /* It cannot pass through the journal, so it is written before anyone acts on it. */
        write_frame(framer, record);
        framer->hurry = true;
    } else if (!framer->failure) {
        journal_append(&framer->journal, record);
        framer->held_back = keep_with_next ? record.size : 0;
    }
    if (was_empty || has_full_frame(framer))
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
