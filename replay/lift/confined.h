/* Runs one command under `bellglass exec`, and keeps what it prints. */
#pragma once

#include "common/buffer.h"
#include "replay/lift/usher.h"

#define CONFINED_OUTPUT_MAX (64 * MIB)

/* Set the first two, and zero the rest. */
struct confined {
    const struct list *arguments; /* What follows `exec`. */
    struct usher *usher;          /* An open one, to attend to meanwhile. May be NULL. */

    int status;
    struct buffer output;
    bool output_is_cut;
};

bool confined_run(struct confined *confined, struct error *err);
void confined_free(struct confined *confined);
