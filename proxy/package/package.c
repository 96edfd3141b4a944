#include "proxy/package/cache.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>

static const struct runner {
    const char *words[3];
    const struct manager *manager;
    bool takes_dashes; /* A `--` after the package is the runner's, and not the program's. */
} runners[] = {
    { { "npx" }, &npm_manager, false },
    { { "npm", "exec" }, &npm_manager, true },
    { { "uvx" }, &uv_manager, false },
    { { "uv", "tool", "run" }, &uv_manager, false },
};

/* The words that follow the runner's own, or NULL if the command is another. */
static char *const *match_runner(const struct runner *runner, const struct policy *policy)
{
    char *const *words = policy->target_args.items;
    if (!words || strcmp(path_name(policy->target), runner->words[0]) != 0)
        return NULL;
    for (size_t i = 1; i < COUNT(runner->words) && runner->words[i]; i++)
        if (!*words || strcmp(*words++, runner->words[i]) != 0)
            return NULL;
    return words;
}

PRINTF_LIKE(1) static void announce(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char text[KIB];
    vsnprintf(text, sizeof(text), format, values);
    va_end(values);
    AUTO(buffer_free) struct buffer line = { 0 };
    buffer_append_string(&line, "bellglass: ");
    text_append_safe(&line, span_of(text));
    buffer_append_byte(&line, '\n');
    io_write_all(STDERR_FILENO, line.data, line.size);
}

static bool locate_program(struct package *package, const struct manager *manager,
                           const struct order *order, struct error *err)
{
    const char *name = order->command ? order->command : package->program;
    AUTO_FREE char *folder = path_join(package->folder, manager->programs);
    AUTO_FREE char *program = name && !strchr(name, '/') ? path_join(folder, name) : NULL;
    if (program && path_is_file(program)) {
        string_replace(&package->program, take_string(&program));
        return true;
    }
    error_store(err, ERROR_NOT_FOUND, "%s %s has no program %s", package->name, package->version,
                name ? name : "with its own name");
    return error_advise(err,
                        "Name one of those in %s, with `npx -p PKG NAME` or "
                        "`uvx --from PKG NAME`.",
                        folder);
}

static bool install(struct package *package, const struct manager *manager, struct fetch fetch,
                    struct error *err)
{
    announce("fetching %s in a sandbox that reaches only its registry",
             fetch.order->specs.items[0]);
    bool installed = manager->install(&fetch, package, err);
    list_free(&fetch.flags);
    if (installed && !package->version)
        return error_set(err, ERROR_HOST, "%s did not say which version it installed",
                         manager->name);
    return installed;
}

static bool fetch_package(struct package *package, const struct manager *manager,
                          const struct cache_entry *entry, struct fetch fetch, struct error *err)
{
    if (fetch.policy->untrusted) {
        error_store(err, ERROR_USAGE, "%s would have to be fetched, and the policy is untrusted",
                    fetch.order->specs.items[0]);
        return error_advise(err, UNTRUSTED_REMEDY);
    }
    fetch.folder = package->folder = cache_new_folder(entry, err);
    if (!package->folder)
        return false;
    if (!install(package, manager, fetch, err) || !cache_store(entry, package, err)) {
        cache_discard(package->folder);
        return false;
    }
    cache_sweep(entry, package->folder);
    announce("fetched %s %s, and will keep to it until --refresh", package->name, package->version);
    return true;
}

static bool obtain(struct package *package, const struct manager *manager, struct fetch fetch,
                   bool refresh, struct error *err)
{
    AUTO(cache_close) struct cache_entry entry;
    if (!cache_open(&entry, manager, fetch.order, err))
        return false;
    struct error damage = { 0 };
    bool is_cached = !refresh && cache_load(&entry, package, &damage);
    if (damage.message[0]) {
        *err = damage;
        return false;
    }
    return (is_cached || fetch_package(package, manager, &entry, fetch, err))
        && cache_hold(package, err);
}

bool package_prepare(struct package *package, const struct policy *policy,
                     struct package_options options, struct error *err)
{
    const struct runner *runner = runners;
    char *const *words = NULL;
    while (runner < runners + COUNT(runners) && !(words = match_runner(runner, policy)))
        runner++;
    if (!words)
        return true;
    const struct manager *manager = runner->manager;
    AUTO_FREE char *cwd = disk_current_folder();
    AUTO(order_free) struct order order = { 0 };
    if (!policy->no_workspace)
        order.project = policy->workspace ? policy->workspace : cwd;
    if (!manager->read_order(words, &order, err))
        return false;

    if (manager->find_local && order.project)
        package->program = manager->find_local(&order);
    if (!package->program) {
        struct fetch fetch = { policy, &order, options, NULL, { 0 } };
        if (!obtain(package, manager, fetch, options.refresh, err)
            || !locate_program(package, manager, &order, err))
            return false;
        package->manager = manager->name;
    }
    words = order.arguments;
    if (runner->takes_dashes && *words && strcmp(*words, "--") == 0)
        words++;
    for (; *words; words++)
        list_add(&package->arguments, *words);
    return true;
}

void package_write(const struct package *package, struct json_writer *writer, const char *key)
{
    if (!package->manager)
        return;
    json_open_object(writer, key);
    json_put_string(writer, "manager", package->manager);
    json_put_string(writer, "name", package->name);
    json_put_string(writer, "version", package->version);
    json_put_string(writer, "integrity", package->integrity);
    json_close_object(writer);
}

void package_free(struct package *package)
{
    char *texts[] = { package->program, package->folder, package->name, package->version,
                      package->integrity };
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    list_free(&package->arguments);
    if (package->hold > 0)
        close_fd(&package->hold);
    *package = (struct package){ 0 };
}
