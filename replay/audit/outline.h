/* An audit's result on its way to stdout. */
#pragma once

#include "replay/audit/campaign.h"
#include "replay/claims/claims.h"
#include "replay/score/score.h"

struct outline {
    const struct campaign *campaign;
    const struct claim_table *claims;
    const struct score *score;
    const char *id;
    const char *folder;
    const char *report; /* May be NULL. */
};

void outline_print_text(const struct outline *outline);
void outline_print_json(const struct outline *outline);
