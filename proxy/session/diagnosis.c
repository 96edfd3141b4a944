#include "proxy/session/diagnosis.h"

#include "common/host.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "proxy/launch/steps.h"
#include "proxy/package/package.h"

#include <sys/stat.h>

#define TAIL_BYTES (8 * KIB)
#define TAIL_LINES ((size_t)8)
#define LINE_BYTES ((size_t)300)
#define REFUSALS_KEPT ((size_t)256)
#define REFUSALS_SHOWN ((size_t)6)

void diagnosis_note_stderr(struct diagnosis *diagnosis, struct span text)
{
    struct buffer *tail = &diagnosis->stderr_tail;
    buffer_append(tail, span_skip(text, text.size - size_min(text.size, TAIL_BYTES)));
    if (tail->size > 2 * TAIL_BYTES)
        buffer_consume(tail, tail->size - TAIL_BYTES);
}

/* The last refusals are the likeliest cause, so the oldest makes room. */
static const char *remember(struct list *list, struct span text)
{
    AUTO_FREE char *item = span_copy(text);
    if (list_has(list, item))
        return NULL;
    if (list->count < REFUSALS_KEPT) {
        list_take(list, take_string(&item));
    } else {
        free(list->items[0]);
        memmove(list->items, list->items + 1, (list->count - 1) * sizeof(*list->items));
        list->items[list->count - 1] = take_string(&item);
    }
    return list->items[list->count - 1];
}

/* A look-up has no port, so the usual one is a guess. */
static struct advice note_host(struct diagnosis *diagnosis, struct span target)
{
    AUTO_FREE char *text = span_copy(target);
    size_t host_size = strcspn(text, ":");
    if (!text[host_size])
        string_replace(&text, string_format("%s:443", text));
    for (size_t i = 0; i < diagnosis->stand_ins.count; i++) {
        const char *pair = diagnosis->stand_ins.items[i];
        if (strncmp(pair, text, host_size + 1) == 0)
            string_replace(&text, string_format("%s%s", pair + host_size + 1, text + host_size));
    }
    struct host_rule rule;
    bool is_host = host_rule_parse(text, &rule) && rule.kind != HOST_PATTERN;
    return (struct advice){ "--allow-host",
                            is_host ? remember(&diagnosis->hosts, span_of(text)) : NULL };
}

struct advice diagnosis_note_net(struct diagnosis *diagnosis, const struct event *event)
{
    if (event->head.net.effect == EFFECT_RESOLVE && event->detail.size > 0) {
        AUTO_FREE char *pair =
            string_format("%.*s:%.*s", (int)event->detail.size, event->detail.data,
                          (int)event->target.size, event->target.data);
        remember(&diagnosis->stand_ins, span_of(pair));
    }
    if (event->head.net.allowed || span_is(event->name, "invalid-request"))
        return (struct advice){ 0 };
    return note_host(diagnosis,
                     span_is(event->name, "private-address") ? event->detail : event->target);
}

static bool exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

/* Runtimes look at every folder on the way to theirs, which is no reason to offer a home. */
static bool is_too_broad(const char *path)
{
    AUTO_FREE char *home = path_resolve_existing(path_home());
    return plan_is_too_broad(&(struct plan){ .home = home }, path);
}

/* A path that the host lacks too was only a probe, and no flag would help. */
static bool is_grantable(const char *path)
{
    struct error ignored;
    return exists(path) && plan_check_grant(path, &ignored);
}

/* A new entry needs the nearest folder that exists. If that is too broad, it needs making first. */
static struct advice note_write(struct diagnosis *diagnosis, struct span target)
{
    AUTO_FREE char *path = span_copy(target);
    AUTO_FREE char *missing = NULL;
    while (!exists(path) && strcmp(path, "/") != 0) {
        string_replace(&missing, take_string(&path));
        path = path_parent(missing);
    }
    bool is_broad = is_too_broad(path);
    if (is_broad && missing && !span_starts_with(span_of(missing), PLAN_OWN))
        remember(&diagnosis->unmade, span_of(missing));
    AUTO_FREE char *cache = package_cache_folder();
    if (is_broad || !is_grantable(path) || path_within(span_of(path), cache))
        return (struct advice){ 0 };
    return (struct advice){ "--write", remember(&diagnosis->writes, span_of(path)) };
}

struct advice diagnosis_note_syscall(struct diagnosis *diagnosis, enum effect effect,
                                     struct span target, struct syscall_ruling ruling)
{
    if (effect == EFFECT_CONNECT)
        return ruling.is_path ? (struct advice){ 0 } : note_host(diagnosis, target);
    if (effect == EFFECT_SYSCALL && !ruling.is_path)
        remember(&diagnosis->syscalls, target);
    else if (ruling.is_path && (effect == EFFECT_READ || effect == EFFECT_EXEC))
        remember(&diagnosis->reads, target);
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
    return is_grantable(path) && !within_any(path, &plan->private_paths)
        && !list_matches(&plan->private_paths, span_of(path))
        && !list_has(&plan->policy->files, path) && !list_has(&plan->policy->hide, path);
}

/* The outermost folder called `name` that holds the path, or else the path. */
static char *tree_of(const char *path, const char *name)
{
    AUTO_FREE char *part = string_format("/%s/", name);
    const char *found = strstr(path, part);
    size_t size = found ? (size_t)(found - path) + strlen(part) - 1 : strlen(path);
    return span_copy((struct span){ path, size });
}

/* One flag opens all of a .git, where git would otherwise ask for its parts one run at a time. */
static char *unit_to_write(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->guarded_count; i++)
        if (path_within(span_of(path), plan->guarded[i].path))
            return string_copy(plan->guarded[i].path);
    return tree_of(path, ".git");
}

/* Likewise for Node's modules. In a tree that the server sees, the path is a hidden one. */
static char *unit_to_read(const struct plan *plan, const char *path)
{
    return plan_source_of(plan, path) ? string_copy(path) : tree_of(path, "node_modules");
}

/* The host has it, but the sandbox shows nothing, or a /tmp of its own, in its place. */
static bool is_unseen(const struct plan *plan, const char *path)
{
    enum zone zone = zone_of(plan, span_of(path)).zone;
    return exists(path) && (zone == ZONE_OUTSIDE || zone == ZONE_PRIVATE)
        && !path_within(span_of(path), PLAN_OWN) && strcmp(path, "/tmp") != 0;
}

/* Granting a path as it is spelled shows the links on its way too. */
static void note_named(const struct plan *plan, const char *path, struct list *named)
{
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(span_of(path), &tidy);
    AUTO_FREE char *real = realpath(path, NULL);
    if (real && is_unseen(plan, buffer_string(&tidy)))
        remember(named, buffer_span(&tidy));
    else if (real && is_unseen(plan, real))
        remember(named, span_of(real));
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
        remember(&diagnosis->reads, span_of(named.items[i]));
    for (size_t i = 0; i < diagnosis->reads.count; i++) {
        const char *path = diagnosis->reads.items[i];
        AUTO_FREE char *unit = unit_to_read(plan, path);
        if (would_help(plan, path) && !list_has(&writes, path)
            && (list_has(&named, path) || !is_too_broad(path)))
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
