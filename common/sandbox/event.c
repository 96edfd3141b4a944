#include "common/sandbox/event.h"

#include "common/clock.h"
#include "common/io.h"

void event_append(struct buffer *bytes, const struct event *event)
{
    const struct span texts[] = { event->name, event->target, event->detail };
    struct event_head head = event->head;
    if (head.at == 0)
        head.at = clock_monotonic();
    for (size_t i = 0; i < COUNT(texts); i++)
        head.sizes[i] = size_min(texts[i].size, EVENT_TEXT_MAX);

    buffer_append(bytes, (struct span){ (const char *)&head, sizeof(head) });
    for (size_t i = 0; i < COUNT(texts); i++)
        buffer_append(bytes, span_head(texts[i], EVENT_TEXT_MAX));
}

bool event_send(int fd, const struct event *event)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    event_append(&bytes, event);
    return io_write_all(fd, bytes.data, bytes.size);
}

bool event_send_failure(int fd, const struct error *err)
{
    struct event event = {
        .head = { .type = EVENT_FAILED, .failed = { err->kind } },
        .target = span_of(err->message),
        .detail = span_of(err->recovery),
    };
    return event_send(fd, &event);
}

static bool is_sound(const struct event_head *head)
{
    for (size_t i = 0; i < COUNT(head->sizes); i++)
        if (head->sizes[i] > EVENT_TEXT_MAX)
            return false;
    if (head->type == EVENT_SYSCALL)
        return (uint64_t)head->syscall.effect < EFFECT_KINDS;
    if (head->type == EVENT_NET)
        return (uint64_t)head->net.effect < EFFECT_KINDS;
    if (head->type == EVENT_CHANGE)
        return (uint64_t)head->change.kind <= CHANGE_UNKNOWN;
    if (head->type == EVENT_FAILED)
        return (uint64_t)head->failed.kind <= ERROR_NOT_RUNNABLE;
    return (uint64_t)head->type < EVENT_TYPES;
}

enum event_status event_take(struct span *rest, struct event *event)
{
    if (rest->size < sizeof(event->head))
        return EVENT_INCOMPLETE;
    memcpy(&event->head, rest->data, sizeof(event->head));
    if (!is_sound(&event->head))
        return EVENT_MALFORMED;

    struct span *texts[] = { &event->name, &event->target, &event->detail };
    struct span left = span_skip(*rest, sizeof(event->head));
    for (size_t i = 0; i < COUNT(texts); i++) {
        if (left.size < event->head.sizes[i])
            return EVENT_INCOMPLETE;
        *texts[i] = span_head(left, event->head.sizes[i]);
        left = span_skip(left, texts[i]->size);
    }
    *rest = left;
    return EVENT_TAKEN;
}

bool event_error(const struct event *event, struct error *err)
{
    error_store(err, (enum error_kind)event->head.failed.kind, "%.*s", (int)event->target.size,
                event->target.data);
    return error_advise(err, "%.*s", (int)event->detail.size, event->detail.data);
}
