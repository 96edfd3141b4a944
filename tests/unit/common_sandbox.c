/* What passes between the proxy and the supervisor. */
#include "common/io.h"
#include "common/memory.h"
#include "common/sandbox/event.h"
#include "common/sandbox/launch.h"
#include "tests/unit/support/test.h"

#include <sys/mman.h>

static int file_with(struct span bytes)
{
    int fd = memfd_create("wire", MFD_CLOEXEC);
    ck_assert(io_write_all(fd, bytes.data, bytes.size) && lseek(fd, 0, SEEK_SET) == 0);
    return fd;
}

static void read_back(int fd, struct buffer *wire)
{
    ck_assert(lseek(fd, 0, SEEK_SET) == 0 && io_read_rest(fd, MIB, wire));
}

static void encode_launch(const char *mount_path, struct buffer *wire)
{
    AUTO(launch_free)
    struct launch launch = { .settings = { .memory_mib = 7, .copy_workspace = 1 },
                             .program = string_copy("/bin/server"),
                             .folder = string_copy("/w") };
    launch_add_mount(&launch, MOUNT_READ, mount_path, "/host/\xff");
    launch_add_mount(&launch, MOUNT_SCRATCH, "/tmp", NULL);
    list_add(&launch.arguments, "server");
    list_add(&launch.arguments, "");
    list_add(&launch.environment, "A=b\nc");
    list_add(&launch.gateway_variables, "NO_PROXY=*");

    AUTO_CLOSE int fd = file_with(span_of(""));
    struct error err;
    ck_assert(launch_send(fd, &launch, &err));
    read_back(fd, wire);
}

static bool is_launch(struct span wire)
{
    AUTO_CLOSE int fd = file_with(wire);
    AUTO(launch_free) struct launch launch = { 0 };
    struct error err;
    return launch_receive(fd, &launch, &err);
}

TEST(launch_round_trips_and_leaves_what_follows_it)
{
    AUTO(buffer_free) struct buffer wire = { 0 };
    encode_launch("/data", &wire);
    buffer_append_byte(&wire, '!');
    AUTO_CLOSE int fd = file_with(buffer_span(&wire));
    AUTO(launch_free) struct launch launch = { 0 };
    struct error err;
    ck_assert(launch_receive(fd, &launch, &err));

    ck_assert(launch.settings.memory_mib == 7 && launch.settings.copy_workspace == 1);
    ck_assert(launch.mount_count == 2 && launch.mounts[1].kind == MOUNT_SCRATCH);
    ck_assert_str_eq(launch.mounts[0].path, "/data");
    ck_assert_str_eq(launch.mounts[0].source, "/host/\xff");
    ck_assert_str_eq(launch.program, "/bin/server");
    ck_assert_str_eq(launch.folder, "/w");
    ck_assert(launch.arguments.count == 2 && list_has(&launch.arguments, ""));
    ck_assert(list_has(&launch.environment, "A=b\nc") && launch.hosts.count == 0);
    ck_assert(list_has(&launch.gateway_variables, "NO_PROXY=*"));
    char next;
    ck_assert(io_read_all(fd, &next, 1) && next == '!');
}

TEST(launch_that_is_cut_or_has_lost_its_shape_is_refused)
{
    AUTO(buffer_free) struct buffer wire = { 0 };
    encode_launch("/data", &wire);
    ck_assert(is_launch(buffer_span(&wire)));
    for (size_t size = 0; size < wire.size; size++)
        ck_assert(!is_launch(span_head(buffer_span(&wire), size)));

    /* After the magic and the settings, each NUL belongs to a count or ends a string. */
    for (size_t i = 32 + sizeof(struct launch_settings); i < wire.size; i++) {
        if (wire.data[i] != '\0')
            continue;
        wire.data[i] = 0x7F;
        ck_assert_msg(!is_launch(buffer_span(&wire)), "byte %zu", i);
        wire.data[i] = '\0';
    }
    wire.data[0]++;
    ck_assert(!is_launch(buffer_span(&wire)));
}

