#include "common/sandbox/launch.h"

#include "common/io.h"
#include "common/memory.h"

#define LAUNCH_MAGIC "bellglass " BELLGLASS_VERSION
#define BODY_MAX (64 * MIB)
#define LIST_COUNT 4

#define LISTS_OF(launch)                                                                           \
    {                                                                                              \
        &(launch)->arguments, &(launch)->environment, &(launch)->hosts,                            \
            &(launch)->gateway_variables                                                           \
    }

struct head {
    char magic[32];
    struct launch_settings settings;
    uint64_t mount_count;
    uint64_t list_counts[LIST_COUNT];
    uint64_t body_size;
};

void launch_add_mount(struct launch *launch, enum mount_kind kind, const char *path,
                      const char *source)
{
    *ARRAY_PUSH(launch->mounts, launch->mount_count) =
        (struct mount){ kind, string_copy(path), string_copy(source ? source : "") };
}

static void put_string(struct buffer *body, const char *string)
{
    buffer_append(body, (struct span){ string, strlen(string) + 1 });
}

bool launch_send(int fd, const struct launch *launch, struct error *err)
{
    const struct list *lists[LIST_COUNT] = LISTS_OF(launch);
    struct head head = { LAUNCH_MAGIC, launch->settings, .mount_count = launch->mount_count };
    AUTO(buffer_free) struct buffer body = { 0 };

    for (size_t i = 0; i < launch->mount_count; i++)
        buffer_append_byte(&body, (char)launch->mounts[i].kind);
    for (size_t i = 0; i < launch->mount_count; i++) {
        put_string(&body, launch->mounts[i].path);
        put_string(&body, launch->mounts[i].source);
    }
    put_string(&body, launch->program);
    put_string(&body, launch->folder);
    put_string(&body, launch->patch ? launch->patch : "");
    put_string(&body, launch->cgroup ? launch->cgroup : "");
    for (size_t i = 0; i < LIST_COUNT; i++) {
        head.list_counts[i] = lists[i]->count;
        for (size_t j = 0; j < lists[i]->count; j++)
            put_string(&body, lists[i]->items[j]);
    }
    head.body_size = body.size;
    return (io_write_all(fd, &head, sizeof(head)) && io_write_all(fd, body.data, body.size))
        || error_errno(err, "cannot hand the launch to the supervisor");
}

/* NULL where the body has run out. */
static const char *next_string(struct span *rest)
{
    struct span string;
    return span_has(*rest, '\0') && span_split(rest, '\0', &string) ? string.data : NULL;
}

static bool read_mounts(struct launch *launch, size_t count, struct span *rest)
{
    struct span kinds = span_head(*rest, count);
    *rest = span_skip(*rest, count);
    for (size_t i = 0; i < kinds.size; i++) {
        unsigned char kind = (unsigned char)kinds.data[i];
        const char *path = next_string(rest);
        const char *source = next_string(rest);
        if (kind >= MOUNT_KINDS || !path || !source || path[0] != '/' || path[1] == '\0')
            return false;
        launch_add_mount(launch, kind, path, source);
    }
    return kinds.size == count;
}

static bool read_body(struct launch *launch, const struct head *head, struct span rest)
{
    if (!read_mounts(launch, head->mount_count, &rest))
        return false;
    const char *program = next_string(&rest);
    const char *folder = next_string(&rest);
    const char *patch = next_string(&rest);
    const char *cgroup = next_string(&rest);
    if (!program || !folder || !patch || !cgroup)
        return false;
    launch->settings = head->settings;
    launch->program = string_copy(program);
    launch->folder = string_copy(folder);
    launch->patch = patch[0] ? string_copy(patch) : NULL;
    launch->cgroup = cgroup[0] ? string_copy(cgroup) : NULL;

    struct list *lists[LIST_COUNT] = LISTS_OF(launch);
    for (size_t i = 0; i < LIST_COUNT; i++) {
        for (uint64_t j = 0; j < head->list_counts[i]; j++) {
            const char *item = next_string(&rest);
            if (!item)
                return false;
            list_add(lists[i], item);
        }
    }
    return rest.size == 0 && launch->arguments.count > 0;
}

bool launch_receive(int fd, struct launch *launch, struct error *err)
{
    struct head head;
    AUTO(buffer_free) struct buffer body = { 0 };
    if (io_read_all(fd, &head, sizeof(head))
        && memcmp(head.magic, LAUNCH_MAGIC, sizeof(LAUNCH_MAGIC)) == 0 && head.body_size <= BODY_MAX
        && io_read_all(fd, buffer_reserve(&body, head.body_size), head.body_size)
        && read_body(launch, &head, (struct span){ body.data, head.body_size }))
        return true;
    error_store(err, ERROR_HOST, "bellglass-supervisor got no launch that it can read");
    return error_advise(err, "Start it through `bellglass run`, of the same version.");
}

void launch_free(struct launch *launch)
{
    for (size_t i = 0; i < launch->mount_count; i++) {
        free(launch->mounts[i].path);
        free(launch->mounts[i].source);
    }
    free(launch->mounts);
    free(launch->program);
    free(launch->folder);
    free(launch->patch);
    free(launch->cgroup);
    struct list *lists[LIST_COUNT] = LISTS_OF(launch);
    for (size_t i = 0; i < LIST_COUNT; i++)
        list_free(lists[i]);
    *launch = (struct launch){ 0 };
}
