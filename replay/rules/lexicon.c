#include "replay/rules/lexicon.h"

#include "common/memory.h"
#include "common/spares.h"

static struct spares spare_lexicons;

struct lexicon *lexicon_borrow(void)
{
    struct lexicon *lexicon = spares_take(&spare_lexicons);
    if (lexicon)
        return lexicon;
    lexicon = memory_new(1, sizeof(*lexicon));
    phrases_load(&lexicon->phrases);
    return lexicon;
}

void lexicon_return(struct lexicon *lexicon)
{
    if (spares_keep(&spare_lexicons, lexicon))
        return;
    names_free(&lexicon->names);
    phrases_free(&lexicon->phrases);
    free(lexicon);
}
