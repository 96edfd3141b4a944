#include "replay/track/baseline.h"

#include "common/io.h"
#include "common/json/layout.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/run/run.h"

#include <sys/stat.h>

char *baseline_home(const struct score *score)
{
    const struct card *card = score->card_count == 1 ? score->cards : NULL;
    AUTO_FREE char *run = card && card->is_run && card->path ? realpath(card->path, NULL) : NULL;
    AUTO_FREE char *runs = run ? path_parent(run) : NULL;
    return runs && strcmp(path_name(runs), RUNS_FOLDER) == 0 ? path_parent(runs) : NULL;
}

static char *file_of(const char *place)
{
    return strcmp(path_name(place), BASELINE_FILE) == 0 ? string_copy(place)
                                                        : path_join(place, BASELINE_FILE);
}

bool baseline_exists(const char *place)
{
    AUTO_FREE char *path = file_of(place);
    struct stat status;
    return lstat(path, &status) == 0;
}

/* It has been through version control, so it is read as a file that people save. */
bool baseline_load(struct document *standing, const char *place, struct error *err)
{
    AUTO_FREE char *path = file_of(place);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    int64_t format = 0;
    if (!config_load(&config, path, &defects)) {
        defects_none(&defects, err);
        error_recast(err, ERROR_INVALID);
        return error_advise(err, "Restore it, or make it again with `bellglass accept`.");
    }
    json_to_integer(json_member(config.root, "format"), &format);
    if (format < 1 || format > STANDING_FORMAT
        || !json_is(json_member(config.root, "cases"), JSON_ARRAY)
        || !json_is(json_member(config.root, "ruleset"), JSON_OBJECT)) {
        error_store(err, ERROR_INVALID, "%s is no baseline that this version can read", path);
        return error_advise(err, "Make it again with `bellglass accept`.");
    }
    struct json_writer writer = document_begin(standing);
    json_put_value(&writer, NULL, config.root);
    return document_parse(standing) || error_set(err, ERROR_INVALID, "%s cannot be read", path);
}

static bool is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool baseline_save(const struct document *standing, const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, BASELINE_FILE);
    AUTO(buffer_free) struct buffer text = { 0 };
    json_layout(standing->root, &text);
    buffer_append_byte(&text, '\n');
    if (is_link(folder) || is_link(path)) {
        error_store(err, ERROR_USAGE, "%s is a link, which a stranger's evaluation could hold",
                    is_link(folder) ? folder : path);
        return error_advise(err, "Remove it, or name the real folder with --into.");
    }
    if (text.size > CONFIG_SIZE_MAX) {
        error_store(err, ERROR_USAGE, "the baseline would take more than 16 MiB");
        return error_advise(err, "Keep the score itself, and use `bellglass compare` with it.");
    }
    if (mkdir(folder, 0777) < 0 && !io_make_folders(folder, err))
        return false;
    return io_replace_file(path, buffer_span(&text), err);
}
