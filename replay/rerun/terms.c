#include "replay/rerun/terms.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/policy/keys.h"
#include "common/text.h"

#include <fcntl.h>
#include <limits.h>

static const char *const bounds[] = { "maxElapsedMs", "maxStartupMs", "maxWaitMs", "maxSessionMs",
                                      NULL };

/* Not `pin`: a new version's definitions are expected to differ. */
static const char *const tool_members[] = { "name", "maxElapsedMs", "maxCalls", NULL };

/* The keys that change what a server sees or may do. */
static const char *const surroundings[] = {
    "clientFeatures", "environmentKeys", "secretKeys", "fakeSecrets", "noWorkspace",
    "read",           "write",           "hide",       "state",       "hosts",
    "decoys",         "tracer",          NULL,
};

static void put_members(struct json_writer *writer, const struct json *object,
                        const char *const *names)
{
    for (; *names; names++)
        if (json_member(object, *names))
            json_put_value(writer, *names, json_member(object, *names));
}

static void put_rules(struct json_writer *writer, const struct json *recorded)
{
    const struct json *tools = json_member(recorded, "tools");
    json_open_object(writer, NULL);
    put_members(writer, recorded, bounds);
    json_open_array(writer, "tools");
    JSON_EACH (tool, json_is(tools, JSON_ARRAY) ? tools : NULL) {
        if (!json_is(tool, JSON_OBJECT)) {
            json_put_value(writer, NULL, tool);
            continue;
        }
        json_open_object(writer, NULL);
        put_members(writer, tool, tool_members);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_close_object(writer);
    json_end_line(writer);
}

static bool check_rules(const char *path, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    if (!policy_add_reference(&policy, path, "/", &defects, err))
        return false;
    if (defects.count == 0)
        return true;
    error_store(err, ERROR_INVALID, "the trace's policy cannot be used: %s",
                defects.items[0].message);
    return error_advise(err, "bellglass writes no such header. Record the trace again.");
}

bool terms_save(const struct json *header, const char *path, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    put_rules(&(struct json_writer){ .out = &text }, json_member(header, "policy"));
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || !io_write_all(fd, text.data, text.size))
        return error_errno(err, "cannot write %s", path);
    return check_rules(path, err);
}

/* `value` is a string, or true for a switch. */
static void add_flag(struct list *flags, const char *name, const struct json *value)
{
    if (flags->count == TERMS_LEFT_OUT_MAX || !(json_is(value, JSON_STRING) || json_is_true(value)))
        return;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    AUTO(buffer_free) struct buffer flag = { 0 };
    buffer_format(&flag, "--%s", name);
    if (json_is(value, JSON_STRING)) {
        buffer_append_byte(&flag, ' ');
        text_append_shell_word(&flag, span_head(json_text(value, &scratch), PATH_MAX));
    }
    list_unite(flags, buffer_string(&flag));
}

static bool has_item(const struct json *list, const struct json *wanted)
{
    JSON_EACH (item, json_is(list, JSON_ARRAY) ? list : NULL)
        if (json_same(item, wanted))
            return true;
    return false;
}

static void compare_key(const struct policy_key *key, const struct json *recorded,
                        const struct json *own, struct list *flags)
{
    const struct json *value = json_member(recorded, key->name);
    if (key->shape != KEY_LIST) {
        if (!json_same(value, json_member(own, key->name)))
            add_flag(flags, key->flag.name, value);
        return;
    }
    /* A secret is among the variables too, and one flag gives both. */
    const struct json *secrets =
        strcmp(key->name, "environmentKeys") == 0 ? json_member(recorded, "secretKeys") : NULL;
    size_t seen = 0;
    JSON_EACH (item, json_is(value, JSON_ARRAY) ? value : NULL)
        if (!has_item(json_member(own, key->name), item) && seen++ < 2 * TERMS_LEFT_OUT_MAX
            && !has_item(secrets, item))
            add_flag(flags, key->flag.name, item);
}

static void compare_workspace(const struct json *header, const struct policy *own,
                              struct list *flags)
{
    const struct json *workspace = json_member(header, "workspace");
    const struct json *path = json_member(workspace, "path");
    AUTO_FREE char *here = disk_current_folder();
    if (!own->workspace && here && !json_text_is(json_member(workspace, "kind"), "empty")
        && (own->no_workspace || !json_text_is(path, here)))
        add_flag(flags, "workspace", path);
}

void terms_list_left_out(const struct json *header, const struct policy *own, struct list *flags)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    policy_write(own, &(struct json_writer){ .out = &text }, NULL);
    const struct json *written = json_parse(&reader, buffer_span(&text));

    compare_workspace(header, own, flags);
    for (const struct policy_key *key = policy_keys; key->name; key++)
        for (const char *const *name = surroundings; *name; name++)
            if (strcmp(*name, key->name) == 0)
                compare_key(key, json_member(header, "policy"), written, flags);
}
