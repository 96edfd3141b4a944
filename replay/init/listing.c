#include "replay/init/listing.h"

#include "common/memory.h"
#include "common/policy/run_flags.h"
#include "replay/client/client.h"
#include "replay/init/plan.h"
#include "replay/tree.h"

struct gathering {
    struct listing *listing;
    struct json_writer writer;
    size_t count;
    bool overflowed;
};

static void add_tool(void *context, const struct json *tool)
{
    struct gathering *gathering = context;
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *name = json_member(tool, "name");
    if (!json_is(name, JSON_STRING) || !init_name_is_plain(json_text(name, &scratch)))
        gathering->listing->unusable++;
    else if (++gathering->count > TOOLBOX_TOOLS_MAX
             || gathering->listing->text.size + tool->size > TOOLBOX_BYTES_MAX)
        gathering->overflowed = true;
    else
        json_put_value(&gathering->writer, NULL, tool);
}

bool listing_take(struct listing *listing, const struct invocation *invocation, struct error *err)
{
    /* Among other traces, this one would be taken for the `latest`. */
    AUTO_FREE char *scratch = string_format("%s/bellglass-init-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(scratch))
        return error_errno(err, "cannot make the folder %s", scratch);
    AUTO(list_free) struct list arguments = { 0 };
    list_add(&arguments, "--list-only");
    list_add(&arguments, "--allow-tool=*");
    list_add(&arguments, "--disposable");
    list_add(&arguments, "--quiet");
    list_take(&arguments, string_format("--trace-dir=%s", scratch));
    run_pass_on(invocation, &arguments);

    struct gathering gathering = { .listing = listing, .writer.out = &listing->text };
    struct client client = { .arguments = &arguments };
    json_open_array(&gathering.writer, NULL);
    bool listed =
        client_start(&client, err) && client_list_tools(&client, add_tool, &gathering, err);
    json_close_array(&gathering.writer);
    client_finish(&client);
    tree_remove(scratch);
    if (!listed)
        return false;
    listing->tools = json_parse(&listing->reader, buffer_span(&listing->text));
    if (listing->tools && gathering.count > 0 && !gathering.overflowed)
        return true;
    if (gathering.count > 0) {
        error_store(err, ERROR_HOST, "the server lists more than 10,000 tools, or 64 MiB of them");
        return error_advise(err, "Record the calls that matter, and give that trace to --from.");
    }
    error_store(err, ERROR_HOST, "the server lists no tool that a plan could call");
    return error_advise(err, "To see its list, run `bellglass call --allow-tool '*' -- COMMAND`.");
}

void listing_free(struct listing *listing)
{
    buffer_free(&listing->text);
    json_reader_free(&listing->reader);
}
