#include "replay/store/selection.h"

#include "replay/calls/stream.h"
#include "replay/flags.h"
#include "replay/store/origin.h"

static bool read_period(struct period *period, const struct invocation *invocation,
                        struct error *err)
{
    static const struct {
        const char *flag;
        bool sets_first;
        bool sets_last;
    } bounds[] = { { "since", true, false }, { "until", false, true }, { "on", true, true } };

    int64_t now = clock_wall();
    *period = PERIOD_ALWAYS;
    for (size_t i = 0; i < COUNT(bounds); i++) {
        const char *text = invocation_value(invocation, bounds[i].flag);
        struct period typed = PERIOD_ALWAYS;
        if (text && !period_parse(span_of(text), now, &typed, err))
            return false;
        if (bounds[i].sets_first && bounds[i].sets_last && typed.first == typed.last) {
            error_store(err, ERROR_USAGE, "\"%s\" is an instant, and --on takes a period", text);
            return error_advise(err, "Name a day, or use --since.");
        }
        if (bounds[i].sets_first && typed.first > period->first)
            period->first = typed.first;
        if (bounds[i].sets_last)
            period->last = clock_earlier(period->last, typed.last);
    }
    if (period->first <= period->last)
        return true;
    AUTO_FREE char *words = period_describe(*period);
    error_store(err, ERROR_USAGE, "no time lies %s", words);
    return error_advise(err, "Give --since the earlier time, and --until the later one.");
}

bool selection_read(struct selection *selection, const struct invocation *invocation,
                    struct error *err)
{
    flags_collect(invocation, "server", &selection->servers);
    flags_collect(invocation, "tool", &selection->tools);
    flags_collect(invocation, "user", &selection->users);
    flags_collect(invocation, "label", &selection->labels);
    for (size_t i = 0; i < selection->labels.count; i++) {
        const char *label = selection->labels.items[i];
        if (label[0] == '=' || !strchr(label, '=')) {
            error_store(err, ERROR_USAGE, "\"%s\" is not a label", label);
            return error_advise(err, "Write --label KEY=VALUE, or 'KEY=*' for any value.");
        }
    }
    return read_period(&selection->period, invocation, err);
}

void selection_free(struct selection *selection)
{
    list_free(&selection->servers);
    list_free(&selection->tools);
    list_free(&selection->users);
    list_free(&selection->labels);
}

bool selection_is_narrow(const struct selection *selection)
{
    return period_is_bounded(selection->period) || selection->servers.count > 0
        || selection->tools.count > 0 || selection->users.count > 0 || selection->labels.count > 0;
}

static bool takes_labels(const struct list *wanted, const struct json *labels)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    for (size_t i = 0; i < wanted->count; i++) {
        struct span key = { wanted->items[i], strcspn(wanted->items[i], "=") };
        const struct json *value = json_member_named(labels, key);
        bool taken = false;
        for (size_t other = 0; value && other < wanted->count; other++)
            taken |= strncmp(wanted->items[other], key.data, key.size + 1) == 0
                && span_matches(json_text(value, &scratch), wanted->items[other] + key.size + 1);
        if (!taken)
            return false;
    }
    return true;
}

bool selection_takes_header(const struct selection *selection, const struct json *header)
{
    AUTO(origin_free) struct origin origin = { 0 };
    origin_feed(&origin, &(struct trace_record){ .fields = header });
    bool server_taken = selection->servers.count == 0;
    for (size_t i = 0; i < origin.server_names.count; i++)
        server_taken |= list_matches(&selection->servers, span_of(origin.server_names.items[i]));
    return server_taken && takes_labels(&selection->labels, json_member(header, "labels"))
        && (selection->users.count == 0 || list_matches(&selection->users, span_of(origin.user)));
}

bool selection_takes_call(const struct selection *selection, const struct call *call)
{
    return period_has(selection->period, call->wall)
        && (selection->tools.count == 0 || list_matches(&selection->tools, call->tool));
}

struct look {
    const struct selection *selection;
    bool taken;
};

static void look_at_call(void *context, const struct call *call)
{
    struct look *look = context;
    look->taken |= selection_takes_call(look->selection, call);
}

static bool takes_trace(const struct selection *selection, const char *path)
{
    AUTO(trace_reader_close) struct trace_reader reader = { 0 };
    struct trace_record record;
    struct error ignored;
    if (!trace_reader_open(&reader, path, &ignored) || !trace_read(&reader, &record, &ignored))
        return true;
    if (!selection_takes_header(selection, record.fields))
        return false;

    struct look look = { .selection = selection };
    AUTO(call_stream_finish) struct call_stream stream;
    call_stream_start(&stream, (struct call_listener){ &look, look_at_call, look_at_call, NULL });
    do {
        call_stream_feed(&stream, &record);
        struct period ran = { reader.earliest, reader.latest };
        look.taken |= selection->tools.count == 0 && period_overlaps(ran, selection->period);
    } while (!look.taken && trace_read(&reader, &record, &ignored));
    return look.taken || reader.state == TRACE_INVALID || stream.obscured > 0;
}

void selection_filter(const struct selection *selection, struct list *paths)
{
    if (!selection_is_narrow(selection))
        return;
    AUTO(list_free) struct list all = *paths;
    *paths = (struct list){ 0 };
    for (size_t i = 0; i < all.count; i++)
        if (takes_trace(selection, all.items[i]))
            list_add(paths, all.items[i]);
}
