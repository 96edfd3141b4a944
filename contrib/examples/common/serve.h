/*
 * What the example servers share. They speak MCP over stdio, to clients that shake hands with
 * `initialize` and to those of 2026, which do not.
 */
#pragma once

#include "common/error.h"
#include "common/json/writer.h"

struct tool {
    const char *name;
    const char *description;
    const char *schema;      /* JSON. */
    const char *annotations; /* JSON. */

    /* Writes the members of its answer. */
    bool (*run)(void *context, const struct json *arguments, struct json_writer *body,
                struct error *err);
};

struct server {
    const char *name;
    const struct tool *tools;
    size_t tool_count;
    void *context;
};

/* Answers until stdin ends. Returns the exit status. */
int serve(const struct server *server);
