/* `keygen` makes a key pair for signing. */
#include "common/io.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/key.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/output.h"

#define SECRET_SUFFIX ".key"

struct pair {
    const char *secret_path;
    const char *public_path;
    struct public_key key;
};

static void print_text(const struct pair *pair)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    buffer_format(&out, "Key %s: ", key_name(pair->key.id).text);
    public_key_append(&out, &pair->key);
    buffer_append_string(&out, "  To sign:   bellglass run --sign ");
    text_append_shell_word(&out, span_of(pair->secret_path));
    buffer_append_string(&out, " ...\n  To check:  bellglass verify --key ");
    text_append_shell_word(&out, span_of(pair->public_path));
    buffer_append_string(&out, " TRACE\n");
    output_text(&out);
}

static void print_json(const struct pair *pair)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    public_key_append(&line, &pair->key);
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "id", key_name(pair->key.id).text);
    json_put_text(&writer, "publicKey", span_trim(buffer_span(&line)));
    json_put_string(&writer, "secretFile", pair->secret_path);
    json_put_string(&writer, "publicFile", pair->public_path);
    json_close_object(&writer);
    output_json(&writer);
}

static bool keygen(struct invocation *invocation, struct error *err)
{
    const struct list *operands = &invocation->operands;
    AUTO_FREE char *secret = operands->count ? string_copy(operands->items[0]) : key_default_path();
    size_t suffix = span_ends_with(span_of(secret), SECRET_SUFFIX) ? strlen(SECRET_SUFFIX) : 0;
    AUTO_FREE char *public = string_format("%.*s.pub", (int)(strlen(secret) - suffix), secret);
    AUTO_FREE char *folder = path_parent(secret);
    struct pair pair = { .secret_path = secret, .public_path = public };
    if ((operands->count == 0 && !io_make_folders(folder, err))
        || !key_generate(secret, public, &pair.key, err))
        return false;
    (invocation_has(invocation, "json") ? print_json : print_text)(&pair);
    return true;
}

static const struct flag flags[] = {
    { "json", NULL, "Print the key's id and files as JSON", 0 },
    { 0 },
};

const struct command keygen_command = {
    .name = "keygen",
    .usage = "[OPTIONS] [KEYFILE]",
    .description = "Make a key pair for signing traces, in minisign's formats and without a\n"
                   "password. The secret key goes to KEYFILE (~/.config/bellglass/signing.key),\n"
                   "and the public key beside it, with the ending .pub.",
    .example = "bellglass keygen audit.key",
    .flags = flags,
    .max_operands = 1,
    .run = keygen,
};
