#include "common/path.h"

#include "common/account.h"
#include "common/disk.h"
#include "common/memory.h"

#include <sys/stat.h>

/* Each traced path is held against every mount, and most differ within a byte or two. */
bool path_within(struct span path, const char *folder)
{
    size_t size = 0;
    for (; folder[size]; size++)
        if (size == path.size || path.data[size] != folder[size])
            return false;
    return size == 1 || path.size == size || path.data[size] == '/';
}

bool path_within_any(const struct list *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_within(span_of(path), folders->items[i]))
            return true;
    return false;
}

void path_tidy(struct span path, struct buffer *out)
{
    size_t start = out->size;
    for (struct span part; span_split(&path, '/', &part);) {
        if (span_is(part, "..")) {
            while (out->size > start && out->data[--out->size] != '/')
                continue;
        } else if (part.size > 0 && !span_is(part, ".")) {
            buffer_append_byte(out, '/');
            buffer_append(out, part);
        }
    }
    if (out->size == start)
        buffer_append_byte(out, '/');
}

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/')
        return string_copy(name);
    return string_format("%s%s%s", folder, span_ends_with(span_of(folder), "/") ? "" : "/", name);
}

char *path_expand(const char *folder, const char *name)
{
    if (name[0] == '~' && (name[1] == '/' || name[1] == '\0'))
        return string_format("%s%s", path_home(), name + 1);
    return path_join(folder, name);
}

char *path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return string_copy(".");
    return span_copy((struct span){ path, slash == path ? 1 : (size_t)(slash - path) });
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return disk_stat(path, &status) && S_ISDIR(status.st_mode);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return disk_stat(path, &status) && S_ISREG(status.st_mode);
}

bool path_has_entry(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat status;
    return disk_lstat(path, &status);
}

const char *path_home(void)
{
    const char *home = getenv("HOME");
    if (home && home[0] == '/')
        return home;
    const struct account *account = account_own();
    return account ? account->home : "/nonexistent";
}

char *path_xdg(const char *variable, const char *fallback)
{
    const char *base = getenv(variable);
    if (base && base[0] == '/')
        return path_join(base, "bellglass");
    return string_format("%s/%s/bellglass", path_home(), fallback);
}

static char *own_folder(struct error *err)
{
    AUTO_FREE char *self = disk_real_path("/proc/self/exe");
    if (self)
        return path_parent(self);
    error_store_errno(err, "cannot find this program through /proc/self/exe");
    error_store_recovery(err, "If bellglass was upgraded meanwhile, start it again.");
    return NULL;
}

/* The folder's name tells the layout, so no other folder's neighbours are ever trusted. */
static char *installed_file(const char *folder, const char *place, const char *name)
{
    static const char *const homes[] = { "/bin", "/libexec/bellglass" };

    for (size_t i = 0; i < COUNT(homes); i++) {
        if (!span_ends_with(span_of(folder), homes[i]))
            continue;
        int prefix = (int)(strlen(folder) - strlen(homes[i]));
        AUTO_FREE char *path = string_format("%.*s/%s/%s", prefix, folder, place, name);
        return disk_allows(path, X_OK) ? take_string(&path) : NULL;
    }
    return NULL;
}

char *path_program(const char *name, struct error *err)
{
    AUTO_FREE char *folder = own_folder(err);
    if (!folder)
        return NULL;
    AUTO_FREE char *beside = path_join(folder, name);
    if (disk_allows(beside, X_OK))
        return take_string(&beside);

    const char *place = strcmp(name, "bellglass") == 0 ? "bin" : "libexec/bellglass";
    char *installed = installed_file(folder, place, name);
    if (installed)
        return installed;
    error_store(err, ERROR_HOST, "%s is missing from %s, and from its prefix's %s", name, folder,
                place);
    error_store_recovery(err,
                         "Install bellglass again, with its package or `make install`. A copy "
                         "from build/ needs all three programs in one folder.");
    return NULL;
}

char *path_installed_script(const char *name)
{
    struct error ignored;
    AUTO_FREE char *folder = own_folder(&ignored);
    return folder ? installed_file(folder, "share/bellglass", name) : NULL;
}

static char *resolve_head(const char *path)
{
    AUTO_FREE char *head = string_copy(path);
    AUTO_FREE char *real = NULL;
    while (!(real = disk_real_path(head)) && strlen(head) > 1)
        string_replace(&head, path_parent(head));

    AUTO_FREE char *whole = string_format("%s/%s", real ? real : "", path + strlen(head));
    struct buffer tidy = { 0 };
    path_tidy(span_of(whole), &tidy);
    buffer_append_byte(&tidy, '\0');
    return tidy.data;
}

/* Twice, because a `..` in the missing part can lead back to a link that exists. */
char *path_resolve_existing(const char *path)
{
    AUTO_FREE char *tidy = resolve_head(path);
    return strstr(path, "..") ? resolve_head(tidy) : take_string(&tidy);
}
