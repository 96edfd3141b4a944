/* What every sandbox has: the system's programs, and as little else as runtimes need. */
#include "common/account.h"
#include "common/address.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <glob.h>

/* Each is shown if the host has it, and anyone may read it. A link stays a link. */
static const char *const system_paths[] = {
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    /* Finding programs and libraries. */
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/os-release",
    /* Certificates, but not the keys beside them. */
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/ca-certificates/extracted",
    "/etc/pki/ca-trust/extracted",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/openssl.cnf",
    "/etc/crypto-policies",
    /* Tables. */
    "/etc/localtime",
    "/etc/timezone",
    "/etc/services",
    "/etc/protocols",
    "/etc/mime.types",
    "/etc/fonts",
    "/var/cache/fontconfig",
    "/sys/devices/system/cpu",
    /* Settings that distributions keep apart from a runtime's other files. */
    "/etc/python3*",
    "/etc/java*",
    "/etc/chromium.d",
};

static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
                                       "/dev/urandom" };

static const struct {
    enum mount_kind kind;
    const char *path;
    const char *source;
} made[] = {
    { MOUNT_SCRATCH, "/tmp", "" },
    { MOUNT_SCRATCH, "/var/tmp", "" },
    { MOUNT_SCRATCH, "/dev/shm", "" },
    { MOUNT_SCRATCH, SANDBOX_HOME, "" },
    { MOUNT_TERMINALS, "/dev/pts", "" },
    { MOUNT_LINK, "/dev/ptmx", "pts/ptmx" },
    { MOUNT_LINK, "/dev/fd", "/proc/self/fd" },
    { MOUNT_LINK, "/dev/stdin", "/proc/self/fd/0" },
    { MOUNT_LINK, "/dev/stdout", "/proc/self/fd/1" },
    { MOUNT_LINK, "/dev/stderr", "/proc/self/fd/2" },
    { MOUNT_PROC, "/proc", "" },
    /* These tell of the host: its boot options, its users' keys, the timing of its keyboard. */
    { MOUNT_MASK, "/proc/cmdline", "" },
    { MOUNT_MASK, "/proc/keys", "" },
    { MOUNT_MASK, "/proc/interrupts", "" },
    { MOUNT_MASK, "/proc/kallsyms", "" },
    { MOUNT_FILE, "/etc/hosts", "127.0.0.1 localhost " LAUNCH_HOSTNAME "\n::1 localhost\n" },
    { MOUNT_FILE, "/etc/resolv.conf", "nameserver " ADDRESS_RESOLVER "\n" },
    { MOUNT_FILE, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n" },
};

static void add_system_path(struct plan *plan, const char *path)
{
    AUTO(trail_free) struct trail trail = trail_follow(path);
    if (!trail.real)
        return;
    for (size_t i = 0; i < trail.links.count; i++)
        list_unite(&plan->links, trail.links.items[i]);
    if (!plan_source_of(plan, trail.real))
        launch_add_mount(&plan->launch, MOUNT_SYSTEM, trail.real, trail.real);
}

static void add_system_pattern(struct plan *plan, const char *pattern)
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_system_path(plan, found.gl_pathv[i]);
    globfree(&found);
}

/* The server learns of no account but its own. */
static void add_accounts(struct plan *plan)
{
    const struct account *account = account_own();
    const char *name = account ? account->name : "user";
    AUTO_FREE char *users = string_format("%s:x:%u:%u::" SANDBOX_HOME ":/bin/sh\n"
                                          "nobody:x:65534:65534::/:/bin/false\n",
                                          name, geteuid(), getegid());
    AUTO_FREE char *groups = string_format("%s:x:%u:\nnogroup:x:65534:\n", name, getegid());
    launch_add_mount(&plan->launch, MOUNT_FILE, "/etc/passwd", users);
    launch_add_mount(&plan->launch, MOUNT_FILE, "/etc/group", groups);
}

void plan_system(struct plan *plan)
{
    for (size_t i = 0; i < COUNT(system_paths); i++)
        add_system_pattern(plan, system_paths[i]);
    for (size_t i = 0; i < COUNT(devices); i++)
        launch_add_mount(&plan->launch, MOUNT_DEVICE, devices[i], devices[i]);
    for (size_t i = 0; i < COUNT(made); i++)
        launch_add_mount(&plan->launch, made[i].kind, made[i].path, made[i].source);
    add_accounts(plan);
}
