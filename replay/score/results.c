#include "replay/score/results.h"

#include "common/disk.h"
#include "common/path.h"
#include "replay/output.h"
#include "replay/run/run.h"
#include "replay/score/score.h"

struct found {
    struct list *runs;
    struct list *scores;
};

static bool take_entry(void *context, const char *path, const char *name, bool is_folder)
{
    const struct found *found = context;
    if (!is_folder || strcmp(name, "node_modules") == 0 || strcmp(name, ".git") == 0)
        return false;
    if (score_is_folder(path))
        list_add(found->scores, path);
    else if (run_is_folder(path))
        list_add(found->runs, path);
    return true;
}

void results_find(const char *folder, struct list *runs, struct list *scores)
{
    disk_walk(&(struct disk_walk){ take_entry, .context = &(struct found){ runs, scores } },
              folder);
}

char *results_run_of(const char *trace)
{
    AUTO_FREE char *parent = path_parent(trace);
    AUTO_FREE char *above = path_parent(parent);
    return strcmp(path_name(parent), RUN_TRACES) == 0 && run_is_folder(above) ? take_string(&above)
                                                                              : NULL;
}

static void append_labels(struct buffer *out, const struct json *labels)
{
    JSON_EACH (key, json_is(labels, JSON_OBJECT) ? labels : NULL) {
        buffer_append_string(out, "  ");
        if (!json_text_is(key, "label")) {
            output_append_value(out, key, 64);
            buffer_append_byte(out, '=');
        }
        output_append_value(out, json_value_of(key), 200);
    }
}

/* Closes the line's object. `type` names its path. */
static void print(struct document *line, struct json_writer *writer, const char *type, bool as_json)
{
    json_close_object(writer);
    if (as_json) {
        output_json(writer);
        return;
    }
    const struct json *root = document_parse(line);
    AUTO(buffer_free) struct buffer out = { 0 };
    buffer_format(&out, "%-7s", type);
    if (json_member(root, "problem")) {
        output_append_toned(&out, TONE_BAD, "unreadable: ");
        output_append_value(&out, json_member(root, "problem"), 4096);
    } else {
        output_append_column(
            &out, json_member(root, json_member(root, "verdict") ? "verdict" : "time"), 8);
        output_append_value(&out, json_member(root, type), 4096);
        append_labels(&out, json_member(root, "labels"));
    }
    buffer_append_byte(&out, '\n');
    output_text(&out);
}

static struct json_writer begin(struct document *line, const char *type, const char *path)
{
    struct json_writer writer = document_begin(line);
    json_open_object(&writer, NULL);
    json_put_string(&writer, "type", type);
    json_put_string(&writer, type, path);
    return writer;
}

void results_print_run(const char *path, bool as_json)
{
    AUTO(document_free) struct document line = { 0 };
    AUTO(run_free) struct run run = { 0 };
    struct error problem;
    struct json_writer writer = begin(&line, "run", path);
    if (run_open(&run, path, &problem)) {
        json_put_string(&writer, "id", run.id);
        json_put_string(&writer, "time", run.time);
        json_put_pairs(&writer, "labels", &run.labels);
    } else {
        json_put_string(&writer, "problem", problem.message);
    }
    print(&line, &writer, "run", as_json);
}

void results_print_score(const char *path, bool as_json)
{
    static const char *const members[] = { "verdict", "summary", "rulesetHash",
                                           "traces",  "labels",  "judgeStatus" };

    AUTO(document_free) struct document line = { 0 };
    AUTO(score_free) struct score score = { 0 };
    struct error problem;
    struct json_writer writer = begin(&line, "score", path);
    bool loaded = score_load(&score, path, &problem);
    for (size_t i = 0; loaded && i < COUNT(members); i++)
        json_put_value(&writer, members[i], json_member(score.head.root, members[i]));
    if (!loaded)
        json_put_string(&writer, "problem", problem.message);
    print(&line, &writer, "score", as_json);
}
