/* What bellglass itself says on stderr, among the server's own lines. */
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "proxy/launch/planted.h"
#include "proxy/session/state.h"

#include <inttypes.h>

#define REFUSALS_ANNOUNCED_MAX ((size_t)8)
#define PLANTED_SHOWN_MAX ((size_t)20)

/* The text may run over several lines. Parts that a stranger chose are already on one. */
static void say(struct session *session, struct buffer *text)
{
    if (text->size == 0)
        return;
    AUTO(buffer_free) struct buffer safe = { 0 };
    buffer_append_string(&safe, session->errors_mid_line ? "\nbellglass: " : "bellglass: ");
    text_append_safe_lines(&safe, buffer_span(text));
    if (!span_ends_with(buffer_span(text), "\n"))
        buffer_append_byte(&safe, '\n');
    outlet_put(&session->errors, buffer_span(&safe));
    session->errors_mid_line = false;
    text->size = 0;
}

static void say_notices(struct session *session, struct list *notices)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i < notices->count; i++) {
        text_append_safe(&text, span_of(notices->items[i]));
        say(session, &text);
    }
    list_free(notices);
}

void report_start(struct session *session)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    say_notices(session, &session->trace_notices);
    say_notices(session, &session->plan.notices);
    if (session->options->speaks_mcp && session->plan.policy->tool_count == 0) {
        buffer_append_string(&text,
                             "no tool is allowed, so the client will see none. Allow each "
                             "with --allow-tool NAME, or all with --allow-tool '*'.");
        say(session, &text);
    }
}

void report_hidden_tools(struct session *session, const struct list *names, size_t count)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_format(&text, "hid %zu tool%s: ", count, text_plural(count));
    for (size_t i = 0; i < names->count; i++) {
        buffer_append_string(&text, i ? ", " : "");
        text_append_safe(&text, span_of(names->items[i]));
    }
    buffer_append_string(&text, count > names->count ? ", …\n" : "\n");

    /* A server must not talk the user into a pattern. */
    const char *example = names->items[0];
    buffer_append_string(&text, "  To allow one: --allow-tool ");
    text_append_shell_word(&text, span_of(*example && !strchr(example, '*') ? example : "NAME"));
    say(session, &text);
}

void report_broken_pins(struct session *session)
{
    const struct tools *tools = &session->exchange.gate.tools;
    if (tools->pins_broken == session->pins_announced)
        return;
    session->pins_announced = tools->pins_broken;
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i < tools->policy->tool_count; i++) {
        if (tools->states[i].pin != PIN_BROKEN)
            continue;
        buffer_append_string(
            &text, text.size ? ", " : "hid and refused what has changed since it was pinned: ");
        text_append_safe(&text, span_of(tools->policy->tools[i].pattern));
    }
    buffer_append_string(&text, "\n  To see the difference: bellglass policy pin POLICY");
    say(session, &text);
}

/* Before the first reply, a refusal is left to the diagnosis, if there is need of one. */
void report_refusal(struct session *session, struct advice advice)
{
    if (!advice.value || !session->exchange.bounds.answered
        || session->refusals_announced++ >= REFUSALS_ANNOUNCED_MAX)
        return;
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_format(&text, "the server was refused something. If you expect it to need that: %s ",
                  advice.flag);
    text_append_shell_word(&text, span_of(advice.value));
    say(session, &text);
}

void report_removal(struct session *session, struct span path)
{
    if (!(session->sandbox.workspace_traits & WORKSPACE_STIFF) || session->stiffness_announced)
        return;
    AUTO_FREE char *folder = span_copy(path);
    if (!path_is_folder(folder))
        return;
    session->stiffness_announced = true;
    AUTO(buffer_free) struct buffer text = { 0 };
    buffer_append_string(&text,
                         "before Linux 6.6, a large workspace's folders give EIO when they "
                         "are removed or made again: ");
    text_append_brief(&text, path, 200);
    buffer_append_string(&text, "\n  To allow that: --copy-workspace");
    say(session, &text);
}

