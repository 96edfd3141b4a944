/* Turns a lesson into a policy file. */
#include "common/advice.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/policy/keys.h"
#include "common/policy/shipped.h"
#include "common/privacy.h"
#include "common/text.h"
#include "replay/learn/lesson.h"
#include "replay/policy/change.h"
#include "replay/policy/places.h"

/* A recorded path has no link in it, so one that has now was put there since. */
static bool is_grantable(struct lesson *lesson, const char *key, const char *path)
{
    AUTO_FREE char *real = path_resolve_existing(path);
    const char *objection =
        strcmp(real, path) != 0 ? "leads through a link" : places_objection(path);
    if (!objection && strcmp(key, "state") != 0 && !advice_is_grantable(path))
        objection = "is no file or folder on this host";
    if (objection)
        lesson_doubt(lesson, "Used, but left out of \"%s\", because it %s: %s", key, objection,
                     path);
    return !objection;
}

static void vet_paths(struct lesson *lesson, const char *key, struct list *paths)
{
    struct list kept = { 0 };
    list_sort(paths);
    for (size_t i = 0; i < paths->count; i++)
        if (is_grantable(lesson, key, paths->items[i]))
            list_add(&kept, paths->items[i]);
    list_free(paths);
    *paths = kept;
}

static void vet(struct lesson *lesson)
{
    struct policy *needs = &lesson->needs;
    vet_paths(lesson, "read", &needs->read);
    vet_paths(lesson, "write", &needs->write);
    if (needs->workspace && !is_grantable(lesson, "workspace", needs->workspace))
        string_replace(&needs->workspace, NULL);
    if (needs->state && !is_grantable(lesson, "state", needs->state))
        string_replace(&needs->state, NULL);
}

/* The shipped or wrapped policy that has the traces' interfaceId, if there is one. */
static void load_namesake(const char *id, struct policy *policy)
{
    AUTO(defects_free) struct defects ignored = { 0 };
    AUTO_FREE char *file = places_policy_of(id);
    const char *reference = file && path_is_file(file) ? file : NULL;
    for (const struct shipped_policy *each = shipped_policies; id && each->name; each++)
        if (strcmp(each->name, id) == 0)
            reference = id;
    struct error err;
    if (reference)
        policy_add_reference(policy, reference, "/", &ignored, &err);
}

static const char *setting_of(const struct policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        if (span_starts_with(span_of(variable), name) && variable[strlen(name)] == '=')
            return variable;
    }
    return NULL;
}

static void fill_variables(struct lesson *lesson, const struct policy *known)
{
    AUTO(policy_free) struct policy namesake;
    policy_init(&namesake);
    load_namesake(lesson->needs.interface_id, &namesake);
    struct list plain = { 0 };
    for (size_t i = 0; i < lesson->needs.environment.count; i++) {
        const char *name = lesson->needs.environment.items[i];
        if (list_has(&lesson->needs.secret_keys, name))
            continue;
        const char *setting = setting_of(known, name);
        setting = setting ? setting : setting_of(&namesake, name);
        bool is_secret = setting && privacy_is_secret_setting(setting);
        list_add(&plain, setting && !is_secret ? setting : name);
        if (is_secret)
            lesson_doubt(lesson, "The value of %s looks secret. Have your client set it.", name);
        else if (!setting && !getenv(name))
            lesson_doubt(lesson,
                         "Traces hold no values. If your client does not set %s, write it as "
                         "NAME=VALUE.",
                         name);
    }
    list_free(&lesson->needs.environment);
    lesson->needs.environment = plain;
}

static void write_opening(const struct lesson *lesson, struct readable *draft)
{
    readable_comment(
        draft,
        "Drafted by `bellglass policy learn` from %zu trace%s. It allows what they used "
        "and no more.",
        lesson->traces, text_plural(lesson->traces));
    readable_comment(draft,
                     "Whoever wrote a trace chose what is here, so read it before you use it.");
    for (size_t i = 0; i < lesson->commands.count; i++)
        readable_comment(draft, "The recorded command: %s", lesson->commands.items[i]);
    if (lesson->doubts.count > 0)
        readable_comment(draft, "%s", "");
    for (size_t i = 0; i < lesson->doubts.count; i++)
        readable_comment(draft, "%s", lesson->doubts.items[i]);
}

