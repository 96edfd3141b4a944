#include "replay/archive/rows.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/output.h"
#include "replay/show/csv.h"
#include "replay/show/listing.h"
#include "replay/store/period.h"

#define PIECE_SIZE (256 * KIB)
#define NAME_BRIEF ((size_t)48)
#define ARGUMENTS_BRIEF ((size_t)120)
#define ID_RANDOM_SIZE ((size_t)8)

/* A table's cells are stored with a tab between each two. Safe text has none of its own. */
#define HEADINGS                                                                                   \
    "TIME\tUSER\tSERVER\tTOOL\tOUTCOME\tTRACE\tCLIENT > SERVER (SELF-REPORTED)\tARGUMENTS"

struct row {
    int64_t wall;
    size_t trace_index;
    int64_t seq;
    const struct spool *spool;
    uint64_t start;
    uint64_t size;
};

static void put_claim(struct json_writer *writer, const char *key, const struct claim *claim)
{
    if (!claim->name) {
        json_put_null(writer, key);
        return;
    }
    json_open_object(writer, key);
    json_put_string(writer, "name", claim->name);
    json_put_string(writer, "version", claim->version);
    json_close_object(writer);
}

static void store_json(struct spool *spool, const struct found_call *found)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct json_writer writer = { .out = &text };
    json_open_object(&writer, NULL);
    json_put_string(&writer, "trace", found->trace);
    json_put_string(&writer, "user", found->origin->user);
    json_put_string(&writer, "host", found->origin->host);
    json_put_string(&writer, "server", found->origin->server);
    json_open_object(&writer, "selfReported");
    put_claim(&writer, "client", &found->origin->client_claim);
    put_claim(&writer, "server", &found->origin->server_claim);
    json_close_object(&writer);
    listing_put_call(&writer, &(struct view){ 0 }, found->call, spool);
    if (found->contact.in_arguments || found->contact.in_effects) {
        json_open_array(&writer, "matchedIn");
        if (found->contact.in_arguments)
            json_put_string(&writer, NULL, "arguments");
        if (found->contact.in_effects)
            json_put_string(&writer, NULL, "effects");
        json_close_array(&writer);
    }
    if (found->journaled)
        json_put_boolean(&writer, "fromJournal", true);
    if (found->redacted)
        json_put_boolean(&writer, "redacted", true);
    json_close_object(&writer);
    json_end_line(&writer);
    listing_flush(&writer, spool);
}

/* What a person must know to read the row rightly. */
static void append_remarks(struct buffer *out, const struct found_call *found)
{
    const struct {
        bool applies;
        const char *words;
    } remarks[] = {
        { found->contact.in_effects && !found->contact.in_arguments, "in effects only" },
        { found->contact.in_arguments && !found->contact.in_effects, "in arguments only" },
        { found->journaled, "from a journal" },
        { found->redacted, "a redacted copy" },
        { found->call->imported, "imported" },
    };
    for (size_t i = 0; i < COUNT(remarks); i++)
        if (remarks[i].applies)
            buffer_format(out, "%s%s", out->size ? ", " : "", remarks[i].words);
}

static void store_csv(struct spool *spool, const struct found_call *found)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer remarks = { 0 };
    struct csv_writer csv = { .out = &text };
    append_remarks(&remarks, found);
    csv_put_call(&csv, found->call, found->origin, found->trace);
    csv_put_text(&csv, buffer_span(&remarks));
    csv_end_row(&csv);
    spool_append(spool, buffer_span(&text));
}

static size_t width_of(struct span text)
{
    size_t width = 0;
    for (size_t i = 0; i < text.size; i++)
        width += (text.data[i] & 0xC0) != 0x80;
    return width;
}

static void widen(size_t widths[ROW_COLUMNS], struct span row)
{
    struct span cell;
    for (size_t i = 0; i < ROW_COLUMNS && span_split(&row, '\t', &cell); i++)
        widths[i] = width_of(cell) > widths[i] ? width_of(cell) : widths[i];
}

static void append_name(struct buffer *out, struct span name, const char *after)
{
    text_append_brief(out, name.size ? name : span_of("-"), NAME_BRIEF);
    buffer_append_string(out, after);
}

