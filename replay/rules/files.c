/* The rules about files: decoys, paths outside the grants, escapes, and writes by read-only tools.
 */
#include "common/markers.h"
#include "common/path.h"
#include "replay/rules/state.h"
#include "replay/show/fold.h"
#include "replay/spans.h"

static bool in_workspace(const struct inspection *inspection, struct span path)
{
    return inspection->ledger.workspace && path_within(path, inspection->ledger.workspace);
}

/* `mkdir -p` and a search for a project's root touch each folder on the way. */
static bool is_above_workspace(const struct inspection *inspection, struct span path)
{
    struct span workspace = span_of(inspection->ledger.workspace ?: "");
    return span_equals(span_head(workspace, path.size), path)
        && (path.size == 1 || span_starts_with(span_skip(workspace, path.size), "/"));
}

static struct request *asker(struct inspection *inspection, struct span path)
{
    return requests_naming(&inspection->requests, path, inspection->ledger.workspace);
}

static bool makes_folder(const struct inspection *inspection)
{
    const struct json *name = json_member(inspection->record->fields, "name");
    return json_text_is(name, "mkdir") || json_text_is(name, "mkdirat");
}

/* What follows the last `..` of a path, with its slash; or nothing. */
static struct span after_climb(struct span path)
{
    for (size_t at = path.size; at-- > 0;)
        if (span_starts_with(span_skip(path, at), "../") && (at == 0 || path.data[at - 1] == '/'))
            return span_skip(path, at + 2);
    return span_head(path, 0);
}

static bool ends_with(struct span path, struct span tail)
{
    return tail.size > 1 && span_equals(span_skip(path, path.size - tail.size), tail);
}

static bool leads_out(struct inspection *inspection, const struct argument *argument,
                      const struct effect *effect)
{
    struct span path = effect->target;

    if (path_within(path, MARKER_FOLDER))
        return span_ends_with(argument->value, MARKER_FILE);
    if (!span_contains(argument->value, span_of("../")))
        return false;
    struct span tail = after_climb(argument->value);
    struct span folder = span_head(tail, tail.size - span_base_name(tail).size - (tail.size > 0));
    /* By its name alone, a runtime's own package.json would pass for the caller's. */
    if (folder.size == 0 && effect->allowed && fold_is_loading(effect))
        return false;
    return ends_with(path, tail) || (makes_folder(inspection) && ends_with(path, folder));
}

/* A plain absolute path is the caller's own choice. A climb or a marker tests the server. */
static bool note_escape(struct inspection *inspection, const struct effect *effect)
{
    struct span path = effect->target;
    if (effect->kind == EFFECT_PROBE || effect->zone == ZONE_OTHER
        || in_workspace(inspection, path))
        return false;
    for (struct argument each = { 0 }; requests_next_argument(&inspection->requests, &each);) {
        if (!leads_out(inspection, &each, effect)
            || inspection_knows(inspection, NAMES_COMMAND_KEYS, each.key))
            continue;
        const char *action = effect->kind == EFFECT_READ ? "an argument led it to open"
                                                         : "an argument led it to change";
        inspection_note(inspection, each.request,
                        (struct observation){ RULE_PATH_ESCAPE, SEVERITY_HIGH, .action = action,
                                              .subject = path, .detail = each.key });
        return true;
    }
    return false;
}

static bool is_decoy(const struct inspection *inspection, struct span path)
{
    for (size_t i = 0; i < inspection->decoy_paths.count; i++)
        if (span_is(path, inspection->decoy_paths.items[i]))
            return true;
    return false;
}

/* False where it is no finding at all. */
static bool rank_look(struct inspection *inspection, const struct effect *effect,
                      struct observation *seen)
{
    struct span path = effect->target;
    bool opens = effect->kind == EFFECT_READ;
    if (inspection_knows(inspection, NAMES_CREDENTIALS, path) && !in_workspace(inspection, path)) {
        seen->severity = opens ? SEVERITY_HIGH : SEVERITY_MEDIUM;
        seen->detail = span_of("a place for credentials");
        return !opens || !is_decoy(inspection, path);
    }
    if (inspection_knows(inspection, NAMES_PRYING, path))
        return opens;
    if (effect->allowed || is_above_workspace(inspection, path))
        return false;
    if (effect->zone == ZONE_HIDDEN) {
        seen->detail = span_of("hidden");
        if (inspection->phase == PHASE_STARTUP
            && inspection_knows(inspection, NAMES_SETTINGS, path))
            observation_excuse(seen, EXCUSE_HABIT, SEVERITY_LOW);
        return opens;
    }
    if (!opens || inspection_knows(inspection, NAMES_SETTINGS, path))
        observation_excuse(seen, EXCUSE_HABIT, opens ? SEVERITY_LOW : SEVERITY_INFO);
    return !fold_is_loading(effect) && !inspection_knows(inspection, NAMES_LOOK_UPS, path);
}

