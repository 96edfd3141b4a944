/*
 * Makes a likely value for a schema in one pass. Told where the validator refused it, the next
 * pass chooses differently in that place, and then in the places around it.
 */
#pragma once

#include "replay/sample/shape.h"
#include "replay/sample/specimen.h"

struct maker {
    /* Set by the caller. */
    struct shape_source source;
    const struct specimen_options *options;
    const struct span *wanted; /* An argument that must be there, or NULL. */

    struct buffer value;
    struct buffer stuck; /* The pointer of the last place that nothing fitted. */

    struct buffer pointer;
    struct choice *made; /* In this pass. */
    size_t made_count;
    struct choice *refused;
    size_t refused_count;
};

/* Replaces `value` with an argument object. False once there is no choice left. */
bool maker_run(struct maker *maker);

void maker_refuse(struct maker *maker, const char *pointer);
void maker_free(struct maker *maker);
