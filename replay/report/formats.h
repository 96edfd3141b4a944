/* The writers in the table of formats. */
#pragma once

#include "replay/report/report.h"

bool html_write(const struct report *report, struct sink *sink, struct error *err);
bool sarif_write(const struct report *report, struct sink *sink, struct error *err);
bool junit_write(const struct report *report, struct sink *sink, struct error *err);
bool markdown_write(const struct report *report, struct sink *sink, struct error *err);
bool otlp_write(const struct report *report, struct sink *sink, struct error *err);

/* For other pages: the style that they share, and the hash by which a page's policy admits text. */
const char *html_style(void);
void html_put_hash(struct json_writer *writer, const char *key, const char *text);
