#include "supervisor/filter/filter.h"

#include <sys/resource.h>
#include <sys/stat.h>

/* Linux 5.19: once the supervisor has a call in hand, only a fatal signal interrupts it. */
#define FLAG_WAIT_KILLABLE (1U << 5)

#define ALLOW(number, ...) ((struct sieve_rule){ number, SECCOMP_RET_ALLOW, { __VA_ARGS__ } })

/*
 * A send without an address and a probe without a path are not recorded. AT_EMPTY_PATH proves
 * nothing: the kernel still looks up a path that is not empty.
 */
static void allow_untargeted(struct sieve *sieve, const struct judged_call *row)
{
    unsigned char pointer = row->sends ? row->address : 0;
    if (row->effect == EFFECT_PROBE && row->target.folder)
        pointer = row->target.path;
    if (pointer)
        sieve_add(sieve, ALLOW(row->number, { pointer, UINT64_MAX, 0 }));
}

/* Spares the supervisor the cases that it would neither record nor refuse. */
static void allow_harmless(struct sieve *sieve, const struct judged_call *row,
                           struct filter_options options)
{
    if (!options.socket_fence && call_is_connect(row))
        return;
    if (call_waits(row, options.tracing))
        allow_untargeted(sieve, row);
    else
        sieve_add(sieve,
                  ALLOW(row->number, { row->mode, S_ISUID | S_ISGID, 0 },
                        { row->pid, UINT32_MAX, 0 }, { row->which, UINT32_MAX, PRIO_PROCESS }));
}

/* Without a supervisor to answer, a notified call fails. So the default is closed. */
struct sieve filter_rules(struct filter_options options)
{
    struct sieve sieve = { .otherwise = SECCOMP_RET_USER_NOTIF, .foreign = SECCOMP_RET_USER_NOTIF };
    for (const struct conditional_call *row = calls_conditional; row->conditions[0].argument; row++)
        if (options.socket_fence || !row->needs_socket_fence)
            sieve_add(&sieve, ALLOW(row->number, row->conditions[0], row->conditions[1]));
    for (const struct judged_call *row = calls_judged; row->name; row++)
        allow_harmless(&sieve, row, options);
    sieve_add_calls(&sieve, SECCOMP_RET_ALLOW, calls_plain.items, calls_plain.count);
    sieve_add_calls(&sieve, SIEVE_FAIL(ENOSYS), calls_absent.items, calls_absent.count);
    return sieve;
}

int filter_install(struct filter_options options, struct error *err)
{
    AUTO(sieve_free) struct sieve sieve = filter_rules(options);
    int listener = sieve_install(&sieve, SECCOMP_FILTER_FLAG_NEW_LISTENER | FLAG_WAIT_KILLABLE);
    if (listener < 0 && errno == EINVAL)
        listener = sieve_install(&sieve, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    if (listener >= 0)
        return listener;

    error_store_errno(err, "cannot install the seccomp filter");
    if (err->number == EBUSY)
        error_store_recovery(err,
                             "Another seccomp supervisor already watches bellglass, and the "
                             "kernel allows only one. Run it outside that sandbox.");
    else
        error_store_recovery(err,
                             "bellglass needs a kernel with seccomp notifications, and no "
                             "filter around it that forbids them.");
    return -1;
}
