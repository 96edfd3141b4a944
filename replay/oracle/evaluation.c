#include "replay/oracle/evaluation.h"

#include "common/clock.h"
#include "common/json/members.h"
#include "common/json/number.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/oracle/likeness.h"

/* Those from `root` on say how to make new traces, and are read by whatever makes them. */
static const struct {
    const char *name;
    enum json_type type; /* JSON_ABSENT for any. */
} keys[] = {
    { "$schema", JSON_STRING },      { "description", JSON_STRING }, { "plan", JSON_ARRAY },
    { "operations", JSON_OBJECT },   { "oracles", JSON_ARRAY },      { "rules", JSON_OBJECT },
    { "waivers", JSON_ARRAY },       { "ignore", JSON_ARRAY },       { "minStrength", JSON_NUMBER },
    { "judge", JSON_ABSENT },        { "calibration", JSON_OBJECT }, { "root", JSON_STRING },
    { "requirements", JSON_STRING }, { "registry", JSON_ARRAY },     { "mutants", JSON_ARRAY },
    { "mutate", JSON_ARRAY },        { "maxMutants", JSON_NUMBER },  { "seed", JSON_NUMBER },
    { "trials", JSON_NUMBER },       { "build", JSON_ABSENT },       { "harness", JSON_OBJECT },
    { "tasks", JSON_ARRAY },         { "variants", JSON_ARRAY },     { "serverFiles", JSON_ARRAY },
    { "checkFiles", JSON_ARRAY },
};

static void check_keys(struct config *config)
{
    const char *names[COUNT(keys) + 1] = { 0 };
    for (size_t i = 0; i < COUNT(keys); i++) {
        names[i] = keys[i].name;
        const struct json *value = json_member(config->root, keys[i].name);
        AUTO_FREE char *quoted = string_format("\"%s\"", keys[i].name);
        if (value && keys[i].type != JSON_ABSENT)
            config_expect(config, value, keys[i].type, quoted);
    }
    config_check_keys(config, config->root, names);
}

static void read_oracle(struct evaluation *evaluation, const struct json *source,
                        struct numbering *uses)
{
    static const char *const own_keys[] = { "id", "tool", "description", NULL };

    struct config *config = &evaluation->config;
    if (!config_expect(config, source, JSON_OBJECT, "an oracle"))
        return;
    struct oracle oracle = { .source = source,
                             .id = steps_required_text(config, source, "id", "an oracle") };
    if (oracle.id && ++*numbering_place(uses, span_of(oracle.id)) > 1)
        config_defect(config, json_member(source, "id"), "Give each oracle an id of its own.",
                      "two oracles have the id \"%s\"", oracle.id);

    struct scope scope = { config, &evaluation->steps, json_member(source, "tool") != NULL, NULL };
    if (scope.per_call)
        oracle.tool = steps_required_text(config, source, "tool", "an oracle");
    check_read(&oracle.check, &scope, source, own_keys);
    *ARRAY_PUSH(evaluation->oracles, evaluation->oracle_count) = oracle;
}

static void read_ignored(struct evaluation *evaluation)
{
    struct config *config = &evaluation->config;
    const struct json *list = steps_bounded_list(config, "ignore");
    JSON_EACH (item, list) {
        char *pointer = config_string(config, item, "each item of \"ignore\"");
        if (!pointer)
            continue;
        if (!pointer[0] || !json_pointer_is_valid(span_of(pointer)))
            config_defect(config, item, "Start at the response-body, as in \"/items/*/createdAt\".",
                          "an item of \"ignore\" is no JSON Pointer");
        list_take(&evaluation->ignored, pointer);
    }
}

static void read_floor(struct evaluation *evaluation)
{
    const struct json *floor = json_member(evaluation->config.root, "minStrength");
    evaluation->min_strength = json_to_double(floor);
    if (evaluation->min_strength < 0 || evaluation->min_strength > 1)
        config_defect(&evaluation->config, floor, "Give a share, such as 0.8.",
                      "\"minStrength\" is not from 0 to 1");
}

static bool read_evaluation(struct evaluation *evaluation, struct defects *defects,
                            struct error *err)
{
    struct config *config = &evaluation->config;
    if (!config->root || !config_expect(config, config->root, JSON_OBJECT, "an evaluation"))
        return defects_none(defects, err);
    check_keys(config);
    steps_read(&evaluation->steps, config);
    const struct json *oracles = steps_bounded_list(config, "oracles");
    AUTO(numbering_free) struct numbering uses = { 0 }; /* Of each id. */
    JSON_EACH (oracle, oracles)
        read_oracle(evaluation, oracle, &uses);
    const struct json *rules = json_member(config->root, "rules");
    rule_settings_read(&evaluation->rules, config, json_is(rules, JSON_OBJECT) ? rules : NULL);
    waivers_read(&evaluation->waivers, config, clock_wall());
    read_ignored(evaluation);
    read_floor(evaluation);
    judging_read(evaluation);
    return defects_none(defects, err);
}

