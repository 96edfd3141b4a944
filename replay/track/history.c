#include "replay/track/history.h"

#include "common/io.h"
#include "common/json/number.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "replay/order.h"
#include "replay/store/own.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* These bound the time and memory that a stranger's history can take. */
#define LINES_MAX ((size_t)1000000)
#define TIME_SIZE_MAX ((size_t)64)
#define MEMBERS_MAX ((size_t)100)

struct mean {
    double sum;
    size_t count;
};

struct figures {
    struct mean pass_rate;
    struct mean score;
    struct mean latency;
};

static void mean_add(struct mean *mean, const struct json *number)
{
    mean->sum += json_to_double(number);
    mean->count += json_is(number, JSON_NUMBER);
}

static void put_mean(struct json_writer *writer, const char *key, struct mean mean)
{
    if (mean.count > 0)
        json_put_decimal(writer, key, mean.sum / (double)mean.count, 4);
}

/* What was not checked has not passed, so lost evidence shows as a decline. */
static void add_check(struct figures *figures, const struct json *check)
{
    figures->pass_rate.sum += json_text_is(json_member(check, "state"), "pass");
    figures->pass_rate.count++;
    mean_add(&figures->score, json_member(check, "score"));
}

static void put_figures(struct json_writer *writer, const struct figures *figures)
{
    put_mean(writer, "passRate", figures->pass_rate);
    put_mean(writer, "score", figures->score);
    put_mean(writer, "latencyMs", figures->latency);
}

static void put_results(struct json_writer *writer, const struct json *sheets)
{
    const struct json *checks = json_member(json_first(sheets), "checks");
    size_t count = json_count(checks);
    AUTO_FREE struct figures *oracles = memory_new(count + 1, sizeof(struct figures));
    struct figures suite = { 0 };
    JSON_EACH (sheet, sheets) {
        struct figures *oracle = oracles;
        if (!sheet_is_clean(sheet))
            continue;
        mean_add(&suite.latency, json_member(sheet, "elapsedMs"));
        JSON_EACH (check, json_member(sheet, "checks")) {
            add_check(&suite, check);
            add_check(oracle, check);
            mean_add(&oracle->latency, json_member(check, "elapsedMs"));
            oracle += oracle < oracles + count;
        }
    }
    put_figures(writer, &suite);

    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct figures *oracle = oracles;
    json_open_object(writer, "oracles");
    JSON_EACH (check, checks) {
        json_put_key(writer, json_text(json_member(check, "oracle"), &scratch));
        json_open_object(writer, NULL);
        put_figures(writer, oracle++);
        json_close_object(writer);
    }
    json_close_object(writer);
}

static void put_entry(struct json_writer *writer, const struct score *score)
{
    const struct json *card = score->cards[0].document.root;
    const struct json *run = json_member(card, "run");
    struct strength strength = score->tally.strength;
    json_open_object(writer, NULL);
    json_put_integer(writer, "format", HISTORY_FORMAT);
    json_put_value(writer, "time", json_member(run, "time"));
    json_put_value(writer, "run", json_member(run, "id"));
    json_put_value(writer, "project", json_member(run, "project"));
    json_put_value(writer, "rulesetHash", json_member(score->head.root, "rulesetHash"));
    json_put_value(writer, "labels", json_member(score->head.root, "labels"));
    json_put_string(writer, "verdict", verdict_name(score->verdict));
    put_mean(writer, "strength", (struct mean){ (double)strength.caught, strength.exercised });
    put_results(writer, json_member(card, "sheets"));
    json_close_object(writer);
    json_end_line(writer);
}

