#include "replay/setup/mutants.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/run/run.h"
#include "replay/setup/project.h"
#include "replay/tree.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#define FILE_SIZE_MAX (64 * MIB)
#define SOURCES_SIZE_MAX (256 * MIB)
#define DECLARED_BYTES_MAX (4096 * MIB) /* Each mutant reads its file anew. */
#define SKIPS_SHOWN ((size_t)5)

static void add_mutant(struct mutants *mutants, const char *id, const struct source_file *file,
                       struct source_edit edit)
{
    struct mutant *mutant = ARRAY_PUSH(mutants->items, mutants->count);
    *mutant = (struct mutant){
        .id = string_copy(id),
        .file = string_copy(file->name),
        .line = 1,
        .offset = edit.offset,
        .length = edit.length,
        .original = digest_of(file->bytes),
    };
    for (size_t i = 0; i < edit.offset; i++)
        mutant->line += file->bytes.data[i] == '\n';
    buffer_append(&mutant->replacement, edit.replacement);
    AUTO(buffer_free) struct buffer diff = { 0 };
    source_diff(file, edit, &diff);
    mutant->diff = string_copy(buffer_string(&diff));
}

/* The file's path from the root, with its bytes; or NULL, with a defect. */
static char *read_target(struct setup *setup, const struct json *source, struct buffer *bytes)
{
    struct config *config = &setup->evaluation.config;
    AUTO_FREE char *written = steps_required_text(config, source, "file", "a mutant");
    if (!written)
        return NULL;
    const struct json *at = json_member(source, "file");
    AUTO_FREE char *spelled = path_expand(setup->root, written);
    AUTO_FREE char *path = path_resolve_existing(spelled);
    AUTO_FREE char *recovery = string_format("Name a file of the project in %s.", setup->root);
    struct error err;
    if (!path_within(span_of(path), setup->root))
        config_defect(config, at, recovery, "a mutant's file %s lies outside the root", path);
    else if (!path_is_file(path))
        config_defect(config, at, recovery, "a mutant's file %s does not exist", path);
    else if (project_hides(setup, path))
        config_defect(config, at, recovery, "a mutant's file %s is hidden from the server", path);
    else if (!io_read_file(path, FILE_SIZE_MAX, bytes, &err))
        config_defect(config, at, recovery, "%s", err.message);
    else
        return string_copy(path + strlen(setup->root) + 1);
    return NULL;
}

static void set_line_ends(struct buffer *text, const char *line_end)
{
    struct buffer changed = { 0 };
    for (struct span rest = buffer_span(text); rest.size > 0; rest = span_skip(rest, 1)) {
        if (rest.data[0] == '\n')
            buffer_append_string(&changed, line_end);
        else if (!span_starts_with(rest, "\r\n"))
            buffer_append_byte(&changed, rest.data[0]);
    }
    buffer_free(text);
    *text = changed;
}

/* Matches that overlap count too. It stops at a number that is plainly too many. */
static size_t count_matches(struct span bytes, struct span wanted, size_t *offset)
{
    size_t count = 0;
    struct span rest = bytes;
    for (const char *at;
         count < 100 && (at = memmem(rest.data, rest.size, wanted.data, wanted.size)); count++) {
        *offset = (size_t)(at - bytes.data);
        rest = span_skip(bytes, *offset + 1);
    }
    return count;
}

/* A file's line ends depend on who checked it out, so the evaluation's follow them. */
static size_t locate(struct span bytes, struct buffer *find, struct buffer *replace, size_t *offset)
{
    const char *line_end = span_contains(bytes, span_of("\r\n")) ? "\r\n"
        : span_has(bytes, '\r') && !span_has(bytes, '\n')        ? "\r"
                                                                 : "\n";
    size_t count = count_matches(bytes, buffer_span(find), offset);
    if (count == 0 || (line_end[0] == '\r' && !span_has(buffer_span(find), '\n')))
        set_line_ends(replace, line_end);
    if (count > 0)
        return count;
    set_line_ends(find, line_end);
    return count_matches(bytes, buffer_span(find), offset);
}

static bool read_text(struct config *config, const struct json *source, const char *name,
                      struct buffer *text)
{
    AUTO_FREE char *quoted = string_format("\"%s\"", name);
    const struct json *value = json_member(source, name);
    json_decode(value, text);
    return value ? config_expect(config, value, JSON_STRING, quoted)
                 : config_defect(config, source, "Write \"find\": \"OLD\", \"replace\": \"NEW\".",
                                 "a mutant has no %s", quoted);
}

static void append_dense(struct buffer *out, struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isspace((unsigned char)text.data[i]))
            buffer_append_byte(out, text.data[i]);
}

