#include "supervisor/landlock.h"

#include "common/sandbox/event.h"
#include "supervisor/root/mounts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* From the kernel's interface, which is newer than the headers of some distributions. */
#define CREATE_RULESET_VERSION 1U
#define RULE_PATH_BENEATH 1

#define RIGHT(bit) (UINT64_C(1) << (bit))
#define EXECUTE RIGHT(0)
#define WRITE_FILE RIGHT(1)
#define READ_FILE RIGHT(2)
#define READ_FOLDER RIGHT(3)
#define MAKE_DEVICES (RIGHT(6) | RIGHT(11))
#define UP_TO_REFER (RIGHT(14) - 1)
#define TRUNCATE RIGHT(14)
#define RESOLVE_UNIX RIGHT(16)
#define SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS UINT64_C(3)

/* The first ABI forbids every rename across folders, which would break ordinary servers. */
enum {
    ABI_REFER = 2,
    ABI_TRUNCATE = 3,
    ABI_SCOPES = 6,
    ABI_RESOLVE_UNIX = 9
};

struct ruleset {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
};

struct rule {
    uint64_t rights;
    int32_t fd;
} __attribute__((packed));

static long kernel_abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, CREATE_RULESET_VERSION);
}

int64_t landlock_protections(void)
{
    long abi = kernel_abi();
    return (abi >= ABI_REFER ? PROTECTION_LANDLOCK : 0)
        | (abi >= ABI_RESOLVE_UNIX ? PROTECTION_SOCKET_FENCE : 0);
}

/* No rule gives RESOLVE_UNIX, so the server reaches only the sockets that it made itself. */
static uint64_t rights_of(enum mount_kind kind)
{
    switch (kind) {
    case MOUNT_SYSTEM:
    case MOUNT_READ:
    case MOUNT_FILE:
    case MOUNT_PROC:
        return EXECUTE | READ_FILE;
    case MOUNT_DEVICE:
    case MOUNT_TERMINALS:
        return READ_FILE | WRITE_FILE | TRUNCATE;
    case MOUNT_WRITE:
    case MOUNT_WORKSPACE:
    case MOUNT_SCRATCH:
        return (UP_TO_REFER | TRUNCATE) & ~MAKE_DEVICES;
    default:
        return 0;
    }
}

static bool add_rule(int ruleset, const char *path, uint64_t rights)
{
    AUTO_CLOSE int fd = mounts_reach(AT_FDCWD, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        rights &= EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE;
    struct rule rule = { rights, fd };
    return syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_apply(const struct launch *launch, struct error *err)
{
    long abi = kernel_abi();
    if (abi < ABI_REFER)
        return true;
    struct ruleset handled = {
        .files = UP_TO_REFER | (abi >= ABI_TRUNCATE ? TRUNCATE : 0)
            | (abi >= ABI_RESOLVE_UNIX ? RESOLVE_UNIX : 0),
        .scopes = abi >= ABI_SCOPES ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0,
    };
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    if (ruleset < 0 || !add_rule(ruleset, "/", READ_FOLDER))
        return error_errno(err, "cannot make a Landlock ruleset");

    for (size_t i = 0; i < launch->mount_count; i++) {
        uint64_t rights = rights_of(launch->mounts[i].kind) & handled.files;
        if (rights && !add_rule(ruleset, launch->mounts[i].path, rights))
            return error_errno(err, "cannot add %s to the Landlock ruleset",
                               launch->mounts[i].path);
    }
    return syscall(SYS_landlock_restrict_self, ruleset, 0) == 0
        || error_errno(err, "cannot apply Landlock");
}
