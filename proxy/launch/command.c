/* Turns the policy's target into a program and its arguments, and finds the script among them. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/runtime.h"
#include "proxy/launch/search.h"
#include "proxy/launch/steps.h"
#include "proxy/package/package.h"

static bool is_among(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (strcmp(word, *words) == 0)
            return true;
    return false;
}

static char *find_named(const struct plan *plan, const char *name, struct error *err)
{
    char *found = search_program(name, plan->cwd);
    if (!found) {
        const char *path = getenv("PATH");
        error_store(err, ERROR_NOT_FOUND, "cannot find the command %s", name);
        error_store_recovery(err, "Give its full path, or add its folder to PATH, which is: %s",
                             path ? path : "(not set)");
    }
    return found;
}

/* A client's config takes the command word by word, but people paste a shell's line into it. */
static void advise_on_shell_syntax(const char *target, struct error *err)
{
    size_t name_size = strcspn(target, "=/ ");
    if (name_size > 0 && target[name_size] == '=')
        error_store_recovery(err, "No shell reads the command. Set a variable with --env.");
    else if (target[name_size] == ' ')
        error_store_recovery(err, "No shell reads the command. Give each word as an argument.");
}

static char *find_target(const struct plan *plan, const char *target, struct error *err)
{
    if (strstr(target, "://")) {
        error_store(err, ERROR_USAGE, "servers reached by URL are not supported yet");
        error_store_recovery(err, "Name a program that speaks MCP over stdio.");
        return NULL;
    }
    AUTO_FREE char *here = path_join(plan->cwd, target);
    AUTO_FREE char *there = path_join(plan->launch.folder, target);
    AUTO_FREE char *patched = plan_patched(plan, there);
    if (patched && (strchr(target, '/') || runtime_for_script(target)))
        return take_string(&there);
    if (!strchr(target, '/') && !(runtime_for_script(target) && path_is_file(here)))
        return find_named(plan, target, err);

    const char *path = !disk_has(here) && disk_has(there) ? there : here;
    char *found = disk_has(path) ? search_past_shim(path, plan->cwd) : NULL;
    if (!found) {
        error_store(err, ERROR_NOT_FOUND, "cannot find the command %s", path);
        error_store_recovery(err, "A relative path starts at %s.", plan->cwd);
    }
    return found;
}

/*
 * The sandbox has only the folders on the way to a real path, so `..` may lead nowhere there.
 * The last part stays, because a venv's python is told from the system's by its own name.
 */
static char *without_detours(const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *real = strstr(path, "/.") ? disk_real_path(folder) : NULL;
    bool has_dots = strstr(path, "/../") || strstr(path, "/./");
    return real && has_dots ? path_join(real, path_name(path)) : string_copy(path);
}

static bool choose_program(struct plan *plan, const char *target, const char *found,
                           struct error *err)
{
    struct launch *launch = &plan->launch;
    AUTO_FREE char *view = plan_view(plan, found);
    const char *runtime = runtime_to_start(view);
    if (path_is_folder(view)) {
        error_store(err, ERROR_NOT_RUNNABLE, "%s is a folder", found);
        return error_advise(err, "Name the program or script in it.");
    }
    if (!runtime && !search_is_executable(view)) {
        error_store(err, ERROR_NOT_RUNNABLE, "%s is not executable", found);
        return error_advise(err, "Run `chmod +x` on it, or name its interpreter first.");
    }
    AUTO_FREE char *program = runtime ? find_named(plan, runtime, err) : string_copy(found);
    if (!program || !runtime_grant_program(plan, program, err))
        return false;
    launch->program = without_detours(program);

    /* Python finds its own installation from this name. */
    const char *typed = runtime ? runtime : target;
    AUTO_FREE char *folder = path_parent(launch->program);
    if (!strchr(typed, '/'))
        list_unite(&plan->path_first, folder);
    list_add(&launch->arguments, strchr(typed, '/') ? launch->program : typed);
    if (runtime)
        list_add(&launch->arguments, found);
    return true;
}

/* The argument is left as written if the server will find it that way. */
static bool grant_argument(struct plan *plan, char **argument, struct error *err)
{
    AUTO_FREE char *there = path_join(plan->launch.folder, *argument);
    AUTO_FREE char *here = path_join(plan->cwd, *argument);
    bool is_there = plan_has_file(plan, there);
    if (!is_there && !path_is_file(here))
        return true;
    const char *script = is_there ? there : here;
    string_replace(&plan->target, path_resolve_existing(script));
    if (!runtime_grant_script(plan, script, err))
        return false;
    if (!is_there || strstr(script, "/../"))
        string_replace(argument, without_detours(script));
    return true;
}

static bool grant_scripts(struct plan *plan, struct error *err)
{
    static const char *const no_script[] = { "-c", "-e", "-p", "-m", "--eval", "--print", NULL };
    static const char *const preloads[] = { "-r", "--require", "--import", "--loader", NULL };
    static const char *const with_value[] = { "-W", "-X", "--env-file", "-cp", NULL };

    for (char **word = plan->launch.arguments.items + 1; *word; word++) {
        if (is_among(*word, no_script))
            return true;
        if (word[1] && is_among(*word, preloads)) {
            if (!grant_argument(plan, ++word, err))
                return false;
        } else if (word[1] && is_among(*word, with_value)) {
            word++;
        } else if (**word != '-' && strcmp(*word, "run") != 0) {
            return grant_argument(plan, word, err);
        }
    }
    return true;
}

/* Where a wider grant shows the cache, the rest of it is hidden and all of it is read-only. */
static void grant_fetched(struct plan *plan, const char *folder)
{
    AUTO_FREE char *cache = package_cache_folder();
    if (plan_source_of(plan, cache)) {
        launch_add_mount(&plan->launch, MOUNT_FREEZE, cache, "");
        launch_add_mount(&plan->launch, MOUNT_READ, folder, folder);
    }
    plan_infer(plan, folder, "the fetched package", false);
}

/* A package's programs find each other on PATH, as they do under npx and uvx. */
static void grant_package(struct plan *plan, const struct package *package)
{
    list_take(&plan->path_first, path_parent(package->program));
    if (package->folder)
        grant_fetched(plan, package->folder);
}

bool plan_command(struct plan *plan, struct error *err)
{
    const struct package *package = plan->package && plan->package->program ? plan->package : NULL;
    const char *target = package ? package->program : plan->policy->target;
    const struct list *arguments = package ? &package->arguments : &plan->policy->target_args;
    if (package)
        grant_package(plan, package);
    AUTO_FREE char *found = find_target(plan, target, err);
    if (!found && err->kind == ERROR_NOT_FOUND)
        advise_on_shell_syntax(target, err);
    if (!found || !choose_program(plan, target, found, err))
        return false;
    for (size_t i = 0; i < arguments->count; i++)
        list_add(&plan->launch.arguments, arguments->items[i]);
    plan->target = path_resolve_existing(plan->launch.program);

    const char *name = path_name(plan->launch.program);
    if (strcmp(name, "uv") == 0)
        runtime_grant_pythons(plan);
    return !runtime_is_interpreter(name) || grant_scripts(plan, err);
}
