#include "replay/select/result.h"

#include "common/io.h"
#include "common/json/number.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/select/mistakes.h"
#include "replay/stats/interval.h"

#include <fcntl.h>
#include <math.h>

#define RESULT_FORMAT 1
#define RESULT_SIZE_MAX (512 * MIB)

static const struct {
    const char *key;
    struct ratio (*of)(const struct figures *figures);
} measures[] = {
    { "precision", figures_precision },
    { "recall", figures_recall },
    { "f1", figures_f1 },
};

static void put_traits(struct json_writer *writer, const struct figures *figures)
{
    figures_put(writer, "cases", figures->traits[TRAIT_UNPARSABLE].whole);
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        if (figures->traits[i].whole > 0)
            figures_put(writer, trait_table[i].key, ratio_value(figures->traits[i]));
        else
            json_put_null(writer, trait_table[i].key);
    }
}

static void put_measures(struct json_writer *writer, const struct figures *figures)
{
    figures_put(writer, "expected", figures->expected);
    figures_put(writer, "chosen", figures->chosen);
    figures_put(writer, "right", figures->right);
    for (size_t i = 0; i < COUNT(measures); i++)
        figures_put(writer, measures[i].key, ratio_value(measures[i].of(figures)));
}

static bool is_in_play(const struct figures *figures)
{
    return figures->expected > 0 || figures->chosen > 0;
}

static void put_mean(struct json_writer *writer, const char *key, const struct figures *by_label,
                     size_t count, bool weighted)
{
    json_open_object(writer, key);
    for (size_t i = 0; i < COUNT(measures); i++) {
        struct ratio mean = { 0 };
        for (const struct figures *tool = by_label + LABEL_FIRST_TOOL; tool < by_label + count;
             tool++) {
            double weight = weighted ? tool->expected : (double)is_in_play(tool);
            mean.part += weight * ratio_value(measures[i].of(tool));
            mean.whole += weight;
        }
        figures_put(writer, measures[i].key, ratio_value(mean));
    }
    json_close_object(writer);
}

static void put_labels(struct json_writer *writer, const struct list *labels,
                       const struct figures *by_label)
{
    put_mean(writer, "macro", by_label, labels->count, false);
    put_mean(writer, "weighted", by_label, labels->count, true);
    json_open_object(writer, "noCall");
    put_measures(writer, &by_label[LABEL_NO_CALL]);
    json_close_object(writer);
    figures_put(writer, "unknownTool", by_label[LABEL_UNKNOWN_TOOL].chosen);
    json_open_object(writer, "tools");
    for (size_t i = LABEL_FIRST_TOOL; i < labels->count; i++) {
        if (!is_in_play(&by_label[i]))
            continue;
        json_put_key(writer, span_of(labels->items[i]));
        json_open_object(writer, NULL);
        put_measures(writer, &by_label[i]);
        json_open_object(writer, "arguments");
        put_traits(writer, &by_label[i]);
        json_close_object(writer);
        json_close_object(writer);
    }
    json_close_object(writer);
}

/* A case's share varies no more than a yes or no would, so Wilson's interval is on the safe side.
 */
static void put_accuracy(struct json_writer *writer, const struct figures *all)
{
    size_t count = (size_t)all->expected;
    figures_put(writer, "cases", all->expected);
    figures_put(writer, "right", all->right);
    if (count > 0)
        figures_put(writer, "accuracy", ratio_value(figures_recall(all)));
    else
        json_put_null(writer, "accuracy");
    double fewest = floor(all->right * (1 + FIGURES_NOISE));
    double most = ceil(all->right * (1 - FIGURES_NOISE));
    json_open_array(writer, "interval");
    figures_put(writer, NULL, wilson_interval((size_t)fewest, count).low);
    figures_put(writer, NULL, wilson_interval((size_t)most, count).high);
    json_close_array(writer);
}

static void put_set_apart(struct json_writer *writer, const struct cases *cases,
                          const struct respondent *model)
{
    json_put_integer(writer, "failedRequests", (int64_t)model->failed);
    json_put_integer(writer, "stale", (int64_t)model->stale);
    json_open_array(writer, "missing");
    for (size_t i = 0; i < cases_count(cases); i++)
        if (model->replies[i].count == 0 && !model->replies[i].error)
            json_put_string(writer, NULL, cases->ids.names.items[i]);
    json_close_array(writer);
    json_open_array(writer, "errors");
    for (size_t i = 0; i < cases_count(cases); i++) {
        if (model->replies[i].count > 0 || !model->replies[i].error)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "id", cases->ids.names.items[i]);
        json_put_string(writer, "message", model->replies[i].error);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_pick(struct json_writer *writer, const struct pick *pick, char **labels)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "chosen", labels[pick->label]);
    for (size_t i = 0; i < TRAIT_COUNT; i++)
        if (pick->checked[i])
            json_put_boolean(writer, trait_table[i].key, pick->holds[i]);
    json_close_object(writer);
}

