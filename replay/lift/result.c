#include "replay/lift/result.h"

#include "common/memory.h"
#include "replay/lift/contrast.h"
#include "replay/member.h"
#include "replay/order.h"

/* The bouts of one task. They follow each other. */
struct series {
    const struct study *study;
    const struct assignment *task;
    const struct bout *first;
    const struct bout *end;
};

struct check_count {
    struct share share;
    size_t not_checked;
};

static bool counts_for(const struct bout *bout, const struct side *side)
{
    return bout->side == side && attempt_is_counted(&bout->attempt);
}

static struct share share_of(const struct series *series, const struct side *side)
{
    struct share share = { 0 };
    for (const struct bout *bout = series->first; bout < series->end; bout++) {
        share.count += counts_for(bout, side);
        share.successes += bout->side == side && bout->attempt.state == ATTEMPT_PASSED;
    }
    return share;
}

static void put_share(struct json_writer *writer, struct share share)
{
    json_put_integer(writer, "passed", (int64_t)share.successes);
    json_put_integer(writer, "counted", (int64_t)share.count);
}

static int compare_times(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return ORDER(x, y);
}

static void put_side(struct json_writer *writer, const struct series *series,
                     const struct side *side)
{
    AUTO_FREE int64_t *times = memory_new(series->task->runs, sizeof(*times));
    size_t count = 0, calls = 0, timeouts = 0, errors = 0;
    for (const struct bout *bout = series->first; bout < series->end; bout++) {
        if (!counts_for(bout, side))
            continue;
        times[count++] = bout->attempt.elapsed_ms;
        calls += bout->attempt.calls;
        timeouts += bout->attempt.state == ATTEMPT_TIMED_OUT;
        errors += bout->attempt.state != ATTEMPT_TIMED_OUT && bout->attempt.status != 0;
    }
    struct share share = share_of(series, side);
    json_put_string(writer, "id", side->id);
    json_put_list(writer, "servers", &side->servers);
    put_share(writer, share);
    interval_put(writer, "passInterval", wilson_interval(share.successes, share.count), 4);
    json_put_integer(writer, "uncounted", (int64_t)(series->task->runs - count));
    json_put_integer(writer, "timedOut", (int64_t)timeouts);
    json_put_integer(writer, "exitedNonzero", (int64_t)errors);
    if (count == 0)
        return;
    qsort(times, count, sizeof(*times), compare_times);
    json_put_integer(writer, "medianMs", (times[(count - 1) / 2] + times[count / 2]) / 2);
    json_put_decimal(writer, "meanCalls", (double)calls / (double)count, 2);
}

static void put_contrast(struct json_writer *writer, const struct contrast *contrast)
{
    if (contrast->has_lift)
        json_put_decimal(writer, "lift", contrast->lift, 4);
    else
        json_put_null(writer, "lift");
    interval_put(writer, "interval", contrast->interval, 4);
    json_put_decimal(writer, "p", contrast->p, 6);
    json_put_string(writer, "effect", lift_effect_wording(contrast->effect));
    if (contrast->runs_to_settle == 0)
        return;
    json_put_integer(writer, "runsToSettle", (int64_t)contrast->runs_to_settle);
    json_put_string(writer, "settlesAs", contrast->settles_as_negligible ? "negligible" : "effect");
}

