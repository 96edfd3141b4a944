#include "proxy/launch/search.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/trail.h"

#include <glob.h>

void search_folders(struct list *folders)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *all = string_format("%s:/usr/local/bin:/usr/bin:/bin", path ? path : "");
    for (struct span part, rest = span_of(all); span_split(&rest, ':', &part);) {
        AUTO_FREE char *folder = span_copy(part);
        if (folder[0] == '/')
            list_unite(folders, folder);
    }
}

bool search_is_executable(const char *path)
{
    return path_is_file(path) && disk_allows(path, X_OK);
}

void search_below(const char *folder, const char *pattern, struct list *paths)
{
    AUTO(buffer_free) struct buffer whole = { 0 };
    for (; *folder; folder++)
        buffer_format(&whole, strchr("*?[\\", *folder) ? "\\%c" : "%c", *folder);
    buffer_format(&whole, "/%s", pattern);
    glob_t found;
    if (glob(buffer_string(&whole), 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        list_add(paths, found.gl_pathv[i]);
    globfree(&found);
}

static char *pyenv_root_of(const char *program)
{
    AUTO_FREE char *shims = path_parent(program);
    AUTO_FREE char *root = path_parent(shims);
    bool is_shim = strcmp(path_name(shims), "shims") == 0 && path_has_entry(root, "versions");
    return is_shim ? take_string(&root) : NULL;
}

static bool read_versions(const char *folder, const char *name, struct buffer *versions)
{
    AUTO_FREE char *file = path_join(folder, name);
    return disk_read_if_any(file, 4 * KIB, versions);
}

static void find_versions(const char *root, const char *cwd, struct buffer *versions)
{
    const char *chosen = getenv("PYENV_VERSION");
    if (chosen && *chosen) {
        buffer_append_string(versions, chosen);
        return;
    }
    AUTO_FREE char *folder = string_copy(cwd);
    while (!read_versions(folder, ".python-version", versions)) {
        if (strcmp(folder, "/") == 0) {
            read_versions(root, "version", versions);
            return;
        }
        string_replace(&folder, path_parent(folder));
    }
}

/* "3.12" stands for the latest 3.12.x. A version may be a stranger's word, so it is no path. */
static char *program_of_version(const char *root, const char *version, const char *name)
{
    if (strpbrk(version, "/*?[\\") || version[0] == '.')
        return NULL;
    AUTO_FREE char *exact = string_format("%s/versions/%s/bin/%s", root, version, name);
    if (search_is_executable(exact))
        return take_string(&exact);

    AUTO_FREE char *pattern = string_format("versions/%s.*/bin/%s", version, name);
    AUTO(list_free) struct list found = { 0 };
    search_below(root, pattern, &found);
    const char *latest = NULL;
    for (size_t i = 0; i < found.count; i++)
        if (!latest || strverscmp(found.items[i], latest) > 0)
            latest = found.items[i];
    return latest ? string_copy(latest) : NULL;
}

/* NULL where the shim leaves it to the rest of PATH. */
static char *unshim(const char *path, const char *cwd)
{
    AUTO_FREE char *root = pyenv_root_of(path);
    if (!root)
        return string_copy(path);
    AUTO(buffer_free) struct buffer versions = { 0 };
    find_versions(root, cwd, &versions);
    buffer_string(&versions);
    char *state = NULL, *program = NULL;
    for (char *text = versions.data, *word; !program && (word = strtok_r(text, ": \t\r\n", &state));
         text = NULL)
        program = program_of_version(root, word, path_name(path));
    return program;
}

char *search_program(const char *name, const char *cwd)
{
    AUTO(list_free) struct list folders = { 0 };
    search_folders(&folders);
    char *found = NULL;
    for (size_t i = 0; !found && i < folders.count; i++) {
        AUTO_FREE char *candidate = path_join(folders.items[i], name);
        if (search_is_executable(candidate))
            found = unshim(candidate, cwd);
    }
    return found;
}

char *search_past_shim(const char *path, const char *cwd)
{
    char *program = unshim(path, cwd);
    return program ? program : search_program(path_name(path), cwd);
}
