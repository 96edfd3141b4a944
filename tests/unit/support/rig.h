/* A model's client with a request and its answer. It notes its pauses, and takes none. */
#pragma once

#include "replay/model/client.h"
#include "tests/unit/support/provider.h"
#include "tests/unit/support/test.h"

#define RIG_KEY "dummy-key-0123456789"

struct rig {
    struct provider provider;
    struct model model;
    struct model_client client;
    struct model_request request;
    struct model_answer answer;
    struct document given;
    struct error err;
};

extern int64_t rig_pauses[16];
extern size_t rig_pause_count;

void rig_open(struct rig *rig, const char *word);

/* Opens it for a model that is this shell script. `more` adds members to its JSON. */
void rig_run(struct rig *rig, const char *script, const char *more);

void rig_free(struct rig *rig);

bool rig_ask(struct rig *rig);

void rig_offer_tools(struct rig *rig);
