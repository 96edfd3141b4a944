#include "tests/unit/support/staged.h"

#include "common/io.h"
#include "common/memory.h"
#include "replay/run/draft.h"

#include <ctype.h>
#include <inttypes.h>

static void add_ending(struct trace_writer *trace, int64_t request, char letter)
{
    const char *reason = letter == 'c' ? "server-exited" : "timeout";
    AUTO_FREE char *result =
        string_format("'result':{'content':[],'structuredContent':{'v':%d,'note':'%s'}}",
                      letter == 'w' ? 5 : 4, letter == 'n' ? "b" : "a");
    if (letter == 'c' || letter == 't')
        sample_add(trace, "message",
                   "'from':'proxy','to':'client','action':'forwarded','reason':'%s','request':"
                   "%" PRId64 ",'msg':{'id':7,'error':{'code':-31001,'message':'bellglass',"
                   "'data':{'reason':'%s'}}}",
                   reason, request, reason);
    else
        sample_reply(trace, request,
                     letter == 'e' ? "'result':{'isError':true,'content':[]}" : result);
}

static void record_step(struct trial_step *step, const char *name, char letter)
{
    struct trace_writer *trace = sample_start(name, SAMPLE_TRACED);
    int64_t listing = sample_add(trace, "message",
                                 "'from':'client','to':'server','action':'forwarded',"
                                 "'msg':{'id':0,'method':'tools/list'}");
    sample_reply(trace, listing,
                 step->unlisted ? "'result':{'tools':[]}" : "'result':{'tools':[{'name':'t'}]}");
    if (step->fate == STEP_SENT) {
        step->seq = sample_call(trace, "t", "{}");
        add_ending(trace, step->seq, letter);
    }
    sample_close(trace);
}

static void add_trial(struct run *run, struct arm *arm, char letter)
{
    struct trial *trial = ARRAY_PUSH(arm->trials, arm->trial_count);
    *trial = (struct trial){ .timed_out = tolower(letter) == 't', .alone = letter == 't' };
    if (letter == 'b' || letter == 's') {
        trial->state = letter == 'b' ? TRIAL_NOT_BUILT : TRIAL_NOT_STARTED;
        trial->reason = string_copy("it is broken");
        return;
    }
    char *file = string_format(RUN_TRACES "/%s.%zu.jsonl.zst", arm->id, arm->trial_count);
    *ARRAY_PUSH(trial->traces, trial->trace_count) =
        (struct trial_trace){ .file = file, .server = string_copy("server") };
    struct trial_step *step = ARRAY_PUSH(trial->steps, trial->step_count);
    *step = (struct trial_step){ .id = string_copy("s"),
                                 .fate = letter == 'u' ? STEP_UNBOUND : STEP_SENT,
                                 .unlisted = letter == 'R' || letter == 'E' };
    AUTO_FREE char *name = string_format("e/runs%s/%s", strrchr(run->path, '/'), file);
    record_step(step, name, (char)tolower(letter));
}

static void add_arm(struct run *run, const char *id, enum arm_kind kind, const char *letters)
{
    struct arm *arm = ARRAY_PUSH(run->arms, run->arm_count);
    *arm = (struct arm){ .id = string_copy(id), .kind = kind };
    if (kind != ARM_CLEAN) {
        arm->file = string_copy("server.js");
        arm->diff = string_copy("");
    }
    for (; *letters; letters++)
        add_trial(run, arm, *letters);
}

char *staged_run(const char *evaluation, const char *clean, const char *mutant, enum arm_kind kind)
{
    struct error err;
    AUTO(draft_close) struct draft draft;
    ck_assert(io_make_folders(test_path("e"), &err));
    ck_assert(draft_open(&draft, test_path("e"), false, &err));
    ck_assert(draft_add_file(&draft, RUN_EVALUATION, span_of(sample_json(evaluation)), &err));
    add_arm(&draft.run, ARM_CLEAN_ID, ARM_CLEAN, clean);
    if (mutant)
        add_arm(&draft.run, "m", kind, mutant);
    ck_assert(draft_seal(&draft, NULL, &err) && draft_publish(&draft, &err));
    return string_copy(draft.run.path);
}
