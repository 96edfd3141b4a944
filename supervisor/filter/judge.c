/* The supervisor's ruling on a call, as a pure function of its registers. */
#include "supervisor/filter/calls.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define INIT_PID 1

static bool is_native(const struct seccomp_data *call)
{
    return call->arch == SIEVE_ARCH && call->nr >= 0 && call->nr < SIEVE_X32_BIT;
}

/* Started by root, such a file would be the host's setuid root, whatever the mount's flags. */
static bool makes_setuid(const struct judged_call *row, const struct seccomp_data *call)
{
    bool uses_mode = !row->open_flags
        || (call_argument(call, row->open_flags) & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)));
    return row->mode && uses_mode && (call_argument(call, row->mode) & (S_ISUID | S_ISGID));
}

static bool aims_at_init(const struct judged_call *row, const struct seccomp_data *call)
{
    return (row->pid && (uint32_t)call_argument(call, row->pid) == INIT_PID)
        || (row->which && (uint32_t)call_argument(call, row->which) != PRIO_PROCESS);
}

const struct judged_call *call_row(int number)
{
    for (const struct judged_call *row = calls_judged; row->name; row++)
        if (row->number == number)
            return row;
    return NULL;
}

struct call_ruling call_judge(const struct seccomp_data *call)
{
    if (!is_native(call))
        return (struct call_ruling){ NULL, ENOSYS };
    const struct judged_call *row = call_row(call->nr);
    if (row) {
        bool refused = makes_setuid(row, call) || aims_at_init(row, call);
        return (struct call_ruling){ row, refused ? EPERM : 0 };
    }
    for (size_t i = 0; i < calls_forbidden.count; i++)
        if (calls_forbidden.items[i] == call->nr)
            return (struct call_ruling){ NULL, EPERM };
    return (struct call_ruling){ NULL, ENOSYS };
}

void call_name(const struct seccomp_data *call, struct buffer *out)
{
    AUTO_FREE char *name =
        is_native(call) ? seccomp_syscall_resolve_num_arch(call->arch, call->nr) : NULL;
    if (name)
        buffer_append_string(out, name);
    else if (is_native(call))
        buffer_format(out, "syscall %d", call->nr);
    else
        buffer_format(out, "32-bit syscall %d", call->nr & ~SIEVE_X32_BIT);
}
