#include "proxy/session/diagnosis.h"

#include "common/advice.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "proxy/launch/steps.h"

#define TAIL_BYTES (8 * KIB)
#define TAIL_LINES ((size_t)8)
#define LINE_BYTES ((size_t)300)
#define REFUSALS_SHOWN ((size_t)6)

void diagnosis_note_stderr(struct diagnosis *diagnosis, struct span text)
{
    struct buffer *tail = &diagnosis->stderr_tail;
    buffer_append(tail, span_skip(text, text.size - size_min(text.size, TAIL_BYTES)));
    if (tail->size > 2 * TAIL_BYTES)
        buffer_consume(tail, tail->size - TAIL_BYTES);
}

static struct advice note_host(struct diagnosis *diagnosis, struct span target)
{
    AUTO_FREE char *host = advice_for_host(&diagnosis->stand_ins, target);
    return (struct advice){ "--allow-host",
                            host ? advice_remember(&diagnosis->hosts, span_of(host)) : NULL };
}

struct advice diagnosis_note_net(struct diagnosis *diagnosis, const struct event *event)
{
    if (event->head.net.effect == EFFECT_RESOLVE)
        advice_note_stand_in(&diagnosis->stand_ins, event->detail, event->target);
    if (event->head.net.allowed || span_is(event->name, "invalid-request"))
        return (struct advice){ 0 };
    return note_host(diagnosis,
                     span_is(event->name, "private-address") ? event->detail : event->target);
}

static struct advice note_write(struct diagnosis *diagnosis, struct span target)
{
    AUTO_FREE char *unmade = NULL;
    AUTO_FREE char *path = advice_for_write(target, &unmade);
    if (unmade)
        advice_remember(&diagnosis->unmade, span_of(unmade));
    return (struct advice){ "--write",
                            path ? advice_remember(&diagnosis->writes, span_of(path)) : NULL };
}

struct advice diagnosis_note_syscall(struct diagnosis *diagnosis, enum event_effect effect,
                                     struct span target, struct syscall_ruling ruling)
{
    if (effect == EFFECT_CONNECT)
        return ruling.is_path ? (struct advice){ 0 } : note_host(diagnosis, target);
    if (effect == EFFECT_SYSCALL && !ruling.is_path)
        advice_remember(&diagnosis->syscalls, target);
    else if (ruling.is_path && (effect == EFFECT_READ || effect == EFFECT_EXEC))
        advice_remember(&diagnosis->reads, target);
    else if (ruling.is_path && ruling.zone != ZONE_SYSTEM
             && !span_contains(target, span_of("/__pycache__")))
        return note_write(diagnosis, target);
    return (struct advice){ 0 };
}

/* Node and Java print these after the error, and they would crowd it out. */
static bool is_stack_frame(struct span line)
{
    return span_starts_with(line, "    at ") || span_starts_with(line, "\tat ");
}

void diagnosis_quote_stderr(const struct diagnosis *diagnosis, struct buffer *out)
{
    struct span lines[TAIL_LINES];
    size_t count = 0;
    for (struct span line, rest = buffer_span(&diagnosis->stderr_tail);
         span_split(&rest, '\n', &line);)
        if (line.size > 0 && !is_stack_frame(line))
            lines[count++ % TAIL_LINES] = line;
    if (count > 0)
        buffer_append_string(out, "  Its last lines on stderr:\n");
    for (size_t i = count - size_min(count, TAIL_LINES); i < count; i++) {
        buffer_append_string(out, "    | ");
        text_append_brief(out, lines[i % TAIL_LINES], LINE_BYTES);
        buffer_append_byte(out, '\n');
    }
}

static bool within_any(const char *path, const struct list *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_within(span_of(path), folders->items[i]))
            return true;
    return false;
}

/* Traces, the cache, policy files and paths that `hide` names stay hidden under any grant. */
static bool would_help(const struct plan *plan, const char *path)
{
    return advice_is_grantable(path) && !within_any(path, &plan->private_paths)
        && !list_matches(&plan->private_paths, span_of(path))
        && !list_has(&plan->policy->files, path) && !list_has(&plan->policy->hide, path);
}

/* One flag opens all of a .git, where git would otherwise ask for its parts one run at a time. */
static char *unit_to_write(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->guarded_count; i++)
        if (path_within(span_of(path), plan->guarded[i].path))
            return string_copy(plan->guarded[i].path);
    return advice_tree_of(path, ".git");
}

/* Likewise for Node's modules. In a tree that the server sees, the path is a hidden one. */
static char *unit_to_read(const struct plan *plan, const char *path)
{
    return plan_source_of(plan, path) ? string_copy(path) : advice_tree_of(path, "node_modules");
}

