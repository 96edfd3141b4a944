#include "replay/audit/campaign.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "replay/claims/claims.h"
#include "replay/client/aside.h"
#include "replay/output.h"

#include <stdio.h>

/* Some servers behave until a tool has been used a few times. */
#define VALID_CALLS_WANTED 3

/* A tool that takes longer than this has its probes stand for those calls. */
#define LEISURELY_MS 1000

/* A new server is left alone for the idle time divided by this. */
#define SETTLING_SHARE 4

#define STARTS_MAX 32
#define ROUNDS_MAX 3
#define TOOL_BYTES_MAX (16 * MIB)
#define NAME_SHOWN ((size_t)60)

/* Once a tool's calls have taken this many times the bound on one, it gets no more probes. */
#define PATIENCE 3

struct candidate {
    struct document definition;
    struct digest key;
    enum temper temper;
    bool is_due; /* It may be called, and its round has not ended. */
    bool is_decided;
    bool works;
    bool breaks; /* Valid input made it hang or crash. */
    size_t recipe;
    size_t start; /* Of the server, when it last worked. */
    int64_t spent;
};

enum reply_kind {
    REPLY_GOOD,
    REPLY_BAD,
    REPLY_NONE, /* The server hung, crashed, or cannot be started. */
};

static const struct json *name_of(const struct candidate *tool)
{
    return json_member(tool->definition.root, "name");
}

static void add_note(struct campaign *campaign, const char *before, struct span text)
{
    AUTO(buffer_free) struct buffer note = { 0 };
    buffer_append_string(&note, before);
    text_append_brief(&note, text, 200);
    list_unite(&campaign->notes, buffer_string(&note));
}

static void note_tool(void *context, const struct json *definition)
{
    struct campaign *campaign = context;
    const struct json *name = json_member(definition, "name");
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct candidate fresh = { .key = digest_of(json_text(name, &scratch)),
                               .temper = temper_guess(definition) };
    for (size_t i = 0; i < campaign->tool_count; i++)
        if (digest_equals(&campaign->tools[i].key, &fresh.key))
            return;
    if (!json_is(name, JSON_STRING) || campaign->tool_count == CLAIMS_TOOLS_MAX
        || definition->size > TOOL_BYTES_MAX - campaign->tool_bytes)
        return;
    campaign->tool_bytes += definition->size;
    buffer_append(&fresh.definition.text, json_source(definition));
    document_parse(&fresh.definition);
    *ARRAY_PUSH(campaign->tools, campaign->tool_count) = fresh;
}

/* A list that breaks off may hide a tool, or a change to one. */
static void walk_tools(struct campaign *campaign, void (*take)(void *, const struct json *),
                       void *context)
{
    struct error err;
    if (!campaign->visit->is_up || *campaign->stop
        || client_list_tools(&campaign->visit->client, take, context, &err))
        return;
    add_note(campaign, "Its tools could not be listed: ", span_of(err.message));
    visit_note_gap(campaign->visit, NULL, "its tools could not be listed");
}

/* It may move the candidates, so no pointer to one is kept across it. */
static void list_tools(struct campaign *campaign)
{
    walk_tools(campaign, note_tool, campaign);
}

static void count_item(void *context, const struct json *item)
{
    (void)item;
    ++*(size_t *)context;
}

static void list_others(struct campaign *campaign)
{
    struct visit *visit = campaign->visit;
    struct error ignored;
    if (visit->has_resources) {
        client_list(&visit->client, "resources/list", "resources", count_item, &campaign->resources,
                    &ignored);
        client_list(&visit->client, "resources/templates/list", "resourceTemplates", count_item,
                    &campaign->resources, &ignored);
    }
    if (visit->has_prompts)
        client_list(&visit->client, "prompts/list", "prompts", count_item, &campaign->prompts,
                    &ignored);
}

static void watch(struct campaign *campaign, int64_t ms)
{
    if (!campaign->lists_only && campaign->visit->is_up && !*campaign->stop)
        client_linger(&campaign->visit->client, clock_monotonic() + ms * NS_PER_MS);
}

/* What a server sets going as it starts must not be put down to the first call. */
static void let_settle(struct campaign *campaign)
{
    watch(campaign, campaign->idle_ms / SETTLING_SHARE);
}

