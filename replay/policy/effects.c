/* Refused paths, hosts and syscalls. Whether a grant would help is judged on this host, today. */
#include "common/advice.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/policy/places.h"
#include "replay/policy/refusals.h"
#include "replay/show/fold.h"

#include <limits.h>

static char *path_of(const struct effect *effect)
{
    bool is_whole = span_starts_with(effect->target, "/") && !effect->masked && !effect->truncated;
    return is_whole ? scan_copy_span(effect->target) : NULL;
}

/* No grant shows bellglass's own files, or a path that `hide` names. */
static char *if_it_helps(const struct scan *scan, char *grant)
{
    if (grant && (places_is_own(grant) || scan_allows(scan, "hide", grant)))
        string_replace(&grant, NULL);
    return grant;
}

static void add(struct refusals *refusals, const struct scan *scan, const struct effect *effect,
                struct refusal refusal)
{
    refusal.subject = span_copy(span_head(effect->target, PATH_MAX));
    refusal.wall = scan->wall;
    refusals_add(refusals, refusal);
}

/* Runtimes look at each folder on the way to theirs, and for files that the host lacks too. */
static void note_read(struct refusals *refusals, const struct scan *scan,
                      const struct effect *effect)
{
    AUTO_FREE char *path = path_of(effect);
    if (!path || fold_is_loading(effect) || !advice_is_grantable(path)
        || advice_is_too_broad_here(path))
        return;
    char *grant =
        effect->zone == ZONE_HIDDEN ? take_string(&path) : advice_tree_of(path, "node_modules");
    add(refusals, scan, effect,
        (struct refusal){ .kind = REFUSAL_READ, .value = if_it_helps(scan, grant) });
}

static void note_write(struct refusals *refusals, const struct scan *scan,
                       const struct effect *effect)
{
    AUTO_FREE char *path = path_of(effect);
    if (!path || span_contains(effect->target, span_of("/__pycache__"))
        || path_within(effect->target, "/proc") || path_within(effect->target, "/dev"))
        return;
    char *grant = NULL;
    AUTO_FREE char *nearest = advice_for_write(effect->target, &grant);
    if (grant && span_ends_with(span_of(grant), ".tmp"))
        string_replace(&grant, NULL); /* The next try has another name. */
    bool is_unmade = grant;
    if (nearest && effect->zone != ZONE_SYSTEM)
        grant = advice_tree_of(nearest, ".git");
    add(refusals, scan, effect,
        (struct refusal){
            .kind = REFUSAL_WRITE, .value = if_it_helps(scan, grant), .is_unmade = is_unmade });
}

static void note_home(struct refusals *refusals, const struct scan *scan,
                      const struct effect *effect)
{
    static const char *const habits[] = { "/.gitconfig", "/.config/git/*", "/.cache/*",
                                          "/.npm/*",     "/.local/lib/*",  "/.node_*",
                                          "/.pki/*",     "/.fontconfig/*", "/.config/fontconfig/*",
                                          NULL };

    AUTO_FREE char *path = path_of(effect);
    AUTO_FREE char *state = scan_copy_word(json_member(scan->policy, "state"));
    if (!path || !state || fold_is_loading(effect))
        return;
    const char *tail = path + strlen(SANDBOX_HOME);
    AUTO_FREE char *real = string_format("%s%s", path_home(), tail);
    AUTO_FREE char *own = string_format("%s%s", state, tail);
    if (!places_match(span_of(tail), habits) && path_is_file(real) && !disk_has(own)
        && !places_objection(real))
        refusals_add(refusals,
                     (struct refusal){ .kind = REFUSAL_HOME,
                                       .subject = take_string(&real),
                                       .value = take_string(&own),
                                       .wall = scan->wall });
}

static void note_host(struct refusals *refusals, const struct scan *scan,
                      const struct effect *effect, const struct json *fields)
{
    const struct json *reason = json_member(fields, "reason");
    AUTO_FREE char *address = scan_copy_word(json_member(fields, "address"));
    if (effect->kind == EFFECT_RESOLVE && address)
        advice_note_stand_in(&refusals->stand_ins, span_of(address), effect->target);
    if (effect->allowed || span_starts_with(effect->target, "/var/run/nscd"))
        return;
    bool wants_address = address && json_text_is(reason, "private-address");
    char *host = json_text_is(reason, "invalid-request") || effect->masked
        ? NULL
        : advice_for_host(&refusals->stand_ins, wants_address ? span_of(address) : effect->target);
    add(refusals, scan, effect, (struct refusal){ .kind = REFUSAL_HOST, .value = host });
}

/* Programs try these, and fall back. */
static bool is_customary_syscall(const struct effect *effect)
{
    static const char *const names[] = { "io_uring_*", "clone3", "openat2", "memfd_create", NULL };
    return span_is(effect->result, "\"ENOSYS\"") || places_match(effect->target, names);
}

void refusals_note_effect(struct refusals *refusals, const struct scan *scan,
                          const struct trace_record *record)
{
    AUTO_FREE struct stored_effect *stored = effect_read(record);
    const struct effect *effect = stored ? &stored->effect : NULL;
    if (!effect || effect->kind == EFFECT_DECOY || effect->kind == EFFECT_PROBE)
        return;
    bool reads = effect->kind == EFFECT_READ || effect->kind == EFFECT_EXEC;
    if (effect->kind == EFFECT_CONNECT || effect->kind == EFFECT_RESOLVE)
        note_host(refusals, scan, effect, record->fields);
    else if (effect->allowed && reads && path_within(effect->target, SANDBOX_HOME))
        note_home(refusals, scan, effect);
    else if (effect->allowed)
        return;
    else if (reads)
        note_read(refusals, scan, effect);
    else if (span_starts_with(effect->target, "/"))
        note_write(refusals, scan, effect);
    else if (effect->kind == EFFECT_SYSCALL && !is_customary_syscall(effect))
        add(refusals, scan, effect, (struct refusal){ .kind = REFUSAL_SYSCALL });
}
