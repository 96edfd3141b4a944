/*
 * The few fields of the kernel that the program reads. libbpf finds each by name in the running
 * kernel's BTF, so the build needs neither that kernel nor its headers.
 */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr {
    const unsigned char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct dentry;

struct dentry_operations {
    char *(*d_dname)(struct dentry *, char *, int);
};

struct dentry {
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    const struct dentry_operations *d_op;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

struct file {
    struct path f_path;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path pwd;
};

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct task_struct {
    struct pid *thread_pid;
    struct fs_struct *fs;
    struct files_struct *files;
};

/* libbpf ignores what follows three underscores, so one object serves both architectures. */
struct pt_regs___x86 {
    unsigned long di, si, dx, r10, r8, r9, orig_ax;
};

struct pt_regs___arm64 {
    __u64 regs[31];
    __s32 syscallno;
};

#pragma clang attribute pop