/* The host has it, but the sandbox shows nothing, or a /tmp of its own, in its place. */
static bool is_unseen(const struct plan *plan, const char *path)
{
    enum zone zone = zone_of(plan, span_of(path)).zone;
    return advice_exists(path) && (zone == ZONE_OUTSIDE || zone == ZONE_PRIVATE)
        && !path_within(span_of(path), PLACE_OWN) && strcmp(path, "/tmp") != 0;
}

/* Granting a path as it is spelled shows the links on its way too. */
static void note_named(const struct plan *plan, const char *path, struct list *named)
{
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(span_of(path), &tidy);
    AUTO_FREE char *real = realpath(path, NULL);
    if (real && is_unseen(plan, buffer_string(&tidy)))
        advice_remember(named, buffer_span(&tidy));
    else if (real && is_unseen(plan, real))
        advice_remember(named, span_of(real));
}

/* A server that only stats its argument leaves no record, and that is the commonest failure. */
static void note_arguments(const struct plan *plan, struct list *named)
{
    for (size_t i = 1; i < plan->launch.arguments.count; i++) {
        const char *word = plan->launch.arguments.items[i];
        const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
        AUTO_FREE char *path = path_join(plan->launch.folder, equals ? equals + 1 : word);
        note_named(plan, path, named);
    }
}

/* Nor does a search for a module, but the error usually quotes the path. */
static void note_quoted(struct diagnosis *diagnosis, const struct plan *plan)
{
    for (struct span part, rest = buffer_span(&diagnosis->stderr_tail);
         span_split(&rest, '\'', &part);) {
        AUTO_FREE char *path = span_copy(part);
        if (path[0] == '/')
            note_named(plan, path, &diagnosis->reads);
    }
}

/* The latest first. */
static void list_words(const char *label, const struct list *words, struct buffer *out)
{
    for (size_t i = words->count, shown = 0; i-- > 0 && shown < REFUSALS_SHOWN; shown++) {
        buffer_format(out, "    %s", label);
        text_append_shell_word(out, span_of(words->items[i]));
        buffer_append_byte(out, '\n');
    }
}

static void list_flags(struct diagnosis *diagnosis, const struct plan *plan, struct buffer *out)
{
    AUTO(list_free) struct list writes = { 0 };
    for (size_t i = 0; i < diagnosis->writes.count; i++) {
        AUTO_FREE char *unit = unit_to_write(plan, diagnosis->writes.items[i]);
        if (would_help(plan, diagnosis->writes.items[i]))
            list_unite(&writes, unit);
    }

    /* What the user named is offered however broad it is. */
    AUTO(list_free) struct list named = { 0 };
    AUTO(list_free) struct list reads = { 0 };
    note_quoted(diagnosis, plan);
    note_arguments(plan, &named);
    for (size_t i = 0; i < named.count; i++)
        advice_remember(&diagnosis->reads, span_of(named.items[i]));
    for (size_t i = 0; i < diagnosis->reads.count; i++) {
        const char *path = diagnosis->reads.items[i];
        AUTO_FREE char *unit = unit_to_read(plan, path);
        if (would_help(plan, path) && !list_has(&writes, path)
            && (list_has(&named, path) || !plan_is_too_broad(plan, path)))
            list_unite(&reads, unit);
    }
    list_words("--read ", &reads, out);
    list_words("--write ", &writes, out);
    list_words("--allow-host ", &diagnosis->hosts, out);
}

void diagnosis_explain_refusals(struct diagnosis *diagnosis, const struct plan *plan,
                                struct buffer *out)
{
    AUTO(buffer_free) struct buffer flags = { 0 };
    list_flags(diagnosis, plan, &flags);
    if (flags.size > 0)
        buffer_format(out, "  It was refused these. Grant only what you expect it to need:\n%s",
                      buffer_string(&flags));
    if (diagnosis->unmade.count > 0)
        buffer_append_string(out,
                             "  It could not make these. To allow one, make it yourself and "
                             "grant it with --write:\n");
    list_words("", &diagnosis->unmade, out);

    const struct list *calls = &diagnosis->syscalls;
    for (size_t i = 0; i < size_min(calls->count, REFUSALS_SHOWN); i++)
        buffer_format(out, "%s%s", i ? ", " : "  It was refused syscalls that no flag grants: ",
                      calls->items[calls->count - 1 - i]);
    if (calls->count > 0)
        buffer_append_byte(out, '\n');
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    buffer_free(&diagnosis->stderr_tail);
    struct list *lists[] = { &diagnosis->reads, &diagnosis->writes,   &diagnosis->stand_ins,
                             &diagnosis->hosts, &diagnosis->syscalls, &diagnosis->unmade };
    for (size_t i = 0; i < COUNT(lists); i++)
        list_free(lists[i]);
}
