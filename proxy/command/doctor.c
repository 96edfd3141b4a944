/* `doctor`: builds a real sandbox, and says which protections it had. */
#include "common/io.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/text.h"
#include "proxy/command/commands.h"
#include "proxy/launch/plan.h"
#include "proxy/launch/trail.h"
#include "proxy/session/sandbox.h"

#include <poll.h>
#include <stdio.h>

#define TRIAL_PATIENCE_MS 20000

struct trial {
    bool ran;
    struct error failure;
    int64_t protections;
    bool overlay;
    bool traced;
    bool refused;
    bool discarded;
    struct buffer said;
};

struct check {
    const char *name;
    bool ok;
    bool required;
    const char *detail;
    const char *remedy;
};

/* Each line that the shell prints is a protection that it found at work. */
static const char script[] =
    "test $$ = 2 && test ! -e \"$1\" && echo namespaces\n"
    "while read -r key value; do case $key$value in\n"
    "  CapEff:0000000000000000 | NoNewPrivs:1 | Seccomp:2) echo \"$key\"; esac\n"
    "done </proc/self/status\n"
    "test \"$(readlink /proc/self/ns/net)\" != \"$2\" && echo network\n"
    "echo changed >file; chmod u+s file\n";

static void take_events(struct sandbox *sandbox, struct trial *trial)
{
    event_pipe_fill(&sandbox->events);
    for (struct event event; event_pipe_next(&sandbox->events, &event);) {
        if (event.head.type == EVENT_SYSCALL) {
            trial->traced |= span_is(event.target, "/proc/self/status");
            trial->refused |= event.head.syscall.refusal == EPERM;
        } else if (event.head.type == EVENT_FAILED) {
            trial->ran = event_error(&event, &trial->failure);
        } else if (event.head.type == EVENT_EXIT) {
            trial->discarded = event.head.exit.changes > 0;
        }
    }
}

static void run_trial(struct trial *trial, const char *folder)
{
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    policy.target = string_copy("/bin/sh");
    policy.workspace = string_format("%s/work", folder);
    AUTO_FREE char *beside = string_format("%s/beside", folder);
    AUTO_FREE char *network = trail_read_link("/proc/self/ns/net");
    const char *arguments[] = { "-c", script, "sh", beside, network ? network : "" };
    for (size_t i = 0; i < COUNT(arguments); i++)
        list_add(&policy.target_args, arguments[i]);

    AUTO(plan_free) struct plan plan = { .policy = &policy };
    struct error *err = &trial->failure;
    if (io_make_folders(policy.workspace, err) && io_make_folders(beside, err)
        && plan_make(&plan, err)) {
        AUTO(sandbox_close) struct sandbox sandbox;
        trial->ran = sandbox_open(&sandbox, &plan.launch, err);
        sandbox_order(&sandbox, LAUNCH_GO);
        while (trial->ran && sandbox.events.fd >= 0
               && poll(&(struct pollfd){ sandbox.events.fd, POLLIN, 0 }, 1, TRIAL_PATIENCE_MS) > 0)
            take_events(&sandbox, trial);
        io_read_some(sandbox.streams[STDOUT_FILENO], &trial->said, KIB);
        trial->protections = sandbox.protections;
        trial->overlay = !sandbox.workspace_copied;
    }
    trial->discarded &= rmdir(policy.workspace) == 0;
    rmdir(beside);
}

static bool said(const struct trial *trial, const char *word)
{
    return span_contains(buffer_span(&trial->said), span_of(word));
}

