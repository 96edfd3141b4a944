/* `bridge`: what an agent under `lift` starts in a server's place. It only copies bytes. */
#include "common/sandbox/bridge.h"
#include "common/io.h"
#include "common/memory.h"
#include "proxy/command/commands.h"

#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>

static void copy(int from, int to)
{
    char bytes[64 * KIB];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(from, bytes, sizeof(bytes)))) > 0
           && io_write_all(to, bytes, (size_t)size))
        continue;
}

static void *send_input(void *connection)
{
    copy(STDIN_FILENO, *(int *)connection);
    shutdown(*(int *)connection, SHUT_WR);
    return NULL;
}

static bool run_bridge(struct invocation *invocation, struct error *err)
{
    static int connection; /* The thread may outlast this function. */

    struct endpoint endpoint = bridge_endpoint();
    union socket_name name;
    socklen_t size = endpoint_to_socket(&endpoint, &name);
    AUTO_FREE char *line = string_format("%s\n", invocation->operands.items[0]);
    signal(SIGPIPE, SIG_IGN);
    if (access(BRIDGE_PROGRAM, F_OK) < 0
        || (connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0
        || setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0
        || connect(connection, &name.any, size) < 0
        || !io_write_all(connection, line, strlen(line))) {
        error_store(err, ERROR_HOST, "no server can be reached from here");
        return error_advise(err, "The bridge works only for a harness that `lift` has started.");
    }

    pthread_t sender;
    if ((errno = pthread_create(&sender, NULL, send_input, &connection)) != 0)
        return error_errno(err, "cannot start the bridge");
    pthread_detach(sender);
    copy(connection, STDOUT_FILENO);
    return true;
}

const struct command bridge_command = {
    .name = BRIDGE_COMMAND,
    .usage = "INTERFACE_ID",
    .description = "Stands in for a server inside a harness's sandbox, and carries its stdio to\n"
                   "the real one. `lift` names it in the MCP config that it gives the harness.",
    .example = BRIDGE_PROGRAM " " BRIDGE_COMMAND " releases",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_bridge,
};
