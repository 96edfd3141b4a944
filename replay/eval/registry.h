/* An evaluation's policies: its `registry` and its `build`. */
#pragma once

#include "replay/eval/setup.h"

/* Reads them, and checks each step of the plan against them. What is wrong becomes defects. */
void registry_read(struct setup *setup);

/* The index-th of them all, the build's last; NULL after that. */
struct policy *registry_policy(struct setup *setup, size_t index);
