#include "replay/archive/touch.h"

#include "common/disk.h"
#include "common/json/reader.h"
#include "common/memory.h"
#include "common/path.h"

#include <ctype.h>
#include <limits.h>
#include <sodium.h>

#define BASES_MAX ((size_t)64)
#define WORD_BREAKS " \t\r\n\"'`=;|&<>()"

enum {
    HIT_PATH = 1,
    HIT_HOST = 2,
};

static void add_path_and_below(struct touch *touch, const char *start, struct span path)
{
    AUTO(buffer_free) struct buffer tidy = { 0 };
    path_tidy(path, &tidy);
    const char *text = tidy.size > 1 ? buffer_string(&tidy) : "";
    list_take(&touch->paths, string_format("%s%s", start, text));
    list_take(&touch->paths, string_format("%s%s/*", start, text));
}

bool touch_add_path(struct touch *touch, const char *typed, struct error *err)
{
    if (!*typed) {
        error_store(err, ERROR_USAGE, "--path is empty");
        return error_advise(err, "Name a file or a folder.");
    }
    struct span first = { typed, strcspn(typed, "/") };
    if (first.size > 0 && !span_is(first, ".") && !span_is(first, "..") && !span_is(first, "~")) {
        add_path_and_below(touch, "*", span_of(typed));
        return true;
    }

    /* A trace has a path as the server gave it, which is often without its links. */
    AUTO_FREE char *current = disk_current_folder();
    AUTO_FREE char *path = path_expand(current ? current : "/", typed);
    AUTO_FREE char *real = path_resolve_existing(path);
    add_path_and_below(touch, "", span_of(path));
    if (strcmp(real, path) != 0)
        add_path_and_below(touch, "", span_of(real));
    return true;
}

static size_t span_until(struct span text, const char *stops)
{
    size_t size = 0;
    while (size < text.size && !strchr(stops, text.data[size]))
        size++;
    return size;
}

/* What follows "://", or nothing. */
static struct span after_scheme(struct span text)
{
    const char *mark = memmem(text.data, text.size, "://", strlen("://"));
    return span_skip(text, mark ? (size_t)(mark - text.data) + strlen("://") : text.size);
}

static const char *usual_port(struct span url)
{
    if (span_starts_with(url, "https://") || span_starts_with(url, "wss://"))
        return "443";
    return span_starts_with(url, "http://") || span_starts_with(url, "ws://") ? "80" : "";
}

/* Replaces `out` with the HOST:PORT of a URL or an authority, with `port` where it has none. */
static struct span authority_of(struct span text, const char *port, struct buffer *out)
{
    text = after_scheme(text).size > 0 ? after_scheme(text) : text;
    text.size = span_until(text, "/?#\\");
    const char *user_end = memrchr(text.data, '@', text.size);
    text = span_skip(text, user_end ? (size_t)(user_end - text.data) + 1 : 0);

    const char *colon = span_ends_with(text, "]") ? NULL : memrchr(text.data, ':', text.size);
    struct span host = span_head(text, colon ? (size_t)(colon - text.data) : text.size);
    bool is_bare_ipv6 = span_has(host, ':') && !span_starts_with(host, "[");
    host = is_bare_ipv6 ? text : host;
    out->size = 0;
    buffer_append_string(out, is_bare_ipv6 ? "[" : "");
    for (size_t i = 0; i < host.size - span_ends_with(host, "."); i++)
        buffer_append_byte(out, (char)tolower((unsigned char)host.data[i]));
    buffer_append_string(out, is_bare_ipv6 ? "]:" : ":");
    buffer_append(out, host.size < text.size ? span_skip(text, host.size + 1) : span_of(port));
    return buffer_span(out);
}

bool touch_add_host(struct touch *touch, const char *typed, struct error *err)
{
    AUTO(buffer_free) struct buffer pattern = { 0 };
    if (span_starts_with(authority_of(span_trim(span_of(typed)), "*", &pattern), ":")) {
        error_store(err, ERROR_USAGE, "\"%s\" names no host", typed);
        return error_advise(err, "Write HOST or HOST:PORT, where * matches any text.");
    }
    list_add(&touch->hosts, buffer_string(&pattern));
    return true;
}

void touch_free(struct touch *touch)
{
    list_free(&touch->paths);
    list_free(&touch->hosts);
}

static void add_base(struct list *bases, const struct json *folder)
{
    AUTO_FREE char *path = json_copy_text(folder);
    if (path && path[0] == '/' && strlen(path) < PATH_MAX && bases->count < BASES_MAX)
        list_unite(bases, path);
}

void touch_list_bases(const struct json *header, struct list *bases)
{
    static const char *const grants[] = { "write", "read" };

    add_base(bases, json_member(json_member(header, "workspace"), "path"));
    for (size_t i = 0; i < COUNT(grants); i++) {
        const struct json *paths = json_member(json_member(header, "policy"), grants[i]);
        JSON_EACH (path, paths)
            add_base(bases, path);
    }
    if (bases->count == 0)
        list_add(bases, "/");
}

static bool touch_has_path(const struct touch *touch, struct span path)
{
    return span_starts_with(path, "/") && list_matches(&touch->paths, path);
}

struct probe {
    const struct touch *touch;
    const struct list *bases;
    unsigned hits;
    bool is_masked;
    struct buffer text;
    struct buffer tidy;
};

static void probe_free(struct probe *probe)
{
    buffer_free(&probe->text);
    buffer_free(&probe->tidy);
}

