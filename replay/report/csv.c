#include "replay/report/csv.h"

#include "replay/output.h"
#include "replay/show/csv.h"

struct table {
    struct sink *sink;
    struct csv_writer csv;
    const struct exhibit *exhibit;
    struct origin origin;
};

static void note_origin(void *context, const struct trace_record *record)
{
    origin_feed(&((struct table *)context)->origin, record);
}

static void put_row(void *context, const struct call *call)
{
    struct table *table = context;
    AUTO(buffer_free) struct buffer findings = { 0 };
    size_t count;
    const struct citation *citations = exhibit_citations(table->exhibit, call->seq, &count);
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(&findings, i > 0 ? " | " : "");
        output_append_value(&findings, json_member(citations[i].finding, "severity"), 16);
        buffer_append_byte(&findings, ' ');
        output_append_value(&findings, json_member(citations[i].finding, "rule"), 64);
    }
    csv_put_call(&table->csv, call, &table->origin, table->exhibit->name);
    csv_put_text(&table->csv, buffer_span(&findings));
    csv_put_string(&table->csv, integrity_name(table->exhibit->integrity));
    csv_end_row(&table->csv);
    sink_drain(table->sink);
}

/* A trace whose calls cannot be told leaves a row, so that the table does not look complete. */
static void put_hole(struct table *table, struct span headings)
{
    for (struct span heading; span_split(&headings, ',', &heading);) {
        const char *cell = span_is(heading, "trace") ? table->exhibit->name : NULL;
        if (span_is(heading, "reason"))
            cell = table->exhibit->problem;
        csv_put_string(&table->csv,
                       headings.size > 0 ? cell : integrity_name(table->exhibit->integrity));
    }
    csv_end_row(&table->csv);
}

static bool put_calls(struct table *table, struct error *err)
{
    table->origin = (struct origin){ 0 };
    bool walked = exhibit_walk(table->exhibit, (struct call_listener){ table, .ended = put_row },
                               note_origin, err);
    origin_free(&table->origin);
    return walked;
}

bool csv_write_calls(const struct exhibits *exhibits, struct sink *sink, struct error *err)
{
    AUTO(buffer_free) struct buffer headings = { 0 };
    struct table table = { sink, .csv = { .out = &sink->text } };
    csv_put_call_headings(&table.csv);
    csv_put_string(&table.csv, "findings");
    csv_put_string(&table.csv, "integrity");
    buffer_append(&headings, buffer_span(&sink->text));
    csv_end_row(&table.csv);
    for (size_t i = 0; i < exhibits->count; i++) {
        table.exhibit = &exhibits->items[i];
        if (!exhibit_is_readable(table.exhibit))
            put_hole(&table, buffer_span(&headings));
        else if (!put_calls(&table, err))
            return false;
    }
    return true;
}
