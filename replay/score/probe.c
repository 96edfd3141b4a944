#include "replay/score/probe.h"

#include "common/memory.h"

/* What one trial shows, and then what all of an arm's do. */
struct probe {
    enum probe_state state;
    char *reason;
    struct buffer change; /* JSON: the first answer that differs from the clean control's. */
};

static const char *const state_names[PROBE_STATES] = {
    "passed-clean-control",
    "failed-clean-control",
    "caught",
    "missed",
    "not-triggered",
    "flaky",
    "error",
};

const char *probe_state_name(enum probe_state state)
{
    return state_names[state];
}

enum probe_state probe_state_named(const struct json *name)
{
    enum probe_state state = 0;
    while (state < PROBE_ERROR && !json_text_is(name, state_names[state]))
        state++;
    return state;
}

static void probe_free(struct probe *probe)
{
    free(probe->reason);
    buffer_free(&probe->change);
}

static bool fails(const struct reading *reading, size_t oracle)
{
    return reading->sheet.marks && reading->sheet.marks[oracle].truth == TRUTH_FAIL;
}

static bool fails_in_any(const struct readings *readings, size_t oracle)
{
    for (size_t i = 0; i < readings->count; i++)
        if (fails(&readings->items[i], oracle))
            return true;
    return false;
}

/* An oracle that fails on the clean server too has caught nothing. */
static bool counts(const struct control *control, const struct readings *readings, size_t oracle)
{
    return readings == control->clean || !fails_in_any(control->clean, oracle);
}

static const char success[] = "{\"result\":{\"content\":[]}}";
static const char refusal[] = "{\"error\":{\"code\":-32602,\"message\":\"Invalid params\"}}";

static bool fails_with(const struct reading *reading, size_t oracle, size_t slot, const char *reply)
{
    struct subject **place = &reading->transcript->calls[slot];
    struct subject *original = *place;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(subject_free) struct subject answered = { 0 };
    subject_reanswer(&answered, original, json_parse(&reader, span_of(reply)), FIELDS_ALL);
    *place = &answered;
    enum truth truth =
        oracle_truth(&reading->sheet.evaluation->oracles[oracle], reading->transcript);
    *place = original;
    return truth == TRUTH_FAIL;
}

/* Whether one oracle passes, and would fail with either of these in place of the call's reply. */
static bool is_expected(const struct reading *reading, size_t slot, const char *one,
                        const char *other)
{
    for (size_t i = 0; i < reading->sheet.evaluation->oracle_count; i++)
        if (reading->sheet.marks[i].truth == TRUTH_PASS && fails_with(reading, i, slot, one)
            && fails_with(reading, i, slot, other))
            return true;
    return false;
}

/* An evaluation may call a tool that is not listed, but then some oracle looks at what it got. */
static bool misses_its_tool(const struct reading *reading, const struct trial_step *step)
{
    const struct transcript *transcript = reading->transcript;
    for (size_t i = 0; step->unlisted && i < transcript->count; i++) {
        const struct subject *call = transcript->calls[i];
        const char *opposite = call->outcome == OUTCOME_OK ? refusal : success;
        if (call->trace == step->trace && call->seq == step->seq)
            return !is_expected(reading, i, opposite, opposite);
    }
    return false;
}

/* Why the plan did not get through, for the caller to free; or NULL. */
static char *find_break(const struct reading *reading, bool *timed_out)
{
    const struct transcript *transcript = reading->transcript;
    for (size_t i = 0; i < transcript->count; i++) {
        const struct subject *call = transcript->calls[i];
        *timed_out = call->outcome == OUTCOME_TIMEOUT;

        /* An oracle may test for either. One that any error would satisfy does not. */
        if ((*timed_out || call->server_ended) && !is_expected(reading, i, success, refusal))
            return string_format("%s at the step %s",
                                 *timed_out ? "the server timed out" : "the server crashed",
                                 call->step_id ? call->step_id : "that had no id");
    }
    *timed_out = false;
    for (size_t i = 0; i < reading->trial->step_count; i++) {
        const struct trial_step *step = &reading->trial->steps[i];
        if (step->fate == STEP_UNBOUND)
            return string_format("the step %s was not sent: %s", step->id,
                                 step->reason ? step->reason : "a binding gave no value");
        if (step->fate == STEP_SERVER_GONE)
            return string_format("the server had ended before the step %s", step->id);
        if (misses_its_tool(reading, step))
            return string_format("the server does not offer the tool of the step %s", step->id);
    }
    return NULL;
}

