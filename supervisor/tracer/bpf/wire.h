/* What the BPF program and the supervisor share: the program's orders, and its reports. */
#pragma once

#include <linux/types.h>

#define WIRE_RING_SIZE (16 << 20)
#define WIRE_CALLS 512
#define WIRE_PATH_MAX 4096
#define WIRE_FOLDER_MAX 65536

enum wire_duty {
    WIRE_IGNORE,
    WIRE_CAPTURE,
    WIRE_RESULT_ONLY, /* The supervisor has captured the call itself. */
};

/* A row of calls_judged. Arguments are numbered from 1, so that 0 means none. */
struct wire_row {
    __u8 duty;
    __u8 target_folder;
    __u8 target_path;
    __u8 source_folder;
    __u8 source_path;
    __u8 link_text;
    __u8 open_flags;
    __u8 address;
    __u8 message;
    __u8 sends;
    __u8 probes;
};

/* The one value of the map `orders`, which the supervisor has mapped. */
struct wire_orders {
    __u64 namespace_device; /* The sandbox's PID namespace. Until it is set, nothing matches. */
    __u64 namespace_inode;
    struct wire_row rows[WIRE_CALLS]; /* By syscall number. */
    __u64 lost;                       /* Calls for which the ring had no room. */
};

enum wire_flag {
    WIRE_BEGINS = 1 << 0,   /* A call's first report. A deep path takes several. */
    WIRE_COMPLETE = 1 << 1, /* The last one before it runs. */
    WIRE_RETURNED = 1 << 2, /* `result` is set. It has items if memory was unread before. */
    WIRE_MEMORY_UNREAD = 1 << 3,
    WIRE_FOLDER_UNREAD = 1 << 4,
};

/* A report is this head, and then items. */
struct wire_head {
    __u64 at;
    __s64 result;
    __u32 pid;
    __u32 open_flags;
    __u32 number;
    __u32 flags;
};

enum wire_field {
    WIRE_TARGET_TEXT,
    WIRE_SOURCE_TEXT,
    WIRE_ADDRESS,
    WIRE_NAME,          /* One on the way up from a file to the root. */
    WIRE_TARGET_FOLDER, /* The names so far were its path. One byte says that it was deleted. */
    WIRE_SOURCE_FOLDER,
    WIRE_NO_FOLDER, /* They did not reach the root. */
};

/* Its bytes follow, and the next item follows them without padding. */
struct wire_item {
    __u16 field;
    __u16 size;
};
