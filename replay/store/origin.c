#include "replay/store/origin.h"

#include "common/mcp/message.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/utf8.h"

#define TEXT_KEPT ((size_t)256)

/* A NUL is replaced, so that what follows it cannot hide. */
static char *keep(struct span text)
{
    if (text.size > TEXT_KEPT)
        text.size = utf8_whole_size(span_head(text, TEXT_KEPT));
    char *kept = memory_new(text.size + 1, 1);
    for (size_t i = 0; i < text.size; i++)
        kept[i] = (char)(text.data[i] ? text.data[i] : '?');
    return kept;
}

static char *keep_text(const struct json *string)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    return keep(json_text(string, &scratch));
}

static void add_name(struct list *names, char *owned)
{
    if (*owned)
        list_unite(names, owned);
    free(owned);
}

/* An installed package's script is called index.js or the like, so its folder says more. */
static struct span installed_package(const char *path)
{
    static const char marker[] = "/node_modules/";

    const char *name = path + strlen(path);
    for (const char *at = path; (at = strstr(at, marker)); at++)
        name = at + strlen(marker);
    size_t size = strcspn(name, "/");
    if (name[0] == '@' && name[size])
        size += 1 + strcspn(name + size + 1, "/");
    return (struct span){ name, size };
}

static void list_server_names(const struct json *header, struct list *names)
{
    add_name(names, keep_text(json_member(json_member(header, "labels"), ORIGIN_SERVER_LABEL)));
    add_name(names, keep_text(json_member(json_member(header, "policy"), "interfaceId")));
    add_name(names, keep_text(json_member(json_member(header, "package"), "name")));

    const struct json *command = json_member(header, "command");
    AUTO_FREE char *target = json_copy_text(json_member(json_member(header, "target"), "path"));
    AUTO_FREE char *program = json_copy_text(json_element(command, 0));
    const char *path = target ? target : program;
    if (json_text_is(json_element(command, 1), "-m"))
        add_name(names, keep_text(json_element(command, 2)));
    if (path) {
        add_name(names, keep(installed_package(path)));
        add_name(names, keep(span_of(path_name(path))));
    }
    if (names->count == 0)
        list_add(names, "");
}

char *origin_server_name(const struct json *header)
{
    AUTO(list_free) struct list names = { 0 };
    list_server_names(header, &names);
    return string_copy(names.items[0]);
}

/* The first claim stands. A handshake has it under `key`, and a message of 2026 in its _meta. */
static void read_claim(struct claim *claim, const struct json *holder, const char *key,
                       const char *meta_key)
{
    const struct json *info = json_member(json_member(holder, "_meta"), meta_key);
    if (!info)
        info = json_member(holder, key);
    if (json_is(json_member(info, "name"), JSON_STRING))
        *claim = (struct claim){ keep_text(json_member(info, "name")),
                                 keep_text(json_member(info, "version")) };
}

void origin_feed(struct origin *origin, const struct trace_record *record)
{
    const struct json *fields = record->fields;
    if (record->seq == 0) {
        origin->id = keep_text(json_member(fields, "id"));
        origin->user = keep_text(json_member(fields, "user"));
        origin->host = keep_text(json_member(fields, "host"));
        list_server_names(fields, &origin->server_names);
        origin->server = origin->server_names.items[0];
    }
    if ((origin->client_claim.name && origin->server_claim.name) || record->kind != RECORD_MESSAGE)
        return;

    const struct json *message = embedded_read(&origin->message, fields, "msg");
    if (!origin->client_claim.name && record->from == RECORD_CLIENT)
        read_claim(&origin->client_claim, json_member(message, "params"), "clientInfo",
                   META_CLIENT_INFO);
    if (!origin->server_claim.name && record->from == RECORD_SERVER)
        read_claim(&origin->server_claim, json_member(message, "result"), "serverInfo",
                   META_SERVER_INFO);
}

void origin_free(struct origin *origin)
{
    char *texts[] = { origin->id,
                      origin->user,
                      origin->host,
                      origin->client_claim.name,
                      origin->client_claim.version,
                      origin->server_claim.name,
                      origin->server_claim.version };
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    list_free(&origin->server_names);
    embedded_free(&origin->message);
}
