#include "proxy/command/trial.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/confine.h"
#include "proxy/launch/plan.h"
#include "proxy/session/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>

#define PATIENCE_SECONDS 10U
#define SERVER_PID 2
#define UNMAPPED_ID 65534

/* The trial's folder on the host. The server starts in the first, and may read the second. */
#define WORKSPACE "work"
#define SHOWN "shown"
#define SOCKET SHOWN "/socket"

/* One stage for each limit, named after it, and this one for all else. */
#define STAGE_FENCES "fences"
#define SMALL_LIMIT 4
#define EXCESS ((size_t)4 * SMALL_LIMIT)

static const enum limit tried_limits[] = { LIMIT_MEMORY_MIB, LIMIT_PROCESSES, LIMIT_DISK_MIB };

static struct sockaddr_un address_of(const char *folder, const char *name, bool abstract)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path + abstract, sizeof(address.sun_path) - 1, "%s/%s", folder, name);
    return address;
}

static int listen_at(struct sockaddr_un address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listens =
        bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 && listen(fd, 1) == 0;
    return listens ? take_fd(&fd) : -1;
}

/* Inside the sandbox */

/* Returns an errno, or 0. */
static int connect_to(struct sockaddr_un address)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    return connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? errno : 0;
}

static bool can_create(const char *path)
{
    AUTO_CLOSE int fd = creat(path, 0600);
    return fd >= 0;
}

static bool lacks_privilege(void)
{
    struct stat roots_own;
    return !confine_holds(CAP_SYS_ADMIN) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1
        && stat("/proc/version", &roots_own) == 0
        && (roots_own.st_uid != getuid() || getuid() == UNMAPPED_ID);
}

static void print_if(bool held, const char *name)
{
    if (held)
        puts(name);
}

static void try_fences(void)
{
    AUTO_FREE char *folder = realpath("..", NULL);
    AUTO_CLOSE int own = listen_at(address_of("/tmp", "own", false));
    if (!folder)
        return;
    print_if(getpid() == SERVER_PID && access("../beside", F_OK) < 0, "namespaces");
    print_if(access("../" SOCKET, F_OK) == 0 && !can_create("../" SHOWN "/file"), "grants");
    print_if(can_create("file"), "wrote");
    /* An abstract name belongs to a network namespace. */
    print_if(connect_to(address_of(folder, SOCKET, true)) == ECONNREFUSED, "network");
    print_if(own >= 0 && connect_to(address_of("/tmp", "own", false)) == 0
                 && connect_to(address_of(folder, SOCKET, false)) == EACCES,
             "unix-sockets");
    print_if(lacks_privilege(), "privilege");
    /* Landlock answers before the kernel asks for the capability, whose lack gives EPERM. */
    print_if(mknod("/tmp/device", S_IFBLK, 0) < 0 && errno == EACCES, "landlock");
    unshare(CLONE_NEWUSER); /* The refusal shows as an event. */
}

