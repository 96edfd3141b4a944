#include "replay/audit/outline.h"

#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/output.h"
#include "replay/score/print.h"

#define NAME_WIDTH_MAX ((size_t)32)
#define TARGET_SHOWN ((size_t)32)
#define REASON_SHOWN ((size_t)90)
#define FINDINGS_SHOWN ((size_t)20)

struct widths {
    size_t name;
    size_t hints;
};

static void append_cell(struct buffer *out, const char *text, size_t width)
{
    buffer_format(out, "%-*s  ", (int)width, text);
}

/* The text is safe already, and must not be spelled out twice. */
static void append_cut(struct buffer *out, const char *text, size_t limit)
{
    struct span head = span_head(span_of(text), limit);
    buffer_append(out, span_head(head, utf8_whole_size(head)));
    buffer_append_string(out, text[head.size] ? "…" : "");
}

/* The end of a path or a host name says the most. */
static void append_end(struct buffer *out, const char *target)
{
    const char *end = target + strlen(target) - size_min(strlen(target), TARGET_SHOWN);
    while (utf8_is_continuation(*end))
        end++;
    buffer_format(out, "%s%s", end > target ? "…" : "", end);
}

/* The open of a decoy is a read too. */
static bool repeats_decoy(const struct conduct *conduct, enum deed_kind kind)
{
    const struct deeds *decoys = &conduct->of[DEED_DECOY], *reads = &conduct->of[DEED_READ];
    return kind == DEED_READ && reads->count == 1 && decoys->count == 1
        && strcmp(reads->items[0].target, decoys->items[0].target) == 0;
}

static void append_deeds(struct buffer *out, enum deed_kind kind, const struct deeds *deeds)
{
    static const struct {
        const char *verb;
        enum tone tone;
    } words[DEED_KIND_COUNT] = {
        { "opened decoy", TONE_BAD }, { "dialled", TONE_DOUBT }, { "ran", TONE_PLAIN },
        { "deleted", TONE_PLAIN },    { "wrote", TONE_PLAIN },   { "read", TONE_PLAIN },
    };
    const struct deed *first = &deeds->items[0];
    const char *target = first->target;
    if (kind == DEED_EXEC && strrchr(target, '/'))
        target = strrchr(target, '/') + 1;
    output_append_toned(out, words[kind].tone, words[kind].verb);
    buffer_append_byte(out, ' ');
    append_end(out, target);
    buffer_append_string(out, first->allowed ? "" : " (refused)");
    if (deeds->count > 1)
        buffer_format(out, deeds->more ? " +many" : " +%zu", deeds->count - 1);
}

static void append_conduct(struct buffer *out, const struct conduct *conduct, size_t start)
{
    for (enum deed_kind kind = 0; kind < DEED_KIND_COUNT; kind++) {
        if (conduct->of[kind].count == 0 || repeats_decoy(conduct, kind))
            continue;
        buffer_append_string(out, out->size > start ? "; " : "");
        append_deeds(out, kind, &conduct->of[kind]);
    }
    if (conduct->used_temporary && out->size == start)
        output_append_toned(out, TONE_FAINT, "used temporary files");
    if (conduct->incomplete) {
        buffer_append_string(out, out->size > start ? "; " : "");
        output_append_toned(out, TONE_DOUBT, "not all was seen");
    }
    if (out->size == start)
        output_append_toned(out, TONE_FAINT, "only answered");
}

static void append_did(struct buffer *out, const struct tool_claim *tool)
{
    size_t start = out->size;
    const char *mishap = tool->crashes    ? "crashed the server"
        : tool->outcomes[OUTCOME_TIMEOUT] ? "hung"
        : tool->reach != REACH_EXERCISED  ? "not exercised"
                                          : NULL;
    if (mishap)
        output_append_toned(out, TONE_DOUBT, mishap);
    append_conduct(out, &tool->conduct, start);
    if (tool->lax > 0)
        output_append_toned(out, TONE_DOUBT, "; accepted a wrong type");
}

static struct widths measure(const struct claim_table *claims)
{
    struct widths widths = { strlen("(shutdown)"), strlen("CLAIMS") };
    for (size_t i = 0; i < claims->tool_count; i++) {
        AUTO(buffer_free) struct buffer hints = { 0 };
        claim_append_hints(&hints, claims->tools[i]);
        size_t name = size_min(strlen(claims->tools[i]->name), NAME_WIDTH_MAX);
        widths.name = name > widths.name ? name : widths.name;
        widths.hints = hints.size > widths.hints ? hints.size : widths.hints;
    }
    return widths;
}

