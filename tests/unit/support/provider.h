/* A model's provider on loopback, which plays a script of replies and keeps the requests. */
#pragma once

#include "common/buffer.h"
#include "common/list.h"

#include <pthread.h>

struct provider {
    /* Each is "STATUS[\r\nHEADER]\n\nBODY", or a raw reply from "HTTP/". The last one repeats. */
    const char *const *script; /* Ends with NULL. */
    char url[64];
    struct list requests; /* Headers and body. Read them while no request is on its way. */

    int fd;
    pthread_t thread;
};

/* With a NULL script it listens, and never answers. */
void provider_start(struct provider *provider, const char *const *script);
void provider_stop(struct provider *provider);
