/* The limits that need large files, or many, each at its figure and with one `more`. */
#include "common/io.h"
#include "common/memory.h"
#include "common/trace/ledger.h"
#include "proxy/package/manager.h"
#include "replay/archive/inventory.h"
#include "replay/command/commands.h"
#include "replay/run/draft.h"
#include "replay/select/result.h"
#include "replay/serve/shelf.h"
#include "replay/setup/mutants.h"
#include "tests/unit/support/choosing.h"
#include "tests/unit/support/marking.h"
#include "tests/unit/support/repeat.h"
#include "tests/unit/support/staged.h"

#include <fcntl.h>
#include <sys/stat.h>

static void make_sparse(const char *name, const char *start, size_t size)
{
    ck_assert_int_eq(truncate(test_file(name, span_of(start)), (off_t)size), 0);
}

/* Adds spaces to a file of JSON. */
static void pad_file(const char *path, size_t size)
{
    struct span spaces = span_of(repeat("< >", MIB));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    for (size_t left = size - (size_t)lseek(fd, 0, SEEK_END); left > 0; left -= size_min(left, MIB))
        ck_assert(io_write_all(fd, spaces.data, size_min(left, MIB)));
}

/* Makes the files from FOLDER/`first` up to FOLDER/`end`, as links to few, since that is quicker.
 */
static void make_files(const char *folder, size_t first, size_t end)
{
    const char *model = test_path("model");
    const char *path = test_path(folder);
    mkdir(path, 0700);
    for (size_t i = first; i < end; i++) {
        AUTO_FREE char *name = string_format("%s/%zu", path, i);
        if (i % 10000 == 0) {
            unlink(model);
            test_file("model", span_of(""));
        }
        if (link(model, name) < 0)
            ck_abort_msg("cannot make %s", name);
    }
}

TEST(first_mutant_past_the_bytes_of_their_files_is_a_defect)
{
    test_file("source", span_of(padded("find\n<\n>", 64 * MIB)));
    test_file("small", span_of("f"));
    const char *file = marking_write(
        repeat("{'mutants':[\n<{'id':'m#','file':'source','find':'find','replace':''},\n>"
               "{'id':'last','file':'small','find':'f','replace':''}]}",
               64));
    const char *said = sample_run(&check_command, EXIT_DEFECTS, "--trust", file, NULL);
    assert_contains(
        said, ":66:1: the mutants' files, each counted once for a mutant, have more than 4096 MiB");
    ck_assert_uint_eq(sample_count(said, "evaluation.json:"), 1);
}

TEST(mutate_matches_up_to_a_count_of_files)
{
    const char *file = marking_write("{'mutate':['src/*']}");
    make_files("src", 0, 20000);
    sample_run(&check_command, EXIT_DONE, "--trust", file, NULL);
    make_files("src", 20000, 20001);
    assert_contains(sample_run(&check_command, EXIT_DEFECTS, "--trust", file, NULL),
                    "covers too many files");
}

TEST(mutate_reads_up_to_a_size_of_sources)
{
    for (size_t i = 0; i < 64; i++) {
        AUTO_FREE char *name = string_format("src/%zu.js", i);
        make_sparse(name, "", 4 * MIB);
    }
    for (size_t more = 0; more <= 1; more++) {
        AUTO(setup_free) struct setup setup = { .trusted = true };
        AUTO(defects_free) struct defects defects = { 0 };
        AUTO(mutants_free) struct mutants drawn = { 0 };
        struct error err = { 0 };
        make_sparse("src/last.js", "", more);
        ck_assert(setup_load(&setup, marking_write("{'mutate':['src/*']}"), &defects, &err));
        ck_assert(mutants_draw(&setup, &drawn, &err) == !more);
        ck_assert_uint_eq(sample_count(err.message, "more than 256 MiB"), more);
    }
}

TEST(fetched_file_is_read_up_to_its_size)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(buffer_free) struct buffer text = { 0 };
        struct error err = { 0 };
        make_sparse("lock", "", 64 * MIB + more);
        ck_assert(fetch_read(&(struct fetch){ .folder = test_path("") }, "lock", &text, &err)
                  == !more);
        ck_assert_uint_eq(sample_count(err.message, "at most 67108864 bytes"), more);
        ck_assert_uint_eq(sample_count(err.recovery, "Install the package yourself"), more);
    }
}

