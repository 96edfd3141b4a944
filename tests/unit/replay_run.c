/* Sealing a run, and reading it back. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/draft.h"
#include "replay/tree.h"
#include "tests/unit/support/test.h"

#include <stdio.h>
#include <sys/stat.h>

#define TRACE "traces/a.jsonl.zst"

static void add_clean_arm(struct run *run)
{
    struct arm *arm = ARRAY_PUSH(run->arms, run->arm_count);
    *arm = (struct arm){ .id = string_copy(ARM_CLEAN_ID) };
    struct trial *trial = ARRAY_PUSH(arm->trials, arm->trial_count);
    *trial = (struct trial){ .alone = true };
    *ARRAY_PUSH(trial->traces, trial->trace_count) =
        (struct trial_trace){ .file = string_copy(TRACE), .server = string_copy("s") };
    *ARRAY_PUSH(trial->steps, trial->step_count) =
        (struct trial_step){ .id = string_copy("first"), .seq = 7 };
}

/* Returns its path. */
static char *make_run(void)
{
    struct error err;
    AUTO(draft_close) struct draft draft;
    ck_assert(io_make_folders(test_path("e"), &err));
    ck_assert(draft_open(&draft, test_path("e"), false, &err));
    ck_assert(draft_add_file(&draft, RUN_EVALUATION, span_of("{}"), &err));
    ck_assert(draft_add_file(&draft, TRACE, span_of("bytes"), &err));
    list_add(&draft.run.labels, "key=a=b");
    add_clean_arm(&draft.run);
    ck_assert(draft_seal(&draft, NULL, &err) && draft_publish(&draft, &err));
    return string_copy(draft.run.path);
}

static void assert_invalid(const char *path, const char *cause)
{
    struct error err;
    AUTO(run_free) struct run run;
    ck_assert(run_is_folder(path));
    ck_assert_msg(!run_open(&run, path, &err), "accepted, though %s", cause);
    ck_assert_int_eq(err.kind, ERROR_INVALID);
    assert_contains(err.message, cause);
}

static void replace(const char *run, const char *name, struct span content)
{
    AUTO_FREE char *path = path_join(run, name);
    unlink(path);
    ck_assert(tree_write(run, name, content, 0600));
}

TEST(sealed_run_reads_back_and_takes_scores)
{
    AUTO_FREE char *path = make_run();
    replace(path, "scores/x/score.json", span_of("{}"));
    struct error err;
    AUTO(run_free) struct run run;
    ck_assert_msg(run_open(&run, path, &err), "%s", err.message);
    ck_assert_str_eq(run.id, path_name(path));
    ck_assert_str_eq(run.labels.items[0], "key=a=b");
    const struct trial *trial = &run.arms[0].trials[0];
    ck_assert(trial->alone && trial->steps[0].seq == 7);
    struct digest digest = digest_of(span_of("bytes"));
    ck_assert_mem_eq(&trial->traces[0].digest, &digest, sizeof(digest));
}

TEST(any_file_altered_or_removed_is_invalid)
{
    static const char *const names[] = { RUN_MANIFEST, RUN_SEAL, RUN_EVALUATION, TRACE };

    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_FREE char *path = make_run();
        AUTO_FREE char *file = path_join(path, names[i]);
        ck_assert_int_eq(rename(file, test_path("moved")), 0);
        assert_invalid(path, "is missing");
        ck_assert_int_eq(symlink(test_path("moved"), file), 0);
        assert_invalid(path, names[i]);
        replace(path, names[i], span_of("other"));
        assert_invalid(path, i < 2 ? "does not match the seal" : "was altered");
    }
}

TEST(anything_added_is_invalid)
{
    static const char *const names[] = { "extra", (TRACE ".journal"), "traces/scores/x", "scores" };

    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_FREE char *path = make_run();
        replace(path, names[i], span_of(""));
        assert_invalid(path, "was added");
    }
    AUTO_FREE char *path = make_run();
    AUTO_FREE char *scores = path_join(path, RUN_SCORES);
    ck_assert_int_eq(symlink(test_path("e"), scores), 0);
    assert_invalid(path, "scores was added");
}

