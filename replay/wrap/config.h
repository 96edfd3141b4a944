/* A client's config file, and the entries in it that name servers. */
#pragma once

#include "replay/policy/editor.h"

/* Claude Code keeps its history in the same file. */
#define CLIENT_CONFIG_BYTES_MAX (256 * MIB)
#define CLIENT_ENTRIES_MAX ((size_t)2000)

/* Stands for wherever a client starts its servers, which no policy can grant. */
#define CLIENT_FOLDER "its client's folder"

struct entry {
    char *name;
    char *place;   /* A JSON Pointer, which tells it from every other. */
    char *project; /* The one folder that it is for, or NULL. */
    const struct json *object;

    /* Where its command is bellglass. Only what `wrap` wrote has the last three. */
    bool is_bellglass;
    char *policy;
    const struct json *command; /* The server's, which follows `--`. */
    char *added;                /* What `wrap` added to it, such as "args,env,PATH". */
    bool grants_folder;         /* It grants whichever one the client starts it in. */
};

struct client_config {
    char *path; /* Absolute. Its last part may be a link. */
    struct buffer bytes;
    struct editor editor;
    struct entry *entries;
    size_t count;
};

/* Both fill a zeroed one. Call client_config_free whether or not they work. */
bool client_config_load(struct client_config *config, const char *path, struct error *err);
bool client_config_parse(struct client_config *config, const char *path, struct span bytes,
                         struct error *err);
void client_config_free(struct client_config *config);

const struct entry *client_config_find(const struct client_config *config, const char *place);

/* Refuses a name that no entry has. */
bool client_config_check_names(const struct client_config *config, const struct list *names,
                               struct error *err);

/* The interfaceId of its policy: its name, and a digest of where it stands. The caller's. */
char *entry_id(const struct client_config *config, const struct entry *entry);
