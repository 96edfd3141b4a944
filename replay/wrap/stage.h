/* How a client would start an entry's server: its words and variables, expanded, and its folder. */
#pragma once

#include "replay/wrap/config.h"

struct word {
    char *name;    /* Of a variable; NULL for a word of the command. */
    char *written; /* With the references that the client expands. */
    char *value;
    bool follows_project; /* It starts with whichever project the client has open. */
    bool is_guessed;      /* A reference in it has no value here. */
    bool is_password;     /* The client asks for it as one. */
};

struct stage {
    struct word *words; /* The command, and then the variables. */
    size_t count;
    size_t command_count;
    struct list flags; /* Of a wrapped entry: those of `run` that grant paths. */
    char *variable_file;
    char *folder;
    bool folder_is_fixed; /* Otherwise it stands in for wherever the client is. */
};

/* Fills a zeroed one. `spare` is the folder to use where the current one is unfit to show. */
bool stage_read(struct stage *stage, const struct client_config *config, const struct entry *entry,
                const char *spare, struct error *err);
void stage_free(struct stage *stage);

const struct word *stage_variable(const struct stage *stage, const char *name);

/* Adds `--` and the command. */
void stage_add_command(const struct stage *stage, struct list *arguments);

/* A PATH under which the command is found as it is here; NULL if the usual folders do. */
char *stage_search_path(const struct stage *stage);

/* This process's own folder and variables, while it has the stage's for a child to inherit. */
struct stage_visit {
    char **environment; /* NULL until it has entered. */
    struct list variables;
    int folder;
};

bool stage_enter(const struct stage *stage, struct stage_visit *visit, struct error *err);
void stage_leave(struct stage_visit *visit);
