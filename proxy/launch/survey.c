#include "proxy/launch/survey.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

struct queues {
    struct list *usual;
    struct list *last;
};

static bool is_installed_tree(const char *name)
{
    static const char *const names[] = { "node_modules", "site-packages", "__pycache__", ".git" };

    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static unsigned char type_of(const char *path, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN || !disk_lstat(path, &status))
        return entry->d_type;
    return (unsigned char)IFTODT(status.st_mode);
}

bool survey_is_too_deep(const char *folder)
{
    return strlen(folder) + 1 + NAME_MAX >= PATH_MAX;
}

/* The second open fails for a folder that can be listed but not entered. */
static DIR *open_folder(const char *path)
{
    if (survey_is_too_deep(path)) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    AUTO_CLOSE int place = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_CLOSE int fd = place < 0 ? -1 : openat(place, ".", O_RDONLY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder)
        take_fd(&fd);
    return folder;
}

static void note_blocked(const struct survey *survey, const char *path)
{
    disk_check_answer(path);
    if (errno != ENOENT && errno != ENOTDIR && survey->blocked)
        survey->blocked(survey->context, path);
}

/* False if the budget ran out in it. */
static bool read_folder(struct survey *survey, const char *path, struct queues queues)
{
    DIR *folder = open_folder(path);
    if (!folder) {
        note_blocked(survey, path);
        return true;
    }

    AUTO(buffer_free) struct buffer child = { 0 };
    buffer_format(&child, "%s/", path);
    size_t start = child.size;
    for (const struct dirent *found;
         survey->budget >= 0 && (found = disk_next_entry(folder, path));) {
        child.size = start;
        buffer_append_string(&child, found->d_name);
        const char *whole = buffer_string(&child);
        struct survey_entry entry = { whole, found->d_name, type_of(whole, found) };
        if (survey->budget-- > 0 && survey->visit(survey->context, &entry) && entry.type == DT_DIR)
            list_add(is_installed_tree(entry.name) ? queues.last : queues.usual, entry.path);
    }
    if (survey->budget >= 0 && errno != 0)
        note_blocked(survey, path);
    closedir(folder);
    return survey->budget >= 0;
}

char *survey_run(struct survey survey, const struct list *roots)
{
    AUTO(list_free) struct list usual = { 0 };
    AUTO(list_free) struct list last = { 0 };
    for (size_t i = 0; i < roots->count; i++)
        list_add(&usual, roots->items[i]);
    for (size_t i = 0; i < usual.count; i++)
        if (!read_folder(&survey, usual.items[i], (struct queues){ &usual, &last }))
            return string_copy(usual.items[i]);
    for (size_t i = 0; i < last.count; i++)
        if (!read_folder(&survey, last.items[i], (struct queues){ &last, &last }))
            return string_copy(last.items[i]);
    return NULL;
}

void survey_tops(struct survey survey, const struct list *roots)
{
    AUTO(list_free) struct list below = { 0 };
    survey.budget = INT64_MAX;
    for (size_t i = 0; i < roots->count; i++)
        read_folder(&survey, roots->items[i], (struct queues){ &below, &below });
}
