/* `doctor`: says which protections held in the trials, and how to get the others. */
#include "common/json/writer.h"
#include "common/sandbox/event.h"
#include "common/text.h"
#include "proxy/command/commands.h"
#include "proxy/command/trial.h"

#include <stdio.h>

#define REQUIRED "This should not happen: please report it.", .required = true

struct check {
    const char *name;
    const char *detail;
    const char *remedy;
    bool required;
    bool ok;
};

/* clang-format off */
static const struct check protections[] = {
    { "namespaces", "its own processes, and a root with only what is granted", REQUIRED },
    { "grants", "a read grant cannot be written", REQUIRED },
    { "workspace", "changes stay in a disposable copy", REQUIRED },
    { "network", "a network of its own", REQUIRED },
    { "unix-sockets", "the host's are closed by Landlock", REQUIRED },
    { "privilege", "no capabilities, and not the host's root", REQUIRED },
    { "seccomp", "an allow-list of syscalls, with refusals recorded", REQUIRED },
    { "tracing", "opens, execs and connects are seen", REQUIRED },
    { "memoryMiB", "polled, so it may briefly be passed", REQUIRED },
    { "processes", "held by the kernel", REQUIRED },
    { "diskMiB", "held by the kernel, except in write grants and state", REQUIRED },
    { "overlay", "the workspace is copied as it changes",
      "It is copied whole, which is as safe but slower. Run: sudo modprobe overlay. For root, the "
      "file system must have idmapped mounts too.", .required = false },
    { "landlock", "a second fence around files",
      "It needs Linux 5.19 or later, with landlock in the lsm= boot option.",
      .required = false },
    { "bpf-tracer", "the faster tracer, which also records results",
      "It loaded, but saw nothing: please report that.", .required = false },
};
/* clang-format on */

static size_t list_checks(const struct trial *trial, struct check *checks)
{
    for (size_t i = 0; i < COUNT(protections); i++) {
        checks[i] = protections[i];
        checks[i].ok = list_has(&trial->held, checks[i].name);
        if (strcmp(checks[i].name, "unix-sockets") == 0
            && (trial->protections & PROTECTION_SOCKET_BROKER))
            checks[i].detail = "the host's are closed by the supervisor";
        if (strcmp(checks[i].name, "memoryMiB") == 0 && (trial->protections & PROTECTION_CGROUP))
            checks[i].detail = "polled, under a ceiling that a cgroup holds";
        if (strcmp(checks[i].name, "overlay") == 0 && trial->overlay_is_stiff)
            checks[i].detail = "only for a large workspace, whose folders then cannot be removed";
        if (strcmp(checks[i].name, "bpf-tracer") == 0 && trial->bpf_failure.recovery[0])
            checks[i].remedy = trial->bpf_failure.recovery;
    }
    return COUNT(protections);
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
    buffer_append_string(
        out,
        usable ? "\nbellglass can confine servers here.\n"
               : "\nbellglass cannot confine servers here until that is put right.\n");
}

static bool run_doctor(struct invocation *invocation, struct error *err)
{
    const char *stage = invocation_value(invocation, "inside");
    if (stage)
        return trial_inside(stage, err);

    struct trial trial = { 0 };
    struct error failure = { 0 };
    struct check checks[COUNT(protections)] = {
        { "sandbox", failure.message, failure.recovery, .required = true },
    };
    size_t count = trial_run(&trial, &failure) ? list_checks(&trial, checks) : 1;
    bool usable = true;
    for (size_t i = 0; i < count; i++)
        usable &= checks[i].ok || !checks[i].required;

    AUTO(buffer_free) struct buffer out = { 0 };
    (invocation_has(invocation, "json") ? write_json : write_text)(checks, count, usable, &out);
    fwrite(out.data, 1, out.size, stdout);
    list_free(&trial.held);
    invocation->status = usable ? EXIT_DONE : EXIT_HOST;
    return true;
}

const struct command doctor_command = {
    .name = "doctor",
    .usage = "[OPTIONS]",
    .description = "Try each protection in a real sandbox, and say which this host gives\n"
                   "and how to get the missing ones. Exits with 12 if no server can start.",
    .example = "bellglass doctor",
    .flags =
        (const struct flag[]){ { "json", NULL, "Print JSON", 0 },
                               { "inside", "STAGE", "Be the trial; doctor passes this itself", 0 },
                               { 0 } },
    .run = run_doctor,
};
