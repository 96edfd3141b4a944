/* A trace folder with a ledger, at test_path("f"), filled by the real writer. */
#pragma once

#include "replay/command/commands.h"
#include "tests/unit/support/sample.h"

/* commands.h has some of these as weak, which would leave them out of the tests. */
#define FOLDER test_path("f")
#define FOLDER_LEDGER test_path("f/bellglass-ledger.jsonl")

/* Like sample_start. Gives the path, valid until the test ends. Notices go to folder_notices. */
struct trace_writer *folder_start(const char *header, const char **path);
const char *folder_notices(void);

/* A closed trace with one call of this tool. */
const char *folder_add(const char *tool);

/* A trace whose writer died with a call of `last_words` in its journal alone. */
const char *folder_add_crashed(void);

/* Appends to the journal of a trace whose writer is gone. */
void folder_fill_journal(const char *trace, const char *records);

/* A file's bytes with a NUL after them, valid until the test ends. */
struct span folder_bytes(const char *path);
void folder_append(const char *path, const char *text);
