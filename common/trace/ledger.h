/*
 * A trace folder's ledger: a chain of lines that says which traces it must hold. This is the side
 * that appends, and never reads more than the file's tail. docs/trace-format.md defines it.
 */
#pragma once

#include "common/buffer.h"
#include "common/digest.h"

#define LEDGER_FORMAT 1
#define LEDGER_STEM "bellglass-ledger"
#define LEDGER_NAME LEDGER_STEM ".jsonl"
#define LEDGER_MARK_SUFFIX ".open"
#define LEDGER_MARKS_NAME LEDGER_STEM LEDGER_MARK_SUFFIX

/* What the next writer puts after a line that a crash left unfinished. */
#define LEDGER_TORN "#torn"

enum ledger_type {
    LEDGER_START,
    LEDGER_OPEN,
    LEDGER_DISCARD,
    LEDGER_CLOSE,
    LEDGER_RECOVER,
    LEDGER_PRUNE,
    LEDGER_TYPES,
};

/* A finished trace, as a `close` or a `recover` states it. */
struct ledger_seal {
    struct digest digest;
    int64_t bytes;
    int64_t first; /* The earliest and the latest wall time of its records. */
    int64_t last;
    bool is_signed;
};

struct ledger_entry {
    enum ledger_type type;
    const char *trace; /* The file's name in the folder. */
    const char *id;
    struct ledger_seal seal;
    const char *reason; /* Of a pruning. */
};

/* A zeroed one stands for a folder without a ledger. Every function accepts it, and does nothing.
 */
struct ledger {
    char *folder;
    char *path;
    int fd;
    int marks; /* The folder that has an empty file for each open trace. */
    uid_t uid;
};

/* Nothing is opened by name after this, but in ledger_mark. */
bool ledger_open(struct ledger *ledger, const char *folder, bool create, struct error *err);
void ledger_free(struct ledger *ledger);

bool ledger_append(const struct ledger *ledger, const struct ledger_entry *entry,
                   struct error *err);
bool ledger_sync(const struct ledger *ledger, struct error *err);

/* Marks spare a start from looking through the whole folder for what a crash has left. */
bool ledger_mark(const struct ledger *ledger, const char *trace, struct error *err);
void ledger_unmark(const struct ledger *ledger, const char *trace);

const char *ledger_type_name(enum ledger_type type);

/* Takes the hash off a line without its line feed. False if it does not end as an entry does. */
bool ledger_split_line(struct span line, struct span *covered, struct digest *hash);

/* Takes F_RDLCK or F_WRLCK, waiting for a bounded time; or releases with F_UNLCK. Sets errno. */
bool ledger_lock(int fd, short type);
