/* A judged check's parts are no checks: the first holds its question, and the rest its sources. */
#include "replay/oracle/judged.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "replay/oracle/operators.h"

#define RUBRIC_THRESHOLD 0.7
#define GROUNDED_THRESHOLD 1.0

double judged_read_share(struct config *config, const struct json *object, const char *key,
                         double usual, double least, double most)
{
    const struct json *value = json_member(object, key);
    double share = json_to_double(value);
    if (json_is(value, JSON_NUMBER) && share >= least && share <= most)
        return share;
    AUTO_FREE char *what = string_format("\"%s\"", key);
    if (value && config_expect(config, value, JSON_NUMBER, what))
        config_defect(config, value, "Correct it.", "%s must be a number from %g to %g", what,
                      least, most);
    return usual;
}

bool judged_check_scale(struct config *config, const struct json *scale)
{
    bool is_text = json_is(scale, JSON_STRING) && !json_text_is(scale, "");
    bool is_levels = json_is(scale, JSON_OBJECT) && json_first(scale) && !json_member(scale, "$at");
    return is_text || is_levels
        || config_defect(config, scale,
                         "Write it like \"1 if it names the cause; 0 if not\", or as an object of "
                         "levels. It cannot come from the trace.",
                         "a rubric has no written scale");
}

static enum question_kind kind_of(const struct check *check)
{
    return strcmp(check->op->name, question_kind_name(QUESTION_RUBRIC)) == 0 ? QUESTION_RUBRIC
                                                                             : QUESTION_GROUNDED;
}

/* The short form is a rubric's scale, or the sources of `grounded`. */
static const struct json *setting(const struct check *check, const char *key)
{
    const struct json *operand = check->operand;
    const char *short_key = kind_of(check) == QUESTION_RUBRIC ? "scale" : "sources";
    if (json_is(operand, JSON_OBJECT) && !json_member(operand, "$at"))
        return json_member(operand, key);
    return strcmp(key, short_key) == 0 ? operand : NULL;
}

static void add_input(struct check *check, const struct scope *scope, const struct json *value)
{
    struct check *part = ARRAY_PUSH(check->parts, check->part_count);
    *part = (struct check){ .operand = value };
    if (value)
        operand_read_value(part, scope);
}

void operand_read_judged(struct check *check, const struct scope *scope)
{
    static const char *const keys[] = { "scale", "question", "sources", "threshold", NULL };

    struct config *config = scope->config;
    bool is_rubric = kind_of(check) == QUESTION_RUBRIC;
    const struct json *scale = setting(check, "scale"), *sources = setting(check, "sources");
    bool is_long = (is_rubric ? scale : sources) != check->operand;
    check->literal = check->operand;
    if (is_long)
        config_check_keys(config, check->operand, keys + !is_rubric);
    check->threshold = judged_read_share(config, is_long ? check->operand : NULL, "threshold",
                                         is_rubric ? RUBRIC_THRESHOLD : GROUNDED_THRESHOLD, 0, 1);
    if (is_rubric && scale)
        judged_check_scale(config, scale);
    else if (is_rubric)
        config_defect(config, check->operand, "Add \"scale\": TEXT.", "a rubric has no scale");

    add_input(check, scope, setting(check, "question"));
    if (sources && !json_is(sources, JSON_ARRAY))
        add_input(check, scope, sources);
    JSON_EACH (source, json_is(sources, JSON_ARRAY) ? sources : NULL)
        add_input(check, scope, source);
    if (check->part_count - 1 > QUESTION_SOURCES_MAX || (!is_rubric && check->part_count == 1))
        config_defect(
            config, check->operand,
            "Give \"sources\": a text, {\"$at\": POINTER}, or a list of at most 64 of them.",
            "\"%s\" has %zu sources", check->op->name, check->part_count - 1);
}

struct question judged_literals(const struct check *check)
{
    struct question question = { .kind = kind_of(check), .asked = check->parts[0].literal };
    if (question.kind == QUESTION_RUBRIC)
        question.scale = setting(check, "scale");
    question.source_count = size_min(check->part_count - 1, QUESTION_SOURCES_MAX);
    for (size_t i = 0; i < question.source_count; i++)
        question.sources[i] = check->parts[i + 1].literal;
    return question;
}

/* False where that settles it: a value from the trace is not known, or is not there. */
static bool fetch_inputs(struct judgement *judgement, const struct scene *scene,
                         struct question *question)
{
    const struct check *check = judgement->check;
    for (size_t i = 0; i < check->part_count; i++) {
        if (!check->parts[i].other.target)
            continue;
        struct sighting input = reference_follow(&check->parts[i].other, scene, NULL);
        *(i == 0 ? &question->asked : &question->sources[i - 1]) = input.value;
        if (input.unknown)
            *judgement = judgement_explain(*judgement, TRUTH_NOT_CHECKED, input.unknown);
        else if (!input.value)
            judgement->reason = i == 0 ? "the pointer to the question leads nowhere"
                                       : "the pointer to a source leads nowhere";
        if (judgement->reason)
            return false;
    }
    return true;
}

static void note_reading(struct hearing *hearing, const struct question *question)
{
    struct digest digest = digest_of(json_source(question->answer));
    digest = digest_chain(&digest, json_source(question->asked));
    for (size_t i = 0; i < question->source_count; i++)
        digest = digest_chain(&digest, json_source(question->sources[i]));
    uint64_t hash;
    memcpy(&hash, digest.bytes, sizeof(hash));
    hearing->reading += hash | 1;
}

struct judgement judge_judged(const struct check *check, const struct scene *scene)
{
    struct judgement judgement =
        judgement_start(check, scene, reference_follow(&check->at, scene, NULL));
    struct question question = judged_literals(check);
    question.answer = judgement.actual;
    if (judgement.reason || !judgement.actual || !fetch_inputs(&judgement, scene, &question))
        return judgement;
    struct hearing *hearing = scene->hearing;
    if (!hearing->judge) {
        note_reading(hearing, &question);
        return judgement_explain(judgement, TRUTH_NOT_CHECKED, "only the judge could tell");
    }
    const struct opinion *opinion = judge_consult(hearing->judge, &question);
    if (opinion->state != OPINION_GIVEN)
        return judgement_explain(judgement, TRUTH_NOT_CHECKED, opinion->reason);

    hearing->score_sum += opinion->score;
    hearing->score_count++;
    if (!hearing->lowest || opinion->score < hearing->lowest->score)
        hearing->lowest = opinion;
    buffer_clear(check->note);
    buffer_format(check->note, "it scores %.3g against a threshold of %g%s%s", opinion->score,
                  check->threshold, *opinion->reason ? ": " : "", opinion->reason);
    judgement.reason = buffer_string(check->note);
    judgement.opinion = opinion;
    return judgement_decide(judgement,
                            opinion->score >= check->threshold && !opinion->contradicted);
}
