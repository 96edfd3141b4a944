#include "replay/model/model.h"

#include "common/json/number.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/model/dialect.h"

#include <ctype.h>

#define FORMS "Write openai:NAME, anthropic:NAME, openai:NAME@URL or command:PROGRAM."

static const struct dialect *const dialects[] = {
    &openai_dialect,
    &anthropic_dialect,
    &command_dialect,
};

static const struct bound {
    const char *key;
    size_t offset;
    int64_t least, usual, most;
} bounds[] = {
    { "maxTokens", offsetof(struct model, max_tokens), 1, 4096, 1000000 },
    { "timeoutMs", offsetof(struct model, timeout_ms), 1, 120000, 3600000 },
    { "retries", offsetof(struct model, retries), 0, 3, 10 },
    { "maxCalls", offsetof(struct model, max_calls), 0, 1000, 100000000 },
    { "concurrency", offsetof(struct model, concurrency), 1, 4, MODEL_CONCURRENCY_MAX },
};

static const struct dialect *dialect_named(struct span name)
{
    for (size_t i = 0; i < COUNT(dialects); i++)
        if (span_is(name, dialects[i]->name))
            return dialects[i];
    return NULL;
}

static void read_bounds(struct model *model, struct config *config, const struct json *object)
{
    for (const struct bound *bound = bounds; bound < bounds + COUNT(bounds); bound++) {
        int64_t *slot = (int64_t *)(void *)((char *)model + bound->offset);
        const struct json *given = json_member(object, bound->key);
        AUTO_FREE char *what = string_format("\"%s\"", bound->key);
        *slot = bound->usual;
        if (given && config_expect(config, given, JSON_NUMBER, what)
            && (!json_to_integer(given, slot) || *slot < bound->least || *slot > bound->most))
            config_defect(config, given, "Correct it, or leave it out.",
                          "%s must be a whole number from %lld to %lld", what,
                          (long long)bound->least, (long long)bound->most);
    }
}

static void read_short_form(struct model *model, struct config *config, const struct json *value)
{
    AUTO_FREE char *text = config_string(config, value, "a model");
    char *rest = text ? strchr(text, ':') : NULL;
    model->dialect = rest ? dialect_named((struct span){ text, (size_t)(rest++ - text) }) : NULL;
    if (!model->dialect)
        return;
    if (model->dialect == &command_dialect) {
        struct span word;
        for (struct span words = span_of(rest); span_split(&words, ' ', &word);)
            if (word.size)
                list_take(&model->command, span_copy(word));
        return;
    }
    /* A name may have an @ of its own. */
    char *url = strstr(rest, "@http");
    char *variable = url ? strrchr(url, '#') : NULL;
    if (variable) {
        *variable = '\0';
        model->key_variable = string_copy(variable + 1);
    }
    if (url) {
        *url = '\0';
        model->url = string_copy(url + 1);
    }
    model->name = string_copy(rest);
}

static char *optional_string(struct config *config, const struct json *object, const char *key)
{
    AUTO_FREE char *what = string_format("\"%s\"", key);
    const struct json *value = json_member(object, key);
    return value ? config_string(config, value, what) : NULL;
}

static void check_keys(struct config *config, const struct json *object, const char *const *more)
{
    static const char *const keys[] = {
        "api", "model", "url", "keyVariable", "command", "settings",
    };
    AUTO(list_free) struct list known = { 0 };
    for (size_t i = 0; i < COUNT(keys); i++)
        list_add(&known, keys[i]);
    for (size_t i = 0; i < COUNT(bounds); i++)
        list_add(&known, bounds[i].key);
    for (; more && *more; more++)
        list_add(&known, *more);
    config_check_keys(config, object, (const char *const *)known.items);
}

static void read_object(struct model *model, struct config *config, const struct json *object)
{
    const struct json *command = json_member(object, "command");
    AUTO_FREE char *api = optional_string(config, object, "api");
    model->dialect = dialect_named(span_of(api ? api : command ? "command" : ""));
    model->name = optional_string(config, object, "model");
    model->url = optional_string(config, object, "url");
    model->key_variable = optional_string(config, object, "keyVariable");
    if (command && config_expect(config, command, JSON_ARRAY, "\"command\"")) {
        JSON_EACH (item, command) {
            char *word = config_string(config, item, "a word of \"command\"");
            list_take(&model->command, word ? word : string_copy("?"));
        }
    }
    const struct json *settings = json_member(object, "settings");
    if (settings && config_expect(config, settings, JSON_OBJECT, "\"settings\"")) {
        struct json_writer writer = document_begin(&model->settings);
        json_put_value(&writer, NULL, settings);
        document_parse(&model->settings);
    }
}

