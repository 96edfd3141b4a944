/* Reports the folder that a relative path starts at, by climbing from it to the root. */
#pragma once

#include "supervisor/tracer/bpf/draft.h"

#include <bpf/bpf_core_read.h>

#define AT_FDCWD (-100)
#define NAME_ROOM 256

/* Three nested loops of this length climb WIRE_FOLDER_MAX / 2 names. */
#define CLIMB_STEPS 32

/* The verifier checks a global function once, and not again for each turn of its caller's loop. */
#define CHECKED_ONCE __attribute__((noinline))

enum climb {
    CLIMB_GOES_ON,
    CLIMB_AT_ROOT,
    CLIMB_FAILED,
};

static __always_inline struct mount *mount_of(struct vfsmount *inner)
{
    return (struct mount *)((char *)inner
                            - __builtin_preserve_field_info(((struct mount *)0)->mnt,
                                                            BPF_FIELD_BYTE_OFFSET));
}

int climb_once(void);
int climb_some(void);
int climb_far(void);
int put_folder(int fd, enum wire_field field);

CHECKED_ONCE int climb_once(void)
{
    struct draft *draft = draft_of(STAGE_ENTRY);
    if (!draft || draft->dropped || draft->climbed > WIRE_FOLDER_MAX)
        return CLIMB_FAILED;
    struct dentry *dentry = draft->dentry;
    struct mount *mount = draft->mount;

    if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
        draft->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
        draft->mount = BPF_CORE_READ(mount, mnt_parent);
        return draft->mount == mount ? CLIMB_AT_ROOT : CLIMB_GOES_ON;
    }
    draft->dentry = BPF_CORE_READ(dentry, d_parent);
    struct wire_item *item = open_item(draft);
    long size = bpf_probe_read_kernel_str(item + 1, NAME_ROOM, BPF_CORE_READ(dentry, d_name.name));
    if (size <= 0 || draft->dentry == dentry)
        return CLIMB_FAILED;
    close_item(draft, item, WIRE_NAME, size - 1);
    draft->climbed += (__u32)size;
    return CLIMB_GOES_ON;
}

static __always_inline int repeat(int (*step)(void), int times)
{
    int state = CLIMB_GOES_ON;
#pragma nounroll
    for (int i = 0; i < times && state == CLIMB_GOES_ON; i++)
        state = step();
    return state;
}

CHECKED_ONCE int climb_some(void)
{
    return repeat(climb_once, CLIMB_STEPS);
}

CHECKED_ONCE int climb_far(void)
{
    return repeat(climb_some, CLIMB_STEPS);
}

/* NULL for a descriptor that is closed. */
static __always_inline struct path *path_of(int fd)
{
    struct task_struct *task = bpf_get_current_task_btf();
    if (fd == AT_FDCWD)
        return &BPF_CORE_READ(task, fs)->pwd;
    struct fdtable *table = BPF_CORE_READ(task, files, fdt);
    struct file *file = NULL;
    if ((unsigned)fd < BPF_CORE_READ(table, max_fds))
        bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
    return file ? &file->f_path : NULL;
}

CHECKED_ONCE int put_folder(int fd, enum wire_field field)
{
    struct draft *draft = draft_of(STAGE_ENTRY);
    struct path *path = path_of(fd);
    if (!draft || !path)
        return 0;
    struct dentry *dentry = BPF_CORE_READ(path, dentry);
    if (BPF_CORE_READ(dentry, d_op, d_dname))
        return 0; /* A pipe, a socket or their like. */

    draft->dentry = dentry;
    draft->mount = mount_of(BPF_CORE_READ(path, mnt));
    draft->climbed = 0;
    /* The last turn is for the steps across mounts, which add no name. */
    bool found = repeat(climb_far, CLIMB_STEPS + 1) == CLIMB_AT_ROOT;
    if (!found)
        draft->head.flags |= WIRE_FOLDER_UNREAD;
    bool deleted =
        !BPF_CORE_READ(dentry, d_hash.pprev) && BPF_CORE_READ(dentry, d_parent) != dentry;
    close_item(draft, open_item(draft), found ? field : WIRE_NO_FOLDER, deleted);
    return 0;
}