TEST(manifest_with_a_fitting_seal_is_still_a_strangers)
{
    static const char *const edits[][3] = {
        { "\"format\":1", "\"format\":2", "this version cannot read" },
        { "\"trace\":0", "\"trace\":1", "none that bellglass writes" },
        { "\"seq\":7", "\"seq\":-7", "none that bellglass writes" },
        { "\"kind\":\"clean\"", "\"kind\":\"scout\"", "none that bellglass writes" },
        { "\"state\":\"ran\"", "\"state\":\"fine\"", "none that bellglass writes" },
        { "\"file\":\"" TRACE, "\"file\":\"evaluation.json", "none that bellglass writes" },
        { "\"file\":\"" TRACE, "\"file\":\"traces/../../x", "none that bellglass writes" },
        { "\"arms\":[", "\"arms\":[],\"x\":[", "none that bellglass writes" },
    };
    for (size_t i = 0; i < COUNT(edits); i++) {
        AUTO_FREE char *path = make_run();
        AUTO_FREE char *file = path_join(path, RUN_MANIFEST);
        AUTO(buffer_free) struct buffer text = { 0 };
        struct error err;
        ck_assert(io_read_file(file, MIB, &text, &err));
        const char *at = strstr(buffer_string(&text), edits[i][0]);
        ck_assert_ptr_nonnull(at);
        AUTO_FREE char *forged = string_format("%.*s%s%s", (int)(at - text.data), text.data,
                                               edits[i][1], at + strlen(edits[i][0]));
        struct digest digest = digest_of(span_of(forged));
        AUTO_FREE char *seal = string_format("%s\n", digest_format(&digest).named);
        replace(path, RUN_MANIFEST, span_of(forged));
        replace(path, RUN_SEAL, span_of(seal));
        assert_invalid(path, edits[i][2]);
    }
}

static void assert_found(const char *name, const char *evaluation, const char *expected)
{
    struct error err;
    AUTO_FREE char *found = run_find(name, evaluation, &err);
    ck_assert_pstr_eq(found ? path_name(found) : NULL, expected);
}

TEST(run_is_found_by_id_or_as_the_latest)
{
    static const char older[] = "20260101T000000000Z-aaaaaaaa";
    static const char newer[] = "20260102T000000000Z-bbbbbbbb";

    struct error err;
    ck_assert(io_make_folders(test_path("e/runs/20260101T000000000Z-aaaaaaaa"), &err));
    ck_assert(io_make_folders(test_path("e/runs/20260102T000000000Z-bbbbbbbb"), &err));
    ck_assert(io_make_folders(test_path("e/runs/.20260103T000000000Z-cccccccc.partial"), &err));
    assert_found("latest", test_path("e"), newer);
    assert_found("aaaaaaaa", test_path("e/evaluation.json"), older);
    assert_found("cccccccc", test_path("e"), NULL);
    ck_assert_ptr_null(run_find("202601", test_path("e"), &err));
    assert_contains(err.message, "fits several runs");
    ck_assert_int_eq(chdir(test_path("e")), 0);
    assert_found(older, NULL, older);
}

TEST(sweep_follows_no_link)
{
    const char *kept = test_file("elsewhere/file", span_of(""));
    test_file("e/runs/.20260101T000000000Z-aaaaaaaa.partial/work/x", span_of(""));
    const char *folder = test_path("elsewhere");
    ck_assert_int_eq(symlink(folder, test_path("e/runs/.20260101T000000000Z-aaaaaaaa.partial/l")),
                     0);
    ck_assert_int_eq(symlink(folder, test_path("e/runs/.20260102T000000000Z-bbbbbbbb.partial")), 0);
    free(make_run());
    ck_assert(!path_is_folder(test_path("e/runs/.20260101T000000000Z-aaaaaaaa.partial")));
    ck_assert(path_is_file(kept));
}
