/* The folder that a draft goes into. Nothing there is overwritten, and a failure leaves nothing. */
#pragma once

#include "replay/init/document.h"

/* A zeroed one is closed. */
struct destination {
    char *folder; /* Absolute and free of links. It need not exist before the first write. */
    char *evaluation;
    char *requirements;
    bool kept;

    struct list made; /* Files and folders, in the order of their making. */
};

/* Fails if there is an evaluation already. It makes nothing. */
bool destination_open(struct destination *destination, const char *name, struct error *err);

/* May be called again, to replace what it wrote. Requirements that were there before stay. */
bool destination_write(struct destination *destination, const struct init_document *document,
                       struct error *err);

/* Removes what it has made, unless that is `kept`. */
void destination_withdraw(struct destination *destination);

/* Withdraws and frees it. */
void destination_close(struct destination *destination);
