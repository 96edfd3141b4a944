#include "common/json/config.h"

#include "common/io.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/pattern.h"
#include "common/text.h"
#include "common/utf8.h"

#include <stdarg.h>
#include <stdio.h>

static void locate(struct span text, size_t offset, struct defect *defect)
{
    defect->line = defect->column = 1;
    for (size_t i = 0; i < offset && i < text.size; i++) {
        if (text.data[i] == '\n'
            || (text.data[i] == '\r' && !span_starts_with(span_skip(text, i), "\r\n"))) {
            defect->line++;
            defect->column = 1;
        } else if (!utf8_is_continuation(text.data[i])) {
            defect->column++;
        }
    }
}

/* `at` points into the text, or is NULL for the whole file. */
static bool add_defect(struct config *config, const char *at, const char *message,
                       const char *recovery)
{
    struct defects *defects = config->defects;
    if (defects->total++ >= DEFECTS_KEPT)
        return false;
    struct defect *defect = ARRAY_PUSH(defects->items, defects->count);
    *defect = (struct defect){
        .file = string_copy(config->name),
        .message = string_copy(message),
        .recovery = string_copy(recovery),
    };
    struct span text = buffer_span(&config->text);
    if (at)
        locate(text, (size_t)(at - text.data), defect);
    return false;
}

/* To the reader these are flaws like any other, whose usual remedy would mislead. */
static const struct {
    const char *start;
    const char *cause;
    const char *remedy;
} slips[] = {
    { "#", "# starts no comment", "Write // in its place." },
    { "/*", "the comment is never closed", "End it with */." },
    { "NaN", "NaN is no JSON", "Write a number, or null." },
    { "Infinity", "Infinity is no JSON", "Write a number, or null." },
    { "```", "a Markdown fence is no JSON", "Remove the lines that start with ```." },
};

static bool lies_between_values(enum json_flaw flaw)
{
    return flaw == JSON_BAD_VALUE || flaw == JSON_NO_KEY || flaw == JSON_NO_COLON
        || flaw == JSON_NO_COMMA || flaw == JSON_TRAILING_DATA;
}

static bool add_flaw(struct config *config, struct span text)
{
    enum json_flaw flaw = config->reader.flaw;
    struct span rest = span_skip(text, config->reader.flaw_offset);
    if (flaw == JSON_ENDS_EARLY && config->reader.depth == 0 && !span_has(text, '"'))
        return add_defect(config, rest.data, "the file holds no JSON", "Start it with {.");
    for (size_t i = 0; lies_between_values(flaw) && i < COUNT(slips); i++)
        if (span_starts_with(rest, slips[i].start))
            return add_defect(config, rest.data, slips[i].cause, slips[i].remedy);

    uint32_t point;
    if (!lies_between_values(flaw) || !utf8_decode(rest, &point) || (point >= ' ' && point <= '~'))
        return add_defect(config, rest.data, json_flaw_cause(flaw), json_flaw_remedy(flaw));
    AUTO_FREE char *cause = string_format("the character U+%04X stands outside a string", point);
    return add_defect(config, rest.data, cause,
                      "Type it again: JSON takes only plain spaces and straight double quotes.");
}

void config_start(struct config *config, const char *name, struct span bytes,
                  struct defects *defects)
{
    *config = (struct config){ .name = string_copy(name), .defects = defects };
    relax_encoding(bytes, &config->text);
    relax_syntax(&config->text);
}

bool config_parse_part(struct config *config, struct span part)
{
    config->root = json_parse(&config->reader, part);
    return config->root || add_flaw(config, part);
}

bool config_parse(struct config *config, const char *name, struct span bytes,
                  struct defects *defects)
{
    config_start(config, name, bytes, defects);
    return config_parse_part(config, buffer_span(&config->text));
}

bool config_load(struct config *config, const char *path, struct defects *defects)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    struct error err;
    if (io_read_file(path, CONFIG_SIZE_MAX, &bytes, &err))
        return config_parse(config, path, buffer_span(&bytes), defects);
    *config = (struct config){ .name = string_copy(path), .defects = defects };
    return add_defect(config, NULL, err.message,
                      err.number == EFBIG ? err.recovery : "Name a JSON file that you may read.");
}

