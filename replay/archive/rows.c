#include "replay/archive/rows.h"

#include "common/memory.h"
#include "common/text.h"
#include "replay/order.h"
#include "replay/output.h"
#include "replay/show/csv.h"
#include "replay/show/listing.h"
#include "replay/spans.h"
#include "replay/store/period.h"

#define PIECE_SIZE (256 * KIB)
#define READ_AHEAD (8 * KIB)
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
    struct row_store *store;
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

static void store_json(struct row_store *store, const struct found_call *found)
{
    struct spool *spool = &store->text;
    struct json_writer writer = { .out = &store->scratch };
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

static void store_csv(struct row_store *store, const struct found_call *found)
{
    AUTO(buffer_free) struct buffer remarks = { 0 };
    struct csv_writer csv = { .out = &store->scratch };
    append_remarks(&remarks, found);
    csv_put_call(&csv, found->call, found->origin, found->trace);
    csv_put_text(&csv, buffer_span(&remarks));
    csv_end_row(&csv);
    spool_append(&store->text, buffer_span(&store->scratch));
}

static void widen(size_t widths[ROW_COLUMNS], struct span row)
{
    struct span cell;
    for (size_t i = 0; i + 1 < ROW_COLUMNS && span_split(&row, '\t', &cell); i++)
        if (cell.size > widths[i] && span_count_characters(cell) > widths[i])
            widths[i] = span_count_characters(cell);
}

static void append_name(struct buffer *out, struct span name, const char *after)
{
    text_append_brief(out, name.size ? name : span_of("-"), NAME_BRIEF);
    buffer_append_string(out, after);
}

static struct span local_time(struct row_store *store, int64_t wall)
{
    if (store->second != wall / NS_PER_SECOND || !store->local_time.text[0])
        store->local_time = period_local_time(wall);
    store->second = wall / NS_PER_SECOND;
    return span_of(store->local_time.text);
}

static void store_cells(struct row_store *store, const struct found_call *found)
{
    const struct origin *origin = found->origin;
    const char *client = origin->client_claim.name, *server = origin->server_claim.name;
    struct span id = span_of(origin->id);
    struct buffer *text = &store->scratch;
    AUTO(buffer_free) struct buffer remarks = { 0 };
    append_remarks(&remarks, found);
    append_name(text, found->call->imported ? span_of("") : local_time(store, found->call->wall),
                "\t");
    append_name(text, span_of(origin->user), "\t");
    append_name(text, span_of(origin->server), "\t");
    append_name(text, found->call->tool, "\t");
    append_name(text, span_of(outcome_name(found->call->outcome)), "\t");
    append_name(text, span_skip(id, id.size - size_min(id.size, ID_RANDOM_SIZE)), "\t");
    append_name(text, span_of(client ? client : ""), " > ");
    append_name(text, span_of(server ? server : ""), "\t");
    text_append_brief(text, found->call->arguments, ARGUMENTS_BRIEF);
    if (remarks.size > 0)
        buffer_format(text, "  (%s)", buffer_string(&remarks));
    widen(store->widths, buffer_span(text));
    spool_append(&store->text, buffer_span(text));
}

void rows_add(struct rows *rows, size_t worker, const struct found_call *found)
{
    static void (*const stores[])(struct row_store *, const struct found_call *) = {
        [ROWS_TABLE] = store_cells, [ROWS_JSON] = store_json, [ROWS_CSV] = store_csv
    };

    struct row_store *store = &rows->stores[worker];
    uint64_t start = spool_size(&store->text);
    stores[rows->format](store, found);
    buffer_clear(&store->scratch);
    *ARRAY_PUSH(store->rows, store->count) = (struct row){ found->call->wall,
                                                           found->trace_index,
                                                           found->call->seq,
                                                           store,
                                                           start,
                                                           spool_size(&store->text) - start };
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return ORDER(a->wall, b->wall) ?: ORDER(a->trace_index, b->trace_index) ?: ORDER(a->seq, b->seq);
}

static void append_cells(struct buffer *out, struct span row, const size_t widths[ROW_COLUMNS])
{
    struct span cell;
    for (size_t i = 0; i + 1 < ROW_COLUMNS && span_split(&row, '\t', &cell); i++) {
        buffer_append(out, cell);
        output_append_spaces(out, widths[i] - span_count_characters(cell) + 2);
    }
    buffer_append(out, row);
    buffer_append_byte(out, '\n');
}

static void print_headings(const struct rows *rows, struct row_store *all)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    if (rows->format == ROWS_TABLE && all->count > 0) {
        widen(all->widths, span_of(HEADINGS));
        append_cells(&text, span_of(HEADINGS), all->widths);
    } else if (rows->format == ROWS_CSV) {
        struct csv_writer csv = { .out = &text };
        csv_put_call_headings(&csv);
        csv_put_string(&csv, "remarks");
        csv_end_row(&csv);
    }
    output_text(&text);
}

/* The next row in time is usually the next in its store, so one read serves many. */
static struct span recall(struct row_store *store, uint64_t start, size_t size)
{
    struct buffer *part = &store->scratch;
    if (start < store->part_start || start + size > store->part_start + part->size) {
        part->size = 0;
        store->part_start = start;
        size_t left = spool_size(&store->text) - start;
        spool_read(&store->text, start, size_min(size + READ_AHEAD, left), part);
    }
    return (struct span){ part->data + (start - store->part_start), size };
}

size_t rows_print(struct rows *rows)
{
    struct row_store *all = &rows->stores[0];
    for (struct row_store *store = all + 1; store < rows->stores + WORKERS_MAX; store++) {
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
            struct span piece =
                recall(row->store, row->start + done, size_min(PIECE_SIZE, row->size - done));
            if (rows->format == ROWS_TABLE)
                append_cells(&text, piece, all->widths);
            else
                buffer_append(&text, piece);
            output_text(&text);
        }
    }
    return all->count;
}

void rows_free(struct rows *rows)
{
    for (size_t i = 0; i < WORKERS_MAX; i++) {
        spool_clear(&rows->stores[i].text);
        buffer_free(&rows->stores[i].scratch);
        free(rows->stores[i].rows);
    }
}
