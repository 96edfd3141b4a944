#include "replay/setup/setup.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "replay/member.h"
#include "replay/order.h"
#include "replay/output.h"
#include "replay/run/run.h"
#include "replay/setup/mutants.h"
#include "replay/setup/project.h"
#include "replay/setup/registry.h"
#include "replay/setup/study.h"
#include "replay/setup/trust.h"

#include <inttypes.h>

#define TRIALS_USUAL 3
#define MUTANTS_USUAL 20

/* NULL where the key is absent or, as the evaluation's reader has noted, of another type. */
static const struct json *member(const struct setup *setup, const char *name, enum json_type type)
{
    return member_of_type(setup->evaluation.config.root, name, type);
}

int64_t setup_read_count(struct setup *setup, const struct json *object, const char *name,
                         int64_t usual, int64_t min, int64_t max)
{
    bool is_top = object == setup->evaluation.config.root;
    const struct json *value =
        is_top ? member(setup, name, JSON_NUMBER) : json_member(object, name);
    int64_t count = usual;
    if (!value || (json_to_integer(value, &count) && count >= min && count <= max))
        return count;
    AUTO_FREE char *recovery =
        string_format("Give a whole number from %" PRId64 " to %" PRId64 ".", min, max);
    config_defect(&setup->evaluation.config, value, recovery, "\"%s\" cannot be %.*s", name,
                  (int)size_min(value->size, 64), value->data);
    return usual;
}

/* Paths mean nothing without a root, so after false none of them is looked at. */
static bool read_root(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct json *value = member(setup, "root", JSON_STRING);
    AUTO_FREE char *written = value ? config_string(config, value, "\"root\"") : NULL;
    AUTO_FREE char *path = path_expand(setup->folder, written ? written : ".");
    if (!path_is_folder(path) || !(setup->root = disk_real_path(path)))
        return config_defect(config, value, "A relative one starts at the evaluation's folder.",
                             "the root %s is no folder", path);

    AUTO_FREE char *home = path_resolve_existing(path_home());
    const char *objection = place_objection(home, setup->root);
    if (objection && !setup->trusted)
        return config_defect(config, value ? value : config->root,
                             "Name the project's own folder. If you mean this one, pass --trust.",
                             "the root %s %s", setup->root, objection);
    if (!setup->trusted && !path_within(span_of(setup->root), setup->folder))
        list_take(&setup->notices,
                  string_format("the servers see a copy of %s, which is the evaluation's root.",
                                setup->root));
    return true;
}

static void read_requirements(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    const struct json *value = member(setup, "requirements", JSON_STRING);
    AUTO_FREE char *written = value ? config_string(config, value, "\"requirements\"") : NULL;
    if (!written)
        return;
    AUTO_FREE char *spelled = path_expand(setup->root, written);
    AUTO_FREE char *path = path_resolve_existing(spelled);
    AUTO_FREE char *recovery =
        string_format("Name a text file. A relative path starts at %s.", setup->root);
    struct error err;
    if (!trust_allows_file(setup, "the requirements file", path))
        return;
    if (!path_is_file(path))
        config_defect(config, value, recovery, "there is no requirements file %s", path);
    else if (!io_read_file(path, CONFIG_SIZE_MAX, &setup->requirements, &err))
        config_defect(config, value, recovery, "%s", err.message);
    else
        setup->has_requirements = true;
}

static bool read_file(struct setup *setup, const char *path, struct defects *defects,
                      struct error *err)
{
    AUTO_FREE char *parent = path_parent(path);
    setup->folder = disk_real_path(parent);
    setup->file = disk_real_path(path);
    if (!setup->folder || !setup->file || !path_is_file(path)) {
        error_store(err, ERROR_DEFECTS, "there is no file %s", path);
        return error_advise(err, "Name an evaluation's folder, or make one with `bellglass init`.");
    }
    if (!io_read_file(path, CONFIG_SIZE_MAX, &setup->text, err))
        return error_recast(err, ERROR_DEFECTS);
    evaluation_parse(&setup->evaluation, path, buffer_span(&setup->text), defects, err);
    return json_is(setup->evaluation.config.root, JSON_OBJECT);
}

static int compare_defects(const void *a, const void *b)
{
    const struct defect *x = a, *y = b;
    return strcmp(x->file, y->file) ?: ORDER(x->line, y->line) ?: ORDER(x->column, y->column);
}

bool setup_load(struct setup *setup, const char *place, struct defects *defects, struct error *err)
{
    AUTO_FREE char *path =
        path_is_folder(place) ? path_join(place, RUN_EVALUATION) : string_copy(place);
    if (!read_file(setup, path, defects, err))
        return false;
    const struct json *top = setup->evaluation.config.root;
    setup->trials = setup_read_count(setup, top, "trials", TRIALS_USUAL, 1, TRIALS_MAX);
    setup->seed = setup_read_count(setup, top, "seed", 0, 0, JSON_SAFE_INTEGER);
    setup->max_mutants = setup_read_count(setup, top, "maxMutants", MUTANTS_USUAL, 0, MUTANTS_MAX);
    if (read_root(setup)) {
        registry_read(setup);
        trust_restrict(setup);
        read_requirements(setup);
        mutants_read(setup);
        study_read(setup);
    }
    if (defects->count > 1)
        qsort(defects->items, defects->count, sizeof(*defects->items), compare_defects);
    return defects_none(defects, err);
}

bool setup_check_runnable(struct setup *setup, struct error *err)
{
    struct config *config = &setup->evaluation.config;
    if (setup->server_count == 0)
        config_defect(config, config->root,
                      "Add \"registry\": [{\"target\": SERVER, \"tools\": [NAME]}]. To check "
                      "traces that you have, use `bellglass score --evaluation`.",
                      "there is no \"registry\", so no server can be started");
    if (setup->evaluation.steps.count == 0)
        config_defect(config, config->root,
                      "Add \"plan\": [{\"stepId\": ID, \"tool\": NAME, \"arguments\": {}}].",
                      "there is no \"plan\", so no tool would be called");
    return defects_none(config->defects, err);
}

void setup_tell(struct setup *setup)
{
    for (size_t i = 0; i < setup->notices.count; i++)
        output_warn("%s", setup->notices.items[i]);
    list_free(&setup->notices);
}

void setup_free(struct setup *setup)
{
    study_free(setup->study);
    evaluation_free(&setup->evaluation);
    buffer_free(&setup->text);
    free(setup->file);
    free(setup->folder);
    free(setup->root);
    for (size_t i = 0; i < setup->server_count; i++)
        policy_free(&setup->servers[i].policy);
    free(setup->servers);
    policy_free(&setup->build);
    mutants_free(&setup->declared);
    list_free(&setup->mutable_files);
    buffer_free(&setup->requirements);
    list_free(&setup->notices);
}
