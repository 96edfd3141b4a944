#include "replay/judge/stamp.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/member.h"
#include "replay/output.h"
#include "replay/store/own.h"

#include <math.h>

#define WORST_SHOWN ((size_t)5)
#define SCORE_DIGITS 6

/* From least to most fit. */
enum fit {
    FIT_ABSENT,
    FIT_DAMAGED,
    FIT_OTHER_JUDGE,
    FIT_OTHER_EXAMPLES,
    FIT_WHOLE,
};

struct stamp {
    enum fit fit;
    struct config config;
    double *scores;
};

static void stamp_free(struct stamp *stamp)
{
    config_free(&stamp->config);
    free(stamp->scores);
}

/* Of each example as the judge sees it, so a change to an oracle's scale changes it too. */
static struct digest digest_examples(const struct judge *judge)
{
    struct digest digest = { 0 };
    for (size_t i = 0; i < judge->example_count; i++) {
        AUTO(brief_free) struct brief brief = { 0 };
        AUTO_FREE char *label = string_format("%.6f", judge->examples[i].label);
        brief_write(&brief, &judge->examples[i].question);
        digest = brief_chain(&digest, &brief);
        digest = digest_chain(&digest, span_of(label));
    }
    return digest;
}

static char *describe_failure(const struct judge *judge, const struct agreement *measured)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!measured->agrees)
        buffer_format(&text, "agreement is below %g", judge->min_agreement);
    if (!measured->is_unbiased)
        buffer_format(&text, "%sbias is beyond %g", text.size ? ", and " : "", judge->max_bias);
    return string_copy(buffer_string(&text));
}

static void put_outcome(struct json_writer *writer, const struct judge *judge, const double *scores)
{
    struct agreement measured = agreement_measure(judge, scores);
    AUTO_FREE char *failure = describe_failure(judge, &measured);
    json_put_string(writer, "state", *failure ? "failed-calibration" : "calibrated");
    if (*failure)
        json_put_string(writer, "reason", failure);
    agreement_put_members(writer, &measured);
}

static void put_judge(struct json_writer *writer, struct judge *judge)
{
    AUTO_FREE char *label = model_label(&judge->model);
    json_put_string(writer, "model", label);
    json_put_string(writer, "judge", digest_format(judge_digest(judge)).named);
}

static void put_score(struct json_writer *writer, const char *key, double score)
{
    AUTO_FREE char *text = string_format("%.*g", SCORE_DIGITS, score);
    json_put_source(writer, key, span_of(score < 0 ? "null" : text));
}

static void put_worst(struct json_writer *writer, const struct judge *judge, const double *scores,
                      const struct opinion *const *opinions)
{
    AUTO_FREE double *errors = memory_new(judge->example_count, sizeof(double));
    for (size_t i = 0; i < judge->example_count; i++)
        errors[i] = fabs(agreement_error(scores[i], judge->examples[i].label));
    json_open_array(writer, "worst");
    for (size_t shown = 0; shown < WORST_SHOWN; shown++) {
        size_t worst = 0;
        for (size_t i = 0; i < judge->example_count; i++)
            worst = errors[i] > errors[worst] ? i : worst;
        if (errors[worst] < 0.001)
            break;
        errors[worst] = 0;
        json_open_object(writer, NULL);
        json_put_string(writer, "id", judge->examples[worst].id);
        put_score(writer, "label", judge->examples[worst].label);
        put_score(writer, "score", scores[worst]);
        json_put_string(writer, "reason", opinions[worst]->reason);
        json_close_object(writer);
    }
    json_close_array(writer);
}

void stamp_write(struct judge *judge, const struct opinion *const *opinions, struct buffer *out)
{
    /* Rounded first, so that whoever reads the stamp works out the same figures. */
    AUTO_FREE double *scores = memory_new(judge->example_count, sizeof(double));
    double unit = pow(10, SCORE_DIGITS);
    for (size_t i = 0; i < judge->example_count; i++)
        scores[i] = opinions[i]->state == OPINION_GIVEN ? round(opinions[i]->score * unit) / unit
                                                        : SCORE_NONE;
    struct digest examples = digest_examples(judge);
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", STAMP_FORMAT);
    put_outcome(&writer, judge, scores);
    put_judge(&writer, judge);
    json_put_string(&writer, "measuredOn", digest_format(&examples).named);
    put_worst(&writer, judge, scores, opinions);
    json_open_array(&writer, "scores");
    for (size_t i = 0; i < judge->example_count; i++)
        put_score(&writer, NULL, scores[i]);
    json_close_array(&writer);
    json_close_object(&writer);
}

