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

/* A new, empty folder, for the caller to free. */
char *cache_new_folder(const struct cache_entry *entry, struct error *err);

/* Keeps the package's folder from removal until package_free, whatever others refresh. */
bool cache_hold(struct package *package, struct error *err);

/* Remove one folder, or all but one. A folder that is held stays. */
void cache_discard(const char *folder);
void cache_sweep(const struct cache_entry *entry, const char *kept);

bool cache_store(const struct cache_entry *entry, const struct package *package, struct error *err);
