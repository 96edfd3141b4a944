#include "proxy/record/privacy.h"

#include "common/json/scan.h"
#include "common/memory.h"
#include "common/path.h"

/* A secret that is a document or has lines gets taken apart, so each of its parts is one too. */
static void add_parts(struct secrets *secrets, const char *name, struct span value)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *root = json_parse(&reader, value);
    if (json_is(root, JSON_OBJECT) || json_is(root, JSON_ARRAY)) {
        for (const struct json *token = root + 1; token < root + root->extent; token++)
            if (json_is(token, JSON_STRING)
                && *span_trim(span_skip(value, (size_t)(token->data + token->size - value.data)))
                        .data
                    != ':')
                secrets_add(secrets, name, json_text(token, &scratch));
        return;
    }
    if (span_trim(value).size < value.size)
        secrets_add(secrets, name, span_trim(value));
    if (span_starts_with(value, "Bearer ") || span_starts_with(value, "Basic "))
        secrets_add(secrets, name, span_of(strchr(value.data, ' ') + 1));
    for (struct span line, rest = value; span_has(value, '\n') && span_split(&rest, '\n', &line);)
        if (!span_starts_with(line, "-----"))
            secrets_add(secrets, name, span_trim(line));
}

/* A record's path is tidied, which takes doubled and final slashes out of a secret in it. */
static void add_as_path(struct secrets *secrets, const char *name, struct span value)
{
    AUTO(buffer_free) struct buffer path = { 0 };
    path_tidy(value, &path);
    struct span tidied = span_skip(buffer_span(&path), !span_starts_with(value, "/"));
    if (!span_equals(tidied, value) && !span_contains(value, span_of("/..")))
        secrets_add(secrets, name, tidied);
}

static void add_secret(struct privacy *privacy, struct plan *plan, const char *name,
                       struct span value)
{
    secrets_add(&privacy->secrets, name, value);
    add_as_path(&privacy->secrets, name, value);
    if (value.size == 0 || value.size >= SECRET_SIZE_MIN)
        return;
    AUTO_FREE char *notice =
        string_format("%s has a secret of under %zu bytes, which is too short to mask. It may "
                      "appear in the trace.",
                      name, SECRET_SIZE_MIN);
    list_unite(&plan->notices, notice);
}

static void decode_percent(struct span text, struct buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        int high = i + 2 < text.size && text.data[i] == '%' ? json_hex_digit(text.data[i + 1]) : -1;
        int low = high < 0 ? -1 : json_hex_digit(text.data[i + 2]);
        buffer_append_byte(out, (char)(low < 0 ? text.data[i] : high << 4 | low));
        i += low < 0 ? 0 : 2;
    }
}

/* In scheme://user:password@host. People leave an @ in the password, so the last one counts. */
static void add_url_passwords(struct privacy *privacy, struct plan *plan, const char *name,
                              const char *text)
{
    for (const char *at = text; (at = strstr(at, "://"));) {
        at += 3;
        const char *end = memrchr(at, '@', strcspn(at, "/ \t\n\""));
        const char *colon = end ? memchr(at, ':', (size_t)(end - at)) : NULL;
        if (!colon)
            continue;
        struct span written = { colon + 1, (size_t)(end - colon - 1) };
        AUTO(buffer_free) struct buffer decoded = { 0 };
        decode_percent(written, &decoded);
        add_secret(privacy, plan, name, buffer_span(&decoded));
        if (decoded.size < written.size)
            secrets_add(&privacy->secrets, name, written);
    }
}

static void add_token(struct privacy *privacy, struct plan *plan, const char *name,
                      const char *before, const char *word)
{
    struct span token = privacy_find_token(before, word);
    if (token.size > 0)
        add_secret(privacy, plan, name, token);
}

static bool is_granted(const struct policy *policy, struct span name)
{
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *granted = policy->environment.items[i];
        if (span_equals(name, (struct span){ granted, strcspn(granted, "=") }))
            return true;
    }
    return false;
}

static void add_variable(struct privacy *privacy, struct plan *plan, const char *variable)
{
    AUTO_FREE char *name = span_copy((struct span){ variable, strcspn(variable, "=") });
    const char *value = variable + strlen(name) + 1;
    if (!is_granted(plan->policy, span_of(name)))
        return;
    if (list_has(&plan->policy->secret_keys, name) || privacy_is_secret_setting(variable)) {
        add_secret(privacy, plan, name, span_of(value));
        add_parts(&privacy->secrets, name, span_of(value));
    }
    add_url_passwords(privacy, plan, name, value);
    add_token(privacy, plan, name, "", value);
}

static bool filter(void *masker, struct buffer *record)
{
    return mask_record(masker, record);
}

void privacy_guard(struct privacy *privacy, struct plan *plan, struct trace_writer *trace)
{
    const struct list *variables = &plan->launch.environment;
    const struct list *arguments = &plan->policy->target_args;
    for (size_t i = 0; i < variables->count; i++)
        add_variable(privacy, plan, variables->items[i]);
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        add_url_passwords(privacy, plan, "argv", word);
        add_token(privacy, plan, "argv", i > 0 ? arguments->items[i - 1] : "", word);
    }

    privacy->masker = secrets_masker(&privacy->secrets);
    if (privacy->secrets.count > 0)
        trace_set_filter(trace, filter, &privacy->masker);
}

void privacy_free(struct privacy *privacy)
{
    secrets_free(&privacy->secrets);
    masker_free(&privacy->masker);
}
