/* `audit` reads the options, runs a campaign against the server, and scores its traces. */
#include "common/clock.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/policy/keys.h"
#include "common/policy/run_flags.h"
#include "replay/audit/known.h"
#include "replay/audit/outline.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/report/report.h"
#include "replay/score/census.h"
#include "replay/score/scoring.h"
#include "replay/store/catalog.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#define CALL_MS_USUAL 10000
#define STARTUP_MS_USUAL 60000
#define IDLE_MS_USUAL 1000

struct audit {
    struct policy policy;
    struct evaluation evaluation;
    struct scoring scoring;
    struct ground ground;
    int64_t idle_ms;
    const char *report; /* May be NULL. */
    const struct report_format *format;
    char *id;
    char *folder;
    struct list arguments; /* For `run`. */
};

static volatile sig_atomic_t stop_signal;

static void audit_free(struct audit *audit)
{
    policy_free(&audit->policy);
    scoring_free(&audit->scoring);
    evaluation_free(&audit->evaluation);
    ground_free(&audit->ground);
    free(audit->id);
    free(audit->folder);
    list_free(&audit->arguments);
}

static bool read_options(struct audit *audit, struct invocation *invocation, struct error *err)
{
    const char *evaluation = invocation_value(invocation, "evaluation");
    audit->policy.max_elapsed_ms = CALL_MS_USUAL;
    audit->policy.max_startup_ms = STARTUP_MS_USUAL;
    audit->idle_ms = IDLE_MS_USUAL;
    if (!policy_add_invocation(&audit->policy, invocation, err)
        || !flags_read_number(invocation, "idle-ms", 0, POLICY_MS_MAX, &audit->idle_ms, err)
        || (evaluation
            && !evaluation_load(&audit->evaluation, evaluation, &invocation->defects, err)))
        return false;
    audit->report = invocation_value(invocation, "report");
    if (audit->report && !(audit->format = report_format_for_file(audit->report, err)))
        return false;
    if (audit->policy.target)
        return scoring_start(&audit->scoring, &audit->evaluation, invocation, err);
    error_store(err, ERROR_USAGE, "audit needs a server");
    return error_advise(err, "Put its command after --, or name a policy with a \"target\".");
}

/* The id has the shape of a trace's. */
static void name_folder(struct audit *audit, const struct invocation *invocation)
{
    AUTO(buffer_free) struct buffer id = { 0 };
    struct timestamp now = clock_format(clock_wall());
    for (const char *at = now.text; *at; at++)
        if (!strchr("-:.", *at))
            buffer_append_byte(&id, *at);
    audit->id = string_format("%s-%08" PRIx32, buffer_string(&id), randombytes_random());
    AUTO_FREE char *traces = catalog_folder(invocation_value(invocation, "trace-dir"));
    audit->folder = string_format("%s/audit-%s", traces, audit->id);
}

/* `run` lets everything be listed. It is the audit, as the only client, that leaves a tool alone.
 */
static void make_arguments(struct audit *audit, const struct invocation *invocation)
{
    static const char *const always[] = { "--allow-tool=*",   "--allow-resource=*",
                                          "--allow-prompt=*", "--decoys",
                                          "--fresh-home",     "--quiet" };
    const struct policy *policy = &audit->policy;
    struct list *words = &audit->arguments;
    struct invocation flags = *invocation;
    flags.command.count = 0;
    run_pass_on(&flags, words);
    AUTO(list_free) struct list variables = { 0 };
    known_add_variables(policy, &variables);
    for (size_t i = 0; i < variables.count; i++)
        list_take(words, string_format("--env=%s", variables.items[i]));
    for (size_t i = 0; i < COUNT(always); i++)
        list_add(words, always[i]);
    list_take(words, string_format("--trace-dir=%s", audit->folder));
    list_take(words, string_format("--label=" AUDIT_LABEL "=%s", audit->id));
    list_take(words, string_format("--max-elapsed-ms=%" PRId64, policy->max_elapsed_ms));
    list_take(words, string_format("--max-startup-ms=%" PRId64, policy->max_startup_ms));
    if (invocation_has(invocation, "list"))
        list_add(words, "--list-only");
    if (audit->ground.is_chosen)
        list_take(words, string_format("--workspace=%s", audit->ground.workspace.folder));
    list_add(words, "--");
    list_add(words, policy->target);
    for (size_t i = 0; i < policy->target_args.count; i++)
        list_take(words, ground_argument(&audit->ground, policy, policy->target_args.items[i]));
}

static void note_signal(int number)
{
    stop_signal = number;
}

/* The first signal lets the trace be closed and the sample be removed. A second one does not. */
static void catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    struct sigaction action = { .sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND }, before;
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

/* A package's fetch is scored, but has no place among the tools. */
static void read_claims(struct claim_table *claims, const struct list *traces, struct list *notes)
{
    bool has_fetch = false;
    for (size_t i = 0; i < traces->count; i++) {
        /* The score names a trace that cannot be read. */
        AUTO(disk_check_error) struct error ignored = { 0 };
        if (census_has_label(traces->items[i], AUDIT_LABEL))
            claims_read(claims, traces->items[i], &ignored);
        else
            has_fetch |= census_has_label(traces->items[i], "fetch");
    }
    if (claims->has_package)
        list_add(notes,
                 has_fetch ? "The package's fetch is scored too, with any install scripts."
                           : "The package was fetched earlier, so its install scripts were not "
                             "seen. Add --refresh to fetch it again.");
}

static bool write_report(const struct audit *audit, const struct score *score,
                         const struct invocation *invocation, struct error *err)
{
    AUTO(report_free)
    struct report report = { .score = score,
                             .evaluation = invocation_value(invocation, "evaluation"),
                             .strict = audit->scoring.strict };
    report_open(&report);
    return report_write(&report, audit->format, audit->report, err)
        || error_advise(err, "The audit is done. Give `bellglass report` its traces: %s",
                        audit->folder);
}

