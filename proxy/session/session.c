#include "proxy/session/state.h"

#include "common/clock.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/confine.h"
#include "common/trace/ledger.h"
#include "common/trace/store.h"
#include "proxy/record/header.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/fsuid.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

/* A reader that has taken nothing for this long is not coming back. */
#define LAST_WORDS_PATIENCE (500 * NS_PER_MS)

/* Through a planted link, the trace would go astray and leave the earlier ones unhidden. */
static bool check_trace_place(const struct session *session, struct error *err)
{
    const struct session_options *options = session->options;
    AUTO_FREE char *current = disk_current_folder();
    AUTO_FREE char *usual = trace_default_folder();
    const char *named = options->trace_file ? options->trace_file : options->trace_folder;
    AUTO_FREE char *path = path_expand(current ? current : "/", named ? named : usual);
    return plan_check_links(&session->plan, path, err);
}

static bool create_trace(struct session *session, struct error *err)
{
    const int64_t *limits = session->plan.policy->limits;
    struct trace_options options = {
        .file = session->options->trace_file,
        .folder = session->options->trace_folder,
        /* A message and its rewritten form, both in base64. */
        .record_bytes_max = (size_t)limits[LIMIT_MESSAGE_MIB] * MIB * 3 + MIB,
        .file_bytes_max = (uint64_t)limits[LIMIT_TRACE_MIB] * MIB,
        .file_hash = signer_start(&session->signer, session->options->signing_key),
        .notices = &session->trace_notices,
    };
    session->recorder.trace = trace_create(&options, err);
    return session->recorder.trace
        && signer_reserve(&session->signer, trace_path(session->recorder.trace), err);
}

/* The usual key is hidden from runs that do not sign, too. */
static void keep_keys_private(struct session *session)
{
    struct list *paths = &session->plan.private_paths;
    const struct signer *signer = &session->signer;
    AUTO_FREE char *usual = key_default_path();
    if (path_is_file(usual))
        list_take(paths, path_resolve_existing(usual));
    if (signer->key && signer->key->path)
        list_unite(paths, signer->key->path);
    if (signer->path)
        list_add(paths, signer->path);
}

/* A trace may be put in a folder that the server needs. Then only the traces there are hidden. */
static void keep_traces_private(struct session *session)
{
    struct list *paths = &session->plan.private_paths;
    const struct trace_writer *trace = session->recorder.trace;
    AUTO_FREE char *usual = trace_default_folder();
    AUTO_FREE char *folder = path_parent(trace_path(trace));
    list_take(paths, path_resolve_existing(usual));
    list_take(paths, package_cache_folder());
    if (!session->options->trace_file)
        list_unite(paths, folder);
    list_add(paths, trace_path(trace));
    list_add(paths, trace_journal_path(trace));
    list_take(paths, string_format("%s/*" TRACE_SUFFIX "*", folder));
    list_add(paths, "2*T*Z-*" TRACE_SUFFIX "*"); /* Other runs', wherever the search finds them. */
    list_take(paths, path_join(folder, LEDGER_STEM ".*"));
    list_add(paths, LEDGER_STEM ".*");
}

static bool open_streams(struct session *session, struct error *err)
{
    int *streams = session->sandbox.streams;
    struct lines lines = { .limit = (size_t)session->plan.policy->limits[LIMIT_MESSAGE_MIB] * MIB };
    session->from[SIDE_CLIENT] = (struct inlet){ fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), lines };
    session->from[SIDE_SERVER] = (struct inlet){ take_fd(&streams[STDOUT_FILENO]), lines };
    session->server_errors = (struct inlet){ take_fd(&streams[STDERR_FILENO]), lines };
    session->to[SIDE_SERVER] = outlet_own(take_fd(&streams[STDIN_FILENO]));
    session->to[SIDE_CLIENT] = outlet_share(STDOUT_FILENO);
    session->errors = outlet_share(STDERR_FILENO);
    session->errors.shows_text |= session->options->speaks_mcp; /* People read clients' logs. */
    waiter_open(&session->waiter);

    sigset_t stops;
    sigemptyset(&stops);
    static const int numbers[] = { SIGTERM, SIGINT, SIGHUP, SIGQUIT };
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction action;
        bool under_nohup = numbers[i] == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0
            && action.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaddset(&stops, numbers[i]);
    }
    sigprocmask(SIG_BLOCK, &stops, NULL);
    session->signals = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK);
    return session->signals >= 0 || error_errno(err, "cannot watch for signals");
}

