#include "supervisor/server.h"

#include "common/io.h"
#include "supervisor/channel.h"
#include "supervisor/filter/filter.h"
#include "supervisor/landlock.h"
#include "supervisor/limits.h"
#include "supervisor/tracer/broker.h"

#include <linux/close_range.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static bool reset_process(const struct server_start *start, struct error *err)
{
    sigset_t none;
    sigemptyset(&none);
    /* Dumpable, as after any exec, so that the supervisor may take the listener. */
    if (setsid() < 0 || signal(SIGPIPE, SIG_DFL) == SIG_ERR
        || sigprocmask(SIG_SETMASK, &none, NULL) < 0 || prctl(PR_SET_DUMPABLE, 1) < 0
        || setrlimit(RLIMIT_NOFILE, &start->open_files) < 0
        || syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return error_errno(err, "cannot prepare the server's process");
    return chdir(start->launch->folder) == 0
        || error_errno(err, "the server cannot enter %s", start->launch->folder);
}

static bool filter_and_hand_over(const struct server_start *start, struct error *err)
{
    struct filter_options options = {
        .tracing = tracing_of(&start->launch->settings),
        .socket_fence = start->protections & PROTECTION_SOCKET_FENCE,
    };
    struct channel_handover handover = { .diagnostics =
                                             options.socket_fence ? -1 : broker_diagnostics() };
    handover.listener = filter_install(options, err);
    if (handover.listener < 0)
        return false;

    struct event ready = {
        .head = { .type = EVENT_READY,
                  .ready = { .protections = start->protections,
                             .workspace_traits = start->workspace_traits } },
        .detail = { (const char *)&handover, sizeof(handover) },
    };
    char order;
    return (event_send(start->channel, &ready) && io_read_all(start->channel, &order, 1)
            && order == LAUNCH_GO)
        || error_set(err, ERROR_HOST, "the launch was called off");
}

static bool execute(const struct launch *launch, struct error *err)
{
    execve(launch->program, launch->arguments.items, launch->environment.items);
    error_store_errno(err, "cannot run %s in the sandbox", launch->program);
    if (err->number == ENOENT)
        error_store_recovery(err,
                             "It, its interpreter or its loader lies outside what the server "
                             "may see. Grant that with --read PATH.");
    else if (err->number == ENOEXEC)
        error_store_recovery(err,
                             "It is no program for this machine. If it is a script, give it a "
                             "#! line, or name its interpreter first.");
    return error_recast(err, err->number == ENOENT ? ERROR_NOT_FOUND : ERROR_NOT_RUNNABLE);
}

bool server_become(const struct server_start *start, struct error *err)
{
    return reset_process(start, err) && limits_apply(&start->launch->settings, err)
        && landlock_apply(start->launch, err)
        && filter_and_hand_over(start, err) /* Last: from here on, the supervisor sees it all. */
        && execute(start->launch, err);
}