static void describe_limit(const struct session *session, struct buffer *text)
{
    for (enum limit limit = 0; limit < LIMIT_COUNT; limit++)
        if (strcmp(policy_limit_name(limit), session->limit) == 0)
            buffer_format(text,
                          "the sandbox reached its limit %s=%" PRId64 " and was stopped. "
                          "Raise it with --limit %s=N.\n",
                          session->limit, session->plan.policy->limits[limit], session->limit);
}

static void describe_failure(struct session *session, struct buffer *text)
{
    const struct policy *policy = session->plan.policy;
    bool mcp = session->options->speaks_mcp;
    bool unanswered = mcp && !session->exchange.bounds.answered;
    int status = session_status(session);

    AUTO(buffer_free) struct buffer causes = { 0 };
    if (mcp)
        diagnosis_quote_stderr(&session->diagnosis, &causes);
    diagnosis_explain_refusals(&session->diagnosis, &session->plan, &causes);

    if (session->ending == ENDING_STARTUP_TIMEOUT)
        buffer_format(text,
                      "the server did not answer within maxStartupMs=%" PRId64 ". "
                      "If it is only slow, raise --max-startup-ms.\n",
                      policy->max_startup_ms);
    else if (unanswered && (status != 0 || session->ending == ENDING_EXITED))
        buffer_format(text, "the server exited with status %d before it answered.\n", status);
    else if (status != 0 && (mcp || causes.size > 0))
        buffer_format(text, "the %s exited with status %d.\n", mcp ? "server" : "command", status);
    if (text->size > 0)
        buffer_append(text, buffer_span(&causes));
}

static void describe_ending(struct session *session, struct buffer *text)
{
    if (session->limit)
        describe_limit(session, text);
    else if (session->ending == ENDING_SESSION_TIMEOUT)
        buffer_format(text,
                      "the run reached maxSessionMs=%" PRId64 " and was stopped. "
                      "Raise it with --max-session-ms.",
                      session->plan.policy->max_session_ms);
    else if (session->ending == ENDING_STARTUP_TIMEOUT || !session->signalled)
        describe_failure(session, text);
}

static void describe_discarded(const struct session *session, struct buffer *text)
{
    const struct changes *changes = &session->recorder.changes;
    size_t count = changes->count;
    if (count == 0)
        return;
    buffer_format(text, "discarded %zu change%s to the workspace's copy%s", count,
                  text_plural(count), count > 1 ? ", such as " : ": ");
    text_append_brief(text, buffer_span(&changes->example), 200);
    if (session->plan.policy->disposable && !changes->keep_path)
        return;
    buffer_append_string(text,
                         changes->keep_path ? "\n  The new and changed files are in "
                                            : "\n  To keep changes: --write ");
    text_append_shell_word(
        text, span_of(changes->keep_path ? changes->keep_path : session->plan.launch.folder));
}

static void describe_planted(const struct session *session, struct buffer *text)
{
    AUTO(list_free) struct list planted = { 0 };
    AUTO_FREE char *unsearched = planted_find(&session->plan, &planted);
    if (planted.count > 0)
        buffer_append_string(text,
                             "these are new in a write grant, and git, a shell or an MCP "
                             "client may run what they hold. Check them first:\n");
    for (size_t i = 0; i < size_min(planted.count, PLANTED_SHOWN_MAX); i++) {
        buffer_append_string(text, "    ");
        text_append_safe(text, span_of(planted.items[i]));
        buffer_append_byte(text, '\n');
    }
    if (planted.count > PLANTED_SHOWN_MAX)
        buffer_format(text, "    and %zu more\n", planted.count - PLANTED_SHOWN_MAX);
    if (unsearched) {
        buffer_append_string(text, "the search for new files that the host may run left out ");
        text_append_brief(text, span_of(unsearched), 200);
        buffer_append_string(text, ", which is unreadable or beyond --limit hideEntries=N.");
    }
}

void report_end(struct session *session, const char *trace)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    describe_ending(session, &text);
    say(session, &text);
    describe_discarded(session, &text);
    say(session, &text);
    describe_planted(session, &text);
    say(session, &text);
    say_notices(session, &session->trace_notices);
    if (!session->options->quiet) {
        buffer_append_string(&text, "trace: ");
        text_append_safe(&text, span_of(trace));
        say(session, &text);
    }
}
