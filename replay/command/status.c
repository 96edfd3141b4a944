/* `status` says what each server was refused, and which change would allow it. */
#include "common/clock.h"
#include "common/text.h"
#include "replay/command/commands.h"
#include "replay/flags.h"
#include "replay/output.h"
#include "replay/policy/change.h"
#include "replay/status/survey.h"
#include "replay/store/catalog.h"

#include <inttypes.h>

#define NS_PER_DAY (86400 * NS_PER_SECOND)
#define DAYS_MAX 10000
#define SHOWN_OF_A_KIND ((size_t)10)

static void append_time(struct buffer *out, int64_t wall)
{
    struct timestamp time = clock_format(wall);
    buffer_format(out, "%.10s %.5s UTC", time.text, time.text + 11);
}

static void append_refusal(struct buffer *out, const struct refusal *refusal, const char *file)
{
    buffer_append_string(out, "  ");
    output_append_toned(out, TONE_DOUBT, change_kind_name(refusal->kind));
    buffer_format(out, "%*s", (int)(11 - strlen(change_kind_name(refusal->kind))), "");
    change_describe_refusal(refusal, out);
    buffer_append_string(out, " (");
    if (refusal->count > 1)
        buffer_format(out, "%zu times, last ", refusal->count);
    append_time(out, refusal->wall);
    buffer_append_string(out, ")\n             -> ");
    change_describe(refusal, file, out);
    buffer_append_byte(out, '\n');
}

static void append_refusals(struct buffer *out, const struct server_status *server, bool in_full)
{
    const struct refusals *refused = &server->refused;
    size_t of_kind[REFUSAL_KIND_COUNT] = { 0 }, left_out = 0;
    for (size_t i = 0; i < refused->count; i++) {
        if (in_full || of_kind[refused->items[i].kind]++ < SHOWN_OF_A_KIND)
            append_refusal(out, &refused->items[i], server->file);
        else
            left_out++;
    }
    if (left_out > 0)
        buffer_format(out, "  %zu more: name this server to see them\n", left_out);
    if (refused->omitted > 0)
        buffer_format(out, "  %zu earlier ones are only in the traces\n", refused->omitted);
    if (server->allowed_since > 0)
        buffer_format(out,
                      "  The policy has since been changed to allow %zu more, from the server's "
                      "next start.\n",
                      server->allowed_since);
}

static void append_line(struct buffer *out, const char *label, const char *text)
{
    if (!text)
        return;
    buffer_format(out, "  %-11s", label);
    text_append_safe(out, span_of(text));
    buffer_append_byte(out, '\n');
}

static void append_server(struct buffer *out, const struct server_status *server, bool in_full)
{
    text_append_safe(out, span_of(server->name));
    buffer_format(out, ": %zu run%s", server->runs, text_plural(server->runs));
    if (server->runs > 0) {
        buffer_append_string(out, ", last ");
        append_time(out, server->last_run);
    }
    bool is_quiet = server->runs > 0 && server->refused.count + server->allowed_since == 0;
    buffer_append_string(out, is_quiet ? "; nothing was refused\n" : "\n");
    append_line(out, "config", server->config);
    append_line(out, "policy", server->file);
    append_line(out, "problem", server->problem);
    append_line(out, "", server->recovery);
    append_refusals(out, server, in_full);
    buffer_append_byte(out, '\n');
}

static void print_text(const struct status_survey *survey, const char *folder, int64_t days)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    for (size_t i = 0; i < survey->count; i++)
        append_server(&out, &survey->servers[i], survey->names->count > 0);
    for (size_t i = 0; i < survey->unreadable.count; i++)
        append_line(&out, "not read", survey->unreadable.items[i]);
    buffer_format(&out, "%s the last %" PRId64 " day%s in ",
                  survey->count > 0 ? "That is" : "No server ran in", days,
                  text_plural((size_t)days));
    text_append_safe(&out, span_of(folder));
    buffer_append_string(&out,
                         survey->count > 0
                             ? ".\nA server chooses what it asks for: grant only what you expect.\n"
                             : ".\n");
    output_text(&out);
}

static void put_server(struct json_writer *json, const struct server_status *server)
{
    json_open_object(json, NULL);
    json_put_string(json, "name", server->name);
    json_put_string(json, "config", server->config);
    json_put_string(json, "policy", server->file);
    json_put_string(json, "problem", server->problem);
    json_put_string(json, "recovery", server->recovery);
    json_put_integer(json, "runs", (int64_t)server->runs);
    json_put_string(json, "lastRun", server->runs ? clock_format(server->last_run).text : NULL);
    json_open_array(json, "refusals");
    for (size_t i = 0; i < server->refused.count; i++)
        change_put(json, &server->refused.items[i], server->file);
    json_close_array(json);
    json_put_integer(json, "omitted", (int64_t)server->refused.omitted);
    json_put_integer(json, "allowedSince", (int64_t)server->allowed_since);
    json_close_object(json);
}

static void print_json(const struct status_survey *survey)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer json = { .out = &out };
    json_open_object(&json, NULL);
    json_put_string(&json, "since", clock_format(survey->since).text);
    json_open_array(&json, "servers");
    for (size_t i = 0; i < survey->count; i++)
        put_server(&json, &survey->servers[i]);
    json_close_array(&json);
    json_put_list(&json, "unreadable", &survey->unreadable);
    json_close_object(&json);
    output_json(&json);
}

static bool run_status(struct invocation *invocation, struct error *err)
{
    int64_t days = 7;
    if (!flags_read_number(invocation, "days", 1, DAYS_MAX, &days, err))
        return false;
    AUTO_FREE char *folder = catalog_folder(invocation_value(invocation, "trace-dir"));
    AUTO(status_survey_free)
    struct status_survey survey = { .since = clock_wall() - days * NS_PER_DAY,
                                    .names = &invocation->operands };
    if (!status_survey_take(&survey, folder, err))
        return false;
    if (survey.count == 0 && survey.names->count > 0) {
        error_store(err, ERROR_USAGE, "no server called \"%s\" is wrapped, or ran in that time",
                    survey.names->items[0]);
        return error_advise(err, "`bellglass status` lists them all; --days looks further back.");
    }
    if (invocation_has(invocation, "json"))
        print_json(&survey);
    else
        print_text(&survey, folder, days);
    return true;
}

static const struct flag flags[] = {
    { "days", "N", "Look this far back (7)", 0 },
    { "trace-dir", "DIR", "Read the traces in DIR, not the usual folder", 0 },
    { "json", NULL, "Print the result as JSON", 0 },
    { 0 },
};

const struct command status_command = {
    .name = "status",
    .usage = "[OPTIONS] [SERVER...]",
    .description = "Say why a tool has disappeared or a call fails: for each server, the tools, "
                   "changed pins,\n"
                   "paths, hosts and bounds that it recently ran into, each with the change to its "
                   "policy that\n"
                   "would allow it. It starts nothing and changes nothing.",
    .example = "bellglass status github",
    .flags = flags,
    .max_operands = SIZE_MAX,
    .run = run_status,
};
