/*
 * Specimens: values made from a tool's input schema. They are the same every time, the validator
 * has accepted each, and the work is bounded whatever the schema holds. A URL, host or mail
 * address lies under .invalid, unless `const` or `enum` leaves no choice.
 *
 * Each function appends compact JSON to `out`. Where it can make none, it appends nothing and
 * sets ERROR_DEFECTS with the cause, which is safe to show. A NULL schema accepts everything.
 */
#pragma once

#include "common/error.h"
#include "common/json/value.h"
#include "replay/sample/role.h"

/* A place for a string. */
struct specimen_slot {
    enum role role;
    bool created;        /* A file or folder that the tool seems to make, not to look for. */
    struct span name;    /* The nearest property's. */
    struct span pointer; /* From the argument object, such as "/paths/0". */
    size_t ordinal;      /* Above 0 in the later elements of a list, which may have to differ. */
};

struct specimen_options {
    bool every_property; /* Not only those that are required. */
    struct span tool;    /* Its name, which tells whether "path" means a file or a folder. */

    /*
     * May append a string for the slot to `text` and return true. That is used where the schema
     * takes it. It is not asked about `const` and `enum`, and may be asked twice about one slot.
     */
    bool (*supply)(void *context, const struct specimen_slot *slot, struct buffer *text);
    void *context;
};

/* A whole argument object. `options` may be NULL. */
bool specimen_arguments(const struct json *schema, const struct specimen_options *options,
                        struct buffer *out, struct error *err);

/* A value for one argument, required or not. */
bool specimen_argument(const struct json *schema, struct span name,
                       const struct specimen_options *options, struct buffer *out,
                       struct error *err);

/* A value for one argument, of a type that the schema refuses there. */
bool specimen_wrong_type(const struct json *schema, struct span name, struct buffer *out,
                         struct error *err);