static void put_sides(struct json_writer *writer, const struct series *series)
{
    const struct side *sides = series->study->sides;
    size_t count = series->study->side_count - 1;
    AUTO_FREE struct share *shares = memory_new(count, sizeof(*shares));
    AUTO_FREE struct contrast *contrasts = memory_new(count, sizeof(*contrasts));
    for (size_t i = 0; i < count; i++)
        shares[i] = share_of(series, &sides[i + 1]);
    contrasts_make(share_of(series, sides), shares, count, contrasts);

    json_open_object(writer, "baseline");
    put_side(writer, series, sides);
    json_close_object(writer);
    json_open_array(writer, "variants");
    for (size_t i = 0; i < count; i++) {
        json_open_object(writer, NULL);
        put_side(writer, series, &sides[i + 1]);
        put_contrast(writer, &contrasts[i]);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static struct check_count count_check(const struct series *series, const struct side *side,
                                      size_t index)
{
    struct check_count count = { 0 };
    for (const struct bout *bout = series->first; bout < series->end; bout++) {
        if (!counts_for(bout, side))
            continue;
        count.share.count++;
        count.share.successes += bout->attempt.truths[index] == TRUTH_PASS;
        count.not_checked += bout->attempt.truths[index] == TRUTH_NOT_CHECKED;
    }
    return count;
}

static void put_check(struct json_writer *writer, const struct series *series, size_t index)
{
    const struct criterion *criterion = &series->task->criteria[index];
    const struct side *sides = series->study->sides;
    struct share baseline = count_check(series, sides, index).share;
    bool is_same = !criterion->arm;
    json_open_object(writer, NULL);
    json_put_string(writer, "check", criterion->label);
    json_put_string(writer, "arm", criterion->arm);
    json_open_object(writer, "arms");
    for (const struct side *side = sides; side < sides + series->study->side_count; side++) {
        if (!criterion_applies(criterion, side->id))
            continue;
        struct check_count count = count_check(series, side, index);
        is_same &= count.share.count > 0
            && count.share.successes * baseline.count == baseline.successes * count.share.count;
        json_put_key(writer, span_of(side->id));
        json_open_object(writer, NULL);
        put_share(writer, count.share);
        json_put_integer(writer, "notChecked", (int64_t)count.not_checked);
        json_close_object(writer);
    }
    json_close_object(writer);
    json_put_boolean(writer, "showsNothing", is_same);
    json_close_object(writer);
}

static void put_attempt(struct json_writer *writer, const struct bout *bout)
{
    const struct attempt *attempt = &bout->attempt;
    json_open_object(writer, NULL);
    json_put_string(writer, "name", bout->name);
    json_put_string(writer, "arm", bout->side->id);
    json_put_integer(writer, "run", (int64_t)bout->run + 1);
    json_put_string(writer, "state", attempt_state_name(attempt->state));
    if (attempt->reason[0])
        json_put_string(writer, "reason", attempt->reason);
    if (attempt_is_counted(attempt)) {
        json_put_integer(writer, "exit", attempt->status);
        json_put_integer(writer, "elapsedMs", attempt->elapsed_ms);
        json_put_integer(writer, "calls", (int64_t)attempt->calls);
        json_put_integer(writer, "serverStarts", (int64_t)attempt->starts);
        json_put_integer(writer, "refusedStarts", (int64_t)attempt->refused_starts);
        json_open_array(writer, "checks");
        for (size_t i = 0; i < bout->task->criterion_count; i++)
            json_put_string(writer, NULL,
                            criterion_applies(&bout->task->criteria[i], bout->side->id)
                                ? truth_name((enum truth)attempt->truths[i])
                                : NULL);
        json_close_array(writer);
    }
    json_close_object(writer);
}

static void put_task(struct json_writer *writer, const struct series *series)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "id", series->task->id);
    json_put_integer(writer, "runs", (int64_t)series->task->runs);
    put_sides(writer, series);
    json_open_array(writer, "checks");
    for (size_t i = 0; i < series->task->criterion_count; i++)
        put_check(writer, series, i);
    json_close_array(writer);
    json_open_array(writer, "attempts");
    for (const struct bout *bout = series->first; bout < series->end; bout++)
        put_attempt(writer, bout);
    json_close_array(writer);
    json_close_object(writer);
}

void result_write(const struct experiment *experiment, struct buffer *out)
{
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", RESULT_FORMAT);
    json_open_array(&writer, "tasks");
    struct series series = { .study = experiment->setup->study, .end = experiment->bouts };
    while (series.end < experiment->bouts + experiment->bout_count) {
        series.first = series.end;
        series.task = series.first->task;
        series.end += series.task->runs * series.study->side_count;
        put_task(&writer, &series);
    }
    json_close_array(&writer);
    json_put_list(&writer, "notices", &experiment->notices);
    json_close_object(&writer);
    json_end_line(&writer);
}

static double rate_of(const struct json *side)
{
    return member_number(side, "passed") / member_number(side, "counted");
}

void result_list_misses(const struct json *result, double min_lift, struct list *misses)
{
    JSON_EACH (task, json_member(result, "tasks")) {
        JSON_EACH (variant, json_member(task, "variants")) {
            const struct json *effect = json_member(variant, "effect");
            struct contrast contrast = {
                .has_lift = json_is(json_member(variant, "lift"), JSON_NUMBER),
                .effect = json_text_is(effect, lift_effect_wording(LIFT_HELPED)) ? LIFT_HELPED
                                                                                 : LIFT_UNKNOWN,
            };
            if (contrast.has_lift)
                contrast.lift = rate_of(variant) - rate_of(json_member(task, "baseline"));
            /* A harness or a check that is broken in every arm gives a lift of 0 too. */
            bool any_passed = rate_of(variant) > 0 || rate_of(json_member(task, "baseline")) > 0;
            if (any_passed && contrast_meets(&contrast, min_lift))
                continue;
            AUTO(buffer_free) struct buffer name = { 0 };
            json_decode(json_member(task, "id"), &name);
            buffer_append_byte(&name, '/');
            json_decode(json_member(variant, "id"), &name);
            list_add(misses, buffer_string(&name));
        }
    }
}
