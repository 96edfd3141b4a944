#include "replay/learn/paths.h"

#include "common/advice.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/member.h"
#include "replay/policy/places.h"

#include <sys/stat.h>

/* So many paths in one folder become the folder. */
#define SIBLINGS_FOLDED ((size_t)3)

/* For each recorded grant: while reading, and in the draft. */
#define PATHS_HELD_MAX ((size_t)64)
#define PATHS_DRAFTED_MAX ((size_t)8)

static void add_outermost(struct list *paths, const char *path)
{
    if (path_within_any(paths, path))
        return;
    struct list kept = { 0 };
    for (size_t i = 0; i < paths->count; i++)
        if (!path_within(span_of(paths->items[i]), path))
            list_add(&kept, paths->items[i]);
    list_add(&kept, path);
    list_free(paths);
    *paths = kept;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

/* Several items lie below their grant's root, so none is lifted past it. */
static void fold_to(struct list *paths, size_t count)
{
    while (paths->count > count) {
        const char *deepest = paths->items[0];
        for (size_t i = 1; i < paths->count; i++)
            if (depth_of(paths->items[i]) > depth_of(deepest))
                deepest = paths->items[i];
        AUTO_FREE char *parent = path_parent(deepest);
        add_outermost(paths, parent);
    }
}

static bool fold_siblings(struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *parent = path_parent(paths->items[i]);
        size_t siblings = 0;
        for (size_t j = 0; j < paths->count; j++)
            siblings += path_within(span_of(paths->items[j]), parent)
                && depth_of(paths->items[j]) == depth_of(paths->items[i]);
        if (siblings >= SIBLINGS_FOLDED) {
            add_outermost(paths, parent);
            return true;
        }
    }
    return false;
}

static char *tidied(const char *path)
{
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(span_of(path), &tidy);
    return span_copy(buffer_span(&tidy));
}

static char *recorded_path(const struct json *string)
{
    AUTO_FREE char *path = scan_copy_word(string);
    return path && path[0] == '/' ? tidied(path) : NULL;
}

static void read_grants(struct used_paths *used, const struct json *paths, bool is_write)
{
    JSON_EACH (item, paths) {
        used->has_more |= used->count == LEARN_GRANTS_MAX;
        char *root = used->count < LEARN_GRANTS_MAX ? recorded_path(item) : NULL;
        if (root)
            *ARRAY_PUSH(used->grants, used->count) =
                (struct used_grant){ .root = root, .is_write = is_write };
    }
}

void used_paths_start(struct used_paths *used, const struct scan *scan)
{
    const struct json *workspace = json_member(scan->header, "workspace");
    const struct json *kind = json_member(workspace, "kind");
    read_grants(used, member_list(scan->policy, "read"), false);
    read_grants(used, member_list(scan->policy, "write"), true);
    used->state = recorded_path(json_member(scan->policy, "state"));
    if (!json_text_is(kind, "empty"))
        used->workspace = recorded_path(json_member(workspace, "path"));
    used->workspace_is_copy = json_text_is(kind, "overlay") || json_text_is(kind, "copy");

    /* A wrapped server does not start without these two, and the draft may become its policy. */
    used->workspace_used = used->state_used = used->state && !used->workspace_is_copy
        && json_member(json_member(scan->header, "labels"), "server");
}

/* The deepest decides, as among the sandbox's mounts. */
static struct used_grant *grant_of(const struct used_paths *used, const char *path)
{
    struct used_grant *deepest = NULL;
    for (size_t i = 0; i < used->count; i++)
        if (path_within(span_of(path), used->grants[i].root)
            && (!deepest || strlen(used->grants[i].root) >= strlen(deepest->root)))
            deepest = &used->grants[i];
    return deepest;
}

/*
 * The longest start of the path that can be a grant of its own. Granting a link would grant what it
 * leads to, and naming what is hidden, or a dot-folder such as .git, would lift its guard.
 */
static char *plain_start(const char *root, const char *path, bool writes)
{
    char *start = string_copy(root);
    for (struct span name, rest = span_of(path + strlen(root)); span_split(&rest, '/', &name);) {
        if (name.size == 0)
            continue;
        AUTO_FREE char *text = span_copy(name);
        AUTO_FREE char *next = path_join(start, text);
        struct stat status;
        if (!disk_lstat(next, &status) || places_is_secret_name(name) || (writes && text[0] == '.')
            || !(S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && !writes)))
            break;
        string_replace(&start, take_string(&next));
    }
    return start;
}

