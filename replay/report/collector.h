/* Sends a report's spans to an OpenTelemetry collector, as OTLP/HTTP with JSON. */
#pragma once

#include "replay/http/http.h"
#include "replay/report/report.h"

/* A zeroed one is empty. */
struct collector {
    char *url;
    struct list headers;
    struct http_client client;
    size_t sent; /* Spans that it has accepted. */
};

/* Checks the address and the headers that the environment gives. It contacts nobody. */
bool collector_open(struct collector *collector, const char *endpoint, struct error *err);

bool collector_send(struct collector *collector, const struct report *report, struct error *err);
void collector_free(struct collector *collector);
