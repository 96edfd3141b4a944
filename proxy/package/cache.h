/*
 * One package's place in the cache. Each fetch fills a new folder there. A record beside it, which
 * no sandbox can reach, names the folder in use and what it holds.
 */
#pragma once

#include "proxy/package/manager.h"

struct cache_entry {
    char *path;
    int lock;
};

/* Waits for whoever is fetching the same order: some clients start a server twice at once. */
bool cache_open(struct cache_entry *entry, const struct manager *manager, const struct order *order,
                struct error *err);
void cache_close(struct cache_entry *entry);

/* False if nothing has been fetched. A record that cannot be read sets `err` too. */
bool cache_load(const struct cache_entry *entry, struct package *package, struct error *err);

/* A new, empty folder, for the caller to free. All others go but `in_use`, which may be NULL. */
char *cache_new_folder(const struct cache_entry *entry, const char *in_use, struct error *err);

bool cache_store(const struct cache_entry *entry, const struct package *package, struct error *err);
