/* A library for LD_PRELOAD, which lets tests/fixtures/saboteur.c fail any allocation. */
#include "tests/fixtures/saboteur.h"

#include <dlfcn.h>
#include <spawn.h>
#include <string.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t nmemb, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *ptr, size_t size) __asm__("__libc_realloc");

static bool is_granted(void)
{
    return syscall(SYS_gettid, SABOTEUR_ALLOCATION) >= 0;
}

void *malloc(size_t size)
{
    return is_granted() ? real_malloc(size) : NULL;
}

void *calloc(size_t nmemb, size_t size)
{
    return is_granted() ? real_calloc(nmemb, size) : NULL;
}

void *realloc(void *ptr, size_t size)
{
    return is_granted() ? real_realloc(ptr, size) : NULL;
}

/* The supervisor is started with an empty environment, and would go without this library. */
int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    char *preload[] = { NULL, NULL };
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            preload[0] = *entry;
    __typeof__(posix_spawn) *real = (__typeof__(real))dlsym(RTLD_NEXT, "posix_spawn");
    return real(pid, path, actions, attrp, argv, envp[0] ? envp : preload);
}