static bool is_variable(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '_')
            return false;
    return *name && !isdigit((unsigned char)*name);
}

/* No defect quotes the URL or the variable, either of which may be a key by mistake. */
static void check_endpoint(const struct model *model, struct config *config, const struct json *at)
{
    if (!model->name || !*model->name)
        config_defect(config, at, "Add the name that the provider gives it.",
                      "the model has no name");
    if (model->command.count)
        config_defect(config, at, "Remove one of them.", "a model has an API or a command");
    if (model->key_variable && !is_variable(model->key_variable))
        config_defect(config, at, "Put the key in a variable such as MY_KEY, and name that.",
                      "\"keyVariable\" is not the name of an environment variable");
    if (!model->url)
        return;
    struct span url = span_of(model->url);
    if (!span_starts_with(url, "http://") && !span_starts_with(url, "https://")) {
        config_defect(config, at, "Write it in full, such as http://localhost:8080/v1.",
                      "the model's URL is not an http or https URL");
        return;
    }
    const char *host = strstr(model->url, "//") + 2;
    if (memchr(host, '@', strcspn(host, "/?#")))
        config_defect(config, at, "Put the key in a variable, and name it in \"keyVariable\".",
                      "the model's URL has a password in it");
}

static void check_command(const struct model *model, struct config *config, const struct json *at)
{
    if (model->command.count == 0 || !*model->command.items[0])
        config_defect(config, at, "Name the program, then its arguments.", "the command is empty");
    if (model->url || model->key_variable)
        config_defect(config, at, "Remove it. The command gets your environment.",
                      "a command has no \"url\" and no \"keyVariable\"");
}

bool model_read(struct model *model, struct config *config, const struct json *value,
                const char *const *more_keys)
{
    size_t before = config->defects->total;
    bool is_object = json_is(value, JSON_OBJECT);
    if (is_object) {
        check_keys(config, value, more_keys);
        read_object(model, config, value);
    } else if (json_is(value, JSON_STRING)) {
        read_short_form(model, config, value);
    }
    read_bounds(model, config, value);
    if (!model->dialect)
        return config_defect(
            config, value,
            is_object ? "Set \"api\" to \"openai\" or \"anthropic\", or give a \"command\"."
                      : FORMS,
            "the model names no API that bellglass knows");
    if (model->dialect == &command_dialect)
        check_command(model, config, value);
    else
        check_endpoint(model, config, value);

    /* The vendor's key goes unasked to the vendor alone. */
    if (!model->url && !model->key_variable && model->dialect->key_variable)
        model->key_variable = string_copy(model->dialect->key_variable);
    return config->defects->total == before;
}

bool model_parse(struct model *model, const char *word, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    if (word[0] == '{')
        buffer_append_string(&text, word);
    else
        json_put_string(&(struct json_writer){ .out = &text }, NULL, word);

    bool is_file = span_ends_with(span_of(word), ".json")
        && !dialect_named((struct span){ word, strcspn(word, ":") });
    if (is_file ? config_load(&config, word, &defects)
                : config_parse(&config, "the model", buffer_span(&text), &defects))
        model_read(model, &config, config.root, NULL);
    if (is_file)
        model->folder = path_parent(word);
    if (is_file || defects.count == 0)
        return defects_none(&defects, err);
    error_store(err, ERROR_USAGE, "%s", defects.items[0].message);
    return error_advise(err, "%s", defects.items[0].recovery);
}

char *model_label(const struct model *model)
{
    return string_format("%s:%s", model->dialect->name,
                         model->name ? model->name : model->command.items[0]);
}

void model_put_identity(const struct model *model, struct json_writer *writer, const char *key)
{
    json_open_object(writer, key);
    json_put_string(writer, "api", model->dialect->name);
    json_put_string(writer, "model", model->name);
    json_put_string(writer, "url", model->url);
    json_put_list(writer, "command", &model->command);
    json_put_integer(writer, "maxTokens", model->max_tokens);
    json_put_value(writer, "settings",
                   json_first(model->settings.root) ? model->settings.root : NULL);
    json_close_object(writer);
}

void model_free(struct model *model)
{
    free(model->name);
    free(model->url);
    free(model->key_variable);
    free(model->folder);
    list_free(&model->command);
    document_free(&model->settings);
    *model = (struct model){ 0 };
}
