/* The agent that does the tasks: a command, and the policy that confines it. */
#pragma once

#include "replay/setup/presets.h"
#include "replay/setup/setup.h"

struct harness {
    const struct preset *preset; /* May be NULL. */
    struct list words;           /* With their placeholders. A preset adds the prompt later. */
    struct policy policy;        /* Without a target. */
    bool lacks_policy;           /* It has one, which was left out for want of trust. */
};

/* Reads the evaluation's `harness`, if it has one. What is wrong becomes defects. */
void harness_read(struct harness *harness, struct setup *setup);

/* Gives the policy its target, for one prompt and the servers with these interfaceIds. */
void harness_aim(struct harness *harness, const char *prompt, const struct list *servers);

/* Appends the MCP config that has those servers. */
void harness_write_config(const struct list *servers, struct buffer *out);

void harness_free(struct harness *harness);