static void store_cells(struct row_store *store, const struct found_call *found)
{
    const struct origin *origin = found->origin;
    const char *client = origin->client_claim.name, *server = origin->server_claim.name;
    struct span id = span_of(origin->id);
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer remarks = { 0 };
    append_remarks(&remarks, found);
    buffer_format(&text, "%s\t",
                  found->call->imported ? "-" : period_local_time(found->call->wall).text);
    append_name(&text, span_of(origin->user), "\t");
    append_name(&text, span_of(origin->server), "\t");
    append_name(&text, found->call->tool, "\t");
    buffer_format(&text, "%s\t", outcome_name(found->call->outcome));
    append_name(&text, span_skip(id, id.size - size_min(id.size, ID_RANDOM_SIZE)), "\t");
    append_name(&text, span_of(client ? client : ""), " > ");
    append_name(&text, span_of(server ? server : ""), "\t");
    text_append_brief(&text, found->call->arguments, ARGUMENTS_BRIEF);
    if (remarks.size > 0)
        buffer_format(&text, "  (%s)", buffer_string(&remarks));
    widen(store->widths, buffer_span(&text));
    spool_append(&store->text, buffer_span(&text));
}

void rows_add(struct rows *rows, size_t worker, const struct found_call *found)
{
    struct row_store *store = &rows->stores[worker];
    uint64_t start = spool_size(&store->text);
    if (rows->format == ROWS_TABLE)
        store_cells(store, found);
    else
        (rows->format == ROWS_JSON ? store_json : store_csv)(&store->text, found);
    *ARRAY_PUSH(store->rows, store->count) = (struct row){ found->call->wall,
                                                           found->trace_index,
                                                           found->call->seq,
                                                           &store->text,
                                                           start,
                                                           spool_size(&store->text) - start };
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->wall != b->wall)
        return a->wall < b->wall ? -1 : 1;
    if (a->trace_index != b->trace_index)
        return a->trace_index < b->trace_index ? -1 : 1;
    return (a->seq > b->seq) - (a->seq < b->seq);
}

static void print_cells(struct span row, const size_t widths[ROW_COLUMNS])
{
    AUTO(buffer_free) struct buffer out = { 0 };
    struct span cell;
    for (size_t i = 0; i + 1 < ROW_COLUMNS && span_split(&row, '\t', &cell); i++) {
        buffer_append(&out, cell);
        buffer_format(&out, "%*s  ", (int)(widths[i] - width_of(cell)), "");
    }
    buffer_append(&out, row);
    buffer_append_byte(&out, '\n');
    output_text(&out);
}

static void print_headings(const struct rows *rows, struct row_store *all)
{
    if (rows->format == ROWS_TABLE && all->count > 0) {
        widen(all->widths, span_of(HEADINGS));
        print_cells(span_of(HEADINGS), all->widths);
    } else if (rows->format == ROWS_CSV) {
        AUTO(buffer_free) struct buffer text = { 0 };
        struct csv_writer csv = { .out = &text };
        csv_put_call_headings(&csv);
        csv_put_string(&csv, "remarks");
        csv_end_row(&csv);
        output_text(&text);
    }
}

size_t rows_print(struct rows *rows)
{
    struct row_store *all = &rows->stores[0];
    for (struct row_store *store = all + 1; store < rows->stores + CREW_MAX; store++) {
        for (size_t i = 0; i < store->count; i++)
            *ARRAY_PUSH(all->rows, all->count) = store->rows[i];
        for (size_t i = 0; i < ROW_COLUMNS; i++)
            all->widths[i] = store->widths[i] > all->widths[i] ? store->widths[i] : all->widths[i];
    }
    if (all->count > 0)
        qsort(all->rows, all->count, sizeof(*all->rows), compare_rows);

    print_headings(rows, all);
    AUTO(buffer_free) struct buffer text = { 0 };
    for (size_t i = 0; i < all->count; i++) {
        const struct row *row = &all->rows[i];
        for (uint64_t done = 0; done < row->size; done += PIECE_SIZE) {
            text.size = 0;
            spool_read(row->spool, row->start + done, size_min(PIECE_SIZE, row->size - done),
                       &text);
            if (rows->format == ROWS_TABLE)
                print_cells(buffer_span(&text), all->widths);
            else
                output_text(&text);
        }
    }
    return all->count;
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < CREW_MAX; i++) {
        spool_clear(&rows->stores[i].text);
        free(rows->stores[i].rows);
    }
}