/* Whether the text is there once spaces, tabs and line ends are left out of both. */
static bool is_there_respaced(struct span bytes, struct span wanted)
{
    AUTO(buffer_free) struct buffer dense = { 0 };
    append_dense(&dense, wanted);
    size_t size = dense.size;
    append_dense(&dense, bytes);
    return size > 0
        && span_contains(span_skip(buffer_span(&dense), size),
                         span_head(buffer_span(&dense), size));
}

static void refuse_count(struct config *config, const struct json *at,
                         const struct source_file *file, struct span find, size_t count)
{
    if (count > 1)
        config_defect(config, at, "Add the text around it, until it matches exactly once.",
                      "\"find\" matches %s%zu times in %s", count == 100 ? "at least " : "", count,
                      file->name);
    else if (is_there_respaced(file->bytes, find))
        config_defect(config, at, "Copy it with the file's own spaces, tabs and blank lines.",
                      "\"find\" matches nothing in %s, where its white space differs", file->name);
    else if (relax_is_utf16(file->bytes) || !utf8_is_valid(file->bytes))
        config_defect(config, at, "Save that file as UTF-8.",
                      "\"find\" matches nothing in %s, which is %s", file->name,
                      relax_is_utf16(file->bytes) ? "UTF-16" : "not UTF-8");
    else
        config_defect(config, at, "It must match exactly once. Copy it from the file as it is now.",
                      "\"find\" matches nothing in %s", file->name);
}

static char *read_id(struct config *config, const struct json *source, struct list *ids)
{
    char *id = steps_required_text(config, source, "id", "a mutant");
    if (id && strcmp(id, ARM_CLEAN_ID) == 0)
        config_defect(config, json_member(source, "id"), "Choose another.",
                      "the id \"%s\" is the clean control's", id);
    else if (id && list_has(ids, id))
        config_defect(config, json_member(source, "id"), "Give each mutant an id of its own.",
                      "two mutants have the id \"%s\"", id);
    if (id)
        list_add(ids, id);
    return id;
}

/* Gives the size of the file that it read. */
static size_t read_mutant(struct setup *setup, const struct json *source, struct list *ids)
{
    static const char *const keys[] = { "id", "description", "file", "find", "replace", NULL };

    struct config *config = &setup->evaluation.config;
    if (!config_expect(config, source, JSON_OBJECT, "a mutant"))
        return 0;
    config_check_keys(config, source, keys);
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer find = { 0 };
    AUTO(buffer_free) struct buffer replace = { 0 };
    AUTO_FREE char *id = read_id(config, source, ids);
    AUTO_FREE char *name = read_target(setup, source, &bytes);
    const struct json *at = json_member(source, "find");
    if (read_text(config, source, "find", &find) && find.size == 0)
        config_defect(config, at, "Give the text that is to be replaced.", "\"find\" is empty");
    read_text(config, source, "replace", &replace);
    if (!name || find.size == 0)
        return bytes.size;

    struct source_file file = { name, buffer_span(&bytes) };
    size_t offset, count = locate(file.bytes, &find, &replace, &offset);
    if (count != 1)
        refuse_count(config, at, &file, buffer_span(&find), count);
    else if (id)
        add_mutant(&setup->declared, id, &file,
                   (struct source_edit){ offset, find.size, buffer_span(&replace) });
    return bytes.size;
}

/* Both lists are sorted. */
static void keep_rest(const struct list *matched, const struct list *excluded, struct list *kept)
{
    for (size_t i = 0, skip = 0; i < matched->count; i++) {
        const char *file = matched->items[i];
        while (skip < excluded->count && strcmp(excluded->items[skip], file) < 0)
            skip++;
        if ((i == 0 || strcmp(matched->items[i - 1], file) != 0)
            && (skip == excluded->count || strcmp(excluded->items[skip], file) != 0))
            list_add(kept, file);
    }
}

static void read_patterns(struct setup *setup, const struct json *patterns)
{
    struct config *config = &setup->evaluation.config;
    AUTO(list_free) struct list matched = { 0 };
    AUTO(list_free) struct list excluded = { 0 };
    AUTO_FREE char *recovery = string_format(
        "Write one such as \"src/**/*.js\". It starts at %s, and follows no link.", setup->root);
    JSON_EACH (item, patterns) {
        AUTO_FREE char *pattern = config_string(config, item, "each item of \"mutate\"");
        if (!pattern)
            continue;
        bool excludes = pattern[0] == '!';
        size_t before = matched.count;
        if (pattern[excludes] && pattern[excludes] != '/'
            && !project_match(setup, pattern + excludes, excludes ? &excluded : &matched)) {
            config_defect(config, item, "Narrow it.", "the pattern \"%s\" covers too many files",
                          pattern);
            return;
        }
        if (!excludes && matched.count == before)
            config_defect(config, item, recovery, "the pattern \"%s\" matches no file", pattern);
    }
    list_sort(&matched);
    list_sort(&excluded);
    keep_rest(&matched, &excluded, &setup->mutable_files);
}

