/* A run's manifest, to and from JSON. docs/evaluating.md is its definition. */
#pragma once

#include "common/json/writer.h"
#include "replay/run/run.h"

#define MANIFEST_SIZE_MAX (256 * MIB)

void manifest_write(const struct run *run, struct buffer *out);

/* The text is a stranger's. Call run_free whether or not this works. */
bool manifest_read(struct run *run, struct span text, struct error *err);

/* One trial alone, as it travels from the process that made it. */
void manifest_put_trial(struct json_writer *writer, const struct trial *trial);
bool manifest_read_trial(struct trial *trial, const struct json *source);

/* NULL where the run has no such file. */
const struct run_file *manifest_file(const struct run *run, const char *name);

/* Gives each trace its file's digest. False if one is not among the files, or is named twice. */
bool manifest_link_traces(struct run *run);
