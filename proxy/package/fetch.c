/* The sandboxes in which a package is fetched. Each is an ordinary `bellglass exec`. */
#include "common/address.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/package/manager.h"

#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define STEP_MS "900000"
#define OUTPUT_KEPT ((size_t)700)
#define FILE_BYTES_MAX (64 * MIB)

static void add_flag(struct list *flags, const char *name, const char *value)
{
    list_take(flags, string_format("--%s=%s", name, value));
}

/* The user chose this registry, so it may lie on a private network. */
static void allow_private_addresses(struct fetch *fetch, const struct destination *registry)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
    if (!registry->name[0] || getaddrinfo(registry->name, NULL, &hints, &found) != 0)
        return;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        union socket_name name = { 0 };
        memcpy(&name, each->ai_addr, size_min(each->ai_addrlen, sizeof(name)));
        struct endpoint endpoint = endpoint_from_socket(&name);
        endpoint.port = registry->endpoint.port;
        if (!address_is_public(&endpoint.address))
            add_flag(&fetch->flags, "allow-host", endpoint_format(&endpoint).text);
    }
    freeaddrinfo(found);
}

bool fetch_allow_url(struct fetch *fetch, const char *url, struct error *err)
{
    bool is_secure = span_starts_with(span_of(url), "https://");
    const char *host =
        is_secure || span_starts_with(span_of(url), "http://") ? strchr(url, '/') + 2 : "";
    struct span authority = { host, strcspn(host, "/") };
    struct destination registry;
    if (span_has(authority, '@') || !destination_read(authority, &registry)) {
        error_store(err, ERROR_USAGE, "the registry's URL must be http(s), without a password");
        return error_advise(err,
                            "A fetch gets no secrets. If the registry needs a login, install "
                            "the package yourself, and name its program after --.");
    }
    if (registry.endpoint.port == 0)
        registry.endpoint.port = is_secure ? 443 : 80;
    add_flag(&fetch->flags, "allow-host", destination_format(&registry).text);
    if (!destination_is_localhost(&registry))
        allow_private_addresses(fetch, &registry);
    return true;
}

void fetch_set(struct fetch *fetch, const char *variable)
{
    add_flag(&fetch->flags, "env", variable);
}

void fetch_lend_certificates(struct fetch *fetch, const char *variable, const char *path)
{
    AUTO_FREE char *real = path ? disk_real_path(path) : NULL;
    if (!real)
        return;
    AUTO_FREE char *setting = string_format("%s=%s", variable, real);
    add_flag(&fetch->flags, "read", real);
    fetch_set(fetch, setting);
}

char *fetch_tool(const struct fetch *fetch, const char *name)
{
    const char *runner = fetch->policy->target;
    AUTO_FREE char *folder = path_parent(runner);
    AUTO_FREE char *beside = path_join(folder, name);
    return strchr(runner, '/') && path_is_file(beside) ? take_string(&beside) : string_copy(name);
}

static void list_arguments(const struct fetch *fetch, struct list *argv)
{
    static const char *const fixed[] = { "bellglass", "exec", "--quiet", "--no-workspace",
                                         ("--max-session-ms=" STEP_MS) };

    for (size_t i = 0; i < COUNT(fixed); i++)
        list_add(argv, fixed[i]);
    add_flag(argv, "state", fetch->folder);
    list_take(argv, string_format("--label=fetch=%s", fetch->order->specs.items[0]));
    if (fetch->options.trace_folder)
        add_flag(argv, "trace-dir", fetch->options.trace_folder);
    if (fetch->options.key_file)
        add_flag(argv, "sign", fetch->options.key_file);
    add_flag(argv, "tracer", fetch->policy->tracer);

    /* A tight limit is meant for the server. A raised one may be what a large package needs. */
    AUTO(policy_free) struct policy usual;
    policy_init(&usual);
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (fetch->policy->limits[limit] > usual.limits[limit])
            list_take(argv,
                      string_format("--limit=%s=%" PRId64, policy_limit_name(limit),
                                    fetch->policy->limits[limit]));
    for (size_t i = 0; i < fetch->flags.count; i++)
        list_add(argv, fetch->flags.items[i]);
    list_add(argv, "--");
}