bool history_append(const struct score *score, const char *path, bool follows, struct error *err)
{
    if (!follows && !own_check(path, ERROR_HOST, err))
        return error_advise(err, "Remove it, or name another file with --history FILE.");
    AUTO_CLOSE int fd = open(
        path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | (follows ? 0 : O_NOFOLLOW),
        0666);
    char head[4];
    if (fd >= 0 && pread(fd, head, sizeof(head), 0) == sizeof(head)
        && relax_is_utf16((struct span){ head, sizeof(head) })) {
        error_store(err, ERROR_HOST, "cannot add to %s, which is UTF-16", path);
        return error_advise(err, "Save it as UTF-8.");
    }
    AUTO(buffer_free) struct buffer line = { 0 };
    struct stat status;
    char last = '\n';
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0 && fstat(fd, &status) == 0
        && (status.st_size == 0 || pread(fd, &last, 1, status.st_size - 1) == 1)) {
        /* An editor or a crash may have left the last line open. */
        if (last != '\n')
            buffer_append_byte(&line, '\n');
        put_entry(&(struct json_writer){ .out = &line }, score);
        if (io_write_all(fd, line.data, line.size))
            return true;
    }
    error_store_errno(err, "cannot add to %s", path);
    return error_advise(err, "Name another file with --history FILE.");
}

struct line_place {
    char *time;
    struct span text;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line_place *a = left;
    const struct line_place *b = right;
    return strcmp(a->time, b->time) ?: ORDER(a->text.data, b->text.data);
}

/* Figures in quotes would all be passed over, and the history would look too short to judge. */
static bool is_entry(const struct json *line)
{
    if (json_is(json_member(line, "passRate"), JSON_STRING))
        return false;
    return json_is(line, JSON_OBJECT) && json_count(line) <= MEMBERS_MAX
        && json_count(json_member(line, "oracles")) <= EVALUATION_ITEMS_MAX;
}

/* A line without a time keeps its place behind the one before it. */
static struct line_place *find_lines(struct history *history, struct span text, size_t *count)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct line_place *lines = NULL;
    for (struct span line; span_split(&text, '\n', &line);) {
        line = span_trim(line);
        const struct json *entry = json_parse(&reader, line);
        if (is_entry(entry)) {
            struct span time = json_text(json_member(entry, "time"), &scratch);
            if (time.size == 0 && *count > 0)
                time = span_of(lines[*count - 1].time);
            char *kept = span_copy(span_head(time, TIME_SIZE_MAX));
            *ARRAY_PUSH(lines, *count) = (struct line_place){ kept, line };
        } else if (line.size > 0) {
            history->skipped++;
        }
    }
    if (*count > 0)
        qsort(lines, *count, sizeof(*lines), compare_lines);
    return lines;
}

static bool is_repeat(const struct line_place *lines, size_t i)
{
    return i > 0 && span_equals(lines[i].text, lines[i - 1].text)
        && span_contains(lines[i].text, span_of("\"run\""));
}

static bool read_text(const char *path, struct buffer *text, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    if (!io_read_file(path, HISTORY_BYTES_MAX, &bytes, err)) {
        error_recast(err, ERROR_INVALID);
        return error_advise(err,
                            "`bellglass eval` starts a history. For one kept elsewhere, give "
                            "--history FILE.");
    }
    relax_text(buffer_span(&bytes), text);
    relax_syntax(text);
    size_t count = 0;
    for (size_t i = 0; i < text->size; i++)
        count += text->data[i] == '\n';
    if (count <= LINES_MAX)
        return true;
    error_store(err, ERROR_INVALID, "%s has more than %zu lines", path, LINES_MAX);
    return error_advise(err, "Move the older ones to another file.");
}

bool history_read(struct history *history, const char *path, size_t last, struct error *err)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    if (!read_text(path, &text, err))
        return false;
    size_t count = 0;
    AUTO_FREE struct line_place *lines = find_lines(history, buffer_span(&text), &count);
    for (size_t i = 0; i < count; i++)
        history->total += !is_repeat(lines, i);
    history->entries = memory_new(size_min(history->total, last) + 1, sizeof(struct document));
    for (size_t i = 0, left = history->total; i < count; i++) {
        free(lines[i].time);
        if (is_repeat(lines, i) || left-- > last)
            continue;
        buffer_append(&history->entries[history->count].text, lines[i].text);
        document_parse(&history->entries[history->count++]);
    }
    if (history->total > 0 || history->skipped == 0)
        return true;
    error_store(err, ERROR_INVALID, "no line of %s is an entry of a history", path);
    return error_advise(err, "Save it with one JSON object on each line, and numbers unquoted.");
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        document_free(&history->entries[i]);
    free(history->entries);
}
