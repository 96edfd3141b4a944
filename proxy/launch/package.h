#pragma once
#include "common/json/writer.h"
#include "common/path.h"
#include "common/policy/policy.h"
struct package {
    int x;
};
static inline void package_free(struct package *p)
{
    (void)p;
}
static inline char *package_cache_folder(void)
{
    return path_xdg("XDG_CACHE_HOME", ".cache");
}
static inline void package_write(const struct package *p, struct json_writer *j, const char *k)
{
    (void)p, (void)j, (void)k;
}