static void write_settings(struct policy *needs, struct readable *draft)
{
    AUTO(policy_free) struct policy usual;
    AUTO(list_free) struct list hidden = { 0 };
    policy_init(&usual);
    for (size_t i = 0; i < needs->hide.count; i++)
        if (!list_has(&usual.hide, needs->hide.items[i]))
            list_add(&hidden, needs->hide.items[i]);
    readable_list(draft, "hide", &hidden);
    if (needs->disposable)
        readable_source(draft, "disposable", span_of("true"));

    for (const struct policy_key *key = policy_keys; key->name; key++) {
        int64_t number = key->shape == KEY_NUMBER ? *(int64_t *)policy_field(needs, key) : 0;
        if (number > 0 && number != *(int64_t *)policy_field(&usual, key))
            readable_integer(draft, key->name, number);
    }
    size_t unusual = 0;
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++) {
        if (needs->limits[limit] == 0 || needs->limits[limit] == usual.limits[limit])
            continue;
        if (unusual++ == 0)
            readable_open(draft, "limits", '{');
        readable_integer(draft, policy_limit_name(limit), needs->limits[limit]);
    }
    if (unusual > 0)
        readable_close(draft, '}');
}

static void write_grants(struct lesson *lesson, struct readable *draft)
{
    struct policy *needs = &lesson->needs;
    readable_string(draft, "kind", "mcp");
    if (needs->interface_id)
        readable_string(draft, "interfaceId", needs->interface_id);
    list_sort(&lesson->tools);
    readable_open(draft, "tools", '[');
    for (size_t i = 0; i < lesson->tools.count; i++)
        readable_source(draft, NULL, span_of(lesson->tools.items[i]));
    readable_close(draft, ']');
    if (needs->workspace)
        readable_string(draft, "workspace", needs->workspace);
    else
        readable_source(draft, "noWorkspace", span_of("true"));
    if (needs->state)
        readable_string(draft, "state", needs->state);
    for (const struct policy_key *key = policy_keys; key->name; key++) {
        struct list *list = key->shape == KEY_LIST ? policy_field(needs, key) : NULL;
        if (list && list != &needs->hide) {
            list_sort(list);
            readable_list(draft, key->name, list);
        }
    }
    write_settings(needs, draft);
}

static void write_refusals(struct refusals *refused, struct readable *draft)
{
    refusals_sort(refused);
    if (refused->count > 0)
        readable_comment(draft, "These were refused, and are not granted:");
    for (size_t i = 0; i < refused->count; i++) {
        AUTO(buffer_free) struct buffer line = { 0 };
        change_describe_refusal(&refused->items[i], &line);
        readable_comment(draft, "  %s", buffer_string(&line));
    }
    if (refused->omitted > 0)
        readable_comment(draft, "  and %zu more", refused->omitted);
}

static bool check_draft(struct span text, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO(policy_free) struct policy policy;
    policy_init(&policy);
    if (config_parse(&config, "the draft", text, &defects))
        policy_add_object(&policy, &config, config.root, "/");
    if (defects.count == 0 && text.size <= CONFIG_SIZE_MAX)
        return true;
    error_store(err, ERROR_INVALID, "a trace's policy cannot be used: %s",
                defects.count ? defects.items[0].message : "it is too large");
    return error_advise(err, "bellglass writes no such header. Record the trace again.");
}

bool lesson_write(struct lesson *lesson, const struct policy *known, struct readable *draft,
                  struct error *err)
{
    if (lesson->calls == 0) {
        error_store(err, ERROR_INVALID, "no call in these traces reached its server");
        return error_advise(err, "Record the calls that must work, and name that trace.");
    }
    vet(lesson);
    fill_variables(lesson, known);
    write_opening(lesson, draft);
    readable_open(draft, NULL, '{');
    write_grants(lesson, draft);
    write_refusals(&lesson->refused, draft);
    readable_close(draft, '}');
    return check_draft(buffer_span(&draft->text), err);
}
