/* From the BPF program's reports to events, and the table that both tracers and the manual share.
 */
#include "common/clock.h"
#include "common/io.h"
#include "supervisor/tracer/bpf/wire.h"
#include "supervisor/tracer/flights.h"
#include "supervisor/tracer/ring.h"
#include "tests/unit/support/test.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

#define WHOLE (WIRE_BEGINS | WIRE_COMPLETE)

struct item {
    enum wire_field field;
    const char *text;
};

#define ITEMS(...) ((const struct item[]){ __VA_ARGS__, { 0 } })
#define NO_ITEMS ((const struct item[]){ { 0 } })
#define TARGET(text) ITEMS({ WIRE_TARGET_TEXT, text })

static struct flights flights;
static struct buffer events;

static void write_report(struct wire_head head, const struct item *items, struct buffer *out)
{
    buffer_append(out, (struct span){ (const char *)&head, sizeof(head) });
    for (; items->text; items++) {
        struct wire_item item = { (__u16)items->field, (__u16)strlen(items->text) };
        buffer_append(out, (struct span){ (const char *)&item, sizeof(item) });
        buffer_append_string(out, items->text);
    }
}

static void report(unsigned pid, unsigned flags, int64_t result, const struct item *items)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    write_report((struct wire_head){ pid, result, pid, 0, SYS_renameat2, flags }, items, &bytes);
    flights_take(&flights, buffer_span(&bytes), &events);
}

/* The events since the last look, as "TARGET<SOURCE=RESULT" or "gap", each before a space. */
static void assert_events(const char *expected)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct span rest = buffer_span(&events);
    for (struct event event; event_take(&rest, &event) == EVENT_TAKEN;) {
        buffer_append(&text, event.head.type == EVENT_GAP ? span_of("gap") : event.target);
        if (event.detail.size > 0)
            buffer_append_byte(&text, '<');
        buffer_append(&text, event.detail);
        if (event.head.type == EVENT_SYSCALL && event.head.syscall.returned)
            buffer_format(&text, "=%d", (int)event.head.syscall.result);
        buffer_append_byte(&text, ' ');
    }
    events.size = 0;
    assert_span_is(buffer_span(&text), expected);
}

TEST(each_thread_gets_its_own_result)
{
    report(1, WHOLE, 0, TARGET("/a"));
    report(2, WHOLE, 0, TARGET("/b"));
    assert_events("");
    report(2, WIRE_RETURNED, -ENOENT, NO_ITEMS);
    report(3, WIRE_RETURNED, 9, NO_ITEMS);
    report(1, WIRE_RETURNED, 7, NO_ITEMS);
    assert_events("/b=-2 /a=7 ");
}

TEST(a_call_whose_result_was_lost_does_not_get_the_next_one)
{
    report(1, WHOLE, 0, TARGET("/a"));
    report(1, WHOLE, 0, TARGET("/b"));
    report(1, WIRE_RETURNED, 7, NO_ITEMS);
    assert_events("/a /b=7 ");
}

TEST(a_blocked_call_is_reported_once)
{
    report(1, WHOLE, 0, TARGET("/a"));
    report(5, WHOLE, 0, TARGET("/b"));
    flights_give_up(&flights, 4, &events);
    assert_events("/a ");
    report(1, WIRE_RETURNED, 0, NO_ITEMS);
    report(5, WIRE_RETURNED, -512, NO_ITEMS);
    assert_events("/b=-4 ");
}

TEST(a_folder_may_take_several_reports)
{
    report(1, WIRE_BEGINS, 0,
           ITEMS({ WIRE_TARGET_TEXT, "new" }, { WIRE_SOURCE_TEXT, "old" }, { WIRE_NAME, "c" }));
    report(2, WHOLE, 0, ITEMS({ WIRE_TARGET_FOLDER, "" }));
    report(1, WIRE_COMPLETE, 0,
           ITEMS({ WIRE_NAME, "b" }, { WIRE_NAME, "a" }, { WIRE_TARGET_FOLDER, "" },
                 { WIRE_NAME, "d" }, { WIRE_SOURCE_FOLDER, "!" }));
    flights_give_up(&flights, CLOCK_NEVER, &events);
    assert_events("/a/b/c/new</d (deleted)/old / ");
}

TEST(a_call_that_lost_a_part_leaves_a_gap)
{
    report(1, WIRE_BEGINS, 0, ITEMS({ WIRE_TARGET_TEXT, "new" }, { WIRE_NAME, "c" }));
    report(1, WHOLE, 0, ITEMS({ WIRE_NAME, "d" }, { WIRE_TARGET_FOLDER, "" }));
    report(1, WIRE_RETURNED, 0, NO_ITEMS);
    assert_events("new gap /d=0 ");
}

