/* The runs and scores below a folder. */
#pragma once

#include "common/list.h"

/* Adds their paths, in the order of their names. What cannot be read is passed over. */
void results_find(const char *folder, struct list *runs, struct list *scores);

/* The run that a trace belongs to, for the caller to free; or NULL. */
char *results_run_of(const char *trace);

/* These print one line each, for people or as JSON. */
void results_print_run(const char *path, bool as_json);
void results_print_score(const char *path, bool as_json);
