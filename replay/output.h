/* Results on their way to stdout, and warnings. `main` checks once that results were written. */
#pragma once

#include "common/cli/command.h"
#include "common/json/writer.h"

enum tone {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_DOUBT,
    TONE_BAD,
    TONE_FAINT,
    TONE_STRONG,
};

/* Appends our own words, in colour where stdout is a terminal that wants it. */
void output_append_toned(struct buffer *out, enum tone tone, const char *words);

void output_append_spaces(struct buffer *out, size_t count);

/* Appends a JSON string's text or another value's source, safely and cut after `limit` bytes. */
void output_append_value(struct buffer *out, const struct json *value, size_t limit);

/* The same for a short value, padded to `width` and followed by a gap. */
void output_append_column(struct buffer *out, const struct json *value, size_t width);

/* Appends a JSON list of words as a command line, safely and cut after about `limit` bytes. */
void output_append_command(struct buffer *out, const struct json *words, size_t limit);

/* Appends each line of a stranger's text, safely and after `indent`. */
void output_append_indented(struct buffer *out, const char *indent, struct span text);

/* Appends JSON text, with \u in place of each character that could act on a terminal or hide. */
void output_escape_json(struct buffer *out, struct span json);

/* Prints text that is already safe, and empties the buffer. */
void output_text(struct buffer *text);

/* Prints what the writer holds so far, so that a long line is never in memory whole. */
void output_json_part(struct json_writer *writer);

/* Prints what the writer holds as one line of JSON, and readies it for the next. */
void output_json(struct json_writer *writer);

/* Prints a line on stderr, after the program's name. Whatever it is made of is shown safely. */
PRINTF_LIKE(1) void output_warn(const char *format, ...);