void mutants_read(struct setup *setup)
{
    struct config *config = &setup->evaluation.config;
    AUTO(list_free) struct list ids = { 0 };
    const struct json *declared = steps_bounded_list(config, "mutants");
    size_t bytes = 0;
    JSON_EACH (mutant, declared) {
        if ((bytes += read_mutant(setup, mutant, &ids)) <= DECLARED_BYTES_MAX)
            continue;
        config_defect(config, mutant, "Declare fewer mutants of large files.",
                      "the mutants' files, each counted once for a mutant, have more than %zu MiB",
                      DECLARED_BYTES_MAX / MIB);
        break;
    }
    read_patterns(setup, steps_bounded_list(config, "mutate"));
}

/* Reads them end to end into `bytes`. Of a file that is too large, it reads just too much. */
static bool read_sources(const struct setup *setup, struct source_file *files, struct buffer *bytes,
                         struct error *err)
{
    const struct list *names = &setup->mutable_files;
    for (size_t i = 0; i < names->count; i++) {
        AUTO_FREE char *path = path_join(setup->root, names->items[i]);
        size_t start = bytes->size;
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        if (fd < 0 || (!io_read_rest(fd, SOURCE_SIZE_MAX, bytes) && errno != EFBIG))
            return error_errno(err, "cannot read %s", path);
        if (bytes->size > SOURCES_SIZE_MAX) {
            error_store(err, ERROR_DEFECTS,
                        "the files that \"mutate\" matches hold more than %zu MiB",
                        SOURCES_SIZE_MAX / MIB);
            return error_advise(err, "Narrow its patterns to the server's own sources.");
        }
        files[i] = (struct source_file){ names->items[i], { NULL, bytes->size - start } };
    }
    struct span rest = buffer_span(bytes);
    for (size_t i = 0; i < names->count; rest = span_skip(rest, files[i++].bytes.size))
        files[i].bytes.data = rest.data;
    return true;
}

static void note_left_out(struct setup *setup, const struct source_mutants *found)
{
    for (size_t i = 0; i < size_min(found->skipped_count, SKIPS_SHOWN); i++)
        list_take(&setup->notices,
                  string_format("%s gets no mutants, because it %s.",
                                setup->mutable_files.items[found->skipped[i].file],
                                found->skipped[i].reason));
    size_t more = found->skipped_count - size_min(found->skipped_count, SKIPS_SHOWN);
    if (more > 0)
        list_take(&setup->notices,
                  string_format("Nor %s %zu more file%s.", more == 1 ? "does" : "do", more,
                                text_plural(more)));
    if (found->possible > found->count)
        list_take(&setup->notices,
                  string_format("drew %zu of %zu automatic mutants. For more, raise --max-mutants.",
                                found->count, found->possible));
}

bool mutants_draw(struct setup *setup, struct mutants *drawn, struct error *err)
{
    size_t count = setup->mutable_files.count;
    if (count == 0 || setup->max_mutants == 0)
        return true;
    AUTO_FREE struct source_file *files = memory_new(count, sizeof(*files));
    AUTO(buffer_free) struct buffer bytes = { 0 };
    if (!read_sources(setup, files, &bytes, err))
        return false;
    AUTO(source_mutants_free)
    struct source_mutants found =
        source_mutate(files, count, (uint64_t)setup->seed, (size_t)setup->max_mutants);
    for (const struct source_mutant *each = found.items; each < found.items + found.count; each++)
        add_mutant(drawn, each->id, &files[each->file], source_edit_of(each));
    note_left_out(setup, &found);
    return true;
}

bool mutant_write(const struct mutant *mutant, const char *root, const char *patch,
                  struct error *err)
{
    AUTO_FREE char *path = path_join(root, mutant->file);
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer mutated = { 0 };
    struct stat status;
    struct digest now = { 0 };
    if (disk_stat(path, &status) && io_read_file(path, FILE_SIZE_MAX, &bytes, err))
        now = digest_of(buffer_span(&bytes));
    if (!digest_equals(&now, &mutant->original))
        return error_set(err, ERROR_HOST, "%s changed during the trials", mutant->file);
    source_apply(
        buffer_span(&bytes),
        (struct source_edit){ mutant->offset, mutant->length, buffer_span(&mutant->replacement) },
        &mutated);
    return tree_write(patch, mutant->file, buffer_span(&mutated), (status.st_mode & 0777) | S_IRUSR)
        || errno == EEXIST || error_errno(err, "cannot write the mutant of %s", mutant->file);
}

void mutants_free(struct mutants *mutants)
{
    for (size_t i = 0; i < mutants->count; i++) {
        free(mutants->items[i].id);
        free(mutants->items[i].file);
        free(mutants->items[i].diff);
        buffer_free(&mutants->items[i].replacement);
    }
    free(mutants->items);
    *mutants = (struct mutants){ 0 };
}
