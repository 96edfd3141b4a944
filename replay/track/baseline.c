#include "replay/track/baseline.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/layout.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/run.h"
#include "replay/store/own.h"

#include <sys/stat.h>

/* These bound the time that a stranger's baseline can take, far above what a real one needs. */
#define WORK_MAX ((size_t)200000000) /* Rules, times the JSON tokens of the cases. */
#define EFFECTS_MAX ((size_t)1000)

char *baseline_home(const struct score *score)
{
    const struct card *card = score->card_count == 1 ? score->cards : NULL;
    AUTO_FREE char *run = card && card->is_run && card->path ? disk_real_path(card->path) : NULL;
    AUTO_FREE char *runs = run ? path_parent(run) : NULL;
    return runs && strcmp(path_name(runs), RUNS_FOLDER) == 0 ? path_parent(runs) : NULL;
}

static char *file_of(const char *place)
{
    return strcmp(path_name(place), BASELINE_FILE) == 0 ? string_copy(place)
                                                        : path_join(place, BASELINE_FILE);
}

/* One that we may not look at must be missed aloud. */
bool baseline_exists(const char *place)
{
    AUTO_FREE char *path = file_of(place);
    struct stat status;
    return disk_lstat(path, &status) || errno == EACCES;
}

static bool is_sound_case(const struct json *one)
{
    return json_is(json_member(one, "failed"), JSON_ARRAY)
        && json_is(json_member(one, "notChecked"), JSON_ARRAY);
}

/* A part that is missing would hold later runs to less, so it is damage. NULL where all is well. */
static const char *find_fault(const struct json *root)
{
    const struct json *cases = json_member(root, "cases");
    const struct json *oracles = json_member(json_member(root, "ruleset"), "oracles");
    const struct json *rules = json_member(json_member(root, "ruleset"), "rules");
    int64_t format = 0;
    if (json_is(json_member(root, "format"), JSON_STRING))
        return "has its numbers in quotes";
    json_to_integer(json_member(root, "format"), &format);
    if (format < 1 || format > STANDING_FORMAT)
        return "is no baseline that this version can read";
    bool is_whole = json_is(cases, JSON_ARRAY) && json_first(cases)
        && json_is(json_member(root, "probes"), JSON_ARRAY)
        && json_is(json_member(root, "verdict"), JSON_STRING) && json_is(oracles, JSON_OBJECT)
        && json_is(rules, JSON_OBJECT);
    JSON_EACH (one, cases)
        is_whole = is_whole && is_sound_case(one);
    if (!is_whole)
        return "lacks a part that every baseline has";
    bool is_large = (json_count(oracles) + json_count(rules)) * cases->extent > WORK_MAX;
    JSON_EACH (call, json_member(root, "observations"))
        is_large |= json_count(json_member(call, "effects")) > EFFECTS_MAX;
    return is_large ? "has too many cases, rules or effects to compare" : NULL;
}

/* Any name but the usual one is the user's own choice, and may be a link. */
static bool check_own(const char *path, enum error_kind kind, struct error *err)
{
    AUTO_FREE char *folder = path_parent(path);
    return (strcmp(path_name(folder), BASELINE_FOLDER) != 0 || own_check(folder, kind, err))
        && own_check(path, kind, err);
}

/* It has been through version control, so it is read as a file that people save. */
bool baseline_load(struct document *standing, const char *place, struct error *err)
{
    bool is_copy = strcmp(path_name(place), BASELINE_FOLDER) != 0 && path_is_file(place);
    AUTO_FREE char *path = is_copy ? string_copy(place) : file_of(place);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    if (!check_own(path, ERROR_INVALID, err))
        return false;
    const char *fault = config_load(&config, path, &defects) ? find_fault(config.root) : NULL;
    if (fault)
        error_store(err, ERROR_INVALID, "%s %s", path, fault);
    if (fault || !defects_none(&defects, err)) {
        error_recast(err, ERROR_INVALID);
        return error_advise(err, "Restore it, or make it again with `bellglass accept`.");
    }
    struct json_writer writer = document_begin(standing);
    json_put_value(&writer, NULL, config.root);
    return document_parse(standing) || error_set(err, ERROR_INVALID, "%s cannot be read", path);
}

bool baseline_save(const struct document *standing, const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, BASELINE_FILE);
    AUTO(buffer_free) struct buffer text = { 0 };
    json_layout(standing->root, &text);
    buffer_append_byte(&text, '\n');
    if (!check_own(path, ERROR_USAGE, err))
        return false;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    if (text.size > CONFIG_SIZE_MAX || find_fault(json_parse(&reader, buffer_span(&text)))) {
        error_store(err, ERROR_USAGE, "the baseline would be too large to read back");
        return error_advise(err, "Keep the score itself, and use `bellglass compare` with it.");
    }
    if (mkdir(folder, 0777) < 0 && !io_make_folders(folder, err))
        return false;
    return io_replace_file(path, buffer_span(&text), err);
}