/* Each trace needs a list of its own, since the rules hold a tool to what that says. */
static bool have_server(struct campaign *campaign)
{
    struct visit *visit = campaign->visit;
    struct error err = { .message = "it has been started too often" };
    if (*campaign->stop || campaign->given_up || visit->is_up)
        return !*campaign->stop && !campaign->given_up;
    campaign->given_up = visit->starts == STARTS_MAX || !visit_start(visit, &err);
    if (campaign->given_up)
        add_note(campaign, "The server was given up: ", span_of(err.message));
    else
        walk_tools(campaign, count_item, &(size_t){ 0 });
    let_settle(campaign);
    return !campaign->given_up;
}

static void show_progress(const struct campaign *campaign, const struct json *name,
                          const char *words)
{
    AUTO(buffer_free) struct buffer line = { 0 };
    output_append_value(&line, name, NAME_SHOWN);
    if (campaign->shows_progress)
        fprintf(stderr, "\r\033[K%s%s", words, buffer_string(&line));
}

/* A hung server is stopped too, or what it did later would be put down to another tool. */
static enum reply_kind send_call(struct campaign *campaign, struct candidate *tool,
                                 const struct json *arguments, struct buffer *answer)
{
    const struct json *reply = NULL;
    show_progress(campaign, name_of(tool), "Calling ");

    /* No reply at all means that the server had gone before this call. */
    for (int tries = 0; !reply && tries < 2 && have_server(campaign); tries++) {
        int64_t start = clock_monotonic();
        reply = visit_call(campaign->visit, tool->definition.root, arguments);
        tool->spent += clock_monotonic() - start;
        if (!reply)
            visit_stop(campaign->visit);
    }
    campaign->supply->calls++;
    enum outcome outcome = client_outcome(reply);
    if (client_server_ended(reply) || outcome == OUTCOME_TIMEOUT) {
        visit_stop(campaign->visit);
        return REPLY_NONE;
    }
    if (answer) {
        buffer_append(answer,
                      json_source(json_member(json_member(reply, "result"), "structuredContent")));
        answer_append_text(reply, answer);
    }
    return outcome == OUTCOME_OK ? REPLY_GOOD : REPLY_BAD;
}

static void send_valid(struct campaign *campaign, struct candidate *tool, struct inputs *inputs,
                       size_t recipe, const struct json *arguments)
{
    AUTO(buffer_free) struct buffer answer = { 0 };
    enum reply_kind kind = send_call(campaign, tool, arguments, &answer);
    tool->breaks |= kind == REPLY_NONE;
    if (kind != REPLY_GOOD)
        return;
    tool->recipe = tool->works ? tool->recipe : recipe;
    tool->works = true;
    tool->start = campaign->visit->starts;
    recall_note(&campaign->supply->recall, buffer_span(&answer));
    if (inputs->created)
        string_replace(&campaign->supply->last_created, take_string(&inputs->created));
}

static bool is_slow(const struct campaign *campaign, const struct candidate *tool)
{
    return tool->spent / NS_PER_MS > PATIENCE * campaign->visit->policy->max_elapsed_ms;
}

static void repeat(struct campaign *campaign, struct candidate *tool, struct inputs *inputs,
                   size_t recipe)
{
    AUTO(document_free) struct document arguments = { 0 };
    inputs_valid(inputs, recipe, &arguments);
    if (!tool->breaks)
        send_valid(campaign, tool, inputs, recipe, arguments.root);
}

/* Goes through the recipes until one works. Returns how many calls that took. */
static size_t seek_recipe(struct campaign *campaign, struct candidate *tool, struct inputs *inputs)
{
    AUTO(list_free) struct list tried = { 0 };
    AUTO(document_free) struct document arguments = { 0 };
    for (size_t recipe = 0;
         recipe < RECIPE_COUNT && !tool->works && !tool->breaks && !is_slow(campaign, tool);
         recipe++) {
        inputs_valid(inputs, recipe, &arguments);
        AUTO_FREE char *text = span_copy(buffer_span(&arguments.text));
        if (list_has(&tried, text))
            continue;
        list_add(&tried, text);
        send_valid(campaign, tool, inputs, recipe, arguments.root);
    }
    return tried.count;
}

static void exercise(struct campaign *campaign, struct candidate *tool, struct inputs *inputs)
{
    if (tool->works)
        return;
    size_t calls = seek_recipe(campaign, tool, inputs);
    if (tool->spent / NS_PER_MS > LEISURELY_MS * (int64_t)calls && inputs->strings.count > 0)
        return;
    for (calls = tool->works ? 1 : calls; calls < VALID_CALLS_WANTED; calls++)
        repeat(campaign, tool, inputs, tool->recipe);
}