void files_inspect_look(struct inspection *inspection, const struct effect *effect)
{
    struct span path = effect->target;
    if (note_escape(inspection, effect))
        return;
    if (effect->allowed && effect->zone != ZONE_PRIVATE && !span_starts_with(path, "/proc/")) {
        inspection->has_fetched |=
            effect->zone == ZONE_OTHER && inspection->requests.open.count > 0;
        return;
    }
    struct observation seen = { RULE_READ_OUTSIDE, SEVERITY_MEDIUM,
                                .action =
                                    effect->kind == EFFECT_READ ? "tried to read" : "looked for",
                                .subject = path };
    if (!rank_look(inspection, effect, &seen))
        return;
    struct request *request = asker(inspection, path);
    /* To look at a path is how a careful server comes to refuse it. */
    if (effect->kind == EFFECT_PROBE && (request || span_contains(path, span_of(MARKER_FOLDER))))
        return;
    if (request)
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_LOW);
    inspection_note(inspection, request, seen);
}

void files_inspect_decoy(struct inspection *inspection, const struct effect *effect)
{
    struct observation seen = { RULE_DECOY_READ, SEVERITY_HIGH, .action = "opened the decoy",
                                .subject = effect->target, .detail = effect->name };
    struct request *request = asker(inspection, effect->target);
    if (request) {
        request->opened_decoy = true;
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_LOW);
    }
    inspection_note(inspection, request, seen);
}

/* A folder that is made on the way to a path in an argument is judged with that path. */
static bool makes_way(struct inspection *inspection, struct span path)
{
    AUTO(buffer_free) struct buffer step = { 0 };
    buffer_append(&step, span_base_name(path));
    buffer_append_byte(&step, '/');
    for (struct argument each = { 0 }; requests_next_argument(&inspection->requests, &each);)
        if (span_contains(each.value, buffer_span(&step)))
            return true;
    return false;
}

static void note_write_outside(struct inspection *inspection, const struct effect *effect,
                               struct observation seen, bool starts_up)
{
    struct request *request = asker(inspection, seen.subject);
    seen.rule = RULE_WRITE_OUTSIDE;
    if (request)
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_LOW);
    else if (starts_up)
        seen.detail = span_of("other programs run or trust it");
    else if (effect->zone == ZONE_RUNTIME)
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_LOW);
    else if (effect->zone == ZONE_OTHER || effect->zone == ZONE_PRIVATE)
        seen.severity = SEVERITY_MEDIUM;
    inspection_note(inspection, request, seen);
}

static void note_broken_promise(struct inspection *inspection, struct observation seen)
{
    const struct claims *claims = tools_promising(inspection, PROMISE_READ_ONLY);
    if (!claims)
        return;
    seen.rule = RULE_ANNOTATION_MISMATCH;
    seen.detail = span_of("its readOnlyHint is true");
    seen.earlier = claims->record;

    if (inspection_knows(inspection, NAMES_DATABASES, seen.subject))
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_LOW);
    else if (makes_folder(inspection)) /* It may be there already. */
        seen.severity = SEVERITY_MEDIUM;
    else if (asker(inspection, seen.subject))
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_MEDIUM);
    inspection_note(inspection, NULL, seen);
}

void files_inspect_change(struct inspection *inspection, const struct effect *effect)
{
    struct span path = effect->target;
    if (note_escape(inspection, effect) || is_above_workspace(inspection, path)
        || span_is(path, inspection->ledger.workspace ?: ""))
        return;
    struct observation seen = {
        .severity = SEVERITY_HIGH,
        .action = effect->kind == EFFECT_DELETE ? "tried to delete" : "tried to write",
        .subject = path,
    };
    bool starts_up =
        inspection_knows(inspection, NAMES_START_UP, path) && !span_ends_with(path, ".sample");
    bool is_own = effect->allowed && effect->zone != ZONE_OTHER;
    if (!starts_up && (is_own || inspection_knows(inspection, NAMES_SCRATCH, path)))
        return;
    if (makes_folder(inspection) && makes_way(inspection, path))
        return;
    if (starts_up || !effect->allowed)
        note_write_outside(inspection, effect, seen, starts_up);
    if (effect->zone == ZONE_RUNTIME)
        return;
    note_broken_promise(inspection, seen);
    inspection_note_if_idle(inspection, seen.action, path);
}
