#include "proxy/launch/trail.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"

#include <limits.h>

#define LINKS_MAX 40

char *trail_read_link(const char *path)
{
    char text[PATH_MAX];
    ssize_t size = readlink(path, text, sizeof(text));
    if (size >= 0)
        return span_copy((struct span){ text, (size_t)size });
    disk_check_answer(path);
    return NULL;
}

/* Moves `*place` along the path. */
static bool walk(struct trail *trail, char **place, const char *path)
{
    if (path[0] == '/')
        string_replace(place, string_copy("/"));
    for (struct span part, rest = span_of(path); span_split(&rest, '/', &part);) {
        if (part.size == 0 || span_is(part, "."))
            continue;
        AUTO_FREE char *name = span_copy(part);
        AUTO_FREE char *next = span_is(part, "..") ? path_parent(*place) : path_join(*place, name);
        AUTO_FREE char *text = trail_read_link(next);
        if (!text && errno != EINVAL)
            return false;
        if (!text) {
            string_replace(place, take_string(&next));
            continue;
        }
        list_add(&trail->links, next);
        errno = ELOOP;
        if (trail->links.count > LINKS_MAX || !walk(trail, place, text))
            return false;
    }
    return true;
}

struct trail trail_follow(const char *path)
{
    struct trail trail = { 0 };
    AUTO_FREE char *place = string_copy("/");
    if (walk(&trail, &place, path))
        trail.real = take_string(&place);
    return trail;
}

void trail_free(struct trail *trail)
{
    free(trail->real);
    list_free(&trail->links);
}