TEST(mount_must_lie_below_the_root)
{
    static const char *const paths[] = { "/", "relative", "" };
    for (size_t i = 0; i < COUNT(paths); i++) {
        AUTO(buffer_free) struct buffer wire = { 0 };
        encode_launch(paths[i], &wire);
        ck_assert(!is_launch(buffer_span(&wire)));
    }
}

static void encode_event(const struct event *event, struct buffer *wire)
{
    AUTO_CLOSE int fd = file_with(span_of(""));
    ck_assert(event_send(fd, event));
    read_back(fd, wire);
}

TEST(event_is_taken_only_when_it_is_whole)
{
    struct event sent = {
        .head = { .type = EVENT_SYSCALL, .syscall = { .effect = EFFECT_EXEC, .pid = 9 } },
        .name = span_of("execve"),
        .detail = { "a\0b", 3 },
    };
    AUTO(buffer_free) struct buffer wire = { 0 };
    encode_event(&sent, &wire);
    struct event got;
    for (size_t size = 0; size < wire.size; size++) {
        struct span part = span_head(buffer_span(&wire), size);
        ck_assert(event_take(&part, &got) == EVENT_INCOMPLETE && part.size == size);
    }

    buffer_append_string(&wire, "next");
    struct span rest = buffer_span(&wire);
    ck_assert_int_eq(event_take(&rest, &got), EVENT_TAKEN);
    ck_assert(got.head.syscall.effect == EFFECT_EXEC && got.head.syscall.pid == 9);
    ck_assert(got.head.at > 0 && got.target.size == 0 && span_equals(got.detail, sent.detail));
    assert_span_is(got.name, "execve");
    assert_span_is(rest, "next");
}

TEST(long_text_is_cut_to_what_the_reader_takes)
{
    AUTO_FREE char *text = memory_new(EVENT_TEXT_MAX + 1, 1);
    AUTO(buffer_free) struct buffer wire = { 0 };
    encode_event(&(struct event){ .target = { text, EVENT_TEXT_MAX + 1 } }, &wire);
    struct span rest = buffer_span(&wire);
    struct event got;
    ck_assert_int_eq(event_take(&rest, &got), EVENT_TAKEN);
    ck_assert(got.target.size == EVENT_TEXT_MAX && rest.size == 0);
}

TEST(event_with_a_value_out_of_range_is_malformed)
{
    static const struct event_head heads[] = {
        { .type = EVENT_TYPES },
        { .type = -1 },
        { .type = EVENT_SYSCALL, .syscall.effect = EFFECT_KINDS },
        { .type = EVENT_NET, .net.effect = -1 },
        { .type = EVENT_FAILED, .failed.kind = 99 },
        { .sizes[2] = EVENT_TEXT_MAX + 1 },
    };
    for (size_t i = 0; i < COUNT(heads); i++) {
        struct span wire = { (const char *)&heads[i], sizeof(heads[i]) };
        struct event got;
        ck_assert_int_eq(event_take(&wire, &got), EVENT_MALFORMED);
    }
}

TEST(failure_arrives_as_the_same_error)
{
    struct error sent = { .kind = ERROR_NOT_FOUND, .message = "cause", .recovery = "remedy" }, got;
    AUTO_CLOSE int fd = file_with(span_of(""));
    AUTO(buffer_free) struct buffer wire = { 0 };
    ck_assert(event_send_failure(fd, &sent));
    read_back(fd, &wire);
    struct span rest = buffer_span(&wire);
    struct event event;
    ck_assert(event_take(&rest, &event) == EVENT_TAKEN && !event_error(&event, &got));
    ck_assert_int_eq(got.kind, ERROR_NOT_FOUND);
    ck_assert_str_eq(got.message, "cause");
    ck_assert_str_eq(got.recovery, "remedy");
}
