#include "replay/oracle/evaluation.h"

#include "common/memory.h"
#include "common/path.h"

/* Scoring reads `plan`, `operations` and `oracles`. The rest says how to make new traces. */
static const struct {
    const char *name;
    enum json_type type; /* JSON_ABSENT for any. */
} keys[] = {
    { "plan", JSON_ARRAY },          { "operations", JSON_OBJECT },  { "oracles", JSON_ARRAY },
    { "$schema", JSON_STRING },      { "description", JSON_STRING }, { "root", JSON_STRING },
    { "requirements", JSON_STRING }, { "registry", JSON_ARRAY },     { "mutants", JSON_ARRAY },
    { "mutate", JSON_ARRAY },        { "trials", JSON_NUMBER },      { "build", JSON_ABSENT },
    { "harness", JSON_OBJECT },      { "tasks", JSON_ARRAY },        { "variants", JSON_ARRAY },
    { "serverFiles", JSON_ARRAY },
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

static bool has_oracle(const struct evaluation *evaluation, const char *id)
{
    for (size_t i = 0; i < evaluation->oracle_count; i++)
        if (evaluation->oracles[i].id && strcmp(evaluation->oracles[i].id, id) == 0)
            return true;
    return false;
}

static void read_oracle(struct evaluation *evaluation, const struct json *source)
{
    static const char *const own_keys[] = { "id", "tool", "description", NULL };

    struct config *config = &evaluation->config;
    if (!config_expect(config, source, JSON_OBJECT, "an oracle"))
        return;
    struct oracle oracle = { .source = source,
                             .id = steps_required_text(config, source, "id", "an oracle") };
    if (oracle.id && has_oracle(evaluation, oracle.id))
        config_defect(config, json_member(source, "id"), "Give each oracle an id of its own.",
                      "two oracles have the id \"%s\"", oracle.id);

    struct scope scope = { config, &evaluation->steps, json_member(source, "tool") != NULL };
    if (scope.per_call)
        oracle.tool = steps_required_text(config, source, "tool", "an oracle");
    check_read(&oracle.check, &scope, source, own_keys);
    *ARRAY_PUSH(evaluation->oracles, evaluation->oracle_count) = oracle;
}

bool evaluation_load(struct evaluation *evaluation, const char *place, struct defects *defects,
                     struct error *err)
{
    struct config *config = &evaluation->config;
    AUTO_FREE char *path =
        path_is_folder(place) ? path_join(place, "evaluation.json") : string_copy(place);
    if (config_load(config, path, defects)
        && config_expect(config, config->root, JSON_OBJECT, "an evaluation")) {
        check_keys(config);
        steps_read(&evaluation->steps, config);
        const struct json *oracles = steps_bounded_list(config, "oracles");
        JSON_EACH (oracle, oracles)
            read_oracle(evaluation, oracle);
    }
    return defects_none(defects, err);
}

void evaluation_free(struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->oracle_count; i++) {
        free(evaluation->oracles[i].id);
        free(evaluation->oracles[i].tool);
        check_free(&evaluation->oracles[i].check);
    }
    free(evaluation->oracles);
    steps_free(&evaluation->steps);
    config_free(&evaluation->config);
}
