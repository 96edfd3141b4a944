/* Plain text as a row of words, some of which may differ from one trial to the next. */
#pragma once

#include "common/buffer.h"

/* Takes a word, a run of white space or a punctuation mark off `rest`. Empty at the end. */
struct span words_next(struct span *rest);
size_t words_count(struct span text);

/* Which words of a text vary. A zeroed one says that none do. */
struct wording {
    struct buffer loose; /* A flag for each word from the start, as far as any is set. */

    /* Where their number varies, only so many at each end count. */
    bool open;
    size_t head;
    size_t tail;
};

bool wording_is_loose(const struct wording *wording, size_t index, size_t count);

/* Lets the words vary that overlap the parts, which lie within `text` and are in order. */
void wording_loosen(struct wording *wording, struct span text, const struct span *parts,
                    size_t part_count);

/* Lets vary whatever tells two texts apart. */
void wording_learn(struct wording *wording, struct span first, struct span second);

bool wording_agrees(const struct wording *wording, struct span first, struct span second);

/* Whether a word with a letter or a digit is left that does not vary. */
bool wording_has_substance(const struct wording *wording, struct span text);
