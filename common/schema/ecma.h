/* Patterns as JSON Schema means them: ECMA-262 with its Unicode flag, rewritten for PCRE2. */
#pragma once

#include "common/pattern.h"

/* NULL, with the cause in `err`, where the source is no pattern or uses another dialect. */
struct pattern *ecma_compile(struct span source, struct error *err);
