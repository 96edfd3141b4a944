/* The account that runs this process. */
#pragma once

struct account {
    char *name;
    char *home;
};

/*
 * NULL if the effective user has none. It is looked up once, because that may load modules or ask
 * a directory server. Any thread may call it.
 */
const struct account *account_own(void);
