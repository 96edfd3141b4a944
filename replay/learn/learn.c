#include "replay/learn/learn.h"

#include "common/io.h"
#include "replay/learn/lesson.h"
#include "replay/output.h"
#include "replay/policy/change.h"
#include "replay/store/catalog.h"

#include <fcntl.h>

static bool save(const char *path, struct span text, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0 && io_write_all(fd, text.data, text.size))
        return true;
    error_store_errno(err, "cannot write %s", path);
    return error_advise(err, "Name a new file: a draft never replaces one.");
}

static void print_json(const struct lesson *lesson, struct span text)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO(buffer_free) struct buffer out = { 0 };
    config_parse(&config, "the draft", text, &defects);
    struct json_writer json = { .out = &out };
    json_open_object(&json, NULL);
    json_put_value(&json, "policy", config.root);
    json_put_list(&json, "notes", &lesson->doubts);
    json_open_array(&json, "refused");
    for (size_t i = 0; i < lesson->refused.count; i++)
        change_put(&json, &lesson->refused.items[i], NULL);
    json_close_array(&json);
    json_close_object(&json);
    output_json(&json);
}

/* The draft has them too, but it usually goes into a file unread. */
static void announce_doubts(const struct list *doubts)
{
    for (size_t i = 0; i < doubts->count; i++)
        output_warn("%s", doubts->items[i]);
}

bool policy_learn(struct invocation *invocation, const struct list *names, struct error *err)
{
    AUTO(policy_free) struct policy known;
    AUTO(list_free) struct list traces = { 0 };
    AUTO(lesson_free) struct lesson lesson = { .refused.since = INT64_MIN };
    AUTO(readable_free) struct readable draft = { 0 };
    policy_init(&known);
    if (!policy_add_invocation(&known, invocation, err)
        || !catalog_gather(names, invocation_value(invocation, "trace-dir"), &traces, err))
        return false;
    for (size_t i = 0; i < traces.count; i++)
        if (!lesson_add_trace(&lesson, traces.items[i], err))
            return false;

    const char *file = invocation_value(invocation, "output");
    if (!lesson_write(&lesson, &known, &draft, err)
        || (file && !save(file, buffer_span(&draft.text), err)))
        return false;
    announce_doubts(&lesson.doubts);
    if (invocation_has(invocation, "json"))
        print_json(&lesson, buffer_span(&draft.text));
    else if (!file)
        output_text(&draft.text);
    return true;
}
