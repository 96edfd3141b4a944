/* The strings that make a made-up call succeed: real paths, known ids and likely words. */
#pragma once

#include "common/json/value.h"
#include "replay/audit/ground.h"
#include "replay/audit/recall.h"
#include "replay/sample/specimen.h"

/* What a tool seems to do, in the order in which tools are called. */
enum temper {
    TEMPER_MAKES,
    TEMPER_CHANGES,
    TEMPER_OPENS, /* It reads, and by its name a file that it is given is not one to write to. */
    TEMPER_READS,
    TEMPER_HARMS, /* Only its destructiveHint says so. */
    TEMPER_DESTROYS,
};

enum temper temper_guess(const struct json *definition);

/* Set the first group, and zero the rest. */
struct supply {
    const struct ground *ground;
    const struct list *hosts; /* The policy's. */
    bool has_real_grants;

    struct recall recall;
    size_t calls;       /* So far. It keeps the names of new files apart. */
    char *last_created; /* The file that a writer last made, or NULL. */
};

/* The id that an earlier answer has for this argument, if such a tool may have it; or NULL. */
const char *supply_id(const struct supply *supply, enum temper temper, struct span name);

/*
 * Appends the string for a slot. A higher `choice` gives a less likely one. False where the
 * schema's own suggestion is as good. `description` is the argument's, and may be NULL.
 */
bool supply_string(const struct supply *supply, enum temper temper,
                   const struct specimen_slot *slot, const struct json *description, size_t choice,
                   struct buffer *text);

void supply_free(struct supply *supply);