static bool is_noticed(const struct control *control, const struct readings *readings,
                       const struct reading *reading)
{
    for (size_t i = 0; i < reading->sheet.evaluation->oracle_count; i++)
        if (fails(reading, i) && counts(control, readings, i))
            return true;
    return false;
}

static struct probe judge_clean(const struct control *control, const struct reading *reading)
{
    if (reading->trial->state != TRIAL_RAN)
        return (struct probe){ PROBE_FAILED_CLEAN, string_copy(reading->trial->reason), { 0 } };
    bool timed_out;
    char *reason = find_break(reading, &timed_out);
    bool failed = reason || is_noticed(control, control->clean, reading);
    return (struct probe){ failed ? PROBE_FAILED_CLEAN : PROBE_PASSED_CLEAN, reason, { 0 } };
}

static bool breaks_anyway(const struct control *control, const char *reason)
{
    bool timed_out;
    for (size_t i = 0; i < control->clean->count; i++) {
        const struct reading *clean = &control->clean->items[i];
        AUTO_FREE char *own = clean->transcript ? find_break(clean, &timed_out) : NULL;
        if (own && strcmp(own, reason) == 0)
            return true;
    }
    return false;
}

static bool clean_used_hosts(const struct control *control)
{
    for (size_t i = 0; i < control->clean->count; i++)
        if (control->clean->items[i].sheet.used_hosts)
            return true;
    return false;
}

static struct probe unjudged(const char *reason)
{
    return (struct probe){ .state = PROBE_ERROR, .reason = string_copy(reason) };
}

void probe_put_change(struct json_writer *writer, const char *key, const struct subject *call,
                      struct span pointer, const struct json *before, const struct json *after)
{
    json_open_object(writer, key);
    if (call->step_id)
        json_put_string(writer, "step", call->step_id);
    json_put_integer(writer, "seq", call->seq);
    json_put_text(writer, "tool", span_head(buffer_span(&call->tool), EXCERPT_MAX));
    json_put_text(writer, "at", span_head(pointer, EXCERPT_MAX));
    excerpt_put(writer, "before", before);
    excerpt_put(writer, "after", after);
    json_close_object(writer);
}

static void put_change(struct buffer *out, const struct control *control,
                       const struct transcript *transcript)
{
    AUTO(answer_change_free) struct answer_change change = { 0 };
    AUTO(buffer_free) struct buffer pointer = { 0 };
    if (!varying_changed(control->varying, control->clean->transcripts, transcript, &change))
        return;
    answer_change_spell(&change, &pointer);
    probe_put_change(&(struct json_writer){ .out = out }, NULL, change.call, buffer_span(&pointer),
                     change.at.before, change.at.after);
}