static void put_choices(struct json_writer *writer, const struct cases *cases,
                        const struct respondent *model)
{
    json_open_array(writer, "choices");
    for (size_t i = 0; i < cases_count(cases); i++) {
        json_open_object(writer, NULL);
        json_put_string(writer, "id", cases->ids.names.items[i]);
        json_put_string(writer, "expected", cases->labels.names.items[cases->items[i].expected]);
        json_open_array(writer, "answers");
        for (size_t j = 0; j < model->replies[i].count; j++)
            put_pick(writer, &model->replies[i].picks[j], cases->labels.names.items);
        json_close_array(writer);
        json_close_object(writer);
    }
    json_close_array(writer);
}

static void put_model(struct json_writer *writer, const struct cases *cases,
                      const struct respondent *model)
{
    AUTO_FREE struct figures *by_label = memory_new(cases->labels.names.count, sizeof(*by_label));
    struct figures all = { 0 };
    size_t answers = 0;
    for (size_t i = 0; i < cases_count(cases); i++) {
        const struct replies *replies = &model->replies[i];
        figures_add(by_label, &all, cases->items[i].expected, replies->picks, replies->count);
        answers += replies->count;
    }
    json_open_object(writer, NULL);
    put_accuracy(writer, &all);
    json_put_integer(writer, "answers", (int64_t)answers);
    put_set_apart(writer, cases, model);
    put_labels(writer, &cases->labels.names, by_label);
    json_open_object(writer, "arguments");
    put_traits(writer, &all);
    mistakes_put_invented(writer, cases, model);
    json_close_object(writer);
    mistakes_put_confusion(writer, cases, model);
    put_choices(writer, cases, model);
    json_close_object(writer);
}

static void put_untested(struct json_writer *writer, const struct cases *cases)
{
    const struct list *labels = &cases->labels.names;
    AUTO_FREE bool *tested = memory_new(labels->count, sizeof(bool));
    for (size_t i = 0; i < cases_count(cases); i++)
        tested[cases->items[i].expected] = true;
    json_open_array(writer, "untested");
    for (size_t i = LABEL_FIRST_TOOL; i < labels->count; i++)
        if (!tested[i])
            json_put_string(writer, NULL, labels->items[i]);
    json_close_array(writer);
}

static bool is_complete(const struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->names.names.count; i++)
        for (size_t j = 0; j < cases_count(outputs->cases); j++)
            if (outputs->models[i].replies[j].count == 0)
                return false;
    return outputs->names.names.count > 0;
}

bool select_result_make(struct document *result, const struct outputs *outputs, struct error *err)
{
    struct json_writer writer = document_begin(result);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", RESULT_FORMAT);
    json_put_string(&writer, "kind", SELECT_RESULT_KIND);
    json_put_integer(&writer, "cases", (int64_t)cases_count(outputs->cases));
    json_put_boolean(&writer, "complete", is_complete(outputs));
    put_untested(&writer, outputs->cases);
    json_open_object(&writer, "models");
    for (size_t i = 0; i < outputs->names.names.count; i++) {
        json_put_key(&writer, span_of(outputs->names.names.items[i]));
        put_model(&writer, outputs->cases, &outputs->models[i]);
    }
    json_close_object(&writer);
    json_close_object(&writer);
    if (document_parse(result))
        return true;
    error_store(err, ERROR_INVALID, "the result cannot be written: %s",
                json_flaw_cause(result->reader.flaw));
    return error_advise(err, "Score fewer models or cases at a time.");
}

bool select_result_is_file(const char *path)
{
    AUTO(buffer_free) struct buffer bytes = { 0 }, head = { 0 };
    AUTO_CLOSE int fd = path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || io_read_some(fd, &bytes, KIB) <= 0)
        return false;
    relax_encoding(buffer_span(&bytes), &head);
    relax_syntax(&head);
    return span_starts_with(span_trim(buffer_span(&head)), "{")
        && span_contains(buffer_span(&head), span_of("\"" SELECT_RESULT_KIND "\""));
}

static const char *find_flaw(const struct document *result)
{
    const struct json *models = json_member(result->root, "models");
    int64_t format = 0;
    if (!result->root)
        return json_flaw_cause(result->reader.flaw);
    if (!json_text_is(json_member(result->root, "kind"), SELECT_RESULT_KIND))
        return "it is of another kind";
    if (json_is(json_member(result->root, "format"), JSON_STRING))
        return "its numbers are in quotes";
    if (!json_to_integer(json_member(result->root, "format"), &format) || format != RESULT_FORMAT)
        return "this version does not know its format";
    if (!json_is(models, JSON_OBJECT) || json_count(models) > OUTPUTS_MODELS_MAX)
        return "its \"models\" are not as they were written";
    JSON_EACH (name, models)
        if (!json_is(json_member(json_value_of(name), "choices"), JSON_ARRAY))
            return "a model has no \"choices\"";
    return NULL;
}

bool select_result_load(struct document *result, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    if (!io_read_file(path, RESULT_SIZE_MAX, &bytes, err))
        return error_recast(err, ERROR_INVALID);
    relax_encoding(buffer_span(&bytes), &result->text);
    relax_syntax(&result->text);
    document_parse(result);
    const char *flaw = find_flaw(result);
    if (!flaw)
        return true;
    error_store(err, ERROR_INVALID, "cannot read %s as a result of `select`: %s", path, flaw);
    return error_advise(err, "Make one with `bellglass select --save FILE`.");
}
