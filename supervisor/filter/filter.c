#include "supervisor/filter/filter.h"

#include "common/io.h"
#include "common/sandbox/confine.h"
#include "supervisor/filter/calls.h"

#include <linux/filter.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Linux 5.19: once the supervisor has a call in hand, only a fatal signal interrupts it. */
#define FLAG_WAIT_KILLABLE (1U << 5)

#define OPTIMIZE_AS_TREE 2

static struct scmp_arg_cmp masked(unsigned char argument, uint64_t mask, uint64_t value)
{
    return (struct scmp_arg_cmp){ argument - 1U, SCMP_CMP_MASKED_EQ, mask, value };
}

static bool allow(scmp_filter_ctx filter, int number, const struct scmp_arg_cmp *tests,
                  unsigned count)
{
    errno = number < 0 ? 0 : -seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, count, tests);
    return errno == 0;
}

static bool allow_conditional(scmp_filter_ctx filter, const struct conditional_call *row)
{
    struct scmp_arg_cmp tests[COUNT(row->conditions)];
    unsigned count = 0;
    for (; count < COUNT(row->conditions) && row->conditions[count].argument; count++)
        tests[count] = masked(row->conditions[count].argument, row->conditions[count].mask,
                              row->conditions[count].value);
    return allow(filter, row->number, tests, count);
}

/*
 * A send without an address and a probe without a path are not recorded. AT_EMPTY_PATH proves
 * nothing: the kernel still looks up a path that is not empty.
 */
static bool allow_untargeted(scmp_filter_ctx filter, const struct judged_call *row)
{
    unsigned char pointer = row->sends ? row->address : 0;
    if (row->effect == EFFECT_PROBE && row->target.folder)
        pointer = row->target.path;
    if (!pointer)
        return true;
    struct scmp_arg_cmp is_null = masked(pointer, UINT64_MAX, 0);
    return allow(filter, row->number, &is_null, 1);
}

/* Spares the supervisor the cases that it would neither record nor refuse. */
static bool allow_harmless(scmp_filter_ctx filter, const struct judged_call *row,
                           struct filter_options options)
{
    if (!options.socket_fence && call_is_connect(row))
        return true;
    if (call_waits(row, options.tracing))
        return allow_untargeted(filter, row);
    struct scmp_arg_cmp tests[3];
    unsigned count = 0;
    if (row->mode)
        tests[count++] = masked(row->mode, S_ISUID | S_ISGID, 0);
    if (row->pid)
        tests[count++] = masked(row->pid, UINT32_MAX, 0);
    if (row->which)
        tests[count++] = masked(row->which, UINT32_MAX, PRIO_PROCESS);
    return allow(filter, row->number, tests, count);
}

static bool add_rules(scmp_filter_ctx filter, struct filter_options options)
{
    for (const struct conditional_call *row = calls_conditional; row->conditions[0].argument; row++)
        if ((options.socket_fence || !row->needs_socket_fence) && !allow_conditional(filter, row))
            return false;
    for (const struct judged_call *row = calls_judged; row->name; row++)
        if (!allow_harmless(filter, row, options))
            return false;
    return confine_add(filter, SCMP_ACT_ALLOW, calls_plain.items, calls_plain.count)
        && confine_add(filter, SCMP_ACT_ERRNO(ENOSYS), calls_absent.items, calls_absent.count);
}

/* Without a supervisor to answer, a notified call fails. So the default is closed. */
static bool compile(struct filter_options options, struct buffer *program)
{
    AUTO(confine_release) scmp_filter_ctx filter = seccomp_init(SCMP_ACT_NOTIFY);
    AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
    if (!filter || file < 0 || !add_rules(filter, options))
        return false;
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, OPTIMIZE_AS_TREE);
    errno = -seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    if (errno == 0)
        errno = -seccomp_export_bpf(filter, file);
    return errno == 0 && lseek(file, 0, SEEK_SET) == 0
        && io_read_rest(file, BPF_MAXINSNS * sizeof(struct sock_filter), program);
}

int filter_install(struct filter_options options, struct error *err)
{
    AUTO(buffer_free) struct buffer program = { 0 };
    if (!compile(options, &program)) {
        error_store_errno(err, "cannot build the seccomp filter");
        error_store_recovery(err,
                             "bellglass needs a kernel with seccomp notifications, and no "
                             "filter around it that forbids them.");
        return -1;
    }

    /* libseccomp's own loader cannot pass the second flag. */
    struct sock_fprog code = { (unsigned short)(program.size / sizeof(struct sock_filter)),
                               (void *)program.data };
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FLAG_WAIT_KILLABLE, &code);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &code);
    if (listener < 0)
        error_store_errno(err, "cannot install the seccomp filter");
    if (listener < 0 && err->number == EBUSY)
        error_store_recovery(err,
                             "Another seccomp supervisor already watches bellglass, and the "
                             "kernel allows only one. Run it outside that sandbox.");
    return (int)listener;
}
