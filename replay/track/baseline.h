/* A baseline: a standing that is kept in a folder, usually baseline/ beside evaluation.json. */
#pragma once

#include "replay/track/standing.h"

#define BASELINE_FOLDER "baseline"
#define BASELINE_FILE "baseline.json"

/* The folder of the evaluation that made a score's one run, for the caller to free; or NULL. */
char *baseline_home(const struct score *score);

/* `place` is the folder or its file. */
bool baseline_exists(const char *place);
bool baseline_load(struct document *standing, const char *place, struct error *err);
bool baseline_save(const struct document *standing, const char *folder, struct error *err);
