#include "proxy/launch/layout.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/search.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

/* A link could lead anywhere, so only what really lies at the path is granted. */
static bool grant_real(struct plan *plan, const char *path, const char *why)
{
    AUTO_FREE char *real = disk_real_path(path);
    bool is_real = real && strcmp(real, path) == 0;
    if (is_real)
        plan_infer(plan, real, why, false);
    return is_real;
}

static bool grant_part(struct plan *plan, const char *prefix, const char *part, const char *why)
{
    AUTO_FREE char *path = path_join(prefix, part);
    return grant_real(plan, path, why);
}

/* PREFIX, for PREFIX/bin/NAME. */
static char *prefix_of(const char *program)
{
    AUTO_FREE char *folder = path_parent(program);
    AUTO_FREE char *real = disk_real_path(folder);
    return real && strcmp(path_name(real), "bin") == 0 ? path_parent(real) : NULL;
}

char *layout_venv_of(const char *program)
{
    AUTO_FREE char *prefix = prefix_of(program);
    return prefix && path_has_entry(prefix, "pyvenv.cfg") ? take_string(&prefix) : NULL;
}

/* Only the folders that hold code: people make a venv of a whole project, secrets and all. */
static void grant_prefix(struct plan *plan, const char *prefix, const char *why)
{
    static const char *const parts[] = { "bin",   "lib", "lib64",     "libexec",
                                         "share", "ssl", "pyvenv.cfg" };

    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *path = path_join(prefix, parts[i]);
        if (!grant_real(plan, path, why) && path_has_entry(prefix, parts[i]))
            list_unite(&plan->links, path);
    }
}

static bool grant_python(struct plan *plan, const char *prefix, const char *file)
{
    AUTO(list_free) struct list landmarks = { 0 };
    search_below(prefix, "lib/python3*/os.py", &landmarks);
    if (landmarks.count > 0 && !plan_is_too_broad(plan, prefix)) {
        grant_prefix(plan, prefix, "a Python installation");
        return true;
    }
    if (landmarks.count == 0 || !span_starts_with(span_of(path_name(file)), "python"))
        return false;
    AUTO(list_free) struct list parts = { 0 };
    list_add(&parts, file);
    search_below(prefix, "lib/python3*", &parts);
    search_below(prefix, "lib/libpython3*", &parts);
    for (size_t i = 0; i < parts.count; i++)
        grant_real(plan, parts.items[i], "a Python installation");
    return true;
}

static bool grant_runtime(struct plan *plan, const char *file)
{
    AUTO_FREE char *prefix = prefix_of(file);
    if (!prefix)
        return false;
    bool is_own = !plan_is_too_broad(plan, prefix);
    bool is_venv = path_has_entry(prefix, "pyvenv.cfg");
    if (is_own && (is_venv || path_has_entry(prefix, "conda-meta"))) {
        grant_prefix(plan, prefix, is_venv ? "a Python venv" : "a conda environment");
        return true;
    }
    if (strcmp(path_name(file), "node") != 0 || !path_has_entry(prefix, "lib/node_modules"))
        return grant_python(plan, prefix, file);
    grant_part(plan, prefix, is_own ? "bin" : "bin/node", "a Node installation");
    if (is_own)
        grant_part(plan, prefix, "lib/node_modules", "a Node installation");
    return true;
}

static bool grant_outermost_modules(struct plan *plan, const char *file)
{
    const char *found = strstr(file, "/node_modules/");
    if (!found)
        return false;
    AUTO_FREE char *tree =
        span_copy((struct span){ file, (size_t)(strchr(found + 1, '/') - file) });
    plan_infer(plan, tree, "the node_modules that the server resolves from", false);
    return true;
}

bool layout_grant_installed(struct plan *plan, const char *file)
{
    return grant_outermost_modules(plan, file) || grant_runtime(plan, file);
}

static bool is_package(const char *folder)
{
    static const char *const markers[] = { "package.json",     "pyproject.toml", "setup.py",
                                           "requirements.txt", "deno.json",      "Gemfile" };

    for (size_t i = 0; i < COUNT(markers); i++)
        if (path_has_entry(folder, markers[i]))
            return true;
    return false;
}

char *layout_package_of(const struct plan *plan, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    for (; !plan_is_too_broad(plan, folder); string_replace(&folder, path_parent(folder)))
        if (is_package(folder))
            return take_string(&folder);
    return NULL;
}

void layout_grant_package(struct plan *plan, const char *script)
{
    AUTO_FREE char *folder = layout_package_of(plan, script);
    if (folder && !plan_source_of(plan, script))
        plan_infer(plan, folder, "the script's own package", true);
    plan_infer(plan, script, "the script", false);
}

void layout_grant_node_modules(struct plan *plan, const char *file)
{
    AUTO_FREE char *folder = string_copy(file);
    while (strcmp(folder, "/") != 0) {
        string_replace(&folder, path_parent(folder));
        AUTO_FREE char *path = path_join(folder, "node_modules");
        AUTO(trail_free) struct trail trail = trail_follow(path);
        if (!trail.real || strcmp(path_name(trail.real), "node_modules") != 0
            || !path_is_folder(trail.real))
            continue;
        plan_infer(plan, trail.real, "the node_modules that the server resolves from", false);
        for (size_t i = 0; i < trail.links.count; i++)
            list_unite(&plan->links, trail.links.items[i]);
    }
}

void layout_grant_user_site(struct plan *plan)
{
    AUTO(list_free) struct list sites = { 0 };
    search_below(plan->home, ".local/lib/python3*/site-packages", &sites);
    for (size_t i = 0; i < sites.count; i++)
        grant_real(plan, sites.items[i], "Python's user site");
    if (sites.count > 0)
        list_take(&plan->launch.environment, string_format("PYTHONUSERBASE=%s/.local", plan->home));
}