TEST(memory_that_stays_unread_leaves_a_gap_unless_the_kernel_failed_too)
{
    for (unsigned pid = 1; pid <= 4; pid++)
        report(pid, WHOLE | WIRE_MEMORY_UNREAD, 0,
               ITEMS({ WIRE_NAME, "d" }, { WIRE_TARGET_FOLDER, "" }));
    report(1, WIRE_RETURNED, 0, TARGET("late"));
    report(2, WIRE_RETURNED | WIRE_MEMORY_UNREAD, -EFAULT, NO_ITEMS);
    report(3, WIRE_RETURNED | WIRE_MEMORY_UNREAD, 0, NO_ITEMS);
    flights_give_up(&flights, CLOCK_NEVER, &events);
    assert_events("/d/late=0 =-14 =0 gap  gap ");
}

TEST(blocked_calls_cannot_grow_memory_and_none_is_lost)
{
    for (unsigned pid = 1; pid <= 5000; pid++)
        report(pid, WHOLE, 0, TARGET("/a"));
    ck_assert_uint_le(flights.made, 256);
    flights_give_up(&flights, CLOCK_NEVER, &events);
    ck_assert_uint_eq(events.size, 5000 * (sizeof(struct event_head) + strlen("renameat2/a")));
}

TEST(any_bytes_make_only_sound_events)
{
    for (int round = 0; round < 20000; round++) {
        AUTO(buffer_free) struct buffer bytes = { 0 };
        write_report((struct wire_head){ 1, 0, (__u32)test_random(3), 0,
                                         (__u32)test_random(WIRE_CALLS), (__u32)test_random(32) },
                     NO_ITEMS, &bytes);
        for (size_t left = test_random(40); left > 0; left--)
            buffer_append_byte(&bytes, (char)(test_random(2) ? test_random(8) : 0));
        flights_take(&flights, span_head(buffer_span(&bytes), test_random(99)), &events);
    }
    struct span rest = buffer_span(&events);
    ck_assert_uint_gt(rest.size, 0);
    for (struct event event; rest.size > 0;)
        ck_assert_int_eq(event_take(&rest, &event), EVENT_TAKEN);
}

TEST(the_ring_is_read_only_as_far_as_it_was_written_at_the_start)
{
    _Alignas(uint64_t) char data[128] = { 0 };
    uint64_t consumed = 64 + 56, produced = consumed + 16 + 16;
    struct ring ring = { &consumed, &produced, data, 64 };
    memcpy(data + 56, &(uint32_t){ 3 }, sizeof(uint32_t));
    memcpy(data + 56 + BPF_RINGBUF_HDR_SZ, "one", sizeof("one"));
    memcpy(data + 8, &(uint32_t){ 8 }, sizeof(uint32_t));
    memcpy(data + 8 + BPF_RINGBUF_HDR_SZ, "wrapping", sizeof("wrapping"));

    uint64_t end = ring_end(&ring);
    produced += 16;
    struct span record;
    ck_assert(ring_peek(&ring, end, &record));
    assert_span_is(record, "one");
    ring_release(&ring, record);
    ck_assert(ring_peek(&ring, end, &record));
    assert_span_is(record, "wrapping");
    ring_release(&ring, record);
    ck_assert(!ring_peek(&ring, end, &record));
    ck_assert_uint_eq(consumed, end);
}

TEST(every_traced_call_fits_the_programs_table)
{
    for (const struct judged_call *row = calls_judged; row->name; row++)
        ck_assert_msg(row->number < WIRE_CALLS, "%s", row->name);
}

/* Its rows are such as "| `read` | `openat`, `open` | Remarks |". */
TEST(the_manual_lists_exactly_the_traced_calls)
{
    static const char *const kinds[EFFECT_KINDS] = {
        [EFFECT_READ] = "read",       [EFFECT_WRITE] = "write",     [EFFECT_RENAME] = "rename",
        [EFFECT_DELETE] = "delete",   [EFFECT_PROBE] = "probe",     [EFFECT_EXEC] = "exec",
        [EFFECT_CONNECT] = "connect", [EFFECT_SYSCALL] = "syscall",
    };

    AUTO(buffer_free) struct buffer manual = { 0 };
    struct error err;
    ck_assert_msg(io_read_file("docs/tracing.md", MIB, &manual, &err), "%s", err.message);
    for (enum event_effect effect = 0; effect < EFFECT_KINDS; effect++) {
        AUTO(buffer_free) struct buffer line = { 0 };
        for (const struct judged_call *row = calls_judged; row->name; row++) {
            if (row->effect != effect || !call_is_traced(row))
                continue;
            if (line.size == 0)
                buffer_format(&line, "\n| `%s` | `%s`", kinds[effect], row->name);
            else
                buffer_format(&line, ", `%s`", row->name);
        }
        buffer_append_string(&line, " |");
        ck_assert_msg(strstr(buffer_string(&manual), buffer_string(&line)), "it lacks %s",
                      buffer_string(&line));
    }
}
