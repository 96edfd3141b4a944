/* Scores a trace, with mutants of its answers. Nothing is stored, and no judge is asked. */
#pragma once

#include "replay/score/card.h"

static inline void scored_make(struct card *card, const char *path,
                               const struct evaluation *evaluation)
{
    struct scoring scoring = { .evaluation = evaluation,
                               .fail_on = SEVERITY_HIGH,
                               .mutates = true,
                               .max_mutants = 16,
                               .transient = true };
    card_identify(card, path);
    if (!card->problem)
        card_make(card, &scoring);
}
