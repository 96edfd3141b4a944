/* Reads an evaluation's judge, and the labelled examples that measure it. */
#include "common/memory.h"
#include "replay/judge/agreement.h"
#include "replay/oracle/evaluation.h"

#define EXAMPLES_MAX ((size_t)10000)

/* Counts the judged checks in a check, and keeps the last. `used` may be NULL. */
static size_t find_judged(const struct check *check, const struct check **last, bool *used)
{
    if (check->op && check->op->judge == judge_judged) {
        *last = check;
        if (used)
            used[judged_literals(check).kind] = true;
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < check->part_count; i++)
        count += find_judged(&check->parts[i], last, used);
    return count;
}

/* An example that names no oracle and brings no scale is of the only judged check, if there is one.
 */
static const struct check *find_model(struct evaluation *evaluation, const struct json *example)
{
    const struct json *name = json_member(example, "oracle");
    const struct check *check = NULL;
    size_t count = 0;
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        const struct oracle *oracle = &evaluation->oracles[i];
        if (!name || (oracle->id && json_text_is(name, oracle->id)))
            count += find_judged(&oracle->check, &check, NULL);
    }
    if (name && count != 1)
        config_defect(&evaluation->config, name,
                      "Name an oracle with one judged check, or give the example its own "
                      "\"rubric\" or \"sources\".",
                      "the example's oracle has %zu judged checks", count);
    return count == 1 && (name || !json_member(example, "rubric")) ? check : NULL;
}

static void read_sources(struct config *config, const struct json *sources,
                         struct question *question)
{
    bool is_list = json_is(sources, JSON_ARRAY);
    question->source_count = !is_list;
    question->sources[0] = sources;
    if (is_list && (!json_first(sources) || json_count(sources) > QUESTION_SOURCES_MAX)) {
        config_defect(config, sources, "List from 1 to 64.", "the example has %zu sources",
                      json_count(sources));
        return;
    }
    JSON_EACH (source, is_list ? sources : NULL)
        question->sources[question->source_count++] = source;
}

static void require(struct config *config, const struct json *example, const char *key, bool has)
{
    if (!has)
        config_defect(config, example, "Add it.", "an example has no \"%s\"", key);
}

static struct question read_question(struct evaluation *evaluation, const struct json *example)
{
    struct config *config = &evaluation->config;
    const struct check *model = find_model(evaluation, example);
    const struct json *scale = json_member(example, "rubric");
    const struct json *sources = json_member(example, "sources");
    struct question question = { .kind = scale ? QUESTION_RUBRIC : QUESTION_GROUNDED,
                                 .scale = scale };
    if (model)
        question = judged_literals(model);
    if (scale && json_member(example, "oracle"))
        config_defect(config, scale, "Remove one of them.",
                      "an example has an oracle and a rubric");
    else if (scale)
        judged_check_scale(config, scale);
    else if (!sources && !model && !json_member(example, "oracle"))
        config_defect(config, example, "Add \"oracle\", \"rubric\" or \"sources\".",
                      "an example does not say how it is to be judged");
    if (sources)
        read_sources(config, sources, &question);
    if (json_member(example, "question"))
        question.asked = json_member(example, "question");
    question.answer = json_member(example, "answer");

    /* What the oracle takes from a trace, its example must bring. */
    bool has_sources = true;
    for (size_t i = 0; i < question.source_count; i++)
        has_sources &= question.sources[i] != NULL;
    require(config, example, "sources", has_sources);
    require(config, example, "question", question.asked || !model || !model->parts[0].operand);
    require(config, example, "answer", question.answer);
    return question;
}

static void read_example(struct evaluation *evaluation, const struct json *source)
{
    static const char *const keys[] = {
        "id", "description", "oracle", "rubric", "question", "sources", "answer", "label", NULL,
    };
    struct config *config = &evaluation->config;
    struct judge *judge = evaluation->judge;
    if (!config_expect(config, source, JSON_OBJECT, "an example"))
        return;
    config_check_keys(config, source, keys);
    require(config, source, "label", json_member(source, "label"));
    const struct json *id = json_member(source, "id");
    struct labelled example = {
        .id = id ? config_string(config, id, "an example's \"id\"")
                 : string_format("#%zu", judge->example_count + 1),
        .label = judged_read_share(config, source, "label", 0, 0, 1),
        .question = read_question(evaluation, source),
    };
    *ARRAY_PUSH(judge->examples, judge->example_count) = example;
}

/* The bounds can only be tightened, so that `calibrated` means something in any evaluation. */
static void read_calibration(struct evaluation *evaluation, const struct json *calibration)
{
    static const char *const keys[] = { "examples", "minAgreement", "maxBias", NULL };

    struct config *config = &evaluation->config;
    struct judge *judge = evaluation->judge;
    const struct json *examples = json_member(calibration, "examples");
    if (json_is(calibration, JSON_OBJECT))
        config_check_keys(config, calibration, keys);
    judge->min_agreement =
        judged_read_share(config, calibration, "minAgreement", AGREEMENT_MIN, AGREEMENT_MIN, 1);
    judge->max_bias = judged_read_share(config, calibration, "maxBias", BIAS_MAX, 0, BIAS_MAX);
    if (!examples || !config_expect(config, examples, JSON_ARRAY, "\"examples\""))
        return;
    if (json_count(examples) > EXAMPLES_MAX) {
        config_defect(config, examples, "Keep a sample.", "there are more than %zu examples",
                      EXAMPLES_MAX);
        return;
    }
    JSON_EACH (example, examples)
        read_example(evaluation, example);
}

void judging_read(struct evaluation *evaluation)
{
    struct config *config = &evaluation->config;
    const struct json *model = json_member(config->root, "judge");
    const struct json *calibration = json_member(config->root, "calibration");
    const struct check *last = NULL;
    struct judge *judge = evaluation->judge = memory_new(1, sizeof(struct judge));
    judge->file = string_copy(config->name);
    judge->root = json_copy_text(json_member(config->root, "root"));
    for (size_t i = 0; i < evaluation->oracle_count; i++)
        find_judged(&evaluation->oracles[i].check, &last, judge->used);
    if (model)
        model_read(&judge->model, config, model, NULL);
    else if (last || calibration)
        config_defect(config, last ? last->operand : calibration,
                      "Add one, such as \"judge\": \"openai:NAME\" or {\"command\": [PROGRAM]}.",
                      "the evaluation has no \"judge\"");
    read_calibration(evaluation, calibration);
}
