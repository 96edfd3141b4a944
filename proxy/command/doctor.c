/* `doctor`: says which protections held in the trials, and how to get the others. */
#include "common/json/writer.h"
#include "common/sandbox/event.h"
#include "common/text.h"
#include "proxy/command/commands.h"
#include "proxy/command/trial.h"

#include <stdio.h>

#define REPORT "This should not happen: please report it."

struct check {
    const char *name;
    bool required;
    const char *detail;
    const char *remedy;
    bool ok;
};

/* clang-format off */
static const struct check protections[] = {
    { "namespaces", true, "its own processes, and a root with only what is granted", REPORT, 0 },
    { "grants", true, "a read grant cannot be written", REPORT, 0 },
    { "workspace", true, "changes stay in a disposable copy", REPORT, 0 },
    { "network", true, "a network of its own", REPORT, 0 },
    { "unix-sockets", true, "the host's are closed by Landlock", REPORT, 0 },
    { "privilege", true, "no capabilities, and not the host's root", REPORT, 0 },
    { "seccomp", true, "an allow-list of syscalls, with refusals recorded", REPORT, 0 },
    { "tracing", true, "opens, execs and connects are seen", REPORT, 0 },
    { "memoryMiB", true, "polled, so it may briefly be passed", REPORT, 0 },
    { "processes", true, "held by the kernel", REPORT, 0 },
    { "diskMiB", true, "held by the kernel, except in write grants and state", REPORT, 0 },
    { "overlay", false, "the workspace is copied as it changes",
      "It is copied whole, which is as safe but slower. Run: sudo modprobe overlay. For root, the "
      "file system must have idmapped mounts too.", 0 },
    { "landlock", false, "a second fence around files",
      "It needs Linux 5.19 or later, with landlock in the lsm= boot option.", 0 },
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
        { "sandbox", true, failure.message, failure.recovery, false },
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
    .description = "Tries each protection in a real sandbox, and says which this host gives\n"
                   "and how to get the missing ones. Exits with 12 if no server can start.",
    .example = "bellglass doctor",
    .flags =
        (const struct flag[]){ { "json", NULL, "Print JSON", 0 },
                               { "inside", "STAGE", "Be the trial; doctor passes this itself", 0 },
                               { 0 } },
    .run = run_doctor,
};
