#include "replay/audit/consent.h"

#include "common/privacy.h"
#include "replay/output.h"

#include <stdio.h>

#define DESCRIPTION_SHOWN ((size_t)200)

/* As in postgres://user:password@host. */
static bool holds_login(const char *value)
{
    const char *url = value ? strstr(value, "://") : NULL;
    return url && strchr(url, '@');
}

static bool has_secret(const struct policy *policy)
{
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        struct span name = { variable, strcspn(variable, "=") };
        if (privacy_looks_secret(name)
            || holds_login(variable[name.size] ? variable : getenv(variable)))
            return true;
    }
    return policy->secret_keys.count > 0;
}

const char *consent_real_grant(const struct policy *policy)
{
    if (policy->write.count > 0 && !policy->disposable)
        return "a real path to write";
    if (policy->hosts.count > 0)
        return "a host";
    return has_secret(policy) ? "a secret" : NULL;
}

static bool ask(struct consent *consent, const struct json *definition)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    output_append_value(&text, json_member(definition, "name"), DESCRIPTION_SHOWN);
    buffer_append_string(&text, ": ");
    output_append_value(&text, json_member(definition, "description"), DESCRIPTION_SHOWN);
    fprintf(stderr,
            "\n%s\nThe policy grants %s. Call this tool many times, with made-up input?\n"
            "[y]es, [N]o, [a]ll tools, [s]kip the rest: ",
            buffer_string(&text), consent_real_grant(consent->policy));

    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    struct span typed = span_trim(span_of(getline(&line, &capacity, stdin) > 0 ? line : "s"));
    consent->to_all = span_is(typed, "a") || span_is(typed, "all");
    consent->asks = !span_is(typed, "s") && !span_is(typed, "skip");
    return consent->to_all || span_is(typed, "y") || span_is(typed, "yes");
}

enum consent_answer consent_seek(struct consent *consent, const struct json *definition)
{
    const struct policy *policy = consent->policy;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(json_member(definition, "name"), &scratch);
    bool matched = policy->tool_count == 0, named = false;
    for (size_t i = 0; i < policy->tool_count; i++) {
        const char *pattern = policy->tools[i].pattern;
        matched |= span_matches(name, pattern);
        named |= span_is(name, pattern) && !strchr(pattern, '*');
    }
    if (!matched)
        return CONSENT_NOT_IN_POLICY;
    bool given = named || consent->to_all || !consent_real_grant(policy)
        || (consent->asks && ask(consent, definition));
    return given ? CONSENT_GIVEN : CONSENT_WITHHELD;
}
