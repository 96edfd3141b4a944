#include "tests/unit/support/bench.h"

#include "common/clock.h"
#include "common/memory.h"
#include "tests/unit/support/requote.h"

static int64_t record(void *context, const struct passage *passage)
{
    struct bench *bench = context;
    bench->last = *passage;
    return bench->trace_fails ? NO_SEQ : bench->records++;
}

static void send_to(void *context, enum side to, struct span message)
{
    list_take(&((struct bench *)context)->sent[to], span_copy(message));
}

static void hid_tools(void *context, const struct list *names, size_t count)
{
    for (size_t i = 0; i < size_min(count, names->count); i++)
        list_add(&((struct bench *)context)->hidden, names->items[i]);
}

bool bench_open(struct bench *bench, const char *policy)
{
    *bench = (struct bench){ .now_ms = 1 };
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO_FREE char *text = requote(string_copy(policy));
    policy_init(&bench->policy);
    if (config_parse(&config, "policy", span_of(text), &defects))
        policy_add_object(&bench->policy, &config, config.root, "/");
    exchange_init(&bench->exchange, &bench->policy,
                  (struct exchange_sink){ bench, record, send_to, hid_tools });
    return defects.total == 0;
}

void bench_close(struct bench *bench)
{
    exchange_free(&bench->exchange);
    policy_free(&bench->policy);
    list_free(&bench->hidden);
    for (size_t i = 0; i < PEERS; i++) {
        list_free(&bench->sent[i]);
        lines_free(&bench->lines[i]);
    }
}

void bench_take(struct bench *bench, enum side from, struct span line)
{
    exchange_take(&bench->exchange, from, &(struct line){ .bytes = line, .size = line.size },
                  bench->now_ms * NS_PER_MS);
}

void bench_feed(struct bench *bench, enum side from, struct span bytes)
{
    struct lines *lines = &bench->lines[from];
    lines->limit = (size_t)bench->policy.limits[LIMIT_MESSAGE_MIB] * MIB;
    buffer_append(&lines->input, bytes);
    for (struct line line; lines_next(lines, &line);)
        exchange_take(&bench->exchange, from, &line, bench->now_ms * NS_PER_MS);
}

char *bench_line(const char *sketch)
{
    return requote(sketch[0] == '{' ? string_format("{'jsonrpc':'2.0',%s", sketch + 1)
                                    : string_copy(sketch));
}

void bench_say(struct bench *bench, enum side from, const char *sketch)
{
    AUTO_FREE char *line = bench_line(sketch);
    bench_take(bench, from, span_of(line));
}

void bench_wait(struct bench *bench, int64_t ms)
{
    bench->now_ms += ms;
    exchange_expire(&bench->exchange, bench->now_ms * NS_PER_MS);
}

const char *bench_next(struct bench *bench, enum side side)
{
    const struct list *sent = &bench->sent[side];
    return bench->read[side] < sent->count ? sent->items[bench->read[side]++] : "";
}
