/* bellglass-supervisor: confines one command and reports what it does. The proxy starts it. */
#include "common/cli/command.h"
#include "common/memory.h"
#include "common/sandbox/event.h"
#include "supervisor/supervise.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static bool prepare(struct error *err)
{
    return (signal(SIGPIPE, SIG_IGN) != SIG_ERR && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0
            && chdir("/") == 0)
        || error_errno(err, "cannot prepare the supervisor");
}

/* Whatever else the client left open must not reach the server. */
static bool close_strays(const struct launch *launch, struct error *err)
{
    int first = launch->settings.bridge ? LAUNCH_FD_BRIDGE + 1 : LAUNCH_FD_COUNT;
    return syscall(SYS_close_range, first, ~0U, 0) == 0
        || error_errno(err, "cannot prepare the supervisor, which needs Linux 5.15 or later");
}

int main(void)
{
    memory_fail_with(EXIT_OWN_FAILURE);
    AUTO(launch_free) struct launch launch = { 0 };
    struct error err = { 0 };
    if (prepare(&err) && launch_receive(LAUNCH_FD_CONTROL, &launch, &err)
        && close_strays(&launch, &err) && supervise(&launch, &err))
        return EXIT_DONE;
    if (!event_send_failure(LAUNCH_FD_EVENTS, &err) && launch.mount_count == 0)
        fprintf(stderr, "%s\n  %s\n", err.message, err.recovery);
    return EXIT_OWN_FAILURE;
}
