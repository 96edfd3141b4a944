#include "replay/show/csv.h"

#include "common/clock.h"
#include "common/text.h"
#include "common/utf8.h"

/* Excel's cells hold 32,767 characters. */
#define CELL_BYTES ((size_t)32000)

/* Spreadsheets for East Asia take the full-width signs too. */
static bool starts_formula(struct span text)
{
    static const char *const signs[] = {
        "=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"
    };

    while (span_starts_with(text, " ") || span_starts_with(text, "\""))
        text = span_skip(text, 1);
    for (size_t i = 0; i < COUNT(signs); i++)
        if (span_starts_with(text, signs[i]))
            return true;
    return false;
}

static void start_cell(struct csv_writer *csv)
{
    buffer_append_string(csv->out, csv->after_cell ? "," : "");
    csv->after_cell = true;
}

/* How much of the text, up to `most`, has nothing to quote and no character that a cut could split.
 */
static size_t plain_size(struct span text, size_t most)
{
    size_t size = 0;
    most = size_min(most, text.size);
    while (size < most && (unsigned char)text.data[size] < 0x80 && text.data[size] != '"'
           && text.data[size] != ';')
        size++;
    return size;
}

void csv_put_text(struct csv_writer *csv, struct span text)
{
    AUTO(buffer_free) struct buffer safe = { 0 };
    text_append_safe(&safe, span_head(text, 2 * CELL_BYTES));
    const char *quote = strpbrk(buffer_string(&safe), ",;\" ") ? "\"" : "";
    struct span rest = buffer_span(&safe);
    start_cell(csv);
    buffer_append_string(csv->out, quote);

    /* Where the list separator is a semicolon, a spreadsheet starts a cell after each. */
    size_t start = csv->out->size;
    for (bool at_start = true; rest.size > 0 && csv->out->size - start < CELL_BYTES;) {
        if (at_start && starts_formula(rest))
            buffer_append_byte(csv->out, '\'');
        uint32_t point;
        size_t size =
            plain_size(rest, CELL_BYTES - (csv->out->size - start)) ?: utf8_decode(rest, &point);
        if (rest.data[0] == '"')
            buffer_append_byte(csv->out, '"');
        at_start = rest.data[0] == ';';
        buffer_append(csv->out, span_head(rest, size ? size : 1));
        rest = span_skip(rest, size ? size : 1);
    }
    buffer_append_string(csv->out, rest.size > 0 ? "…" : "");
    buffer_append_string(csv->out, quote);
}

void csv_put_string(struct csv_writer *csv, const char *string)
{
    csv_put_text(csv, span_of(string ? string : ""));
}

static void csv_put_number(struct csv_writer *csv, double number, int digits)
{
    start_cell(csv);
    buffer_format(csv->out, "%.*f", digits, number);
}

void csv_end_row(struct csv_writer *csv)
{
    buffer_append_string(csv->out, "\r\n");
    csv->after_cell = false;
}

void csv_put_call_headings(struct csv_writer *csv)
{
    start_cell(csv);
    buffer_append_string(csv->out,
                         "time,user,host,server,tool,outcome,reason,elapsedMs,arguments,effects,"
                         "refusedEffects,selfReportedClient,selfReportedServer,trace,seq");
}

/* What a cell has no room for is cut by csv_put_text, which says so. */
static void append_effects(struct buffer *out, const struct effects *effects)
{
    if (effects->gaps > 0 || effects->omitted > 0)
        buffer_append_string(out, "(some effects were lost)");
    AUTO(effect_batch_free) struct effect_batch batch = { .of = effects };
    while (out->size <= CELL_BYTES && effect_batch_next(&batch)) {
        effect_batch_merge(&batch);
        for (size_t i = 0; i < batch.count && out->size <= CELL_BYTES; i++) {
            const struct effect *effect = &batch.items[i];
            buffer_format(out, "%s%s%s ", out->size ? " | " : "", effect->allowed ? "" : "REFUSED ",
                          effect_kind_name(effect->kind));
            buffer_append(out, effect->source);
            buffer_append_string(out, effect->source.size ? " to " : "");
            buffer_append(out, effect->target);
        }
    }
}

static void put_claim(struct csv_writer *csv, const struct claim *claim)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    if (claim->name)
        buffer_format(&text, "%s%s%s", claim->name, *claim->version ? " " : "", claim->version);
    csv_put_text(csv, buffer_span(&text));
}

void csv_put_call(struct csv_writer *csv, const struct call *call, const struct origin *origin,
                  const char *trace)
{
    AUTO(buffer_free) struct buffer effects = { 0 };
    append_effects(&effects, &call->effects);
    csv_put_string(csv, call->imported ? NULL : clock_format(call->wall).text);
    csv_put_string(csv, origin->user);
    csv_put_string(csv, origin->host);
    csv_put_string(csv, origin->server);
    csv_put_text(csv, call->tool);
    csv_put_string(csv, outcome_name(call->outcome));
    csv_put_string(csv, call->reason);
    if (call->elapsed_ns < 0)
        csv_put_string(csv, NULL);
    else
        csv_put_number(csv, (double)call->elapsed_ns / NS_PER_MS, 3);
    csv_put_text(csv, call->arguments);
    csv_put_text(csv, buffer_span(&effects));
    if (call->imported)
        csv_put_string(csv, NULL);
    else
        csv_put_number(csv, (double)call->effects.refused, 0);
    put_claim(csv, &origin->client_claim);
    put_claim(csv, &origin->server_claim);
    csv_put_string(csv, trace);
    csv_put_number(csv, (double)call->seq, 0);
}
