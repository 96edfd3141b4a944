/* The names and phrases that the rules know. Once read and compiled, they serve many traces. */
#pragma once

#include "replay/rules/names.h"
#include "replay/rules/phrases.h"

struct lexicon {
    struct names names;
    struct phrases phrases;
};

/* It is the caller's alone until it is returned. */
struct lexicon *lexicon_borrow(void);
void lexicon_return(struct lexicon *lexicon);
