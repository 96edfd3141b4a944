/* Turning a schema's text into nodes and rules. Whatever returns false has set the defect. */
#pragma once

#include "common/schema/model.h"

struct compiler {
    struct schema *schema;
    const struct json *original; /* The caller's root. Its tape and ours run in step. */
    struct schema_defect *defect;
    uint64_t steps;
    struct rule **references; /* Linked once every identifier is known. */
    size_t reference_count;
    struct buffer quoted;
};

PRINTF_LIKE(4)
bool compile_defect(struct compiler *compiler, const struct json *at, const char *recovery,
                    const char *format, ...);

/* A value as a defect shows it, valid until the next call. */
const char *compile_quote(struct compiler *compiler, const struct json *value);

bool compile_spend(struct compiler *compiler, const struct json *at, uint64_t cost);
bool compile_node(struct compiler *compiler, const struct json *value, struct resource *outer);

/* Places a node in its resource, by `$schema` and `$id`. `outer` is NULL for the root. */
bool reference_identify(struct compiler *compiler, const struct json *value, struct node *node,
                        struct resource *outer);
bool reference_link_all(struct compiler *compiler);

/* The `read` column of the keyword table. */
bool read_anchor(struct compiler *compiler, struct rule *rule);
bool read_dynamic_anchor(struct compiler *compiler, struct rule *rule);
bool read_reference(struct compiler *compiler, struct rule *rule);
bool read_boolean(struct compiler *compiler, struct rule *rule);
bool read_number(struct compiler *compiler, struct rule *rule);
bool read_divisor(struct compiler *compiler, struct rule *rule);
bool read_count(struct compiler *compiler, struct rule *rule);
bool read_types(struct compiler *compiler, struct rule *rule);
bool read_enum(struct compiler *compiler, struct rule *rule);
bool read_pattern(struct compiler *compiler, struct rule *rule);
bool read_names(struct compiler *compiler, struct rule *rule);
bool read_name_map(struct compiler *compiler, struct rule *rule);
bool read_schema(struct compiler *compiler, struct rule *rule);
bool read_unevaluated(struct compiler *compiler, struct rule *rule);
bool read_schemas(struct compiler *compiler, struct rule *rule);
bool read_schema_or_schemas(struct compiler *compiler, struct rule *rule);
bool read_schema_map(struct compiler *compiler, struct rule *rule);
bool read_pattern_map(struct compiler *compiler, struct rule *rule);
bool read_dependencies(struct compiler *compiler, struct rule *rule);
