#include "proxy/session/diagnosis.h"

#include "common/host.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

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

/* A path that the host lacks too was only a probe, and no flag would help. */
static bool is_grantable(const char *path)
{
    return !path_within(span_of(path), "/dev") && !path_within(span_of(path), "/proc")
        && exists(path);
}

static struct advice note_write(struct diagnosis *diagnosis, struct span target)
{
    AUTO_FREE char *path = span_copy(target);
    AUTO_FREE char *folder = path_parent(path);
    const char *needed = exists(path) || strcmp(folder, "/") == 0 ? path : folder;
    return (struct advice){ "--write",
                            is_grantable(needed) ? remember(&diagnosis->writes, span_of(needed))
                                                 : NULL };
}

struct advice diagnosis_note_syscall(struct diagnosis *diagnosis, enum effect effect,
                                     struct span target, struct syscall_ruling ruling)
{
    if (effect == EFFECT_CONNECT)
        return ruling.is_path ? (struct advice){ 0 } : note_host(diagnosis, target);
    if (effect == EFFECT_SYSCALL && !ruling.is_path)
        remember(&diagnosis->syscalls, target);
    else if (ruling.is_path
             && (ruling.zone == ZONE_HIDDEN || effect == EFFECT_READ || effect == EFFECT_EXEC))
        remember(&diagnosis->reads, target);
    else if (ruling.is_path && ruling.zone != ZONE_SYSTEM
             && !span_contains(target, span_of("/__pycache__")))
        return note_write(diagnosis, target);
    return (struct advice){ 0 };
}

void diagnosis_quote_stderr(const struct diagnosis *diagnosis, struct buffer *out)
{
    struct span lines[TAIL_LINES];
    size_t count = 0;
    for (struct span line, rest = buffer_span(&diagnosis->stderr_tail);
         span_split(&rest, '\n', &line);)
        if (line.size > 0)
            lines[count++ % TAIL_LINES] = line;
    if (count > 0)
        buffer_append_string(out, "  Its last lines on stderr:\n");
    for (size_t i = count - size_min(count, TAIL_LINES); i < count; i++) {
        buffer_append_string(out, "    | ");
        text_append_brief(out, lines[i % TAIL_LINES], LINE_BYTES);
        buffer_append_byte(out, '\n');
    }
}

static void list_flags(const struct list *refused, const char *flag, struct buffer *out)
{
    size_t shown = 0;
    for (size_t i = refused->count; i-- > 0 && shown < REFUSALS_SHOWN;) {
        const char *value = refused->items[i];
        if (value[0] == '/' && !is_grantable(value))
            continue;
        buffer_format(out, "    %s ", flag);
        text_append_shell_word(out, span_of(value));
        buffer_append_byte(out, '\n');
        shown++;
    }
}

/* A server that only stats its argument leaves no record, and that is the commonest failure. */
static void note_arguments(struct diagnosis *diagnosis, const struct plan *plan)
{
    for (size_t i = 1; i < plan->launch.arguments.count; i++) {
        const char *word = plan->launch.arguments.items[i];
        const char *equals = word[0] == '-' ? strchr(word, '=') : NULL;
        AUTO_FREE char *path = path_join(plan->cwd, equals ? equals + 1 : word);
        AUTO_FREE char *real = *word ? realpath(path, NULL) : NULL;
        enum zone zone = real ? zone_of(plan, span_of(real)).zone : ZONE_SYSTEM;
        if (zone == ZONE_OUTSIDE || (zone == ZONE_PRIVATE && strcmp(real, "/tmp") != 0))
            remember(&diagnosis->reads, span_of(real));
    }
}

void diagnosis_explain_refusals(struct diagnosis *diagnosis, const struct plan *plan,
                                struct buffer *out)
{
    note_arguments(diagnosis, plan);
    AUTO(buffer_free) struct buffer flags = { 0 };
    list_flags(&diagnosis->reads, "--read", &flags);
    list_flags(&diagnosis->writes, "--write", &flags);
    list_flags(&diagnosis->hosts, "--allow-host", &flags);
    if (flags.size > 0)
        buffer_format(out, "  It was refused these. Grant only what you expect it to need:\n%s",
                      buffer_string(&flags));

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
    struct list *lists[] = { &diagnosis->reads, &diagnosis->writes, &diagnosis->stand_ins,
                             &diagnosis->hosts, &diagnosis->syscalls };
    for (size_t i = 0; i < COUNT(lists); i++)
        list_free(lists[i]);
}