/* A write takes its folder, because files are made, and saved by renaming, there. */
static void add_use(struct used_paths *used, const char *path, bool writes)
{
    struct used_grant *grant = grant_of(used, path);
    bool exists = disk_has(path);
    if (used->workspace && path_within(span_of(path), used->workspace) && (writes || exists))
        used->workspace_used = true;
    if (!grant || (writes && !grant->is_write))
        return;
    if (!writes && !exists && disk_has(grant->root))
        return;
    AUTO_FREE char *needed =
        writes && strcmp(path, grant->root) != 0 ? path_parent(path) : string_copy(path);
    AUTO_FREE char *start = plain_start(grant->root, needed, writes);
    struct list *paths = writes ? &grant->writes : &grant->reads;
    add_outermost(paths, start);
    fold_to(paths, PATHS_HELD_MAX);
}

/* HOME is the state, or else has links to the grants that lie in the real one. */
static char *on_host(struct used_paths *used, const char *path)
{
    AUTO_FREE char *tidy = tidied(path);
    if (!path_within(span_of(tidy), SANDBOX_HOME))
        return take_string(&tidy);
    return string_format("%s%s", used->state ? used->state : path_home(),
                         tidy + strlen(SANDBOX_HOME));
}

void used_paths_note(struct used_paths *used, const char *path, bool writes)
{
    if (used->last && used->last_wrote == writes && strcmp(used->last, path) == 0)
        return;
    string_replace(&used->last, string_copy(path));
    used->last_wrote = writes;
    AUTO_FREE char *host = on_host(used, path);
    AUTO_FREE char *real = path_resolve_existing(host);
    if (used->state && path_within(span_of(host), used->state))
        used->state_used |= writes || disk_has(host);
    add_use(used, host, writes);
    if (strcmp(real, host) != 0)
        add_use(used, real, writes);
}

void used_paths_note_move(struct used_paths *used, const char *from, const char *to)
{
    used_paths_note(used, from, true);
    AUTO_FREE char *source = on_host(used, from);
    AUTO_FREE char *shared = on_host(used, to);
    struct used_grant *grant = grant_of(used, shared);
    if (!grant || !grant->is_write || grant != grant_of(used, source))
        return;
    while (!path_within(span_of(source), shared))
        string_replace(&shared, path_parent(shared));
    AUTO_FREE char *start = plain_start(grant->root, shared, true);
    add_outermost(&grant->writes, start);
}

static bool holds_use(const struct used_paths *used, const char *folder)
{
    const struct used_grant *grant = grant_of(used, folder);
    for (size_t i = 0; grant && i < grant->reads.count + grant->writes.count; i++) {
        const char *path = i < grant->reads.count ? grant->reads.items[i]
                                                  : grant->writes.items[i - grant->reads.count];
        if (path_within(span_of(path), folder))
            return true;
    }
    return false;
}

void used_paths_note_word(struct used_paths *used, const char *word, bool need_only_exist)
{
    word = places_past_option(word);
    if (!word[0] || (word[0] != '/' && word[0] != '~' && !used->workspace))
        return;
    AUTO_FREE char *path = path_expand(used->workspace ? used->workspace : "/", word);
    AUTO_FREE char *tidy = tidied(path);
    if (disk_has(tidy) && !(need_only_exist && holds_use(used, tidy)))
        used_paths_note(used, tidy, false);
}

void used_paths_keep_all(struct used_paths *used)
{
    used->workspace_used = used->state_used = true;
    for (struct used_grant *grant = used->grants; grant < used->grants + used->count; grant++)
        add_outermost(grant->is_write ? &grant->writes : &grant->reads, grant->root);
}

static void hand_over(struct list *found, struct list *paths)
{
    while (fold_siblings(found))
        continue;
    fold_to(found, PATHS_DRAFTED_MAX);
    for (size_t i = 0; i < found->count; i++)
        list_unite(paths, found->items[i]);
}

void used_paths_finish(struct used_paths *used, struct list *reads, struct list *writes)
{
    struct used_grant *end = used->grants + used->count;
    for (struct used_grant *grant = used->grants; grant < end; grant++)
        hand_over(&grant->writes, writes);

    /* Without a grant, a real working folder would become a copy, where writes vanish. */
    if (used->workspace && used->workspace_used && !used->workspace_is_copy)
        add_use(used, used->workspace, false);
    for (struct used_grant *grant = used->grants; grant < end; grant++) {
        AUTO(list_free) struct list found = { 0 };
        hand_over(&grant->reads, &found);
        for (size_t i = 0; i < found.count; i++)
            if (!path_within_any(writes, found.items[i]))
                list_unite(reads, found.items[i]);

        /* A read grant inside a write grant is there to refuse writes. */
        if (!grant->is_write && grant_of(used, grant->root) == grant
            && path_within_any(writes, grant->root) && !list_has(writes, grant->root))
            list_unite(reads, grant->root);
    }
}

void used_paths_free(struct used_paths *used)
{
    for (size_t i = 0; i < used->count; i++) {
        free(used->grants[i].root);
        list_free(&used->grants[i].reads);
        list_free(&used->grants[i].writes);
    }
    free(used->grants);
    free(used->workspace);
    free(used->state);
    free(used->last);
}
