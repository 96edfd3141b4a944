/* How one kind of provider spells a request and a reply. None of it does I/O. */
#pragma once

#include "replay/model/client.h"

/* A request's body as it is written. */
struct dialect_wording {
    const struct model *model;
    const struct model_request *request;
    const struct list *tool_names; /* What to call each of the request's tools. */
    struct json_writer *writer;
};

struct dialect {
    const char *name;
    const char *url; /* The vendor's own. */
    const char *key_variable;
    const char *path;
    const char *version_path; /* Goes before `path`, unless the URL ends with it. */
    const char *key_header;
    const char *key_prefix;
    const char *header; /* Sent with every request. May be NULL. */

    /* Writes the members of the body. */
    void (*write)(const struct dialect_wording *wording);

    /* False where the body is no answer. */
    bool (*read)(const struct json *body, struct model_answer *answer);
};

extern const struct dialect openai_dialect, anthropic_dialect, command_dialect;

/* Writes the whole body. A member of the model's settings replaces ours, and null removes it. */
void dialect_write_body(const struct model *model, const struct model_request *request,
                        struct buffer *out);

/* Reads a body, and gives the tools their own names back. */
bool dialect_read_body(const struct model *model, const struct model_request *request,
                       const struct json *body, struct model_answer *answer);

/* The URL to post to, for the caller to free. */
char *dialect_endpoint(const struct model *model);

/* Whether a refusal's body says that the account has no money or allowance left. */
bool dialect_says_spent(const struct json *body);