static size_t list_checks(const struct trial *trial, struct check *checks)
{
    static const char report[] = "This should not happen: please report it.";

    bool fence = trial->protections & PROTECTION_SOCKET_FENCE;
    const struct check all[] = {
        { "namespaces", said(trial, "namespaces"), true,
          "its own processes, and a root with only what is granted", report },
        { "network", said(trial, "network"), true, "its own loopback, and the gateway", report },
        { "privilege", said(trial, "CapEff") && said(trial, "NoNewPrivs"), true,
          trial->protections & PROTECTION_OTHER_USER ? "no capabilities, and not the host's root"
                                                     : "no capabilities, and no way to gain any",
          report },
        { "seccomp", said(trial, "Seccomp") && trial->refused, true,
          "an allow-list of syscalls, with refusals recorded", report },
        { "tracing", trial->traced, true, "opens, execs and connects are seen", report },
        { "workspace", trial->discarded, true, "changes stay in a disposable copy", report },
        { "unix-sockets", fence || (trial->protections & PROTECTION_SOCKET_BROKER), true,
          fence ? "the host's are closed by Landlock" : "the host's are closed by the supervisor",
          report },
        { "overlay", trial->overlay, false, "the copy is made as it changes",
          "The workspace is copied whole, which is as safe but slower. Run: sudo modprobe "
          "overlay" },
        { "landlock", trial->protections & PROTECTION_LANDLOCK, false,
          "a second fence around files",
          "It needs Linux 5.19 or later, with landlock in the lsm= boot option." },
    };
    if (!trial->ran) {
        checks[0] = (struct check){ "sandbox", false, true, trial->failure.message,
                                    trial->failure.recovery };
        return 1;
    }
    memcpy(checks, all, sizeof(all));
    return COUNT(all);
}

static void write_json(const struct check *checks, size_t count, bool usable, struct buffer *out)
{
    struct json_writer json = { .out = out };
    json_open_object(&json, NULL);
    json_put_boolean(&json, "ok", usable);
    json_open_array(&json, "checks");
    for (const struct check *check = checks; check < checks + count; check++) {
        json_open_object(&json, NULL);
        json_put_string(&json, "name", check->name);
        json_put_boolean(&json, "ok", check->ok);
        json_put_boolean(&json, "required", check->required);
        json_put_string(&json, "detail", check->detail);
        if (!check->ok)
            json_put_string(&json, "recovery", check->remedy);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
    json_end_line(&json);
}

static void write_text(const struct check *checks, size_t count, bool usable, struct buffer *out)
{
    for (const struct check *check = checks; check < checks + count; check++) {
        const char *failed = check->required ? "FAILED" : "missing";
        buffer_format(out, "%-8s %-13s", check->ok ? "ok" : failed, check->name);
        text_append_safe(out, span_of(check->detail));
        buffer_format(out, check->ok ? "\n" : "\n%22s%s\n", "", check->remedy);
    }
    buffer_append_string(out,
                         usable ? "\nbellglass can confine servers here. Memory is polled, so it "
                                  "may briefly pass its limit.\n"
                                : "\nNo server will start here until that is put right.\n");
}

static bool run_doctor(struct invocation *invocation, struct error *err)
{
    char made[] = "/tmp/bellglass-doctor-XXXXXX";
    AUTO_FREE char *folder = mkdtemp(made) ? realpath(made, NULL) : NULL;
    if (!folder)
        return error_errno(err, "cannot make a folder in /tmp for the trial");
    struct trial trial = { 0 };
    run_trial(&trial, folder);
    rmdir(folder);

    struct check checks[16];
    size_t count = list_checks(&trial, checks);
    bool usable = true;
    for (size_t i = 0; i < count; i++)
        usable &= checks[i].ok || !checks[i].required;

    AUTO(buffer_free) struct buffer out = { 0 };
    (invocation_has(invocation, "json") ? write_json : write_text)(checks, count, usable, &out);
    fwrite(out.data, 1, out.size, stdout);
    buffer_free(&trial.said);
    invocation->status = usable ? EXIT_DONE : EXIT_HOST;
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .usage = "[OPTIONS]",
    .description = "Runs a trial in a real sandbox, and says which protections this host gives\n"
                   "and how to get the missing ones. Exits with 12 if no server can start.",
    .example = "bellglass doctor",
    .flags = (const struct flag[]){ { "json", NULL, "Print JSON", 0 }, { 0 } },
    .run = run_doctor,
};
