/*
 * The bpf tracer's part in the kernel. It runs at the entry and the exit of every syscall on the
 * host, and goes no further unless the caller is in its own sandbox. It only copies: the supervisor
 * gives it the table of calls, and makes sense of what it reports.
 *
 * The kernel runs the seccomp filter first, so a call that is refused or brokered never gets here.
 */
#include "supervisor/tracer/bpf/folder.h"

/* The kernel lends its helpers for reading memory only to programs that are GPL-compatible. */
char license_name[] SEC("license") = "Dual MIT/GPL";

#define AF_UNIX 1
#define ADDRESS_MAX 128
#define ARGUMENTS 6
#define INIT_PID 1

/* What a thread's call keeps from its entry to its exit. */
struct call {
    __u64 arguments[ARGUMENTS];
    __u32 pid; /* An exec can change the thread's own. */
    __u32 number;
    bool awaited;
    bool memory_unread;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct wire_orders);
} orders SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct call);
} calls SEC(".maps");

static __always_inline __u64 argument(const struct call *call, __u64 position)
{
    __u64 index = position - 1;
    KEEP_CHECK(index);
    return index < ARGUMENTS ? call->arguments[index] : 0;
}

static __always_inline const void *pointer(__u64 address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

enum text {
    TEXT_EMPTY,
    TEXT_ABSOLUTE,
    TEXT_OTHER, /* It is relative, or may be. */
};

/* A tracepoint cannot wait for a page, so memory that has not been touched yet is unreadable. */
static __always_inline enum text put_text(struct draft *draft, __u64 address, enum wire_field field)
{
    if (!address)
        return TEXT_EMPTY;
    struct wire_item *item = open_item(draft);
    char *text = (char *)(item + 1);
    long size = bpf_probe_read_user_str(text, WIRE_PATH_MAX + 1, pointer(address));
    if (size < 0) {
        draft->head.flags |= WIRE_MEMORY_UNREAD;
        return TEXT_OTHER;
    }
    /* The size counts the NUL, but older kernels, such as 6.1, give 0 for an empty text. */
    if (size <= 1) {
        close_item(draft, item, field, 0);
        return TEXT_EMPTY;
    }
    close_item(draft, item, field, size - 1);
    return text[0] == '/' ? TEXT_ABSOLUTE : TEXT_OTHER;
}

/* Tells of the file name in a Unix address. */
static __always_inline enum text put_address(struct draft *draft, __u64 address, __u64 given_size)
{
    __u64 size = (__u32)given_size;
    if (!address || size == 0)
        return TEXT_EMPTY;
    struct wire_item *item = open_item(draft);
    KEEP_CHECK(size);
    if (size > ADDRESS_MAX)
        size = ADDRESS_MAX;
    if (bpf_probe_read_user(item + 1, (__u32)size, pointer(address)) != 0) {
        draft->head.flags |= WIRE_MEMORY_UNREAD;
        return TEXT_OTHER;
    }
    close_item(draft, item, WIRE_ADDRESS, (long)size);
    const struct {
        __u16 family;
        char first;
    } *name = (const void *)(item + 1);
    if (size <= sizeof(name->family) || name->family != AF_UNIX || name->first == '\0')
        return TEXT_EMPTY;
    return name->first == '/' ? TEXT_ABSOLUTE : TEXT_OTHER;
}

static __always_inline enum text put_message(struct draft *draft, __u64 address)
{
    struct {
        __u64 name;
        __u64 size;
    } message;
    if (bpf_probe_read_user(&message, sizeof(message), pointer(address)) == 0)
        return put_address(draft, message.name, message.size);
    draft->head.flags |= WIRE_MEMORY_UNREAD;
    return TEXT_OTHER;
}

/* Which of a call's paths start at a folder. */
struct starts {
    bool target;
    bool source;
};

static __always_inline struct starts put_memory(struct draft *draft, const struct call *call,
                                                const struct wire_row *row)
{
    if (row->message)
        return (struct starts){ put_message(draft, argument(call, row->message)) == TEXT_OTHER,
                                false };
    if (row->address)
        return (struct starts){ put_address(draft, argument(call, row->address),
                                            argument(call, row->address + 1U))
                                    == TEXT_OTHER,
                                false };

    enum text target = put_text(draft, argument(call, row->target_path), WIRE_TARGET_TEXT);
    enum text source =
        put_text(draft, argument(call, row->source_path | row->link_text), WIRE_SOURCE_TEXT);
    return (struct starts){ target == TEXT_OTHER || (target == TEXT_EMPTY && !row->probes),
                            row->source_path && source != TEXT_ABSOLUTE };
}

static __always_inline int folder_argument(const struct call *call, __u8 position)
{
    return position ? (int)argument(call, position) : AT_FDCWD;
}

static __always_inline void begin(struct draft *draft, const struct call *call, __u32 flags)
{
    draft->head = (struct wire_head){ .pid = call->pid, .number = call->number, .flags = flags };
    draft->size = 0;
    draft->dropped = false;
}

/* False if the supervisor will not hear of the call. */
static __always_inline bool report_entry(struct wire_orders *given, struct call *call,
                                         const struct wire_row *row)
{
    struct draft *draft = draft_of(STAGE_ENTRY);
    if (!draft)
        return false;
    begin(draft, call, WIRE_BEGINS);
    struct starts starts = put_memory(draft, call, row);
    call->memory_unread = draft->head.flags & WIRE_MEMORY_UNREAD;
    bool has_no_target =
        row->probes ? draft->size <= sizeof(struct wire_item) : row->sends && draft->size == 0;
    if (has_no_target && !call->memory_unread)
        return false;

    draft->head.at = bpf_ktime_get_ns();
    draft->head.open_flags = (__u32)argument(call, row->open_flags);
    if (starts.target)
        put_folder(folder_argument(call, row->target_folder), WIRE_TARGET_FOLDER);
    if (starts.source)
        put_folder(folder_argument(call, row->source_folder), WIRE_SOURCE_FOLDER);
    draft->head.flags |= WIRE_COMPLETE;
    send(draft);
    /* The supervisor itself counts a call whose first part it has. */
    if (draft->dropped && (draft->head.flags & WIRE_BEGINS))
        __sync_fetch_and_add(&given->lost, 1);
    return !draft->dropped;
}

static __always_inline struct wire_orders *given_orders(void)
{
    return bpf_map_lookup_elem(&orders, &(__u32){ 0 });
}

/* Whether it is the server or one of its descendants, which cannot leave. */
static __always_inline bool caller_is_watched(const struct wire_orders *given)
{
    struct bpf_pidns_info inside;
    return bpf_get_ns_current_pid_tgid(given->namespace_device, given->namespace_inode, &inside,
                                       sizeof(inside))
        == 0
        && inside.tgid != INIT_PID;
}

/* As the supervisor numbers it: its namespace is the parent of the sandbox's. */
static __always_inline __u32 outer_pid(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __u64 offset = (__u64)(BPF_CORE_READ(pid, level) - 1) * bpf_core_type_size(struct upid);
    struct upid *outer = (struct upid *)((char *)&pid->numbers[0] + offset);
    return (__u32)BPF_CORE_READ(outer, nr);
}

static __always_inline void read_arguments(const void *registers, __u64 *arguments)
{
    const struct pt_regs___x86 *x86 = registers;
    const struct pt_regs___arm64 *arm64 = registers;
    if (!bpf_core_field_exists(x86->orig_ax)) {
        bpf_core_read(arguments, ARGUMENTS * sizeof(*arguments), &arm64->regs);
        return;
    }
    arguments[0] = BPF_CORE_READ(x86, di);
    arguments[1] = BPF_CORE_READ(x86, si);
    arguments[2] = BPF_CORE_READ(x86, dx);
    arguments[3] = BPF_CORE_READ(x86, r10);
    arguments[4] = BPF_CORE_READ(x86, r8);
    arguments[5] = BPF_CORE_READ(x86, r9);
}

static __always_inline __u32 read_number(const void *registers)
{
    const struct pt_regs___x86 *x86 = registers;
    const struct pt_regs___arm64 *arm64 = registers;
    return bpf_core_field_exists(x86->orig_ax) ? (__u32)BPF_CORE_READ(x86, orig_ax)
                                               : (__u32)BPF_CORE_READ(arm64, syscallno);
}

static __always_inline const struct wire_row *row_of(const struct wire_orders *given, __u64 number)
{
    KEEP_CHECK(number);
    return number < WIRE_CALLS && given->rows[number].duty != WIRE_IGNORE ? &given->rows[number]
                                                                          : NULL;
}

int on_entry(struct bpf_raw_tracepoint_args *context);
int on_exit(struct bpf_raw_tracepoint_args *context);

SEC("raw_tp/sys_enter") int on_entry(struct bpf_raw_tracepoint_args *context)
{
    struct wire_orders *given = given_orders();
    const struct wire_row *row = given ? row_of(given, (__u32)context->args[1]) : NULL;
    if (!row || !caller_is_watched(given))
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct call *call = bpf_task_storage_get(&calls, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    if (!call) {
        __sync_fetch_and_add(&given->lost, 1);
        return 0;
    }
    *call = (struct call){ .pid = outer_pid(task), .number = (__u32)context->args[1] };
    read_arguments(pointer(context->args[0]), call->arguments);
    call->awaited = row->duty == WIRE_RESULT_ONLY || report_entry(given, call, row);
    return 0;
}

SEC("raw_tp/sys_exit") int on_exit(struct bpf_raw_tracepoint_args *context)
{
    /* Only a watched thread has this storage, which no child inherits. */
    struct call *call = bpf_task_storage_get(&calls, bpf_get_current_task_btf(), NULL, 0);
    struct wire_orders *given = given_orders();
    if (!call || !call->awaited || !given)
        return 0;
    call->awaited = false;

    /* The kernel may have skipped this call's own exit. After an exec, x86 calls it execve. */
    const struct wire_row *row = row_of(given, call->number);
    const struct wire_row *leaving = row_of(given, read_number(pointer(context->args[0])));
    struct draft *draft = draft_of(STAGE_EXIT);
    if (!draft || !row || !leaving || leaving->duty != row->duty
        || (row->duty == WIRE_CAPTURE && leaving != row))
        return 0;

    begin(draft, call, WIRE_RETURNED);
    draft->head.result = (__s64)context->args[1];
    if (call->memory_unread)
        put_memory(draft, call, row); /* The call itself has brought the pages in. */
    send(draft);
    return 0;
}