/* Only the scores are believed. The figures are worked out again, against today's bounds. */
static enum fit assess(struct stamp *stamp, struct judge *judge)
{
    const struct json *root = stamp->config.root, *scores = json_member(root, "scores");
    int64_t format;
    if (!json_to_integer(json_member(root, "format"), &format) || format != STAMP_FORMAT
        || !json_is(scores, JSON_ARRAY))
        return FIT_DAMAGED;
    if (!json_text_is(json_member(root, "judge"), digest_format(judge_digest(judge)).named))
        return FIT_OTHER_JUDGE;
    struct digest examples = digest_examples(judge);
    if (!json_text_is(json_member(root, "measuredOn"), digest_format(&examples).named))
        return FIT_OTHER_EXAMPLES;
    if (json_count(scores) != judge->example_count)
        return FIT_DAMAGED;
    double *slot = stamp->scores = memory_new(judge->example_count + 1, sizeof(double));
    JSON_EACH (score, scores) {
        double value = json_to_double(score);
        *slot++ = json_is(score, JSON_NUMBER) && value >= 0 && value <= 1 ? value : SCORE_NONE;
    }
    return FIT_WHOLE;
}

static void load(struct stamp *stamp, struct judge *judge, const char *folder)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO_FREE char *path = path_join(folder, STAMP_FILE);
    struct error refusal;
    if (!own_check(path, ERROR_INVALID, &refusal))
        stamp->fit = FIT_DAMAGED;
    else if (path_is_file(path))
        stamp->fit =
            config_load(&stamp->config, path, &defects) ? assess(stamp, judge) : FIT_DAMAGED;
}

/* A run has the stamp of its day sealed in it. One made since, for the same judge, comes first. */
static void find(struct stamp *stamp, struct judge *judge)
{
    AUTO_FREE char *beside = path_parent(judge->file);
    struct stamp sealed = { 0 };
    load(stamp, judge, judge_home(judge));
    if (stamp->fit == FIT_WHOLE)
        return;
    load(&sealed, judge, beside);
    if (sealed.fit > stamp->fit) {
        stamp_free(stamp);
        *stamp = sealed;
    } else {
        stamp_free(&sealed);
    }
}

bool stamp_copy(struct judge *judge, struct buffer *out)
{
    AUTO(stamp_free) struct stamp stamp = { 0 };
    if (judge_is_used(judge))
        find(&stamp, judge);
    if (stamp.fit < FIT_OTHER_JUDGE)
        return false;
    buffer_append(out, json_source(stamp.config.root));
    buffer_append_byte(out, '\n');
    return true;
}

void stamp_put_status(struct json_writer *writer, const char *key, struct judge *judge)
{
    static const char *const reasons[] = {
        [FIT_ABSENT] = "there is no " STAMP_FILE,
        [FIT_DAMAGED] = STAMP_FILE " is damaged, no plain file, or from a later version",
        [FIT_OTHER_JUDGE] = STAMP_FILE " is for another model, prompt or settings",
        [FIT_OTHER_EXAMPLES] = STAMP_FILE " was measured on other examples or another scale",
    };
    AUTO(stamp_free) struct stamp stamp = { 0 };
    find(&stamp, judge);
    AUTO_FREE char *obstacle = agreement_obstacle(judge);
    json_open_object(writer, key);
    if (stamp.fit == FIT_WHOLE && !obstacle) {
        put_outcome(writer, judge, stamp.scores);
    } else {
        json_put_string(writer, "state",
                        stamp.fit == FIT_OTHER_JUDGE ? "judge-mismatch" : "uncalibrated");
        json_put_string(writer, "reason", stamp.fit == FIT_WHOLE ? obstacle : reasons[stamp.fit]);
    }
    put_judge(writer, judge);
    json_close_object(writer);
}

void stamp_append_status(struct buffer *out, const struct json *status)
{
    const struct json *state = json_member(status, "state"),
                      *reason = json_member(status, "reason");
    const struct json *interval = json_member(status, "interval");
    AUTO(buffer_free) struct buffer word = { 0 };
    output_append_value(&word, state, 32);
    buffer_append_string(out, "Judge: ");
    output_append_value(out, json_member(status, "model"), 100);
    buffer_append_string(out, ", ");
    output_append_toned(out, json_text_is(state, "calibrated") ? TONE_GOOD : TONE_DOUBT,
                        buffer_string(&word));
    if (reason) {
        buffer_append_string(out, ": ");
        output_append_value(out, reason, 200);
    }
    if (interval)
        buffer_format(out,
                      "\n  agreement %.3f (95%% interval %.3f to %.3f), bias %+.3f, kappa %.3f, on "
                      "%.0f examples",
                      member_number(status, "agreement"), json_to_double(json_element(interval, 0)),
                      json_to_double(json_element(interval, 1)), member_number(status, "bias"),
                      member_number(status, "kappa"), member_number(status, "examples"));
    else
        buffer_append_string(out, ". Run `bellglass calibrate --trust`.");
    buffer_append_byte(out, '\n');
}
