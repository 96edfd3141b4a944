#include "replay/lift/usher.h"

#include "common/cli/command.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/bridge.h"
#include "common/sandbox/parcel.h"
#include "common/trace/format.h"
#include "replay/client/launcher.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/wait.h>

bool usher_open(struct usher *usher, struct error *err)
{
    int ends[2] = { -1, -1 };
    bool opened = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0
        && fcntl(ends[1], F_SETFD, 0) == 0;
    usher->channel = ends[0];
    usher->far_end = ends[1];
    usher->listener = -1;
    return opened || error_errno(err, "cannot make a socket for the bridge");
}

int usher_descriptor(const struct usher *usher)
{
    return usher->channel >= 0 ? usher->channel : usher->listener;
}

char *usher_trace(const struct usher *usher, size_t start)
{
    return string_format("%s.server-%zu" TRACE_SUFFIX, usher->trace_stem, start + 1);
}

/* A byte at a time, because what follows the line is the server's. NULL for any other name. */
static const struct list *read_wish(const struct usher *usher, int connection)
{
    char name[BRIDGE_NAME_MAX + 1];
    size_t size = 0;
    while (size < sizeof(name) && io_read_all(connection, &name[size], 1)) {
        if (name[size++] != '\n')
            continue;
        for (size_t i = 0; i < usher->names->count; i++)
            if (span_is((struct span){ name, size - 1 }, usher->names->items[i]))
                return &usher->arguments[i];
        break;
    }
    return NULL;
}

/* In a process of its own, so that a connection which says nothing holds up no other. */
static int become_server(const struct usher *usher, int connection)
{
    signal(SIGTERM, SIG_DFL);
    const struct list *arguments = read_wish(usher, connection);
    if (!arguments)
        return EXIT_USAGE;
    struct error err;
    AUTO(list_free) struct list argv = { 0 };
    AUTO_FREE char *trace = usher_trace(usher, usher->starts);
    if (!launcher_begin(&argv, "run", &err) || dup2(connection, STDIN_FILENO) < 0
        || dup2(connection, STDOUT_FILENO) < 0)
        return EXIT_OWN_FAILURE;
    list_take(&argv, string_format("--trace=%s", trace));
    for (size_t i = 0; i < arguments->count; i++)
        list_add(&argv, arguments->items[i]);
    execv(argv.items[0], argv.items);
    return EXIT_OWN_FAILURE;
}

/* Returns how many still run. A server can exit with any status, but then there is a trace. */
static size_t reap(struct usher *usher, int options)
{
    size_t running = 0;
    for (size_t i = 0; i < usher->starts; i++) {
        int status = 0;
        if (usher->servers[i] == 0)
            continue;
        if (TEMP_FAILURE_RETRY(waitpid(usher->servers[i], &status, options)) == 0) {
            running++;
            continue;
        }
        usher->servers[i] = 0;
        AUTO_FREE char *trace = usher_trace(usher, i);
        if (!path_is_file(trace) && !(WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE))
            usher->failed = true;
    }
    return running;
}

static void admit(struct usher *usher)
{
    AUTO_CLOSE int connection = accept4(usher->listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0) {
        if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR)
            return;
        usher->failed = true;
        close_fd(&usher->listener);
        return;
    }
    if (usher->starts == USHER_STARTS_MAX
        || reap(usher, WNOHANG) >= usher->names->count + USHER_SPARE_SERVERS) {
        usher->refused++;
        return;
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    pid_t pid = fork();
    if (pid == 0)
        _exit(become_server(usher, connection));
    if (pid < 0)
        usher->failed = true;
    else
        usher->servers[usher->starts++] = pid;
}

void usher_attend(struct usher *usher)
{
    if (usher->channel < 0) {
        admit(usher);
        return;
    }
    bool more;
    usher->listener = parcel_receive(usher->channel, &more);
    close_fd(&usher->channel);
}

void usher_close(struct usher *usher)
{
    close_fd(&usher->channel);
    close_fd(&usher->far_end);
    close_fd(&usher->listener);
    reap(usher, 0);
}
