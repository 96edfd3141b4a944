/* Text for people: making a stranger's bytes safe to show, and guessing what a typo meant. */
#pragma once

#include "common/buffer.h"

/* Controls, and Unicode's default-ignorable characters except U+FE0F, which many emoji have. */
bool text_is_unseen(uint32_t point);

/*
 * Appends text that cannot act on a terminal. Controls, invisible and direction-changing
 * characters and invalid bytes are spelled out as \n, \x1b or \u{202e}.
 */
void text_append_safe(struct buffer *out, struct span text);

/* The same, but line ends and tabs stay as they are. */
void text_append_safe_lines(struct buffer *out, struct span text);

/* Like text_append_safe, cut with an ellipsis after `limit` bytes of the text. */
void text_append_brief(struct buffer *out, struct span text, size_t limit);

/* Appends one word that is safe to show and to paste into a shell. */
void text_append_shell_word(struct buffer *out, struct span word);

/* "s" unless the count is one. */
const char *text_plural(size_t count);

/* Finds the known word nearest to a typed one. Offer each candidate, then read `best`. */
struct suggestion {
    struct span typed;
    const char *best; /* NULL where nothing is near. */
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);
