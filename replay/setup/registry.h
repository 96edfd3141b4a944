/* An evaluation's policies: its `registry` and its `build`. */
#pragma once

#include "replay/setup/setup.h"

/* Reads them, and checks each step of the plan against them. What is wrong becomes defects. */
void registry_read(struct setup *setup);

/* The index-th of them all, the build's last; NULL after that. */
struct policy *registry_policy(struct setup *setup, size_t index);

/* The index of the server with this interfaceId; `server_count` where there is none. */
size_t registry_find(const struct setup *setup, const char *id);

/* Notes the defect that there is none. */
void registry_refuse_id(struct setup *setup, const struct json *at, const char *id);

/* Reads a command that runs in the root, as a line, a list of words or a policy. */
void registry_read_command(struct setup *setup, struct policy *policy, const struct json *source,
                           const char *what);
