/* What is known of particular commands: runtimes, servers, and those that no sandbox can hold. */
#pragma once

#include "replay/wrap/stage.h"

/* A server that needs what its entry does not say. */
struct known_server {
    const char *patterns[5];   /* For a word of its command. */
    bool commits;              /* It needs the .git of its folders. */
    const char *data_variable; /* Without it, it keeps its data beside its own code. */
    const char *data_file;
    const char *data_in_home; /* A glob for where npx has kept that. */
};

/* NULL for any other. It goes by the command, since a server's own word must earn it nothing. */
const struct known_server *known_server_of(const struct stage *stage);

/* The index of the script or package that a runtime is given; or 0. */
size_t known_code_index(const struct stage *stage);

/* Why the sandbox cannot hold this entry's server, or NULL. */
const char *known_obstacle(const struct entry *entry);