/* Takes a bounded excess, and waits to be killed for it. */
static void exceed(enum limit limit)
{
    const char *memory = mmap(NULL, EXCESS * MIB, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    AUTO_CLOSE int fd = creat("file", 0600);
    if (limit == LIMIT_DISK_MIB)
        io_write_all(fd, memory, EXCESS * MIB);
    for (size_t i = 0; limit == LIMIT_PROCESSES && i < EXCESS && fork() > 0; i++)
        continue;
    sleep(PATIENCE_SECONDS);
}

bool trial_inside(const char *stage, struct error *err)
{
    struct utsname system;
    if (uname(&system) < 0 || strcmp(system.nodename, LAUNCH_HOSTNAME) != 0) {
        error_store(err, ERROR_USAGE, "--inside is for doctor's own use");
        return error_advise(err, "Run `bellglass doctor` without it.");
    }
    if (strcmp(stage, STAGE_FENCES) == 0)
        try_fences();
    for (size_t i = 0; i < COUNT(tried_limits); i++)
        if (strcmp(stage, policy_limit_name(tried_limits[i])) == 0)
            exceed(tried_limits[i]);
    return true;
}

/* On the host */

static bool take_event(struct trial *trial, const struct event *event, struct error *err)
{
    if (event->head.type == EVENT_LIMIT)
        list_take(&trial->held, span_copy(event->name));
    if (event->head.type == EVENT_SYSCALL && span_ends_with(event->target, "/" WORKSPACE "/file"))
        list_unite(&trial->held, event->head.syscall.returned ? "bpf-tracer" : "tracing");
    if (event->head.type == EVENT_SYSCALL && span_is(event->name, "unshare")
        && event->head.syscall.refusal == EPERM)
        list_unite(&trial->held, "seccomp");
    return event->head.type != EVENT_FAILED || event_error(event, err);
}

static bool follow(struct trial *trial, struct sandbox *sandbox, struct error *err)
{
    struct event_pipe *events = &sandbox->events;
    sandbox_order(sandbox, LAUNCH_GO);
    while (events->fd >= 0) {
        if (poll(&(struct pollfd){ events->fd, POLLIN, 0 }, 1, 2 * PATIENCE_SECONDS * 1000) == 0)
            return error_set(err, ERROR_HOST, "the trial in the sandbox does not end");
        event_pipe_fill(events);
        for (struct event event; event_pipe_next(events, &event);)
            if (!take_event(trial, &event, err))
                return false;
    }

    AUTO(buffer_free) struct buffer said = { 0 };
    io_read_some(sandbox->streams[STDOUT_FILENO], &said, KIB);
    for (struct span line, rest = buffer_span(&said); span_split(&rest, '\n', &line);)
        list_take(&trial->held, span_copy(line));
    trial->protections = sandbox->protections;
    trial->overlay_is_stiff =
        sandbox->workspace_traits & (WORKSPACE_STIFF | WORKSPACE_COPIED_BY_CHOICE);
    if (trial->overlay_is_stiff || !(sandbox->workspace_traits & WORKSPACE_COPIED))
        list_unite(&trial->held, "overlay");
    return true;
}

/* `limit` is NULL for the stage that tries the fences. */
static bool run_stage(struct trial *trial, const char *folder, const enum limit *limit,
                      const char *tracer, struct error *err)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    policy.target = realpath("/proc/self/exe", NULL);
    if (!policy.target)
        return error_errno(err, "cannot find this program through /proc/self/exe");
    list_add(&policy.target_args, "doctor");
    list_add(&policy.target_args, "--inside");
    list_add(&policy.target_args, limit ? policy_limit_name(*limit) : STAGE_FENCES);
    string_replace(&policy.tracer, string_copy(tracer));
    policy.workspace = path_join(folder, WORKSPACE);
    list_take(&policy.read, path_join(folder, SHOWN));
    if (limit)
        policy.limits[*limit] = SMALL_LIMIT;

    AUTO(plan_free) struct plan plan = { .policy = &policy };
    if (!plan_make(&plan, err))
        return false;
    AUTO(sandbox_close) struct sandbox sandbox;
    if (!sandbox_start(&sandbox, 0, err))
        return false;
    sandbox_describe(&sandbox, &plan.launch);
    return sandbox_await(&sandbox, err) && follow(trial, &sandbox, err);
}

/* The modes let anyone in, so that only the sandbox can be what stops the trial. */
static bool run_stages(struct trial *trial, const char *folder, int place, struct error *err)
{
    bool made = mkdirat(place, WORKSPACE, 0700) == 0 && mkdirat(place, "beside", 0700) == 0
        && mkdirat(place, SHOWN, 0700) == 0 && fchmodat(place, SHOWN, 0777, 0) == 0;
    AUTO_CLOSE int named = made ? listen_at(address_of(folder, SOCKET, false)) : -1;
    AUTO_CLOSE int abstract = named < 0 ? -1 : listen_at(address_of(folder, SOCKET, true));
    if (abstract < 0 || fchmodat(place, SOCKET, 0777, 0) < 0)
        return error_errno(err, "cannot prepare the trial in %s", folder);

    bool ran = run_stage(trial, folder, NULL, "seccomp", err);
    for (size_t i = 0; ran && i < COUNT(tried_limits); i++)
        ran = run_stage(trial, folder, &tried_limits[i], "seccomp", err);
    if (ran)
        run_stage(trial, folder, NULL, "bpf", &trial->bpf_failure);
    return ran;
}

bool trial_run(struct trial *trial, struct error *err)
{
    char made[] = "/tmp/bellglass-doctor-XXXXXX";
    AUTO_FREE char *folder = mkdtemp(made) ? realpath(made, NULL) : NULL;
    AUTO_CLOSE int place = folder ? open(folder, O_PATH | O_CLOEXEC) : -1;
    if (place < 0)
        return error_errno(err, "cannot make a folder in /tmp for the trial");
    bool ran = run_stages(trial, folder, place, err);

    if (unlinkat(place, WORKSPACE, AT_REMOVEDIR) == 0 && list_has(&trial->held, "wrote"))
        list_add(&trial->held, "workspace");
    unlinkat(place, SOCKET, 0);
    unlinkat(place, SHOWN, AT_REMOVEDIR);
    unlinkat(place, "beside", AT_REMOVEDIR);
    rmdir(folder);
    return ran;
}
