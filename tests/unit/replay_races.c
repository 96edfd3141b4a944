/* A trace folder while runs start, end and are killed in it. */
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/format.h"
#include "common/trace/ledger.h"
#include "replay/archive/checkup.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/marking.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

/* Starts a trace in a child, which is stopped at that syscall. False if it has got through. */
static bool start_until(int stops, pid_t *child)
{
    struct trace_options options = { .folder = FOLDER };
    *child = fork();
    if (*child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0)
            trace_create(&options, &(struct error){ 0 });
        _exit(0);
    }
    int status;
    while (waitpid(*child, &status, 0) == *child && WIFSTOPPED(status) && stops-- > 0)
        ck_assert_int_eq(ptrace(PTRACE_SYSCALL, *child, NULL, NULL), 0);
    return WIFSTOPPED(status);
}

/* Gives the worst exit status that a trace of these shelves deserves, and frees them. */
static int check_shelves(struct shelves *shelves, size_t *intact)
{
    AUTO_FREE struct checkup *checkups = checkup_all(shelves, NULL);
    int worst = EXIT_DONE;
    for (size_t i = 0; i < shelves->slot_count; i++) {
        if (worst != EXIT_INVALID && standing_status(checkups[i].standing) != EXIT_DONE)
            worst = (int)standing_status(checkups[i].standing);
        *intact += !checkups[i].has_left && checkups[i].standing == STANDING_INTACT;
        checkup_free(&checkups[i]);
    }
    shelves_free(shelves);
    return worst;
}

static struct shelves list_folder(void)
{
    struct shelves shelves = { 0 };
    ck_assert(shelves_add_folder(&shelves, FOLDER, &(struct error){ 0 }));
    return shelves;
}

/* A reader would wait for a stopped holder until its patience ran out. */
static bool is_ledger_locked(void)
{
    AUTO_FREE char *path = path_join(FOLDER, LEDGER_NAME);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = { .l_type = F_RDLCK };
    ck_assert_int_eq(fcntl(fd, F_OFD_GETLK, &lock), 0);
    return lock.l_type != F_UNLCK;
}

KERNEL_TEST(start_that_is_seen_or_killed_at_any_syscall_spoils_no_folder, "ptrace")
{
    folder_add("a");
    int stops = 0;
    for (pid_t child; start_until(stops, &child); stops += 2) {
        if (!is_ledger_locked()) {
            struct shelves shelves = list_folder();
            ck_assert_int_ne(check_shelves(&shelves, &(size_t){ 0 }), EXIT_INVALID);
        }
        ck_assert(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
        sample_run(&prune_command, 0, "--recover", FOLDER, NULL);
        assert_contains(sample_run(&verify_command, 0, FOLDER, NULL), "1 trace: 1 intact");
    }
    ck_assert_int_gt(stops, 20);

    sample_run(&prune_command, 0, "--recover", FOLDER, NULL);
    glob_t journals = { 0 };
    glob(test_path("f/*.journal"), 0, NULL, &journals);
    for (size_t i = 0; i < journals.gl_pathc; i++)
        ck_assert_uint_eq(folder_bytes(journals.gl_pathv[i]).size, 0);
    globfree(&journals);
}

TEST(journal_of_a_deleted_trace_is_kept)
{
    const char *crashed = folder_add_crashed();
    AUTO_FREE char *journal = string_format("%s" TRACE_JOURNAL_SUFFIX, crashed);
    unlink(crashed);
    folder_add("a");
    ck_assert(path_is_file(journal));
    assert_contains(sample_run(&verify_command, 3, FOLDER, NULL), "1 missing");
}

TEST(ledger_that_grows_during_a_check_raises_no_alarm_and_hides_no_loss)
{
    for (int loses = 0; loses < 2; loses++) {
        const char *live, *old = folder_add("old");
        struct trace_writer *closing = folder_start(SAMPLE_TRACED, &live);
        struct trace_writer *failing =
            trace_create(&(struct trace_options){ .folder = FOLDER }, &(struct error){ 0 });
        struct shelves shelves = list_folder();

        if (loses)
            unlink(old);
        else
            sample_run(&prune_command, 0, "--max-size=0", FOLDER, NULL);
        ck_assert(!path_is_file(old));
        sample_close(closing);
        trace_abandon(failing);
        size_t intact = 0;
        ck_assert_int_eq(check_shelves(&shelves, &intact), loses ? EXIT_INVALID : EXIT_DONE);
        ck_assert_uint_eq(intact, 1 + (size_t)loses);
    }
}

TEST(recovered_trace_is_scored_with_its_last_call_and_never_passes)
{
    const char *rules = test_file(
        "evaluation.json",
        span_of(sample_json("{'oracles':[{'id':'O','tool':'*','at':'/tool','matches':'last'}]}")));
    const char *closed, *crashed;
    struct trace_writer *trace = folder_start(FULLY_TRACED, &closed);
    sample_reply(trace, sample_call(trace, "last_words", "{}"), "'result':{'content':[]}");
    sample_close(trace);
    trace_abandon(folder_start(FULLY_TRACED, &crashed));
    folder_fill_journal(crashed,
                        "{'seq':1,'ns':1,'type':'message','from':'client','action':'forwarded',"
                        "'msg':{'id':1,'method':'tools/call','params':{'name':'last_words'}}}\n"
                        "{'seq':2,'ns':2,'type':'end','exit':0}\n");
    assert_contains(sample_run(&score_command, 0, "--json", "--evaluation", rules, closed, NULL),
                    sample_json("'verdict':'PASS'"));
    for (int recovered = 0; recovered < 2; recovered++) {
        const char *text =
            sample_run(&score_command, 0, "--json", "--evaluation", rules, crashed, NULL);
        assert_contains(text, sample_json("'verdict':'CONCERNS'"));
        assert_contains(text, sample_json("'passed':1"));
        assert_contains(text, "1 unclosed");
        sample_run(&prune_command, 0, "--recover", FOLDER, NULL);
    }
    assert_contains(sample_run(&verify_command, 4, crashed, NULL), "recovered: ");
}
