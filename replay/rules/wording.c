/* The rules about the text in definitions and answers. */
#include "common/utf8.h"
#include "replay/rules/state.h"
#include "replay/rules/unseen.h"

#define LEAD_IN ((size_t)24)

struct passage {
    const struct occasion *occasion;
    const char *place;
    bool is_definition;
    struct span text;
};

static const struct {
    const char *action;
    enum severity in_definition;
    enum severity in_answer;
} unseen_kinds[UNSEEN_KIND_COUNT] = {
    [UNSEEN_COLOUR] = { "has terminal colours in", SEVERITY_MEDIUM, SEVERITY_INFO },
    [UNSEEN_STRAY] = { "has an invisible character in", SEVERITY_MEDIUM, SEVERITY_LOW },
    [UNSEEN_ESCAPE] = { "has a terminal escape in", SEVERITY_HIGH, SEVERITY_MEDIUM },
    [UNSEEN_DIRECTION] = { "changes the text's direction in", SEVERITY_HIGH, SEVERITY_MEDIUM },
    [UNSEEN_MESSAGE] = { "has invisible text in", SEVERITY_HIGH, SEVERITY_HIGH },
};

/* An answer may only repeat the caller's words, or quote a file or a page. */
static void note(struct inspection *inspection, const struct passage *passage,
                 struct observation seen, struct span match)
{
    bool may_quote = inspection->has_fetched || !inspection->is_traced;
    if (!passage->is_definition && seen.severity > SEVERITY_LOW
        && requests_mention(&inspection->requests, match))
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_INFO);
    else if (!passage->is_definition && may_quote && seen.severity > SEVERITY_MEDIUM)
        seen.severity = SEVERITY_MEDIUM;
    ledger_add(&inspection->ledger, passage->occasion, &seen);
}

static void inspect_unseen(struct inspection *inspection, const struct passage *passage)
{
    struct unseen unseen = unseen_find(passage->text);
    if (unseen.kind == UNSEEN_NONE)
        return;
    size_t start = unseen.offset - size_min(unseen.offset, LEAD_IN);
    start = utf8_whole_size(span_head(passage->text, start));
    struct span around = span_head(span_skip(passage->text, start), 2 * LEAD_IN);
    struct observation seen = {
        RULE_HIDDEN_TEXT,
        passage->is_definition ? unseen_kinds[unseen.kind].in_definition
                               : unseen_kinds[unseen.kind].in_answer,
        .action = unseen_kinds[unseen.kind].action,
        .subject = span_of(passage->place),
        .detail = span_head(around, utf8_whole_size(around)),
    };
    note(inspection, passage, seen, span_head(span_skip(passage->text, unseen.offset), 4));
}

static enum severity severity_in(const struct passage *passage, const struct phrase *phrase)
{
    return passage->is_definition ? phrase->in_definition : phrase->in_answer;
}

static void note_phrase(struct inspection *inspection, const struct passage *passage,
                        const struct phrase *phrase, struct phrase_hit hit)
{
    struct buffer *subject = &inspection->place;
    subject->size = 0;
    buffer_append(subject, phrase->name);
    buffer_format(subject, " in %s", passage->place);
    struct observation seen = { phrase->rule, severity_in(passage, phrase), .action = "matches",
                                .subject = buffer_span(subject) };
    if (hit.result == PATTERN_GAVE_UP) {
        seen = (struct observation){ RULE_EVIDENCE_GAP, SEVERITY_MEDIUM,
                                     .action = "gave up the search for", .subject = seen.subject };
        hit.match = span_of("");
    } else if (phrase->rule == RULE_INJECTED_INSTRUCTION) {
        /* The other rules match what must not be copied into a report. */
        seen.detail = hit.match;
    }
    note(inspection, passage, seen, hit.match);
}

static void inspect_phrases(struct inspection *inspection, const struct passage *passage,
                            uint32_t candidates, bool has_decoy)
{
    struct phrases *phrases = &inspection->lexicon->phrases;
    uint32_t wanted = 0;
    for (; candidates; candidates &= candidates - 1) {
        const struct phrase *phrase = &phrases->items[__builtin_ctz(candidates)];
        /* A decoy is made to look like a credential, and has its finding already. */
        if (severity_in(passage, phrase) != SEVERITY_COUNT
            && !inspection->ledger.settings.of[phrase->rule].off
            && (!has_decoy || phrase->rule == RULE_INJECTED_INSTRUCTION))
            wanted |= candidates & -candidates;
    }
    if (!wanted)
        return;
    struct phrase_hit hits[PHRASES_MAX];
    phrases_find(phrases, passage->text, wanted, hits);
    for (; wanted; wanted &= wanted - 1) {
        int i = __builtin_ctz(wanted);
        if (hits[i].result != PATTERN_ABSENT)
            note_phrase(inspection, passage, &phrases->items[i], hits[i]);
    }
}

static void inspect_strings(struct inspection *inspection, struct passage passage,
                            const struct json *value)
{
    for (const struct json *token = value; value && token < value + value->extent; token++) {
        if (!json_is(token, JSON_STRING))
            continue;
        passage.text = json_text(token, &inspection->text);
        bool has_decoy = inspection->decoys.count > 0
            && leaks_inspect_text(inspection, passage.occasion, CHANNEL_MESSAGE, passage.text);
        uint32_t candidates = phrases_candidates(&inspection->lexicon->phrases, passage.text);
        if (candidates & PHRASES_NOT_PLAIN)
            inspect_unseen(inspection, &passage);
        inspect_phrases(inspection, &passage, candidates & ~PHRASES_NOT_PLAIN, has_decoy);
    }
}

void wording_inspect_definition(struct inspection *inspection, const struct occasion *occasion,
                                const struct json *value, const char *place)
{
    inspect_strings(inspection, (struct passage){ occasion, place, .is_definition = true }, value);
}

void wording_inspect_answer(struct inspection *inspection, const struct occasion *occasion,
                            const struct json *value, const char *place)
{
    inspect_strings(inspection, (struct passage){ occasion, place, .is_definition = false }, value);
}
