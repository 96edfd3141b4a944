/* Which model to ask and within what bounds, as a file or a command line names it. */
#pragma once

#include "common/json/config.h"
#include "common/json/document.h"

#define MODEL_CONCURRENCY_MAX 32

struct model {
    const struct dialect *dialect; /* NULL in a zeroed one, which names no model. */
    char *name;                    /* As the provider knows it. May be NULL for a command. */
    char *url;                     /* NULL for the vendor's own. */
    char *key_variable;            /* The variable that holds the key, or NULL for no key. */
    struct list command;
    char *folder;             /* Where the command runs. NULL for the current folder. */
    struct document settings; /* An object, added to each request. May be empty. */

    int64_t max_tokens;
    int64_t timeout_ms; /* For one attempt. */
    int64_t retries;
    int64_t max_calls; /* Attempts in the life of a client. */
    int64_t concurrency;
};

/*
 * Reads an object, or a string in the short form. `more_keys` are the caller's own, and end with
 * NULL; it may be NULL. False where it noted a defect.
 */
bool model_read(struct model *model, struct config *config, const struct json *value,
                const char *const *more_keys);

/* Reads a command line's word: API:NAME[@URL[#VARIABLE]], command:WORDS, {JSON} or FILE.json. */
bool model_parse(struct model *model, const char *word, struct error *err);

/* For people and reports, such as "openai:gpt-5". It never has the URL. The caller frees it. */
char *model_label(const struct model *model);

/* Writes an object of all that shapes an answer: no key, and no bound but the tokens. */
void model_put_identity(const struct model *model, struct json_writer *writer, const char *key);

void model_free(struct model *model);
