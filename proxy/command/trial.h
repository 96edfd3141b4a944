/* `doctor`'s trials: bellglass runs a copy of itself in real sandboxes, where that tries things. */
#pragma once

#include "common/error.h"
#include "common/list.h"

struct trial {
    struct list held; /* The names of the protections that were seen at work. */
    int64_t protections;
    bool overlay_is_stiff;
    struct error bpf_failure; /* Why the bpf tracer did not load. */
};

/* False if no sandbox could be made. The error is the one that `run` would give. */
bool trial_run(struct trial *trial, struct error *err);

/* The copy's side. It prints the name of each protection that stops it. */
bool trial_inside(const char *stage, struct error *err);