/* The client's stdin and stdout are not for the installer. */
static _Noreturn void become_step(const struct list *argv, pid_t parent, int output)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent
        && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0
        && dup2(output, STDERR_FILENO) >= 0)
        execv("/proc/self/exe", argv->items);
    _exit(EXIT_FAILURE);
}

static bool run_step(const struct list *argv, struct buffer *tail, int *status)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) < 0)
        return false;
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_step(argv, parent, output[1]);
    close_fd(&output[1]);
    while (io_read_some(output[0], tail, 64 * KIB) > 0)
        buffer_consume(tail, tail->size - size_min(tail->size, OUTPUT_KEPT));
    close_fd(&output[0]);
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, status, 0)) == child;
}

bool fetch_step(const struct fetch *fetch, const char *const *words, const struct list *more,
                struct error *err)
{
    AUTO(list_free) struct list argv = { 0 };
    list_arguments(fetch, &argv);
    for (; *words; words++)
        list_add(&argv, *words);
    for (size_t i = 0; more && i < more->count; i++)
        list_add(&argv, more->items[i]);

    AUTO(buffer_free) struct buffer tail = { 0 };
    int status;
    if (!run_step(&argv, &tail, &status))
        return error_errno(err, "cannot start the fetch");
    if (status == 0)
        return true;
    error_store(err, ERROR_HOST, "cannot fetch %s from %s", fetch->order->specs.items[0],
                fetch->order->registry);
    const char *line_end = tail.size == OUTPUT_KEPT ? strchr(buffer_string(&tail), '\n') : NULL;
    return error_advise(err,
                        "%sA fetch reaches only the registry and has no credentials, whatever the "
                        "flags. If this one needs more, install the package yourself and name its "
                        "program after --. `bellglass show latest` has the trace.",
                        line_end ? line_end + 1 : buffer_string(&tail));
}

bool fetch_write(const struct fetch *fetch, const char *name, struct span text, struct error *err)
{
    AUTO_FREE char *path = path_join(fetch->folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (fd >= 0 && io_write_all(fd, text.data, text.size))
        || error_errno(err, "cannot write %s", path);
}

bool fetch_read(const struct fetch *fetch, const char *name, struct buffer *text, struct error *err)
{
    AUTO_FREE char *path = path_join(fetch->folder, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && io_read_rest(fd, FILE_BYTES_MAX, text))
        return true;
    if (errno != EFBIG)
        return error_errno(err, "cannot read %s", path);
    io_refuse_size(path, FILE_BYTES_MAX, err);
    return error_advise(err, "Install the package yourself, and name its program.");
}

bool fetch_next_setting(struct span *rest, struct span *key, struct span *value)
{
    for (struct span line; span_split(rest, '\n', &line);) {
        line = span_trim(line);
        if (!span_split(&line, '=', key) || strchr("#;=", key->data[0]))
            continue;
        *key = span_trim(*key);
        *value = span_trim(line);
        struct span quoted = span_skip(*value, 1);
        if (span_starts_with(*value, "\"") || span_starts_with(*value, "'"))
            span_split(&quoted, value->data[0], value);
        return true;
    }
    return false;
}

void fetch_read_settings(const char *file, struct buffer *text)
{
    struct error ignored;
    if (path_is_file(file))
        io_read_file(file, MIB, text, &ignored);
}

char *fetch_setting(const char *file, const char *key)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    fetch_read_settings(file, &text);
    char *found = NULL;
    for (struct span name, value, rest = buffer_span(&text);
         fetch_next_setting(&rest, &name, &value);)
        if (span_is(name, key))
            string_replace(&found, span_copy(value));
    return found;
}

const char *fetch_variable(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}
