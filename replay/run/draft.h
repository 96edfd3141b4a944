/* A run in the making. It has a hidden name until it is sealed, so no part looks like a whole. */
#pragma once

#include "common/sign/key.h"
#include "replay/run/run.h"

/* A zeroed one is closed. */
struct draft {
    struct run run; /* The owner adds labels, the project's digest and arms. */
    char *folder;   /* The evaluation's. */
    char *runs;
    char *work; /* For whatever is not to be sealed. */
    int lock;
    bool made_runs;
    bool published;
};

/*
 * Starts one in `folder`/runs, and removes those that killed processes left there. `folder` is
 * absolute and free of links. `runs` may be a link only where the folder is trusted.
 */
bool draft_open(struct draft *draft, const char *folder, bool trusted, struct error *err);

/* The same with another name in place of runs, such as SHARDS_FOLDER. */
bool draft_open_in(struct draft *draft, const char *folder, const char *name, bool trusted,
                   struct error *err);

/* Gives it the time `wall`, and an id that follows from that and from `origin`. */
void draft_date(struct draft *draft, int64_t wall, const struct digest *origin);

bool draft_add_file(struct draft *draft, const char *name, struct span content, struct error *err);

/* After this, run_open accepts `run.path`. `key`, unless NULL, signs the manifest and traces. */
bool draft_seal(struct draft *draft, const struct secret_key *key, struct error *err);

/* Gives a sealed draft its own name. */
bool draft_publish(struct draft *draft, struct error *err);

/* Removes it, unless it is published. */
void draft_close(struct draft *draft);