/* Its bytes are one unfinished line. */
TEST(ledger_is_read_up_to_its_size)
{
    for (size_t more = 0; more <= 1; more++) {
        AUTO(inventory_free) struct inventory inventory;
        make_sparse(LEDGER_NAME, "", 1024 * MIB + more);
        inventory_read(&inventory, test_path(""));
        ck_assert_int_eq(inventory.state, more ? INVENTORY_INVALID : INVENTORY_CUT);
        ck_assert_uint_eq(sample_count(inventory.problem.message, "at most 1073741824"), more);
        ck_assert_uint_eq(sample_count(inventory.problem.recovery, "a new folder"), more);
    }
}

TEST(manifest_is_read_up_to_its_size)
{
    AUTO_FREE char *run = staged_run("{" STAGED_PLAN "}", "r", NULL, ARM_CLEAN);
    AUTO_FREE char *manifest = string_format("%s/" RUN_MANIFEST, run);
    AUTO_FREE char *seal = string_format("%s/" RUN_SEAL, run);
    ck_assert_int_eq(chmod(manifest, 0600), 0);
    for (size_t more = 0; more <= 1; more++) {
        struct digest digest;
        struct error err;
        pad_file(manifest, 256 * MIB + more);
        ck_assert(digest_file(manifest, &digest, &err));
        AUTO_FREE char *line = string_format("%s\n", digest_format(&digest).named);
        ck_assert(io_replace_file(seal, span_of(line), &err));
        const char *said = sample_run(&score_command, more ? EXIT_INVALID : EXIT_DONE, run, NULL);
        ck_assert_uint_eq(sample_count(said, "at most 268435456 bytes"), more);
    }
}

TEST(saved_selection_is_read_up_to_its_size)
{
    choosing_start();
    choosing_add_cases("c", 1, "{'tool':null}", "");
    choosing_score("saved");
    for (size_t more = 0; more <= 1; more++) {
        AUTO(document_free) struct document result = { 0 };
        struct error err = { 0 };
        pad_file(test_path("saved"), 512 * MIB + more);
        ck_assert(select_result_load(&result, test_path("saved"), &err) == !more);
        if (more)
            ck_assert(err.kind == ERROR_INVALID && strstr(err.message, "at most 536870912 bytes"));
    }
}

TEST(stored_lift_is_read_up_to_its_size)
{
    struct span result = span_of(padded("{'format':1,'tasks':[{}]}< >", 512 * MIB + 1));
    for (size_t more = 0; more <= 1; more++) {
        AUTO(draft_close) struct draft draft;
        struct error err;
        ck_assert(draft_open(&draft, test_path(""), false, &err));
        ck_assert(draft_add_file(&draft, RUN_EVALUATION, span_of("{}"), &err));
        ck_assert(draft_add_file(&draft, RUN_LIFT, span_head(result, 512 * MIB + more), &err));
        ck_assert(draft_seal(&draft, NULL, &err) && draft_publish(&draft, &err));
        assert_contains(
            sample_run(&lift_command, more ? EXIT_HOST : EXIT_DONE, draft.run.path, "--json", NULL),
            more ? "at most 536870912 bytes" : "\"tasks\":[{}]");
    }
}

TEST(import_takes_a_message_up_to_its_size)
{
    size_t most = 64 * MIB - strlen("{'role':'user','text':''}");
    for (size_t more = 0; more <= 1; more++) {
        const char *chats =
            test_file("chats", span_of(repeat("[{'role':'user','content':'<c>'}]", most + more)));
        const char *said = sample_run(&import_command, more ? EXIT_DEFECTS : EXIT_DONE, chats, "-o",
                                      test_path("made"), NULL);
        ck_assert_uint_eq(sample_count(said, "a message of more than 64 MiB"), more);
    }
}

TEST(serve_searches_up_to_a_count_of_entries)
{
    AUTO(shelf_close) struct shelf shelf = { 0 };
    struct error err;
    test_file("served/suite/evaluation.json", span_of("{}"));
    ck_assert(shelf_open(&shelf, test_path("served"), &err));
    for (size_t more = 0; more <= 1; more++) {
        AUTO(list_free) struct list suites = { 0 };
        make_files("served", more ? 200000 - 2 : 0, 200000 - 2 + more);
        ck_assert(shelf_list_suites(&shelf, &suites) == !more);
    }
}
