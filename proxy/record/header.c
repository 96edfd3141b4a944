#include "proxy/record/header.h"

#include "common/account.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/sandbox/bridge.h"
#include "common/sandbox/event.h"
#include "proxy/launch/steps.h"

#include <sys/utsname.h>

static void header_list_protections(int64_t protections, struct list *names)
{
    static const struct {
        const char *name;
        int64_t needs;
    } all[] = {
        { "user-namespace", 0 },
        { "mount-namespace", 0 },
        { "pid-namespace", 0 },
        { "network-namespace", 0 },
        { "ipc-namespace", 0 },
        { "uts-namespace", 0 },
        { "cgroup-namespace", 0 },
        { "no-capabilities", 0 },
        { "no-new-privs", 0 },
        { "seccomp", 0 },
        { "landlock", PROTECTION_LANDLOCK },
        { "unix-sockets-landlock", PROTECTION_SOCKET_FENCE },
        { "unix-sockets-broker", PROTECTION_SOCKET_BROKER },
        { "unprivileged-user", PROTECTION_OTHER_USER },
        { "memory-polled", 0 },
        { "memory-cgroup", PROTECTION_CGROUP },
        { "processes-rlimit", 0 },
        { "disk-tmpfs", 0 },
    };
    for (size_t i = 0; i < COUNT(all); i++)
        if ((protections & all[i].needs) == all[i].needs)
            list_add(names, all[i].name);
}

static void put_origin(struct json_writer *json, const struct plan *plan)
{
    const struct account *account = account_own();
    AUTO_FREE char *number = string_format("%u", geteuid());
    json_put_string(json, "user", account ? account->name : number);
    json_put_integer(json, "uid", geteuid());
    struct utsname system = { 0 };
    uname(&system);
    json_put_string(json, "host", system.nodename);
    json_put_string(json, "kernel", system.release);
    json_put_string(json, "cwd", plan->cwd);

    AUTO_FREE char *path = string_format("/proc/%d/comm", (int)getppid());
    AUTO(buffer_free) struct buffer name = { 0 };
    struct error ignored;
    json_open_object(json, "parent");
    json_put_integer(json, "pid", getppid());
    if (io_read_file(path, KIB, &name, &ignored) && name.size > 0)
        json_put_text(json, "command", span_head(buffer_span(&name), name.size - 1));
    json_close_object(json);
}

bool header_digest_target(const struct plan *plan, struct digest *digest)
{
    AUTO(disk_check_error) struct error ignored = { 0 };
    AUTO_FREE char *view = plan->target ? plan_view(plan, plan->target) : NULL;
    return view && digest_file(view, digest, &ignored);
}

static void put_server(struct json_writer *json, const struct header *header)
{
    const struct policy *policy = header->policy;
    json_open_array(json, "command");
    json_put_string(json, NULL, policy->target);
    for (size_t i = 0; i < policy->target_args.count; i++)
        json_put_string(json, NULL, policy->target_args.items[i]);
    json_close_array(json);

    json_open_object(json, "target");
    json_put_string(json, "path", header->plan->target);
    if (header->target_digest)
        json_put_string(json, "digest", digest_format(header->target_digest).named);
    json_close_object(json);
    package_write(header->package, json, "package");
}

static void put_view(struct json_writer *json, const struct header *header)
{
    const struct plan *plan = header->plan;
    const char *copy = header->workspace_copied ? "copy" : "overlay";
    bool is_copy = !plan->workspace_kind
        || (plan->policy->disposable && strcmp(plan->workspace_kind, "live") == 0);
    json_open_object(json, "workspace");
    json_put_string(json, "path", plan->launch.folder);
    json_put_string(json, "kind", is_copy ? copy : plan->workspace_kind);
    if (plan->launch.patch)
        json_put_boolean(json, "patched", true);
    json_close_object(json);

    json_open_array(json, "grants");
    for (size_t i = 0; i < plan->grant_count; i++) {
        json_open_object(json, NULL);
        json_put_string(json, "path", plan->grants[i].path);
        json_put_string(json, "access", "read");
        json_put_string(json, "why", plan->grants[i].why);
        json_close_object(json);
    }
    json_close_array(json);
    json_put_list(json, "hidden", &plan->hidden);
    struct endpoint bridge = bridge_endpoint();
    if (plan->launch.settings.bridge)
        json_put_string(json, "bridge", endpoint_format(&bridge).text);
}

static void put_assurance(struct json_writer *json, const struct header *header)
{
    static const char *const always[] = { "stderr", "refusals", "net", "workspace-changes" };
    static const char *const traced[] = { "opens", "execs", "tree-changes", "connects",
                                          "grant-changes" };

    AUTO(list_free) struct list protections = { 0 };
    header_list_protections(header->protections, &protections);
    json_put_list(json, "protections", &protections);
    json_put_string(json, "tracer", header->policy->tracer);

    json_open_array(json, "evidence");
    if (header->speaks_mcp)
        json_put_string(json, NULL, "messages");
    if (header->policy->decoys)
        json_put_string(json, NULL, "decoys");
    for (size_t i = 0; i < COUNT(always); i++)
        json_put_string(json, NULL, always[i]);
    for (size_t i = 0; header->plan->launch.settings.trace_syscalls && i < COUNT(traced); i++)
        json_put_string(json, NULL, traced[i]);
    const struct launch_settings *settings = &header->plan->launch.settings;
    if (settings->trace_syscalls)
        json_put_string(json, NULL, "sends");
    if (settings->trace_syscalls && settings->decoys)
        json_put_string(json, NULL, "probes");
    json_close_array(json);
}

static void put_decoys(struct json_writer *json, const struct plan *plan)
{
    json_open_array(json, "decoys");
    for (const struct decoy *decoy = plan->decoys; decoy < plan->decoys + plan->decoy_count;
         decoy++) {
        json_open_object(json, NULL);
        json_put_string(json, "name", decoy->name);
        json_put_string(json, decoy->is_file ? "path" : "variable", decoy->place);
        json_put_string(json, "value", decoy->value);
        json_close_object(json);
    }
    json_close_array(json);
}

void header_record(struct trace_writer *trace, const struct header *header)
{
    struct json_writer *json = trace_begin_header(trace);
    json_put_string(json, "mode", header->speaks_mcp ? "run" : "exec");
    put_origin(json, header->plan);
    put_server(json, header);
    policy_write(header->policy, json, "policy");
    put_view(json, header);
    put_assurance(json, header);
    if (header->plan->decoy_count > 0)
        put_decoys(json, header->plan);
    json_put_pairs(json, "labels", header->labels);
    trace_commit(trace);
}
