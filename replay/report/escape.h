/* A stranger's text in each kind of markup. Unseen characters are spelled out, as for a terminal.
 */
#pragma once

#include "common/buffer.h"

/* For HTML and XML, in an element or in a quoted attribute. */
void escape_markup(struct buffer *out, struct span text);

/* For an HTML element, with a <mark> around each character that is spelled out. */
void escape_html_marked(struct buffer *out, struct span text);

/* JSON text, for the inside of a <script>. */
void escape_script_json(struct buffer *out, struct span json);

/* For a few words in a line of Markdown. A forge may still make a link of an address. */
void escape_markdown(struct buffer *out, struct span text);

/* As code, where nothing is a link or a mention: a span, or for whole lines a block in a list. */
void escape_markdown_code(struct buffer *out, struct span text);

/* As a relative URI. */
void escape_uri_path(struct buffer *out, struct span path);
