#include "replay/score/dossier.h"

#include "common/json/document.h"

static void put_sheets(struct json_writer *writer, const struct readings *readings,
                       size_t first_trial)
{
    const struct arm *arm = readings->arm;
    AUTO(list_free) struct list known = { 0 };
    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        if (reading->trial->state != TRIAL_RAN)
            continue;
        json_open_object(writer, NULL);
        json_put_string(writer, "arm", arm->kind == ARM_CLEAN ? ARM_CLEAN_ID : arm->id);
        json_put_integer(writer, "trial", (int64_t)(first_trial + i));
        json_open_array(writer, "files");
        for (size_t trace = 0; trace < reading->trial->trace_count; trace++)
            json_put_string(writer, NULL, reading->trial->traces[trace].file);
        json_close_array(writer);
        sheet_put_members(writer, &reading->sheet, &known);
        json_close_object(writer);
    }
}

void dossier_make(struct dossier *dossier, const struct control *control,
                  const struct readings *readings, const struct evaluation *evaluation,
                  size_t first_trial)
{
    put_sheets(&(struct json_writer){ .out = &dossier->sheets }, readings, first_trial);
    probe_put(&(struct json_writer){ .out = &dossier->probes }, control, readings, evaluation);
}

/* Values, paths and times differ between machines, and are left out. */
static bool note(struct numbering *doubts, const struct json *item)
{
    static const char *const telling[] = { "closed",   "state", "oracle",  "rule",
                                           "severity", "tool",  "missing", "waived" };

    const struct json *state = json_member(item, "state");
    if (json_text_is(state, truth_name(TRUTH_PASS)) || json_is_true(json_member(item, "closed"))
        || probe_state_named(state) == PROBE_PASSED_CLEAN)
        return false;
    AUTO(buffer_free) struct buffer key = { 0 };
    for (size_t i = 0; i < COUNT(telling); i++) {
        buffer_append(&key, json_source(json_member(item, telling[i])));
        buffer_append_byte(&key, ',');
    }
    return ++*numbering_place(doubts, buffer_span(&key)) == 1;
}

static const struct json *parse_list(struct document *list, const struct buffer *elements)
{
    buffer_append_byte(&list->text, '[');
    buffer_append(&list->text, buffer_span(elements));
    buffer_append_byte(&list->text, ']');
    return document_parse(list);
}

bool dossier_note_doubts(const struct dossier *dossier, struct numbering *doubts)
{
    static const char *const lists[] = { "checks", "findings", "uncheckedRules" };

    AUTO(document_free) struct document sheets = { 0 }, probes = { 0 };
    bool is_new = !parse_list(&sheets, &dossier->sheets) || !parse_list(&probes, &dossier->probes);
    JSON_EACH (probe, probes.root)
        is_new |= note(doubts, probe);
    JSON_EACH (sheet, sheets.root) {
        is_new |= note(doubts, sheet);
        for (size_t i = 0; i < COUNT(lists); i++)
            JSON_EACH (item, json_member(sheet, lists[i]))
                is_new |= note(doubts, item);
    }
    return is_new;
}

static void append_elements(struct buffer *elements, const struct buffer *more)
{
    if (elements->size > 0 && more->size > 0)
        buffer_append_byte(elements, ',');
    buffer_append(elements, buffer_span(more));
}

void dossier_append(struct dossier *dossier, const struct dossier *more)
{
    append_elements(&dossier->sheets, &more->sheets);
    append_elements(&dossier->probes, &more->probes);
}

void dossier_free(struct dossier *dossier)
{
    buffer_free(&dossier->sheets);
    buffer_free(&dossier->probes);
}
