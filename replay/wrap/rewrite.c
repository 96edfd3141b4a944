#include "replay/wrap/rewrite.h"

#include "common/memory.h"
#include "replay/policy/readable.h"

static const struct json *key_of(const struct json *object, const char *name)
{
    const struct json *value = json_member(object, name);
    return value ? value - 1 : NULL;
}

static void add_flag(struct list *words, const char *flag, const char *value)
{
    list_take(words, readable_quote(flag));
    list_take(words, readable_quote(value));
}

/* As JSON. The label `added` names what the entry did not have. */
static void list_words(const struct entry *entry, const struct wrapping *wrapping,
                       struct list *words)
{
    AUTO_FREE char *server = string_format("server=%s", entry->name);
    AUTO(buffer_free) struct buffer added = { 0 };
    if (!json_member(entry->object, "args"))
        buffer_append_string(&added, ",args");
    if (wrapping->search_path)
        buffer_append_string(&added, json_member(entry->object, "env") ? ",PATH" : ",env,PATH");

    list_take(words, readable_quote("run"));
    add_flag(words, "--policy", wrapping->policy);
    add_flag(words, "--label", server);
    if (added.size > 0) {
        AUTO_FREE char *label = string_format("added=%s", buffer_string(&added) + 1);
        add_flag(words, "--label", label);
    }
    list_take(words, readable_quote("--lasting"));
    for (size_t i = 0; i < wrapping->flags->count; i++)
        list_take(words, readable_quote(wrapping->flags->items[i]));
    list_take(words, readable_quote("--"));
    list_take(words, span_copy(json_source(json_member(entry->object, "command"))));
}

/* Puts items at the start of a member, or makes that member after the command. */
static void prepend(struct editor *editor, const struct json *object, const char *name,
                    const char *brackets, const struct list *items)
{
    if (json_member(object, name)) {
        editor_prepend(editor, json_member(object, name), items);
        return;
    }
    AUTO(buffer_free) struct buffer member = { 0 };
    buffer_format(&member, "\"%s\": %c", name, brackets[0]);
    for (size_t i = 0; i < items->count; i++)
        buffer_format(&member, "%s%s", i ? ", " : "", items->items[i]);
    buffer_append_byte(&member, brackets[1]);
    editor_add_after(editor, object, key_of(object, "command"), buffer_span(&member));
}

void rewrite_wrap(struct client_config *config, const struct entry *entry,
                  const struct wrapping *wrapping)
{
    AUTO(list_free) struct list words = { 0 };
    AUTO_FREE char *program = readable_quote(wrapping->program);
    list_words(entry, wrapping, &words);
    editor_replace(&config->editor, json_member(entry->object, "command"), span_of(program));
    prepend(&config->editor, entry->object, "args", "[]", &words);
    if (!wrapping->search_path)
        return;
    AUTO(list_free) struct list variables = { 0 };
    AUTO_FREE char *value = readable_quote(wrapping->search_path);
    list_take(&variables, string_format("\"PATH\": %s", value));
    prepend(&config->editor, entry->object, "env", "{}", &variables);
}

static bool was_added(const struct entry *entry, const char *name)
{
    for (struct span part, rest = span_of(entry->added ? entry->added : "");
         span_split(&rest, ',', &part);)
        if (span_is(part, name))
            return true;
    return false;
}

/* The member goes too if `wrap` made it, unless the user has put more in it since. */
static void remove_items(struct editor *editor, const struct entry *entry, const char *name,
                         const struct json *first, const struct json *last)
{
    const struct json *container = json_member(entry->object, name);
    const struct json *key = key_of(entry->object, name);
    if (was_added(entry, name) && first == json_first(container) && !json_next(container, last))
        editor_remove(editor, entry->object, key, key);
    else
        editor_remove(editor, container, first, last);
}

static void restore_variables(struct editor *editor, const struct entry *entry)
{
    const struct json *path = key_of(json_member(entry->object, "env"), "PATH");
    if (path && was_added(entry, "PATH"))
        remove_items(editor, entry, "env", path, path);
}

static void restore_command(struct editor *editor, const struct entry *entry)
{
    editor_replace(editor, json_member(entry->object, "command"), json_source(entry->command));
    remove_items(editor, entry, "args", json_first(json_member(entry->object, "args")),
                 entry->command);
}

static void restore(struct client_config *config, const struct list *places,
                    void (*step)(struct editor *, const struct entry *), struct buffer *out)
{
    for (size_t i = 0; i < config->count; i++)
        if (config->entries[i].policy && list_has(places, config->entries[i].place))
            step(&config->editor, &config->entries[i]);
    editor_write(&config->editor, out);
}

/* In two passes, because two neighbours cannot both take the comma between them. */
bool rewrite_unwrap(struct client_config *config, const struct list *places, struct buffer *out,
                    struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(client_config_free) struct client_config halfway = { 0 };
    restore(config, places, restore_variables, &bytes);
    if (!client_config_parse(&halfway, config->path, buffer_span(&bytes), err))
        return false;
    restore(&halfway, places, restore_command, out);
    return true;
}