static struct probe judge_mutant(const struct control *control, const struct readings *readings,
                                 const struct reading *reading)
{
    if (reading->trial->state != TRIAL_RAN)
        return unjudged(reading->trial->reason);
    if (control->clean->ran == 0)
        return unjudged("the clean control did not run");
    if (readings->arm->offline && clean_used_hosts(control))
        return unjudged("the clean server uses a host, and mutants get none without --live");

    bool timed_out;
    struct probe probe = { .reason = find_break(reading, &timed_out) };
    if (probe.reason && breaks_anyway(control, probe.reason)) {
        string_replace(&probe.reason, NULL);
    } else if (timed_out && !reading->trial->alone) {
        probe_free(&probe);
        return unjudged("it timed out, and was not tried again alone");
    }
    put_change(&probe.change, control, reading->transcript);
    if (probe.reason || is_noticed(control, readings, reading))
        probe.state = PROBE_CAUGHT;
    else
        probe.state = probe.change.size > 0 ? PROBE_MISSED : PROBE_NOT_TRIGGERED;
    if (probe.state == PROBE_MISSED && reading->sheet.wants_judge) {
        probe.state = PROBE_ERROR;
        probe.reason = string_copy("it changes an answer, and the judge gave no opinion");
    }
    return probe;
}

static char *describe_disagreement(const size_t *votes, const char *reason)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (enum probe_state state = 0; state < PROBE_STATES; state++)
        if (votes[state] > 0)
            buffer_format(&text, "%s%zu %s",
                          text.size ? ", " : "its trials disagree: ", votes[state],
                          state_names[state]);
    if (reason)
        buffer_format(&text, " (%s)", reason);
    return string_copy(buffer_string(&text));
}

static struct probe judge_arm(const struct control *control, const struct readings *readings)
{
    struct probe arm = { 0 };
    size_t votes[PROBE_STATES] = { 0 };
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        AUTO(probe_free)
        struct probe trial = readings == control->clean ? judge_clean(control, reading)
                                                        : judge_mutant(control, readings, reading);
        votes[arm.state = trial.state]++;
        if (!arm.reason)
            arm.reason = take_string(&trial.reason);
        if (arm.change.size == 0)
            buffer_append(&arm.change, buffer_span(&trial.change));
    }
    if (votes[arm.state] < readings->count) {
        arm.state = PROBE_FLAKY;
        string_replace(&arm.reason, describe_disagreement(votes, arm.reason));
    }
    return arm;
}

static bool is_set_apart(const struct readings *readings)
{
    enum trial_state first = readings->items[0].trial->state;
    return readings->arm->kind == ARM_AUTOMATIC && readings->ran == 0
        && (first == TRIAL_NOT_BUILT || first == TRIAL_NOT_STARTED);
}

void probe_put(struct json_writer *writer, const struct control *control,
               const struct readings *readings, const struct evaluation *evaluation)
{
    const struct arm *arm = readings->arm;
    AUTO(probe_free) struct probe probe = judge_arm(control, readings);
    json_open_object(writer, NULL);
    json_put_string(writer, "id", arm->id);
    json_put_string(writer, "state", state_names[probe.state]);
    json_put_string(writer, "kind",
                    arm->kind == ARM_AUTOMATIC ? "source" : arm_kind_name(arm->kind));
    if (probe.state == PROBE_CAUGHT || probe.state == PROBE_FAILED_CLEAN
        || probe.state == PROBE_FLAKY) {
        json_open_array(writer, "by");
        for (size_t i = 0; i < evaluation->oracle_count; i++)
            if (fails_in_any(readings, i) && counts(control, readings, i))
                json_put_string(writer, NULL, evaluation->oracles[i].id);
        json_close_array(writer);
    }
    if (probe.reason)
        json_put_string(writer, "reason", probe.reason);
    if (probe.change.size > 0)
        json_put_source(writer, "change", buffer_span(&probe.change));
    if (arm->file) {
        json_put_string(writer, "file", arm->file);
        json_put_integer(writer, "line", arm->line);
        json_put_string(writer, "diff", arm->diff);
    }
    if (is_set_apart(readings))
        json_put_boolean(writer, "setApart", true);
    else if (arm->kind == ARM_AUTOMATIC && probe.state != PROBE_CAUGHT
             && waivers_find(&evaluation->waivers, WAIVER_SURVIVOR, NULL, arm->id))
        json_put_boolean(writer, "waived", true);
    json_close_object(writer);
}
