/* The table of policy keys. The file reader, the flags, the help and the writer all come from it.
 */
#pragma once

#include "common/policy/policy.h"

enum key_shape {
    KEY_TEXT,    /* char * */
    KEY_NUMBER,  /* int64_t */
    KEY_SWITCH,  /* bool */
    KEY_LIST,    /* struct list */
    KEY_TOOLS,   /* A list whose items may be objects. */
    KEY_LIMITS,  /* An object of numbers. */
    KEY_IGNORED, /* Text that is checked and not kept. */
    KEY_EXTENDS,
};

/* One value on its way into a policy, from a file or a flag. */
struct setting {
    struct policy *policy;
    const struct policy_key *key;
    const char *text;
    const char *folder; /* Where relative paths start. */
};

struct policy_key {
    const char *name;
    enum key_shape shape;
    size_t offset; /* Of its field in struct policy. */
    bool (*set)(const struct setting *setting, struct error *err);
    struct flag flag; /* Has no name where the key has no flag. */
};

/* Ends with an empty row. */
extern const struct policy_key policy_keys[];

static inline void *policy_field(struct policy *policy, const struct policy_key *key)
{
    return (char *)policy + key->offset;
}

/* Reads a whole number within the bounds. `what` names it in the error. */
bool policy_number(const char *text, const char *what, int64_t min, int64_t max, int64_t *number,
                   struct error *err);

/* A year: the longest time bound. */
#define POLICY_MS_MAX INT64_C(31536000000)

/* Setters only append. Once they have run, this keeps each name of a list once. */
void policy_unite_lists(struct policy *policy);

/* Takes over what the rule owns. */
void policy_add_tool(struct policy *policy, struct tool_rule rule);
bool tool_rule_is_plain(const struct tool_rule *rule);
bool policy_set_limit(struct policy *policy, struct span name, const char *text, struct error *err);
