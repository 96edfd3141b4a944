/* The writers in the table of formats. */
#pragma once

#include "replay/report/report.h"

bool html_write(const struct report *report, struct sink *sink, struct error *err);
bool sarif_write(const struct report *report, struct sink *sink, struct error *err);
bool junit_write(const struct report *report, struct sink *sink, struct error *err);
bool markdown_write(const struct report *report, struct sink *sink, struct error *err);
bool otlp_write(const struct report *report, struct sink *sink, struct error *err);
