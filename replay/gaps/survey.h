/* What the oracles of an evaluation notice, found by altering the answers of a clean trial. */
#pragma once

#include "replay/gaps/gaps.h"
#include "replay/gaps/nature.h"

#define PLACE_NONE SIZE_MAX

/* A steady field of a tool's answers. Each flag is set if it holds in any one call. */
struct place {
    char *field; /* With `*` for any element. */
    size_t parent;
    enum json_type type;
    bool is_element;
    bool is_flag; /* It only says that the call worked. */
    bool read;

    /* The first call that has it. A list is given where it first has records. */
    const struct subject *call;
    char *pointer;
    bool adrift; /* It lies in a list without an order, and the pointer leads to that list. */

    /* For a list. */
    bool has_records;
    bool records_steady;
    bool records_read;
    bool complete; /* A dropped record is noticed. */
};

struct tool_survey {
    const struct listed_tool *listed;
    char *server; /* Its interfaceId where the registry has several, or NULL. */
    enum nature nature;
    bool called; /* With arguments that fit its schema, or with success. */
    bool succeeded;
    bool outcome_read;
    const struct subject *malformed; /* A call with arguments that do not fit. */
    bool refusal_shown;
    const struct subject *write; /* Its last call that changed the state. */
    bool read_back;
    struct place *places;
    size_t place_count;
};

/* A text or number in an answer, outside any list. */
struct datum {
    const struct subject *call;
    size_t tool; /* The same for all of one tool's name. */
    const struct json *key;
    const struct json *value;
    char *pointer;
    bool varies;
    bool checked; /* Another value there is noticed. */
};

struct data {
    struct datum *items;
    size_t count;
    struct numbering tools;
};

struct survey {
    const struct gap_evidence *evidence;
    struct tool_survey *tools; /* As the first clean trial lists them. */
    size_t tool_count;
    const struct json **entries; /* For each trace, where the registry has several servers. */
    struct data data;
    bool incomplete;
};

void survey_make(struct survey *survey, const struct gap_evidence *evidence);
void survey_free(struct survey *survey);

static inline const struct json *tool_schema(const struct tool_survey *tool)
{
    return json_member(tool->listed->definition, "inputSchema");
}

/* Adds those of a successful call. False where some are left out, because there are too many. */
bool data_collect(struct data *data, const struct subject *call, const struct varying *varying);

/* Whether two tools report the same value under one name, in each of the trials. */
bool data_agree(const struct datum *a, const struct datum *b, const struct transcript *trials,
                size_t count);

void data_free(struct data *data);
