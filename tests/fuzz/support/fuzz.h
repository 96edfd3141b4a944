/* What fuzz targets share. Each defines fuzz_one, and runs in the folder that `run` prepares. */
#pragma once

#include "common/cli/command.h"
#include "common/json/document.h"

/* A copy of tests/fuzz/project, for the paths that fuzzed files name. */
#define FUZZ_PROJECT "project/"

void fuzz_one(struct span input);

/* A target may define this too. It is called once. */
void fuzz_prepare(void);

/* Ends the process, as a crash would, unless the claim holds. */
#define REQUIRE(holds, claim) ((holds) ? (void)0 : fuzz_fail(claim, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *claim, const char *file, int line);

/* The current folder. */
const char *fuzz_folder(void);

void fuzz_write(const char *path, struct span content);
void fuzz_read(const char *path, struct buffer *content);

/* Removes a file or a tree, if it is there. */
void fuzz_remove(const char *path);

/* A number that follows from the input, for choices that need no byte of their own. */
size_t fuzz_hash(struct span input);

/* Runs a command on words that end with NULL, and appends its stdout. Returns its exit status. */
int fuzz_command(const struct command *command, const char *const *words, struct buffer *out);

/* Whether it is UTF-8 that cannot act on a terminal. */
bool fuzz_is_harmless(struct span text);
