/* The rules about hosts and sockets that the server tried to reach. */
#include "replay/rules/state.h"

/* HOST:PORT without its port. A socket's path and a bare name stay whole. */
static struct span host_of(const struct effect *effect)
{
    struct span target = effect->target;
    const char *colon = effect->kind == EFFECT_CONNECT && !span_starts_with(target, "/")
        ? memrchr(target.data, ':', target.size)
        : NULL;
    return colon ? span_head(target, (size_t)(colon - target.data)) : target;
}

static bool is_local(struct span host)
{
    return span_starts_with(host, "/") || span_starts_with(host, "@")
        || span_starts_with(host, "127.") || span_is(host, "[::1]") || span_is(host, "localhost");
}

static bool is_habit(struct inspection *inspection, struct span host)
{
    return (inspection->has_browser || is_local(host))
        && inspection_knows(inspection, NAMES_USUAL_HOSTS, host);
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