static void try_host(struct probe *probe, struct span text)
{
    if (probe->touch->hosts.count > 0
        && list_matches(&probe->touch->hosts, authority_of(text, usual_port(text), &probe->tidy)))
        probe->hits |= HIT_HOST;
}

static void try_effects(struct probe *probe, const struct effects *effects, struct period period)
{
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    while (effect_batch_next(&batch)) {
        for (size_t i = 0; i < batch.count; i++) {
            const struct effect *each = &batch.items[i];
            if (!period_has(period, each->wall))
                continue;
            probe->is_masked |= each->masked;
            if (touch_has_path(probe->touch, each->target)
                || touch_has_path(probe->touch, each->source))
                probe->hits |= HIT_PATH;
            if (each->kind == EFFECT_CONNECT || each->kind == EFFECT_RESOLVE)
                try_host(probe, each->target);
        }
    }
}

bool touch_effects(const struct touch *touch, const struct effects *effects, struct period period)
{
    AUTO(probe_free) struct probe probe = { .touch = touch };
    try_effects(&probe, effects, period);
    return probe.hits != 0;
}

static void try_path(struct probe *probe, const char *base, struct span path)
{
    AUTO(buffer_free) struct buffer joined = { 0 };
    buffer_format(&joined, "%s/", base);
    buffer_append(&joined, path);
    probe->tidy.size = 0;
    path_tidy(buffer_span(&joined), &probe->tidy);
    if (touch_has_path(probe->touch, buffer_span(&probe->tidy)))
        probe->hits |= HIT_PATH;
}

static void try_file_url(struct probe *probe, struct span url)
{
    AUTO(buffer_free) struct buffer path = { 0 };
    struct span rest = after_scheme(url);
    for (rest = span_skip(rest, span_until(rest, "/")); rest.size > 0;) {
        unsigned char byte = (unsigned char)rest.data[0];
        bool escaped = byte == '%' && rest.size >= 3
            && sodium_hex2bin(&byte, 1, rest.data + 1, 2, NULL, NULL, NULL) == 0;
        buffer_append_byte(&path, (char)(escaped ? byte : (unsigned char)rest.data[0]));
        rest = span_skip(rest, escaped ? 3 : 1);
    }
    try_path(probe, "", buffer_span(&path));
}

/* Any word could be a relative path, so one counts only if it or its key looks the part. */
static void try_text(struct probe *probe, struct span text, bool named_as_path)
{
    if (text.size == 0 || text.size > PATH_MAX)
        return;
    bool is_word = span_until(text, " \t\r\n") == text.size;
    bool is_url = is_word && after_scheme(text).size > 0;
    if (span_starts_with(text, "file://")) {
        try_file_url(probe, text);
    } else if (span_starts_with(text, "/")) {
        try_path(probe, "", text);
    } else if (span_starts_with(text, "~/")) {
        try_path(probe, path_home(), span_skip(text, 1));
    } else if (!is_url
               && (named_as_path || (is_word && (span_has(text, '/') || span_has(text, '.'))))) {
        for (size_t i = 0; i < probe->bases->count; i++)
            try_path(probe, probe->bases->items[i], text);
    }
    if (is_url || (is_word && span_until(text, "/@") == text.size && span_has(text, '.')))
        try_host(probe, text);
}

static bool key_has(const struct json *key, const char *const *words)
{
    AUTO_FREE char *name = json_copy_text(key);
    while (name && *words && !strcasestr(name, *words))
        words++;
    return name && *words;
}

static void try_string(struct probe *probe, const struct json *key, const struct json *string)
{
    static const char *const for_paths[] = {
        "path", "file", "dir", "folder", "source", "dest", NULL
    };
    static const char *const for_commands[] = { "command", "cmd", "script", NULL };

    struct span text = json_text(string, &probe->text);
    try_text(probe, text, key_has(key, for_paths));
    for (text.size = key_has(key, for_commands) ? text.size : 0; text.size > 0;) {
        struct span word = span_head(text, span_until(text, WORD_BREAKS));
        try_text(probe, word, false);
        text = span_skip(text, word.size + 1);
    }
}

/* The JSON reader bounds the depth. A list's elements go by the list's key. */
static void try_value(struct probe *probe, const struct json *key, const struct json *value)
{
    if (json_is(value, JSON_STRING))
        try_string(probe, key, value);
    bool is_object = json_is(value, JSON_OBJECT);
    JSON_EACH (item, value) {
        if (is_object)
            try_string(probe, NULL, item);
        try_value(probe, is_object ? item : key, is_object ? json_value_of(item) : item);
    }
}

struct contact touch_call(const struct touch *touch, const struct list *bases,
                          const struct call *call)
{
    unsigned wanted = (touch->paths.count ? HIT_PATH : 0U) | (touch->hosts.count ? HIT_HOST : 0U);
    if (wanted == 0)
        return (struct contact){ .found = true };
    AUTO(probe_free) struct probe probe = { .touch = touch, .bases = bases };
    try_effects(&probe, &call->effects, PERIOD_ALWAYS);
    unsigned in_effects = probe.hits;
    probe.hits = 0;
    AUTO(json_reader_free)
    struct json_reader reader = { .allow_duplicates = true, .wrapped = true };
    try_value(&probe, NULL, json_parse(&reader, call->arguments));
    return (struct contact){ (in_effects | probe.hits) == wanted, in_effects != 0, probe.hits != 0,
                             probe.is_masked || call->masked.size > 0 };
}
