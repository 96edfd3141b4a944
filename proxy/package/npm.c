/* npx and npm exec. */
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "proxy/package/manager.h"

#define DEFAULT_REGISTRY "https://registry.npmjs.org/"
#define NO_REGISTRY "https://registry-needs-a-login.invalid/"

/* @scope/name, of @scope/name@1.2.3. */
static struct span name_in(const char *spec)
{
    return (struct span){ spec, 1 + strcspn(spec + 1, "@") };
}

static bool is_from_registry(const char *spec)
{
    const char *slash = strchr(spec, '/');
    return *spec && !strchr(".-~", *spec) && !strpbrk(spec, ":\\")
        && (*spec == '@' ? slash && !strchr(slash + 1, '/') : !slash);
}

static char *user_file(void)
{
    const char *chosen = fetch_variable(
        (const char *const[]){ "npm_config_userconfig", "NPM_CONFIG_USERCONFIG", NULL });
    return path_join(path_home(), chosen ? chosen : ".npmrc");
}

static char *user_setting(const char *key)
{
    AUTO_FREE char *file = user_file();
    return fetch_setting(file, key);
}

static char *scope_registry(const char *file, const char *spec)
{
    AUTO_FREE char *key = string_format("%.*s:registry", (int)strcspn(spec, "/"), spec);
    return *spec == '@' ? fetch_setting(file, key) : NULL;
}

static void settle_registry(struct order *order)
{
    const char *set =
        fetch_variable((const char *const[]){ "npm_config_registry", "NPM_CONFIG_REGISTRY", NULL });
    if (!order->registry)
        order->registry = set ? string_copy(set) : user_setting("registry");
    if (!order->registry)
        order->registry = string_copy(DEFAULT_REGISTRY);

    AUTO_FREE char *file = user_file();
    for (size_t i = 0; i < order->specs.count; i++) {
        const char *spec = order->specs.items[i];
        AUTO_FREE char *url = scope_registry(file, spec);
        if (url)
            list_take(&order->options,
                      string_format("--%.*s:registry=%s", (int)strcspn(spec, "/"), spec, url));
    }
}

static bool is_moot(const char *word)
{
    static const char *const moot[] = { "-y",
                                        "--yes",
                                        "--yes=true",
                                        "-q",
                                        "--quiet",
                                        "-s",
                                        "--silent",
                                        "--prefer-offline",
                                        "--prefer-online",
                                        "--no-install",
                                        "--no" };

    for (size_t i = 0; i < COUNT(moot); i++)
        if (strcmp(word, moot[i]) == 0)
            return true;
    return span_starts_with(span_of(word), "--loglevel=");
}

static bool read_order(char *const *words, struct order *order, struct error *err)
{
    for (const char *value; *words && **words == '-'; words++) {
        if ((value = order_option(&words, "--package", "-p")))
            list_add(&order->specs, value);
        else if ((value = order_option(&words, "--registry", NULL)))
            string_replace(&order->registry, string_copy(value));
        else if (strcmp(*words, "--ignore-scripts") == 0)
            list_add(&order->options, *words);
        else if (!is_moot(*words) && strcmp(*words, "--") != 0)
            return order_refuse("npx option", *words, err);
    }
    if (!*words)
        return error_set(err, ERROR_USAGE, "npx needs the name of a package");
    if (order->specs.count > 0)
        order->command = string_copy(*words);
    else
        list_add(&order->specs, *words);
    order->arguments = words + 1;
    for (size_t i = 0; i < order->specs.count; i++)
        if (!is_from_registry(order->specs.items[i]))
            return order_refuse("package", order->specs.items[i], err);
    settle_registry(order);
    return true;
}

/* A package's only program, or else the one with its name. */
static char *choose_program(const struct json *programs, struct span package)
{
    const char *slash = memrchr(package.data, '/', package.size);
    struct span name = span_skip(package, slash ? (size_t)(slash + 1 - package.data) : 0);
    if (json_is(programs, JSON_STRING) || json_member_named(programs, name))
        return span_copy(name);
    const struct json *first = json_is(programs, JSON_OBJECT) ? json_first(programs) : NULL;
    JSON_EACH (key, first ? programs : NULL)
        if (!json_same(json_value_of(key), json_value_of(first)))
            return NULL;
    return json_copy_text(first);
}

static char *find_installed(const char *spec, const char *workspace)
{
    AUTO_FREE char *manifest = string_format("%s/node_modules/%s/package.json", workspace, spec);
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    AUTO_FREE char *name = path_is_file(manifest) && config_load(&config, manifest, &defects)
        ? choose_program(json_member(config.root, "bin"), span_of(spec))
        : string_copy(spec);
    AUTO_FREE char *program = string_format("%s/node_modules/.bin/%s", workspace, name ? name : "");
    return name && !strchr(name, '/') && path_is_file(program) ? take_string(&program) : NULL;
}

/* Like npm, it takes the nearest folder with a package.json or node_modules for the project. */
static char *project_root(const char *start)
{
    AUTO_FREE char *folder = string_copy(start);
    for (; strcmp(folder, "/") != 0; string_replace(&folder, path_parent(folder)))
        if (path_has_entry(folder, "package.json") || path_has_entry(folder, "node_modules"))
            return take_string(&folder);
    return string_copy(start);
}