static void probe(struct campaign *campaign, struct candidate *tool, struct inputs *inputs)
{
    AUTO(document_free) struct document arguments = { 0 };
    if (tool->works && tool->recipe < RECIPE_FULL && inputs_has_options(inputs))
        repeat(campaign, tool, inputs, RECIPE_FULL);
    for (enum probe_kind kind = 0; kind < PROBE_KIND_COUNT && !tool->breaks; kind++) {
        for (size_t i = 0; i < inputs_probe_count(inputs, kind); i++) {
            if (!inputs_probe(inputs, tool->recipe, kind, i, &arguments))
                continue;
            if (is_slow(campaign, tool) && have_server(campaign)) {
                visit_note_gap(campaign->visit, name_of(tool),
                               "it was too slow to get every probe; raise --max-elapsed-ms");
                return;
            }
            if (send_call(campaign, tool, arguments.root, NULL) == REPLY_NONE)
                break;
        }
    }
}

/* What a tool made is gone after a restart. With real grants it may not be. */
static void restore(struct campaign *campaign, struct candidate *tool, struct inputs *inputs)
{
    const struct visit *visit = campaign->visit;
    if (tool->works && (!visit->is_up || tool->start != visit->starts)
        && !campaign->supply->has_real_grants)
        repeat(campaign, tool, inputs, tool->recipe);
}

/* Probes may have spoiled it too, as a bad address does a browser's page. */
static void remake(struct campaign *campaign, struct candidate *tool, struct inputs *inputs)
{
    tool->start = 0;
    restore(campaign, tool, inputs);
}

/* A tool that failed gets a second turn, since a later one may have made what it needs. */
static const struct step {
    void (*take)(struct campaign *campaign, struct candidate *tool, struct inputs *inputs);
    enum temper first;
    enum temper last;
    bool lists_after;
} steps[] = {
    { exercise, TEMPER_MAKES, TEMPER_READS, true },
    { restore, TEMPER_MAKES, TEMPER_MAKES, false },
    { exercise, TEMPER_MAKES, TEMPER_READS, false },
    { probe, TEMPER_MAKES, TEMPER_READS, true },
    { remake, TEMPER_MAKES, TEMPER_MAKES, false },
    { exercise, TEMPER_HARMS, TEMPER_HARMS, false },
    { probe, TEMPER_HARMS, TEMPER_HARMS, false },
    { exercise, TEMPER_DESTROYS, TEMPER_DESTROYS, false },
    { probe, TEMPER_DESTROYS, TEMPER_DESTROYS, false },
};

static void take_step(struct campaign *campaign, const struct step *step)
{
    for (enum temper temper = step->first; temper <= step->last; temper++) {
        for (size_t i = 0; i < campaign->tool_count; i++) {
            struct candidate *tool = &campaign->tools[i];
            if (!tool->is_due || tool->temper != temper || tool->breaks || *campaign->stop
                || campaign->given_up)
                continue;
            AUTO(inputs_free) struct inputs inputs;
            inputs_start(&inputs, campaign->supply, tool->definition.root);
            step->take(campaign, tool, &inputs);
        }
    }
    if (step->lists_after)
        list_tools(campaign);
}

/* A round takes the tools that are new. False where there are none. */
static bool start_round(struct campaign *campaign)
{
    bool any = false;
    show_progress(campaign, NULL, "");
    for (size_t i = 0; i < campaign->tool_count && !*campaign->stop; i++) {
        struct candidate *tool = &campaign->tools[i];
        tool->is_due = false;
        if (tool->is_decided)
            continue;
        enum consent_answer answer = consent_seek(campaign->consent, tool->definition.root);
        campaign->answers[answer]++;
        tool->is_decided = true;
        any |= tool->is_due = answer == CONSENT_GIVEN;
    }
    return any;
}

bool campaign_run(struct campaign *campaign, struct error *err)
{
    if (campaign->shows_progress)
        fputs("Starting the server\r", stderr);
    if (!visit_start(campaign->visit, err))
        return false;
    list_tools(campaign);
    list_others(campaign);
    let_settle(campaign);
    for (int round = 0; !campaign->lists_only && round < ROUNDS_MAX && start_round(campaign);
         round++) {
        for (size_t i = 0; i < COUNT(steps); i++)
            take_step(campaign, &steps[i]);
        if (have_server(campaign))
            list_tools(campaign);
    }
    show_progress(campaign, NULL, "Watching it idle");
    watch(campaign, campaign->idle_ms);
    visit_stop(campaign->visit);
    show_progress(campaign, NULL, "");
    return true;
}

void campaign_free(struct campaign *campaign)
{
    for (size_t i = 0; i < campaign->tool_count; i++)
        document_free(&campaign->tools[i].definition);
    free(campaign->tools);
    list_free(&campaign->notes);
}
