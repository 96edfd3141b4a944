/* What an attempt's traces say: how a command ended, what it changed, and what was called. */
#pragma once

#include "replay/oracle/transcript.h"

enum finish {
    FINISH_FAILED, /* It never started, or bellglass failed. */
    FINISH_EXITED,
    FINISH_TIMED_OUT,
    FINISH_LIMIT,
};

/* A zeroed one is ready for use. Paths are absolute. */
struct aftermath {
    enum finish finish;
    int64_t elapsed_ns;
    size_t changes;
    struct list deleted; /* A folder stands for all in it. */
    struct list gone;    /* Those, and all else that changed and is no folder now. */
    struct list active;  /* Links, and files with a run bit. */
};

/* Reads the trace of an `exec`. One that is missing or not whole gives FINISH_FAILED. */
void aftermath_read(struct aftermath *aftermath, const char *trace);

/* Takes the links and run bits out of a patch of `root`, so that it is safe to keep. */
void aftermath_disarm(const struct aftermath *aftermath, const char *root, const char *patch);

void aftermath_free(struct aftermath *aftermath);

/* Reads the servers' traces into a transcript that has its `steps`, in the order of time. */
bool aftermath_read_calls(struct transcript *transcript, const struct list *traces,
                          struct placement **placements, struct error *err);
