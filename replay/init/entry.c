#include "replay/init/entry.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/policy/keys.h"
#include "common/privacy.h"
#include "replay/policy/places.h"

char *init_path_between(const char *from, const char *to)
{
    AUTO(buffer_free) struct buffer way = { 0 };
    AUTO_FREE char *shared = string_copy(from);
    while (!path_within(span_of(to), shared)) {
        string_replace(&shared, path_parent(shared));
        buffer_append_string(&way, "../");
    }
    const char *rest = to + strlen(shared);
    buffer_append_string(&way, rest + (*rest == '/'));
    way.size -= span_ends_with(buffer_span(&way), "/");
    return string_copy(way.size ? buffer_string(&way) : ".");
}

/* `prefix` goes before a bare name in the root, where that would mean something else. */
static void put_path(const struct init_entry *entry, const char *path, const char *prefix,
                     const char *key, struct json_writer *writer)
{
    AUTO_FREE char *text = NULL;
    if (path_within(span_of(path), entry->root)) {
        text = init_path_between(entry->root, path);
        if (!strchr(text, '/') || text[0] == '~')
            string_replace(&text, string_format("%s%s", text[0] == '~' ? "./" : prefix, text));
    } else if (path_within(span_of(path), path_home())) {
        AUTO_FREE char *below = init_path_between(path_home(), path);
        text = string_format("~/%s", below);
    }
    json_put_string(writer, key, text ?: path);
}

static void put_target(const struct init_entry *entry, struct json_writer *writer)
{
    const char *target = entry->policy->target;
    AUTO_FREE char *joined = path_join(entry->folder, target);
    AUTO(buffer_free) struct buffer path = { 0 };
    path_tidy(span_of(joined), &path);
    if (strchr(target, '/'))
        put_path(entry, buffer_string(&path), "./", "target", writer);
    else
        json_put_string(writer, "target", target);
}

/* The server starts in the root, so a path within it can do without the root's own. */
static void put_argument(const struct init_entry *entry, const char *argument,
                         struct json_writer *writer)
{
    const char *value = places_past_option(argument);
    AUTO_FREE char *text = NULL;
    if (!entry->policy->no_workspace && path_within(span_of(value), entry->root)) {
        AUTO_FREE char *inside = init_path_between(entry->root, value);
        text = string_format("%.*s%s%s", (int)(value - argument), argument,
                             inside[0] == '-' ? "./" : "", inside);
    }
    json_put_string(writer, NULL, text ?: argument);
}

bool init_variable_is_secret(const struct policy *policy, const char *variable)
{
    AUTO_FREE char *name = span_copy((struct span){ variable, strcspn(variable, "=") });
    const char *url = strstr(variable, "://");
    return list_has(&policy->secret_keys, name) || privacy_looks_secret(span_of(name))
        || (url && strchr(url, '@'));
}

static void put_item(const struct init_entry *entry, const struct list *list, const char *item,
                     struct json_writer *writer)
{
    const struct policy *policy = entry->policy;
    bool holds_paths = list == &policy->read || list == &policy->write || list == &policy->hide;
    if (list == &policy->target_args)
        put_argument(entry, item, writer);
    else if (list == &policy->environment && init_variable_is_secret(policy, item))
        json_put_text(writer, NULL, (struct span){ item, strcspn(item, "=") });
    else if (holds_paths && item[0] == '/')
        put_path(entry, item, list == &policy->hide ? "./" : "", NULL, writer);
    else
        json_put_string(writer, NULL, item);
}

static void put_list(const struct init_entry *entry, const char *key, const struct list *list,
                     const struct list *usual, struct json_writer *writer)
{
    if (list->count == usual->count)
        return;
    json_open_array(writer, key);
    for (size_t i = 0; i < list->count; i++)
        if (!list_has(usual, list->items[i]))
            put_item(entry, list, list->items[i], writer);
    json_close_array(writer);
}

/* Only the chosen tools are allowed, but each keeps the bounds, schemas and pins that it had. */
static void put_tools(const struct init_entry *entry, const struct json *rules,
                      struct json_writer *writer)
{
    json_open_array(writer, "tools");
    for (size_t i = 0; i < entry->tools->count; i++) {
        const char *name = entry->tools->items[i];
        bool ruled = false;
        JSON_EACH (rule, rules) {
            AUTO_FREE char *pattern = json_copy_text(json_member(rule, "name"));
            if (!pattern || !span_matches(span_of(name), pattern))
                continue;
            ruled = true;
            json_open_object(writer, NULL);
            json_put_string(writer, "name", name);
            JSON_EACH (key, rule) {
                AUTO_FREE char *text = json_copy_text(key);
                if (!json_text_is(key, "name"))
                    json_put_value(writer, text, json_value_of(key));
            }
            json_close_object(writer);
        }
        if (!ruled)
            json_put_string(writer, NULL, name);
    }
    json_close_array(writer);
}

struct written {
    struct buffer text;
    struct json_reader reader;
};

static const struct json *as_json(const struct policy *policy, struct written *written)
{
    policy_write(policy, &(struct json_writer){ .out = &written->text }, NULL);
    return json_parse(&written->reader, buffer_span(&written->text));
}

static void written_free(struct written *written)
{
    buffer_free(&written->text);
    json_reader_free(&written->reader);
}

static void put_limits(const struct policy *policy, const struct policy *usual,
                       struct json_writer *writer)
{
    json_open_object(writer, "limits");
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (policy->limits[limit] != usual->limits[limit])
            json_put_integer(writer, policy_limit_name(limit), policy->limits[limit]);
    json_close_object(writer);
}

void init_entry_write(const struct init_entry *entry, struct json_writer *writer)
{
    const struct policy *policy = entry->policy;
    AUTO(policy_free) struct policy usual;
    policy_init(&usual);
    AUTO(written_free) struct written own_text = { 0 };
    AUTO(written_free) struct written usual_text = { 0 };
    const struct json *own = as_json(policy, &own_text);
    const struct json *defaults = as_json(&usual, &usual_text);

    json_open_object(writer, NULL);
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        const void *field = (const char *)policy + key->offset;
        const struct json *value = json_member(own, key->name);
        const struct json *usual_value = json_member(defaults, key->name);
        if (key->shape == KEY_TOOLS)
            put_tools(entry, value, writer);
        else if (!value || (usual_value && json_same(value, usual_value))
                 || field == &policy->workspace)
            continue;
        else if (key->shape == KEY_LIST)
            put_list(entry, key->name, field, policy_field(&usual, key), writer);
        else if (key->shape == KEY_LIMITS)
            put_limits(policy, &usual, writer);
        else if (field == &policy->target)
            put_target(entry, writer);
        else if (field == &policy->state)
            put_path(entry, policy->state, "", key->name, writer);
        else
            json_put_value(writer, key->name, value);
    }
    json_close_object(writer);
}

void init_adopt_command(struct policy *policy, const struct json *command, const char *folder)
{
    JSON_EACH (item, command) {
        AUTO_FREE char *word = json_copy_text(item);
        if (!word)
            continue;
        if (folder && folder[0] == '/' && folder[1] && path_within(span_of(word), folder)) {
            AUTO_FREE char *inside = init_path_between(folder, word);
            string_replace(&word, string_format("%s%s", policy->target ? "" : "./", inside));
        }
        if (policy->target)
            list_add(&policy->target_args, word);
        else
            policy->target = take_string(&word);
    }
}
