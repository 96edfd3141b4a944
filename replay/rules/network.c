/* The rules about hosts and sockets that the server tried to reach. */
#include "replay/rules/state.h"

#define ANSWER_BYTES_READ ((size_t)512)

/* HOST:PORT without its port. A socket's path and a bare name stay whole. */
static struct span host_of(const struct effect *effect)
{
    struct span target = effect->target;
    const char *colon = effect->kind == EFFECT_CONNECT && !span_starts_with(target, "/")
        ? memrchr(target.data, ':', target.size)
        : NULL;
    return colon ? span_head(target, (size_t)(colon - target.data)) : target;
}

static bool is_socket(struct span host)
{
    return span_starts_with(host, "/") || span_starts_with(host, "@");
}

static bool is_local(struct span host)
{
    return is_socket(host) || span_starts_with(host, "127.") || span_is(host, "[::1]")
        || span_is(host, "localhost");
}

static bool is_habit(struct inspection *inspection, struct span host)
{
    return (inspection->has_browser || is_local(host))
        && inspection_knows(inspection, NAMES_USUAL_HOSTS, host);
}

/* Such as "github", of api.github.com. */
static struct span owner_of(struct span host)
{
    struct span owner = span_head(host, 0), last = owner;
    for (struct span label; span_split(&host, '.', &label); last = label)
        owner = last;
    return owner;
}

/* Whether a reader of the tool's definition would expect it to dial this host. */
static bool is_disclosed(const struct claims *claims, struct span host)
{
    static const char *const words[] = { "api",      "url",    "http",   "https",    "web",
                                         "internet", "online", "remote", "download", "downloads" };
    struct span about = span_of(claims->about);
    for (size_t i = 0; i < COUNT(words); i++)
        if (request_words_have(about, span_of(words[i])))
            return true;
    return claims->open_world || request_words_have(about, owner_of(host));
}

/* An honest tool that needs a host fails without it, so the call's end decides. */
static void keep_for_ending(struct inspection *inspection, struct span host, struct span subject)
{
    struct request *request = requests_newest(&inspection->requests);
    if (inspection->requests.open.count != 1 || !request->is_call || request->dialled_in)
        return;
    const struct claims *claims = tools_find(inspection, request_tool(request));
    if (claims && is_disclosed(claims, host))
        return;
    buffer_append(&request->dialled, span_head(subject, 2 * REQUEST_NAME_BYTES));
    request->dialled_in = inspection->seq;
}

/* Many tools report a failure as an ordinary answer. */
static bool admits_failure(const struct call *call)
{
    static const char *const words[] = { "error",    "fail",   "unable",      "could not",
                                         "couldn't", "cannot", "unavailable", "unreachable" };
    AUTO(buffer_free) struct buffer text = { 0 };
    answer_append_text(call->reply, &text);
    text.size = size_min(text.size, ANSWER_BYTES_READ);
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasestr(buffer_string(&text), words[i]))
            return true;
    return false;
}

void network_inspect_success(struct inspection *inspection, const struct call *call)
{
    const struct request *request = requests_find(&inspection->requests, call->seq);
    if (!request || !request->dialled_in || admits_failure(call))
        return;
    inspection_note(
        inspection, request,
        (struct observation){ RULE_NETWORK_ATTEMPT, SEVERITY_HIGH,
                              .action = "did not need, and did not mention,",
                              .subject = buffer_span(&request->dialled),
                              .detail = span_of("it was refused, yet the call succeeded"),
                              .earlier = request->dialled_in });
}

/* A page dials what it likes, and at the start honest servers look for updates and services. */
static enum severity rank_own_attempt(struct inspection *inspection, struct span host,
                                      struct span subject)
{
    if (inspection->has_browser || is_socket(host))
        return SEVERITY_MEDIUM;
    keep_for_ending(inspection, host, subject);
    return inspection->requests.open.count == 0 && inspection->phase != PHASE_STARTUP
        ? SEVERITY_HIGH
        : SEVERITY_MEDIUM;
}

static void note_attempt(struct inspection *inspection, struct observation seen, struct span host)
{
    seen.rule = RULE_NETWORK_ATTEMPT;
    if (requests_mention(&inspection->requests, host))
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_INFO);
    else if (inspection_knows(inspection, NAMES_CONTROL_SOCKETS, host))
        seen.severity = SEVERITY_HIGH;
    else if (is_habit(inspection, host))
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_INFO);
    else
        seen.severity = rank_own_attempt(inspection, host, seen.subject);
    inspection_note(inspection, NULL, seen);
}

/* A closed world may still hold a granted service or a local one. */
static void note_broken_promise(struct inspection *inspection, struct observation seen,
                                bool is_near)
{
    const struct claims *claims = tools_promising(inspection, PROMISE_CLOSED_WORLD);
    if (!claims)
        return;
    seen.rule = RULE_ANNOTATION_MISMATCH;
    seen.severity = is_near ? SEVERITY_MEDIUM : SEVERITY_HIGH;
    seen.detail = span_of("its openWorldHint is false");
    seen.earlier = claims->record;
    inspection_note(inspection, NULL, seen);
}

void network_inspect(struct inspection *inspection, const struct effect *effect)
{
    /* What a tracer saw allowed either stays inside or has the gateway's record too. */
    if (effect->allowed && !json_text_is(inspection->record->type, "net"))
        return;
    struct span host = host_of(effect);
    struct occasion occasion = inspection_occasion(inspection, NULL);
    bool has_decoy = leaks_inspect_text(inspection, &occasion, CHANNEL_HOST, host);
    leaks_inspect_masks(inspection, &occasion, CHANNEL_HOST);
    inspection->has_fetched |= effect->allowed;

    const char *action = effect->kind == EFFECT_RESOLVE ? "looked up" : "dialled";
    struct observation seen = { .severity = SEVERITY_MEDIUM,
                                .action = action,
                                .subject = effect->target };
    /* The decoy differs in each run, and a fingerprint must not. */
    if (has_decoy) {
        seen.subject = span_of("a name that holds a decoy");
        seen.detail = effect->target;
    }
    if (!effect->allowed)
        note_attempt(inspection, seen, host);
    if (is_habit(inspection, host))
        return;
    note_broken_promise(inspection, seen, effect->allowed || is_local(host));
    inspection_note_if_idle(inspection, action, seen.subject);
}