static char *find_local(const struct order *order)
{
    const char *spec = order->specs.items[0];
    AUTO_FREE char *root = project_root(order->project);
    return order->command || name_in(spec).size < strlen(spec) ? NULL : find_installed(spec, root);
}

static bool read_lock(const struct fetch *fetch, struct package *package, bool *has_scripts,
                      struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    if (!fetch_read(fetch, "package-lock.json", &text, err))
        return false;
    const struct json *packages = json_member(json_parse(&reader, buffer_span(&text)), "packages");
    JSON_EACH (key, json_is(packages, JSON_OBJECT) ? packages : NULL)
        *has_scripts |= json_is_true(json_member(json_value_of(key), "hasInstallScript"));

    package->name = span_copy(name_in(fetch->order->specs.items[0]));
    AUTO_FREE char *place = string_format("node_modules/%s", package->name);
    const struct json *entry = json_member(packages, place);
    package->version = json_copy_text(json_member(entry, "version"));
    package->integrity = json_copy_text(json_member(entry, "integrity"));
    package->program = choose_program(json_member(entry, "bin"), span_of(package->name));
    return true;
}

/*
 * A project may be a stranger's, so its .npmrc chooses no host. But to pass over it in silence
 * would fetch whatever someone has published elsewhere under a private name.
 */
static bool check_project_scope(const struct order *order, const char *spec, struct error *err)
{
    AUTO_FREE char *root = project_root(order->project);
    AUTO_FREE char *file = path_join(root, ".npmrc");
    AUTO_FREE char *own_file = user_file();
    AUTO_FREE char *wanted = scope_registry(file, spec);
    AUTO_FREE char *own = scope_registry(own_file, spec);
    if (!wanted || strcmp(wanted, own ? own : order->registry) == 0)
        return true;
    error_store(err, ERROR_USAGE, "%s names a registry for %s, but your own settings do not", file,
                spec);
    return error_advise(err, "If you trust it, copy that line to %s.", own_file);
}

/* Every scope keeps its registry, since a dependency may lie in any. */
static bool lend_scopes(struct fetch *fetch, struct error *err)
{
    AUTO_FREE char *file = user_file();
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer scopes = { 0 };
    fetch_read_settings(file, &text);
    for (struct span key, value, rest = buffer_span(&text);
         fetch_next_setting(&rest, &key, &value);) {
        if (!span_matches(key, "@*:registry"))
            continue;
        AUTO_FREE char *url = span_copy(value);
        struct error unusable;
        buffer_format(&scopes, "%.*s=%s\n", (int)key.size, key.data,
                      fetch_allow_url(fetch, url, &unusable) ? url : NO_REGISTRY);
    }
    return fetch_write(fetch, ".npmrc", buffer_span(&scopes), err);
}

static bool prepare(struct fetch *fetch, struct error *err)
{
    const struct order *order = fetch->order;
    AUTO_FREE char *file = user_file();
    for (size_t i = 0; i < order->specs.count; i++) {
        const char *spec = order->specs.items[i];
        AUTO_FREE char *url = scope_registry(file, spec);
        if ((url && !fetch_allow_url(fetch, url, err))
            || (order->project && !check_project_scope(order, spec, err)))
            return false;
    }
    AUTO_FREE char *authorities = user_setting("cafile");
    AUTO_FREE char *registry = string_format("npm_config_registry=%s", order->registry);
    fetch_lend_certificates(fetch, "NODE_EXTRA_CA_CERTS", getenv("NODE_EXTRA_CA_CERTS"));
    fetch_lend_certificates(fetch, "npm_config_cafile", authorities);
    fetch_set(fetch, registry);
    fetch_set(fetch, "npm_config_cache=/tmp/npm");
    fetch_set(fetch, "npm_config_update_notifier=false");
    fetch_set(fetch, "npm_config_fetch_retries=1");
    fetch_set(fetch, "npm_config_fetch_retry_mintimeout=500");
    return fetch_allow_url(fetch, order->registry, err) && lend_scopes(fetch, err)
        && fetch_write(fetch, "package.json", span_of("{}\n"), err);
}

/* The lock is read before any of the package's code has run, so that it cannot name itself. */
static bool install(struct fetch *fetch, struct package *package, struct error *err)
{
    const struct order *order = fetch->order;
    AUTO_FREE char *npm = fetch_tool(fetch, "npm");
    const char *const unpack[] = {
        npm,          "install",   "--prefix", (SANDBOX_HOME), "--ignore-scripts",
        "--no-audit", "--no-fund", NULL
    };
    const char *const build[] = { npm, "rebuild", "--prefix", (SANDBOX_HOME), NULL };
    AUTO(list_free) struct list wanted = { 0 };
    for (size_t i = 0; i < order->options.count; i++)
        list_add(&wanted, order->options.items[i]);
    for (size_t i = 0; i < order->specs.count; i++)
        list_add(&wanted, order->specs.items[i]);

    bool has_scripts = false;
    return prepare(fetch, err) && fetch_step(fetch, unpack, &wanted, err)
        && read_lock(fetch, package, &has_scripts, err)
        && (!has_scripts || fetch_step(fetch, build, &order->options, err));
}

const struct manager npm_manager = { "npm", "node_modules/.bin", read_order, find_local, install };
