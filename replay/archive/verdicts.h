/* What `verify` prints: a trace's checkup, and the sum of a folder. */
#pragma once

#include "replay/archive/checkup.h"

/* `key` is the one that signatures were checked with, or NULL. */
void verdicts_print_trace(const struct slot *slot, const struct checkup *checkup,
                          const struct public_key *key, bool as_json);

/* `checkups` has one for each of the shelf's slots. */
void verdicts_print_shelf(const struct shelf *shelf, const struct checkup *checkups, bool as_json);

/* `place` is the entry of that shelf's ledger which has the head. Without one, `shelf` is NULL. */
void verdicts_print_head(const struct digest *head, const struct shelf *shelf, size_t place,
                         bool as_json);
