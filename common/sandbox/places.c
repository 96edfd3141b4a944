#include "common/sandbox/places.h"

#include "common/account.h"
#include "common/path.h"

bool place_is_too_broad(const char *home, const char *path)
{
    static const char *const shared[] = { "/.local",  "/.local/share", "/.local/lib", "/.local/bin",
                                          "/.config", "/.cache",       "/.ssh",       "/bin" };

    const struct account *account = account_own();
    AUTO_FREE char *parent = path_parent(path);
    if (path_within(span_of(home), path) || strcmp(parent, "/home") == 0
        || (account && path_within(span_of(account->home), path)))
        return true;
    struct span in_home = span_skip(span_of(path), strlen(home));
    for (size_t i = 0; path_within(span_of(path), home) && i < COUNT(shared); i++)
        if (span_is(in_home, shared[i]))
            return true;

    static const char *const tops[] = { "/home", "/root", "/tmp", "/var/tmp", "/var", "/opt",
                                        "/srv",  "/mnt",  "/etc", "/media",   "/run", "/usr" };
    for (size_t i = 0; i < COUNT(tops); i++)
        if (strcmp(path, tops[i]) == 0)
            return true;
    return false;
}

static bool within_any(const char *path, const char *const *folders)
{
    for (; *folders; folders++)
        if (path_within(span_of(path), *folders))
            return true;
    return false;
}

const char *place_objection(const char *home, const char *folder)
{
    static const char *const system[] = { "/etc", "/usr",  "/var",    "/run",  "/boot", "/proc",
                                          "/sys", "/dev",  "/bin",    "/sbin", "/lib",  "/lib64",
                                          "/nix", "/snap", PLACE_OWN, NULL };
    static const char *const for_work[] = { "/usr/src", "/usr/local/src", "/var/tmp",
                                            "/var/www", "/run/media",     NULL };

    if (path_within(span_of(home), folder))
        return "is or holds your home";
    bool in_home = strlen(home) > 1 && path_within(span_of(folder), home);
    if (in_home && span_starts_with(span_skip(span_of(folder), strlen(home)), "/."))
        return "lies in a dot-folder of your home";
    if (place_is_too_broad(home, folder)
        || (!in_home && within_any(folder, system) && !within_any(folder, for_work)))
        return "is a system or shared folder";
    return NULL;
}