void config_free(struct config *config)
{
    free(config->name);
    buffer_free(&config->text);
    json_reader_free(&config->reader);
    *config = (struct config){ 0 };
}

bool config_defect(struct config *config, const struct json *at, const char *recovery,
                   const char *format, ...)
{
    char message[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof(message), format, values);
    va_end(values);
    return add_defect(config, at ? at->data : NULL, message, recovery);
}

static const char *type_remedy(enum json_type wanted, enum json_type found)
{
    switch (wanted) {
    case JSON_ARRAY:
        return "Write a list in square brackets, such as [\"one\", \"two\"].";
    case JSON_OBJECT:
        return "Write an object in braces, such as {\"key\": \"value\"}.";
    case JSON_STRING:
        return "Write text in double quotes.";
    case JSON_NUMBER:
        return found == JSON_STRING ? "Write digits alone, without quotes or a unit."
                                    : "Write a number, such as 1000.";
    default:
        return "Write true or false, without quotes.";
    }
}

bool config_expect(struct config *config, const struct json *value, enum json_type type,
                   const char *what)
{
    enum json_type found = json_type_of(value);
    return found == type
        || config_defect(config, value, type_remedy(type, found), "%s must be %s, not %s", what,
                         json_type_name(type), json_type_name(found));
}

char *config_string(struct config *config, const struct json *value, const char *what)
{
    if (!config_expect(config, value, JSON_STRING, what))
        return NULL;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = json_text(value, &scratch);
    if (!span_has(text, '\0'))
        return span_copy(text);
    config_defect(config, value, "Remove the \\u0000.", "%s holds a NUL character", what);
    return NULL;
}

struct pattern *config_pattern(struct config *config, const struct json *at, struct span source)
{
    struct error err;
    if (!pattern_afford(config->pattern_bytes, &err)) {
        config_defect(config, at, err.recovery, "%s", err.message);
        return NULL;
    }
    struct pattern *pattern = pattern_compile(source, &err);
    if (pattern)
        config->pattern_bytes += pattern_size(pattern);
    else
        config_defect(config, at,
                      "Write a PCRE2 pattern, with each backslash doubled. \"contains\" looks for "
                      "plain text.",
                      "the pattern is not valid: %s", err.message);
    return pattern;
}

void config_unknown_key(struct config *config, const struct json *key, const char *nearest)
{
    AUTO_FREE char *recovery = nearest ? string_format("Did you mean \"%s\"?", nearest)
                                       : string_copy("Remove it, or turn it into a // comment.");
    config_defect(config, key, recovery, "unknown key %.*s", (int)size_min(key->size, 200),
                  key->data);
}

void config_check_keys(struct config *config, const struct json *object, const char *const *known)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    JSON_EACH (key, json_is(object, JSON_OBJECT) ? object : NULL) {
        struct suggestion suggestion = { .typed = json_text(key, &scratch) };
        const char *const *name = known;
        for (; *name && !span_is(suggestion.typed, *name); name++)
            suggestion_offer(&suggestion, *name);
        if (!*name)
            config_unknown_key(config, key, suggestion.best);
    }
}

void defect_place(const struct defect *defect, struct buffer *out)
{
    buffer_append_string(out, defect->file);
    if (defect->line > 0)
        buffer_format(out, ":%zu:%zu", defect->line, defect->column);
}

bool defects_none(const struct defects *defects, struct error *err)
{
    if (defects->count == 0)
        return true;
    AUTO(buffer_free) struct buffer place = { 0 };
    defect_place(&defects->items[0], &place);
    error_store(err, ERROR_DEFECTS, "%s: %s", buffer_string(&place), defects->items[0].message);
    return error_advise(err, "%s", defects->items[0].recovery);
}

void defects_free(struct defects *defects)
{
    for (size_t i = 0; i < defects->count; i++) {
        free(defects->items[i].file);
        free(defects->items[i].message);
        free(defects->items[i].recovery);
    }
    free(defects->items);
    *defects = (struct defects){ 0 };
}