bool evaluation_load(struct evaluation *evaluation, const char *place, struct defects *defects,
                     struct error *err)
{
    AUTO_FREE char *path =
        path_is_folder(place) ? path_join(place, "evaluation.json") : string_copy(place);
    config_load(&evaluation->config, path, defects);
    return read_evaluation(evaluation, defects, err);
}

bool evaluation_parse(struct evaluation *evaluation, const char *name, struct span text,
                      struct defects *defects, struct error *err)
{
    config_parse(&evaluation->config, name, text, defects);
    return read_evaluation(evaluation, defects, err);
}

void evaluation_copy(struct evaluation *copy, const struct evaluation *original)
{
    AUTO(defects_free) struct defects none = { 0 };
    struct error ignored;
    if (original->config.root)
        evaluation_parse(copy, original->config.name, json_source(original->config.root), &none,
                         &ignored);
    copy->config.defects = NULL;

    /* Midnight may have passed since. */
    for (size_t i = 0; i < copy->waivers.count; i++)
        copy->waivers.items[i].expired = original->waivers.items[i].expired;
}

void evaluation_extend(const struct evaluation *evaluation, const struct json *fix,
                       struct buffer *out)
{
    static const char *const lists[] = { "plan", "oracles" };

    const struct json *root = evaluation->config.root;
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    JSON_EACH (key, root) {
        if (json_text_is(key, lists[0]) || json_text_is(key, lists[1]))
            continue;
        json_put_member(&writer, key);
    }
    for (size_t i = 0; i < COUNT(lists); i++) {
        const struct json *parts[] = { json_member(root, lists[i]), json_member(fix, lists[i]) };
        json_open_array(&writer, lists[i]);
        for (size_t part = 0; part < COUNT(parts); part++)
            JSON_EACH (item, json_is(parts[part], JSON_ARRAY) ? parts[part] : NULL)
                json_put_value(&writer, NULL, item);
        json_close_array(&writer);
    }
    json_close_object(&writer);
}

void evaluation_free(struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        free(evaluation->oracles[i].id);
        free(evaluation->oracles[i].tool);
        check_free(&evaluation->oracles[i].check);
    }
    free(evaluation->oracles);
    judge_free(evaluation->judge);
    steps_free(&evaluation->steps);
    waivers_free(&evaluation->waivers);
    list_free(&evaluation->ignored);
    config_free(&evaluation->config);
}

static enum truth oracle_applies(const struct oracle *oracle, const struct subject *call)
{
    return likeness_matches(buffer_span(&call->tool), call->tool_masked, oracle->tool);
}

struct judgement oracle_hear(const struct oracle *oracle, const struct transcript *transcript,
                             const struct subject *call, struct hearing *hearing)
{
    uint64_t work = 0;
    if (oracle->tool && call->tool_masked && oracle_applies(oracle, call) != TRUTH_PASS)
        return (struct judgement){ .truth = TRUTH_NOT_CHECKED,
                                   .subject = call,
                                   .reason = SUBJECT_UNSURE };
    return check_judge(
        &oracle->check,
        &(struct scene){
            .transcript = transcript, .own = call, .work = &work, .hearing = hearing });
}

enum truth oracle_conclude(const struct oracle *oracle, const struct transcript *transcript,
                           struct judge *judge)
{
    struct hearing hearing = { .judge = judge };
    if (!oracle->tool)
        return oracle_hear(oracle, transcript, NULL, &hearing).truth;
    enum truth truth =
        transcript->obscured || transcript->overflowed ? TRUTH_NOT_CHECKED : TRUTH_PASS;
    bool applied = false;
    for (size_t i = 0; i < transcript->count && truth != TRUTH_FAIL; i++) {
        if (oracle_applies(oracle, transcript->calls[i]) == TRUTH_FAIL)
            continue;
        applied = true;
        truth = truth_least(truth,
                            oracle_hear(oracle, transcript, transcript->calls[i], &hearing).truth);
    }
    return applied ? truth : TRUTH_NOT_CHECKED;
}

enum truth oracle_truth(const struct oracle *oracle, const struct transcript *transcript)
{
    return oracle_conclude(oracle, transcript, NULL);
}
