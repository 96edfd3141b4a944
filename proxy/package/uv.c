/* uvx and uv tool run. */
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "proxy/package/manager.h"

#include <ctype.h>

#define DEFAULT_INDEX "https://pypi.org/simple"
#define DEFAULT_FILES "https://files.pythonhosted.org/"
#define VENV SANDBOX_HOME "/venv"

static struct span name_in(const char *spec)
{
    size_t size = 0;
    while (isalnum((unsigned char)spec[size]) || (spec[size] && strchr("._-", spec[size])))
        size++;
    return (struct span){ spec, size };
}

/* name@1.2 is uvx's way to write name==1.2. */
static bool add_spec(struct list *specs, const char *spec, struct error *err)
{
    if (!isalnum((unsigned char)*spec) || strpbrk(spec, "/:\\\r\n"))
        return order_refuse("package", spec, err);
    size_t size = strcspn(spec, "@");
    if (!spec[size] || strcmp(spec + size, "@latest") == 0)
        list_take(specs, span_copy((struct span){ spec, size }));
    else
        list_take(specs, string_format("%.*s==%s", (int)size, spec, spec + size + 1));
    return true;
}

/* The first [[index]] that serves every package, which is the one that uv asks first. */
static char *index_in(const char *file)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    fetch_read_settings(file, &text);
    buffer_append_string(&text, "\n[end]");
    struct span heading = span_of(""), url = heading, plain = heading;
    bool is_explicit = false;
    for (struct span key, value, rest = buffer_span(&text);
         fetch_next_setting(&rest, &key, &value);) {
        if (span_starts_with(key, "[")) {
            if (span_starts_with(heading, "[[index]]") && url.size > 0 && !is_explicit)
                return span_copy(url);
            heading = key;
            url.size = 0;
            is_explicit = false;
        } else if (span_is(key, "url")) {
            url = value;
        } else if (span_is(key, "explicit")) {
            is_explicit = span_starts_with(value, "true");
        } else if (span_is(key, "index-url") && heading.size == 0) {
            plain = value;
        }
    }
    return plain.size > 0 ? span_copy(plain) : NULL;
}

/* The first of `[NAME=]URL ...`. */
static char *first_url(const char *indexes)
{
    size_t name_size = strcspn(indexes, "=:");
    const char *url = indexes[name_size] == '=' ? indexes + name_size + 1 : indexes;
    return span_copy((struct span){ url, strcspn(url, " ") });
}

static char *configured_index(void)
{
    const char *set = fetch_variable(
        (const char *const[]){ "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", NULL });
    const char *xdg = fetch_variable((const char *const[]){ "XDG_CONFIG_HOME", NULL });
    AUTO_FREE char *folder = path_join(path_home(), xdg ? xdg : ".config");
    AUTO_FREE char *own = path_join(folder, "uv/uv.toml");
    const char *files[] = { own, "/etc/uv/uv.toml" };

    char *index = set ? first_url(set) : NULL;
    for (size_t i = 0; !index && i < COUNT(files); i++)
        index = index_in(files[i]);
    return index ? index : string_copy(DEFAULT_INDEX);
}

static bool is_moot(const char *word)
{
    static const char *const moot[] = { "-q", "--quiet",    "--isolated", "--no-progress",
                                        "-n", "--no-cache", "--refresh",  "--" };

    for (size_t i = 0; i < COUNT(moot); i++)
        if (strcmp(word, moot[i]) == 0)
            return true;
    return false;
}

static bool read_option(char *const **cursor, struct order *order, const char **from,
                        struct list *extras, struct error *err)
{
    const char *value;
    if ((value = order_option(cursor, "--from", NULL)))
        *from = value;
    else if ((value = order_option(cursor, "--with", "-w")))
        return add_spec(extras, value, err);
    else if ((value = order_option(cursor, "--python", "-p")))
        list_take(&order->options, string_format("UV_PYTHON=%s", value));
    else if ((value = order_option(cursor, "--prerelease", NULL)))
        list_take(&order->options, string_format("UV_PRERELEASE=%s", value));
    else if ((value = order_option(cursor, "--exclude-newer", NULL)))
        list_take(&order->options, string_format("UV_EXCLUDE_NEWER=%s", value));
    else if ((value = order_option(cursor, "--index-url", "-i"))
             || (value = order_option(cursor, "--default-index", NULL)))
        string_replace(&order->registry, string_copy(value));
    else
        return is_moot(**cursor) || order_refuse("uvx option", **cursor, err);
    return true;
}

