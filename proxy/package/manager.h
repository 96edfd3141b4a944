/* What package.c needs of a package manager, and what it offers one. */
#pragma once

#include "proxy/package/package.h"

/* What a runner's command line asks for. */
struct order {
    const char *project; /* The folder that the runner would start in. May be NULL. */
    struct list specs;   /* The first is the package that runs. */
    struct list options; /* For the manager's installer. */
    char *command;       /* NULL for the package's own. */
    char *registry;      /* A URL. */
    char *const *arguments;
};

struct fetch {
    const struct policy *policy;
    const struct order *order;
    struct package_options options;
    const char *folder; /* The sandbox's HOME, and from then on the package's folder. */
    struct list flags;  /* Of `exec`, for each step. */
};

struct manager {
    const char *name;
    const char *programs; /* The folder of a package's programs, inside its own. */

    /* `words` follow the runner's name. It also settles the registry. */
    bool (*read_order)(char *const *words, struct order *order, struct error *err);

    /* Optional. The program if the project has the package installed, for the caller to free. */
    char *(*find_local)(const struct order *order);

    /* Sets name, version, integrity and, as a bare name, the program. */
    bool (*install)(struct fetch *fetch, struct package *package, struct error *err);
};

extern const struct manager npm_manager;
extern const struct manager uv_manager;

/* The value of `--name VALUE` or `--name=VALUE`, moving the cursor past it; or NULL. */
const char *order_option(char *const **cursor, const char *name, const char *short_name);
bool order_refuse(const char *what, const char *word, struct error *err);
void order_free(struct order *order);

/* fetch.c */
bool fetch_allow_url(struct fetch *fetch, const char *url, struct error *err);
void fetch_set(struct fetch *fetch, const char *variable);
/* Passes on a variable that names certificates, with the right to read them. */
void fetch_lend_certificates(struct fetch *fetch, const char *variable, const char *path);
/* The manager's program beside the runner that the user named, for the caller to free. */
char *fetch_tool(const struct fetch *fetch, const char *name);
/* Runs one step in a recorded sandbox: the words, which end with NULL, and then `more`. */
bool fetch_step(const struct fetch *fetch, const char *const *words, const struct list *more,
                struct error *err);
bool fetch_write(const struct fetch *fetch, const char *name, struct span text, struct error *err);
/* Reads a file that a step has written. */
bool fetch_read(const struct fetch *fetch, const char *name, struct buffer *text,
                struct error *err);

/* Takes the next line that is `key = value` or a `[heading]`, which is a key with no value. */
bool fetch_next_setting(struct span *rest, struct span *key, struct span *value);
/* Reads a file of the user's. One that is missing or unreadable is empty. */
void fetch_read_settings(const char *file, struct buffer *text);
/* The last value of `key = value` in an INI or TOML file of the user's, for the caller to free. */
char *fetch_setting(const char *file, const char *key);
/* The first of these variables that is set and not empty. The names end with NULL. */
const char *fetch_variable(const char *const *names);
