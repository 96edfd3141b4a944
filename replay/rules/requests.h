/* The requests that the server is at work on, and what their arguments asked for. */
#pragma once

#include "common/json/value.h"
#include "replay/calls/docket.h"

/* Only so many of the newest open requests can answer for an effect. */
#define REQUESTS_CONSULTED ((size_t)32)

/* A tool or a key is known by so much of its name. */
#define REQUEST_NAME_BYTES ((size_t)256)

struct request {
    int64_t seq;
    bool is_call;       /* Otherwise it reads a resource or a prompt, and has no tool. */
    struct buffer text; /* The tool; then a key and a string, each with a NUL, for each string. */
    size_t tool_size;
    bool opened_decoy; /* Its arguments named a decoy, which the server then opened. */
    int64_t spliced;   /* The record in which a shell got an argument inside a script, or 0. */

    /* The first refused host that the tool's definition does not account for, and its record. */
    struct buffer dialled;
    int64_t dialled_in;

    struct request *next_spare;
};

/* A zeroed one is ready for use. */
struct requests {
    struct docket open;
    struct request *spare; /* Those that are closed, to be used again. */
    size_t bytes;
    struct buffer recent; /* The text of those that ended last. */
    struct buffer scratch;
};

struct argument {
    struct request *request;
    struct span key; /* The last one before the string. */
    struct span value;
    size_t passed; /* Requests, from the newest. */
    size_t offset;
};

void requests_open(struct requests *requests, int64_t seq, bool is_call, const struct json *params);
void requests_close(struct requests *requests, int64_t seq);

/* These may give NULL. A request stays where it is until it is closed. */
struct request *requests_find(struct requests *requests, int64_t seq);
struct request *requests_newest(struct requests *requests);

struct span request_tool(const struct request *request);

/* Goes through the string arguments of the open requests. Start with a zeroed one. */
bool requests_next_argument(struct requests *requests, struct argument *argument);

/* Whether an open request or a recent one holds the text; an open one in any letter case. */
bool requests_mention(struct requests *requests, struct span text);

/* The open request whose arguments name this path or a folder above it, or NULL. */
struct request *requests_naming(struct requests *requests, struct span path, const char *workspace);

/* Takes the next word off a command line or a sentence. False if there is none. */
bool request_word_next(struct span *text, struct span *word);

/* Whether one of those words, or its last part as a path, is `name`. */
bool request_words_have(struct span text, struct span name);

void requests_free(struct requests *requests);