static bool read_order(char *const *words, struct order *order, struct error *err)
{
    AUTO(list_free) struct list extras = { 0 };
    const char *from = NULL;
    for (; *words && **words == '-'; words++)
        if (!read_option(&words, order, &from, &extras, err))
            return false;
    if (!*words)
        return error_set(err, ERROR_USAGE, "uvx needs the name of a package");
    if (!add_spec(&order->specs, from ? from : *words, err))
        return false;
    for (size_t i = 0; i < extras.count; i++)
        list_add(&order->specs, extras.items[i]);
    order->command = span_copy(name_in(*words));
    order->arguments = words + 1;
    if (!order->registry)
        order->registry = configured_index();
    return true;
}

/* Lower case, with one dash for each run of separators, as an index compares names. */
static char *normal_name(struct span name)
{
    AUTO(buffer_free) struct buffer normal = { 0 };
    for (size_t i = 0; i < name.size; i++) {
        if (isalnum((unsigned char)name.data[i]))
            buffer_append_byte(&normal, (char)tolower((unsigned char)name.data[i]));
        else if (!span_ends_with(buffer_span(&normal), "-"))
            buffer_append_byte(&normal, '-');
    }
    return span_copy(buffer_span(&normal));
}

/* The lock has "name==version \", and then a line for each file that may stand for that release. */
static bool read_lock(const struct fetch *fetch, struct package *package, struct error *err)
{
    static const char hash[] = "--hash=";

    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer hashes = { 0 };
    if (!fetch_read(fetch, "requirements.txt", &text, err))
        return false;
    package->name = normal_name(name_in(fetch->order->specs.items[0]));
    AUTO_FREE char *pin = string_format("%s==", package->name);
    bool is_ours = false;
    for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line);) {
        struct span word = span_of("");
        line = span_trim(line);
        span_split(&line, ' ', &word);
        if (!span_starts_with(word, hash) && (is_ours = span_starts_with(word, pin)))
            string_replace(&package->version, span_copy(span_skip(word, strlen(pin))));
        else if (is_ours)
            buffer_format(&hashes, "%s%.*s", hashes.size ? " " : "",
                          (int)(word.size - strlen(hash)), word.data + strlen(hash));
    }
    package->integrity = hashes.size ? span_copy(buffer_span(&hashes)) : NULL;
    return true;
}

static bool prepare(struct fetch *fetch, struct error *err)
{
    static const char *const settings[] = { "UV_CACHE_DIR=/tmp/uv", "UV_LINK_MODE=copy",
                                            "UV_NO_PROGRESS=1", "UV_NATIVE_TLS",
                                            "UV_SYSTEM_CERTS" };

    const struct order *order = fetch->order;
    for (size_t i = 0; i < COUNT(settings); i++)
        fetch_set(fetch, settings[i]);
    for (size_t i = 0; i < order->options.count; i++)
        fetch_set(fetch, order->options.items[i]);
    AUTO_FREE char *index = string_format("UV_DEFAULT_INDEX=%s", order->registry);
    fetch_set(fetch, index);
    fetch_lend_certificates(fetch, "SSL_CERT_FILE", getenv("SSL_CERT_FILE"));

    AUTO(buffer_free) struct buffer wanted = { 0 };
    for (size_t i = 0; i < order->specs.count; i++)
        buffer_format(&wanted, "%s\n", order->specs.items[i]);
    bool is_default = span_starts_with(span_of(order->registry), DEFAULT_INDEX);
    return fetch_allow_url(fetch, order->registry, err)
        && (!is_default || fetch_allow_url(fetch, DEFAULT_FILES, err))
        && fetch_write(fetch, "requirements.in", buffer_span(&wanted), err);
}

/* Byte code is compiled now, because the folder is read-only afterwards. */
static bool install(struct fetch *fetch, struct package *package, struct error *err)
{
    AUTO_FREE char *uv = fetch_tool(fetch, "uv");
    /* clang-format off */
    const char *const create[] = { uv, "venv", "--relocatable", "--no-python-downloads", (VENV),
        NULL };
    const char *const lock[] = { uv, "pip", "compile", "--quiet", "--generate-hashes",
        ("--python=" VENV), ("--output-file=" SANDBOX_HOME "/requirements.txt"),
        (SANDBOX_HOME "/requirements.in"), NULL };
    const char *const unpack[] = { uv, "pip", "sync", "--require-hashes", "--compile-bytecode",
        ("--python=" VENV), (SANDBOX_HOME "/requirements.txt"), NULL };
    /* clang-format on */
    return prepare(fetch, err) && fetch_step(fetch, create, NULL, err)
        && fetch_step(fetch, lock, NULL, err) && read_lock(fetch, package, err)
        && fetch_step(fetch, unpack, NULL, err);
}

const struct manager uv_manager = { "uv", "venv/bin", read_order, NULL, install };
