#include "common/account.h"

#include "common/memory.h"

#include <pthread.h>
#include <pwd.h>

static struct account own;

static void look_up(void)
{
    const struct passwd *entry = getpwuid(geteuid());
    if (entry)
        own = (struct account){ string_copy(entry->pw_name), string_copy(entry->pw_dir) };
}

const struct account *account_own(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up);
    return own.name ? &own : NULL;
}
