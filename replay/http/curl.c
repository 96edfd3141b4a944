#include "replay/http/curl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* Debian builds one library for each TLS provider. */
static const char *const files[] = { "libcurl.so.4", "libcurl-gnutls.so.4" };

static struct curl_library library;
static char problem[512];

static void *find(void *handle, const char *name)
{
    void *function = dlsym(handle, name);
    if (!function)
        (void)snprintf(problem, sizeof(problem), "it lacks %s", name);
    return function;
}

static void load(void)
{
    void *handle = NULL;
    for (size_t i = 0; !handle && i < COUNT(files); i++)
        handle = dlopen(files[i], RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        (void)snprintf(problem, sizeof(problem), "%s", dlerror());
        return;
    }
#define CURL_FIND(name) library.name = find(handle, "curl_" #name);
    CURL_FUNCTIONS(CURL_FIND)
#undef CURL_FIND
    if (!problem[0] && library.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        (void)snprintf(problem, sizeof(problem), "it failed to start");
}

const struct curl_library *curl_library_load(struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!problem[0])
        return &library;
    error_store(err, ERROR_HOST, "cannot load libcurl: %s", problem);
    error_store_recovery(err, "Install libcurl 7.66 or later (libcurl4 in Debian and Ubuntu).");
    return NULL;
}