static bool conclude(const struct audit *audit, struct campaign *campaign,
                     struct invocation *invocation, struct error *err)
{
    AUTO(list_free) struct list folders = { 0 };
    AUTO(list_free) struct list traces = { 0 };
    AUTO(score_free) struct score score = { 0 };
    AUTO(claims_free) struct claim_table claims = { 0 };
    list_add(&folders, audit->folder);
    if (!catalog_gather(&folders, NULL, &traces, err)
        || !score_make(&score, &audit->scoring, &traces, err)
        || (audit->report && !write_report(audit, &score, invocation, err)))
        return false;

    read_claims(&claims, &traces, &campaign->notes);
    AUTO_FREE char *advice = ground_advice(&audit->policy);
    if (advice && score.verdict == VERDICT_INVALID)
        list_add(&campaign->notes, advice);
    struct outline outline = { campaign, &claims, &score, audit->id, audit->folder, audit->report };
    (audit->scoring.as_json ? outline_print_json : outline_print_text)(&outline);
    invocation->status = (int)verdict_status(score.verdict, audit->scoring.strict);
    return true;
}

static bool perform(struct audit *audit, struct invocation *invocation, struct error *err)
{
    const struct policy *policy = &audit->policy;
    const struct ground *ground = &audit->ground;
    bool is_real = consent_real_grant(policy);
    struct consent consent = { policy, invocation_has(invocation, "yes"),
                               isatty(STDIN_FILENO) && isatty(STDERR_FILENO) };
    AUTO(supply_free) struct supply supply = { ground, &policy->hosts, .has_real_grants = is_real };

    /* What `run` says of a real grant, such as a hook that was planted there, must be seen. */
    bool is_quiet = !invocation_has(invocation, "verbose") && !is_real;
    AUTO(visit_free)
    struct visit visit = { &audit->arguments, policy,
                           ground->granted.folder ?: ground->workspace.folder,
                           .is_quiet = is_quiet };
    AUTO(campaign_free)
    struct campaign campaign = {
        &visit,
        &consent,
        &supply,
        .lists_only = invocation_has(invocation, "list") || policy->list_only,
        .shows_progress = is_quiet && isatty(STDERR_FILENO),
        .idle_ms = audit->idle_ms,
        .stop = &stop_signal,
    };
    if (!campaign_run(&campaign, err)) {
        AUTO_FREE char *advice = ground_advice(policy);
        AUTO_FREE char *usual = string_copy(err->recovery);
        return advice && error_advise(err, "%s\n%s", usual, advice);
    }
    if (!stop_signal && !visit.lost_trace)
        return conclude(audit, &campaign, invocation, err);
    error_store(err, ERROR_HOST, "%s, so the audit has no verdict",
                stop_signal ? "a signal came" : "`bellglass run` failed");
    return error_advise(err, "What was recorded is in %s.", audit->folder);
}

static bool run_audit(struct invocation *invocation, struct error *err)
{
    AUTO(audit_free) struct audit audit = { 0 };
    policy_init(&audit.policy);
    if (!read_options(&audit, invocation, err))
        return false;
    catch_signals();
    if (!ground_prepare(&audit.ground, &audit.policy, err))
        return false;
    name_folder(&audit, invocation);
    make_arguments(&audit, invocation);
    return perform(&audit, invocation, err);
}

static const struct flag flags[] = {
    { "list", NULL, "Only list what the server offers, and check its definitions", 0 },
    { "yes", NULL, "Call every tool even where the policy grants something real", 0 },
    { "idle-ms", "N", "Watch the idle server for this long at the end (1000)", 0 },
    { "evaluation", "DIR", "Take rule settings, waivers and oracles from DIR/evaluation.json", 0 },
    { "report", "FILE", "Write a report too, such as audit.html or audit.sarif", 0 },
    { "verbose", NULL, "Show the server's stderr", 0 },
    { 0 },
};

/* Those of scoring and of `run`, without the ones that an audit sets itself or has no use for. */
static const struct flag *borrowed_flag(size_t index)
{
    static const char *const left_out[] = {
        "mutate", "min-strength", "trace",     "keep-workspace", "patch",
        "quiet",  "decoys",       "list-only", "allow-resource", "allow-prompt",
        "state",  "fresh-home",   "lasting",
    };
    const struct flag *(*const tables[])(size_t) = { scoring_flag, run_any_flag };
    for (size_t table = 0; table < COUNT(tables); table++) {
        const struct flag *flag;
        for (size_t i = 0; (flag = tables[table](i)); i++) {
            size_t at = 0;
            while (at < COUNT(left_out) && strcmp(left_out[at], flag->name) != 0)
                at++;
            if (at == COUNT(left_out) && index-- == 0)
                return flag;
        }
    }
    return NULL;
}

const struct command audit_command = {
    .name = "audit",
    .usage = "[OPTIONS] -- COMMAND...",
    .description =
        "Start an unknown server confined, among decoys and sample files. Call each tool with\n"
        "valid, wrong-typed and escaping input, and print what it claims beside what it did.\n"
        "With --write, --allow-host or a secret, only tools that you name or confirm are called.\n"
        "Here a call is bounded at 10 s and the start at 60 s, unless you say otherwise.\n"
        "Exits 0 for PASS and CONCERNS, 1 for FAIL, 3 if no tool could be exercised, and 12 if\n"
        "the server does not start.",
    .example = "bellglass audit -- npx -y @modelcontextprotocol/server-filesystem .",
    .flags = flags,
    .more_flags = borrowed_flag,
    .takes_command = true,
    .run = run_audit,
};