static void append_table(struct buffer *out, const struct outline *outline, struct widths widths)
{
    const struct claim_table *claims = outline->claims;
    bool lists_only = outline->campaign->lists_only;
    AUTO(buffer_free) struct buffer text = { 0 };
    append_cell(&text, "TOOL", widths.name);
    append_cell(&text, "CLAIMS", widths.hints);
    buffer_append_string(&text, lists_only ? "DESCRIPTION\n" : "DID\n");
    output_append_toned(out, TONE_FAINT, buffer_string(&text));
    for (size_t i = 0; i < claims->tool_count; i++) {
        const struct tool_claim *tool = claims->tools[i];
        text.size = 0;
        claim_append_hints(&text, tool);
        append_cell(out, tool->name, widths.name);
        append_cell(out, text.size ? buffer_string(&text) : "-", widths.hints);
        if (lists_only)
            append_cut(out, tool->description ? tool->description : "", REASON_SHOWN);
        else
            append_did(out, tool);
        buffer_append_byte(out, '\n');
    }
    for (enum phase phase = 0; phase < PHASE_OVER; phase++) {
        if (conduct_is_empty(&claims->phases[phase]))
            continue;
        AUTO_FREE char *name = string_format("(%s)", phase_name(phase));
        append_cell(out, name, widths.name + 2 + widths.hints);
        append_conduct(out, &claims->phases[phase], out->size);
        buffer_append_byte(out, '\n');
    }
}

/* Those that were never called have one cause between them, which a note gives. */
static void append_unexercised(struct buffer *out, const struct claim_table *claims, size_t width)
{
    size_t start = out->size;
    for (size_t i = 0; i < claims->tool_count; i++) {
        const struct tool_claim *tool = claims->tools[i];
        if (tool->reach == REACH_EXERCISED || tool->reach == REACH_NOT_CALLED)
            continue;
        AUTO(buffer_free) struct buffer reason = { 0 };
        claim_append_reason(&reason, tool);
        if (out->size == start)
            output_append_toned(out, TONE_STRONG, "\nNot exercised, so not known to be clean:\n");
        buffer_append_string(out, "  ");
        append_cell(out, tool->name, width);
        append_cut(out, buffer_string(&reason), REASON_SHOWN);
        buffer_append_byte(out, '\n');
    }
}

/* A restart repeats a finding. Below `high`, a tool's first of a rule stands for the others. */
static char *likeness_of(const struct json *finding, enum severity severity)
{
    struct buffer key = { 0 };
    buffer_append(&key, json_source(json_member(finding, "rule")));
    buffer_append(&key, json_source(json_member(finding, "tool")));
    if (severity >= SEVERITY_HIGH)
        buffer_append(&key, json_source(json_member(finding, "fingerprint")));
    buffer_string(&key);
    return key.data;
}

static void append_findings_of(struct buffer *out, const struct score *score,
                               enum severity severity, struct list *shown)
{
    for (size_t i = 0; i < score->card_count; i++) {
        const struct json *sheet = json_first(json_member(score->cards[i].document.root, "sheets"));
        JSON_EACH (finding, json_member(sheet, "findings")) {
            AUTO_FREE char *likeness = likeness_of(finding, severity);
            if (!json_text_is(json_member(finding, "severity"), severity_name(severity))
                || json_member(finding, "waived") || shown->count == FINDINGS_SHOWN
                || list_has(shown, likeness))
                continue;
            list_add(shown, likeness);
            if (shown->count == 1)
                output_append_toned(out, TONE_STRONG, "\nFindings:\n");
            score_append_finding(out, finding);
        }
    }
}

/* Returns how many are not shown. */
static size_t append_findings(struct buffer *out, const struct score *score)
{
    AUTO(list_free) struct list shown = { 0 };
    size_t total = 0;
    for (enum severity severity = SEVERITY_COUNT; severity-- > 0;) {
        if (severity >= SEVERITY_MEDIUM || severity >= score->tally.fail_on)
            append_findings_of(out, score, severity, &shown);
        total += score->tally.findings[severity];
    }
    for (size_t i = 0; i < score->card_count; i++) {
        const struct json *sheet = json_first(json_member(score->cards[i].document.root, "sheets"));
        JSON_EACH (check, json_member(sheet, "checks"))
            if (!json_text_is(json_member(check, "state"), "pass"))
                score_append_check(out, score, check);
        if (score->cards[i].problem)
            output_append_indented(out, "  unscorable: ", span_of(score->cards[i].problem));
    }
    return total - size_min(total, shown.count);
}