static void record_header(struct session *session, const struct digest *target)
{
    const struct session_options *options = session->options;
    header_record(session->recorder.trace,
                  &(struct header){ options->speaks_mcp, options->policy, &session->plan,
                                    options->package, options->labels, target,
                                    session->sandbox.protections,
                                    session->sandbox.workspace_traits & WORKSPACE_COPIED });
}

/* Root without capabilities must still remove the journal, wherever the user has put it. */
static bool drop_privilege(const struct session *session, struct error *err)
{
    AUTO_FREE char *folder = path_parent(trace_path(session->recorder.trace));
    struct stat status;
    if (confine_holds(CAP_SETUID) && disk_stat(folder, &status) && !(status.st_mode & S_ISVTX))
        setfsuid(status.st_uid);
    return confine_privilege(err);
}

/* A run that leaves no file to look at or to make at its end can open none at all. */
static bool drop_syscalls(const struct session *session, struct error *err)
{
    /* clang-format off */
    static const int always[] = {
        SCMP_SYS(sendto), SCMP_SYS(fdatasync), SCMP_SYS(unlink), SCMP_SYS(unlinkat), SCMP_SYS(wait4),
        SCMP_SYS(readlink), SCMP_SYS(readlinkat), SCMP_SYS(stat), SCMP_SYS(lstat), SCMP_SYS(statx),
        SCMP_SYS(lseek), /* To the ledger's last line. */
        SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait), SCMP_SYS(timerfd_settime),
        /* A thread that has only just been made. */
        SCMP_SYS(rseq), SCMP_SYS(set_robust_list),
    };
    /* clang-format on */
    static const int for_files[] = { SCMP_SYS(openat), SCMP_SYS(getdents64), SCMP_SYS(mkdirat) };

    const struct session_options *options = session->options;
    bool uses_files = options->policy->write.count > 0 || options->keep_folder;
    int needed[COUNT(always) + COUNT(for_files)];
    memcpy(needed, always, sizeof(always));
    memcpy(needed + COUNT(always), for_files, sizeof(for_files));
    return confine_syscalls(needed, uses_files ? COUNT(needed) : COUNT(always), err);
}

static bool prepare_keeping(struct session *session, struct error *err)
{
    struct changes *changes = &session->recorder.changes;
    *changes = (struct changes){ .trace = session->recorder.trace, .plan = &session->plan };
    const char *folder = session->options->keep_folder;
    if (!folder)
        return true;
    AUTO_FREE char *current = disk_current_folder();
    AUTO_FREE char *path = path_expand(current ? current : "/", folder);
    if (!plan_check_links(&session->plan, path, err) || !changes_keep_in(changes, path, err))
        return false;
    list_add(&session->plan.private_paths, changes->keep_path);
    return true;
}

/* Whatever needs no sandbox is done while the supervisor builds it. */
static bool open_sandbox(struct session *session, struct error *err)
{
    struct plan *plan = &session->plan;
    struct recorder *recorder = &session->recorder;
    plan->launch.settings.keep_workspace = session->options->keep_folder != NULL;
    privacy_guard(&recorder->privacy, plan, recorder->trace);
    sandbox_describe(&session->sandbox, &plan->launch);

    written_start(&recorder->written, plan);
    struct digest target;
    bool digested = header_digest_target(plan, &target);
    if (!sandbox_await(&session->sandbox, err)
        || !tripwires_set(&recorder->tripwires, plan, session->sandbox.server, err)
        || !open_streams(session, err))
        return false;
    record_header(session, digested ? &target : NULL);
    return true;
}

