/* What the gateway can still do once it has confined itself. */
#include "common/sandbox/confine.h"
#include "supervisor/gateway/restrict.h"
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    READS = 1 << 0,
    OPENS_SOCKETS = 1 << 1,
    WRITES = 1 << 2,
    FORKS = 1 << 3,
    SIGNALS = 1 << 4,
    CONTROLS_DEVICES = 1 << 5,
    EVERYTHING = (1 << 6) - 1,
};

enum filter {
    NO_FILTER,
    WITHOUT_HOSTS,
    WITH_HOSTS,
};

static bool forks(void)
{
    pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, 0);
    return child > 0;
}

static int try_everything(const char *file, int held)
{
    return (open(file, O_RDONLY) >= 0 ? READS : 0)
        | (socket(AF_INET, SOCK_STREAM, 0) >= 0 ? OPENS_SOCKETS : 0)
        | (open(file, O_WRONLY) >= 0 || open(file, O_RDWR) >= 0 || open(file, O_TRUNC) >= 0 ? WRITES
                                                                                            : 0)
        | (forks() ? FORKS : 0) | (kill(getpid(), 0) == 0 ? SIGNALS : 0)
        | (ioctl(held, FIOCLEX) == 0 ? CONTROLS_DEVICES : 0);
}

/* The child exits by the bare call, because a sanitizer's exit would need more than it has. */
static int abilities_under(enum filter filter)
{
    const char *file = test_file("file", span_of("text"));
    AUTO_CLOSE int held = open(file, O_RDONLY);
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        bool ready = filter == NO_FILTER
            || (confine_privilege(&err) && restrict_gateway(filter == WITH_HOSTS, &err));
        syscall(SYS_exit_group, ready ? try_everything(file, held) : EVERYTHING + 1);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

KERNEL_TEST(gateway_keeps_only_what_dialling_needs, "seccomp")
{
    ck_assert_int_eq(abilities_under(NO_FILTER), EVERYTHING);
    ck_assert_int_eq(abilities_under(WITH_HOSTS), READS | OPENS_SOCKETS);
    ck_assert_int_eq(abilities_under(WITHOUT_HOSTS), 0);
}
