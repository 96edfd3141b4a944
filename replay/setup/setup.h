/* The part of an evaluation that says how to make traces, checked against the project. */
#pragma once

#include "common/policy/policy.h"
#include "replay/oracle/evaluation.h"
#include "replay/source/source.h"

#define SERVERS_MAX ((size_t)64)
#define TRIALS_MAX 1000
#define MUTANTS_MAX 10000

struct registry_entry {
    const struct json *source;
    const char *id;
    struct policy policy;
};

struct mutant {
    char *id;
    char *file; /* From the root, and free of links. */
    size_t line;
    size_t offset;
    size_t length;
    struct buffer replacement;
    struct digest original; /* Of the file that the offset was found in. */
    char *diff;
};

struct mutants {
    struct mutant *items;
    size_t count;
};

/* Paths are absolute and free of links. */
struct setup {
    /* Set these two, and zero the rest. */
    bool trusted;
    const char *home; /* Where runs/ and the history are; NULL for the evaluation's folder. */

    struct evaluation evaluation;
    struct buffer text; /* The file's own bytes. */
    char *file;
    char *folder;
    char *root;
    struct registry_entry *servers;
    size_t server_count;
    struct policy build; /* It has no target where there is no build. */
    struct mutants declared;
    struct list mutable_files; /* What `mutate` matches, from the root. */
    int64_t trials;
    int64_t seed;
    int64_t max_mutants;
    bool has_requirements;
    struct buffer requirements;
    struct study *study; /* What `lift` runs. */
    struct list notices; /* What takes no effect, or may surprise. */
};

/* `place` is a folder with evaluation.json, or the file. It runs nothing, and lists all defects. */
bool setup_load(struct setup *setup, const char *place, struct defects *defects, struct error *err);

/* An evaluation can be sound and still be only for scoring. Then this says what it lacks. */
bool setup_check_runnable(struct setup *setup, struct error *err);

/* A member that is a whole number within bounds; otherwise `usual`, with a defect if it is there.
 */
int64_t setup_read_count(struct setup *setup, const struct json *object, const char *name,
                         int64_t usual, int64_t min, int64_t max);

/* The index of the server that a step is for; `server_count` where there is not exactly one. */
size_t setup_server_of(const struct setup *setup, const struct step *step);

/* Prints the notices so far on stderr, and forgets them. */
void setup_tell(struct setup *setup);

void setup_free(struct setup *setup);