static bool start(struct session *session, struct error *err)
{
    if (!sandbox_start(&session->sandbox, session->plan.policy->bridge_channel, err)
        || !check_trace_place(session, err) || !create_trace(session, err))
        return false;
    keep_traces_private(session);
    keep_keys_private(session);
    if (!prepare_keeping(session, err) || !plan_make(&session->plan, err)
        || !open_sandbox(session, err))
        return false;
    clock_await_file_times(session->recorder.written.start);
    if (!drop_privilege(session, err) || !trace_start(session->recorder.trace, err)
        || !drop_syscalls(session, err))
        return false;

    report_start(session);
    int64_t bound_ms = session->plan.policy->max_session_ms;
    if (bound_ms != POLICY_UNSET)
        session->session_ends = clock_monotonic() + bound_ms * NS_PER_MS;
    sandbox_order(&session->sandbox, LAUNCH_GO);
    return true;
}

static bool finish(struct session *session, struct error *err)
{
    AUTO_FREE char *trace = string_copy(trace_path(session->recorder.trace));
    if (!session->exited) /* Otherwise nothing runs in it, and session_free waits for the rest. */
        sandbox_close(&session->sandbox);
    if (!recorder_finish(&session->recorder, err))
        session_fail(session, ENDING_FAILED, err);
    bool closed = session_close_trace(session, err) && signer_finish(&session->signer, err);
    report_end(session, trace);

    bool mcp = session->options->speaks_mcp;
    int64_t patience = mcp ? session->plan.policy->max_elapsed_ms * NS_PER_MS : CLOCK_NEVER;
    if (session->ending == ENDING_SIGNAL)
        patience = LAST_WORDS_PATIENCE;
    outlet_drain(&session->to[SIDE_CLIENT], patience, session->signals);
    outlet_drain(&session->errors, mcp ? LAST_WORDS_PATIENCE : patience, session->signals);
    if (session->failed)
        *err = session->failure;
    errno = session->to[SIDE_CLIENT].failure;
    return closed && !session->failed
        && (errno == 0 || error_errno(err, "cannot write the command's output"));
}

static void session_free(struct session *session)
{
    if (session->sandbox.supervisor > 0)
        sandbox_close(&session->sandbox);
    if (session->recorder.trace)
        trace_abandon(session->recorder.trace);
    signer_free(&session->signer);
    waiter_close(&session->waiter);
    for (size_t i = 0; i < PEERS; i++) {
        lines_free(&session->from[i].lines);
        buffer_free(&session->to[i].queue);
    }
    lines_free(&session->server_errors.lines);
    buffer_free(&session->errors.queue);
    recorder_free(&session->recorder);
    exchange_free(&session->exchange);
    diagnosis_free(&session->diagnosis);
    plan_free(&session->plan);
    list_free(&session->trace_notices);
    free(session->limit);
}

bool session_run(const struct session_options *options, int *status, struct error *err)
{
    AUTO(session_free)
    struct session session = {
        .options = options,
        .plan = { .policy = options->policy, .package = options->package },
        .recorder.plan = &session.plan,
        .session_ends = CLOCK_NEVER,
        .terminate_at = CLOCK_NEVER,
        .kill_at = CLOCK_NEVER,
        .nap_ends = CLOCK_NEVER,
    };
    signal(SIGXFSZ, SIG_IGN); /* A size limit is one more way for the trace to fail. */
    exchange_init(&session.exchange, options->policy, session_sink(&session));
    if (!start(&session, err))
        return false;
    session_loop(&session);
    *status = session_status(&session);
    return finish(&session, err);
}
