/* A trace's calls as OTLP/JSON spans, under OpenTelemetry's conventions for MCP. */
#pragma once

#include "replay/report/exhibit.h"

/* Opens an element of `resourceSpans`, as far as the inside of its `spans`; and closes that. */
void spans_open_resource(struct json_writer *writer, const struct exhibit *exhibit);
void spans_close_resource(struct json_writer *writer);

/* Hands `take` the JSON of each span. Without content, no argument, answer or target is in it. */
bool spans_make(const struct exhibit *exhibit, bool with_content,
                void (*take)(void *context, struct span json), void *context, struct error *err);