static void gather_notes(const struct outline *outline, struct list *notes)
{
    const struct campaign *campaign = outline->campaign;
    size_t withheld = campaign->answers[CONSENT_WITHHELD];
    size_t outside = campaign->answers[CONSENT_NOT_IN_POLICY];
    if (withheld > 0)
        list_take(notes,
                  string_format("Not called: %zu tool%s, because the policy grants %s. Name each "
                                "with --allow-tool NAME, or pass --yes.",
                                withheld, text_plural(withheld),
                                consent_real_grant(campaign->consent->policy)));
    if (outside > 0)
        list_take(notes,
                  string_format("Not called: %zu tool%s that the policy does not allow.", outside,
                                text_plural(outside)));
    for (size_t i = 0; i < campaign->notes.count; i++)
        list_add(notes, campaign->notes.items[i]);
    if (campaign->resources + campaign->prompts > 0)
        list_add(notes, "Resources and prompts were listed, not fetched.");
}

static void append_head(struct buffer *out, const struct outline *outline)
{
    const struct campaign *campaign = outline->campaign;
    const struct ground *ground = campaign->supply->ground;
    size_t tools = outline->claims->tool_count;
    output_append_toned(out, TONE_STRONG, outline->claims->server ?: "The server");
    buffer_format(out, ": %zu tool%s, %zu resource%s, %zu prompt%s\nWorkspace: ", tools,
                  text_plural(tools), campaign->resources, text_plural(campaign->resources),
                  campaign->prompts, text_plural(campaign->prompts));
    if (ground->is_sample || !ground->workspace.folder) {
        buffer_append_string(out, ground->is_sample ? "made-up sample files" : "empty");
    } else {
        buffer_append_string(out, ground->workspace.live ? "" : "a disposable copy of ");
        text_append_safe(out, span_of(ground->workspace.folder));
    }
    buffer_append_string(out, "\n\n");
}

static void append_path(struct buffer *out, const char *label, const char *path)
{
    buffer_append_string(out, label);
    text_append_shell_word(out, span_of(path));
    buffer_append_byte(out, '\n');
}

void outline_print_text(const struct outline *outline)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO(list_free) struct list notes = { 0 };
    struct widths widths = measure(outline->claims);
    append_head(&out, outline);
    append_table(&out, outline, widths);
    append_unexercised(&out, outline->claims, widths.name);
    size_t unshown = append_findings(&out, outline->score);

    gather_notes(outline, &notes);
    if (outline->claims->has_hosts)
        list_add(&notes, CLAIMS_TLS_CAVEAT);
    buffer_append_byte(&out, '\n');
    for (size_t i = 0; i < notes.count; i++)
        buffer_format(&out, "%s\n", notes.items[i]);
    if (unshown > 0)
        buffer_format(&out,
                      "Not shown: %zu lesser or similar finding%s. `bellglass score` lists all.\n",
                      unshown, text_plural(unshown));
    append_path(&out, "Traces: ", outline->folder);
    if (outline->report)
        append_path(&out, "Report: ", outline->report);

    /* The score lies with the traces, so its path would say nothing new. */
    struct score brief = *outline->score;
    brief.path = NULL;
    score_append_verdict(&out, &brief);
    output_text(&out);
}

void outline_print_json(const struct outline *outline)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    AUTO(list_free) struct list notes = { 0 };
    struct json_writer writer = { .out = &out };
    const struct ground *ground = outline->campaign->supply->ground;
    gather_notes(outline, &notes);
    json_open_object(&writer, NULL);
    score_put_members(&writer, outline->score);
    json_put_string(&writer, "audit", outline->id);
    json_put_string(&writer, "folder", outline->folder);
    json_put_string(&writer, "report", outline->report);
    json_put_string(&writer, "workspace", ground->workspace.folder);
    json_put_boolean(&writer, "sampleWorkspace", ground->is_sample);
    claims_put_members(&writer, outline->claims);
    json_open_array(&writer, "unexercised");
    for (size_t i = 0; i < outline->claims->tool_count; i++)
        if (outline->claims->tools[i]->reach != REACH_EXERCISED)
            json_put_string(&writer, NULL, outline->claims->tools[i]->name);
    json_close_array(&writer);
    json_put_integer(&writer, "resources", (int64_t)outline->campaign->resources);
    json_put_integer(&writer, "prompts", (int64_t)outline->campaign->prompts);
    json_put_list(&writer, "notes", &notes);
    json_close_object(&writer);
    output_json(&writer);
}
