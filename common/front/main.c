#include "common/front/main.h"

#include "common/digest.h"
#include "common/front/help.h"
#include "common/io.h"
#include "common/json/writer.h"
#include "common/memory.h"
#include "common/text.h"

#include <stdio.h>

static const struct {
    const char *code;
    enum exit_status status;
} kinds[] = {
    [ERROR_HOST] = { "host-failure", EXIT_HOST },
    [ERROR_USAGE] = { "usage", EXIT_USAGE },
    [ERROR_DEFECTS] = { "defects", EXIT_DEFECTS },
    [ERROR_INVALID] = { "invalid-evidence", EXIT_INVALID },
    [ERROR_NOT_FOUND] = { "command-not-found", EXIT_HOST },
    [ERROR_NOT_RUNNABLE] = { "command-not-runnable", EXIT_HOST },
};

static void append_problem(struct buffer *out, const char *message, const char *recovery)
{
    buffer_append_string(out, "bellglass: ");
    text_append_safe(out, span_of(message));
    buffer_append_byte(out, '\n');
    for (struct span line, rest = span_of(recovery); span_split(&rest, '\n', &line);) {
        buffer_append_string(out, "  ");
        text_append_safe(out, line);
        buffer_append_byte(out, '\n');
    }
}

static void append_defects(struct buffer *out, const struct defects *defects)
{
    for (size_t i = 0; i < defects->count; i++) {
        AUTO(buffer_free) struct buffer line = { 0 };
        defect_place(&defects->items[i], &line);
        buffer_format(&line, ": %s", defects->items[i].message);
        append_problem(out, buffer_string(&line), defects->items[i].recovery);
    }
    if (defects->total > defects->count)
        buffer_format(out, "bellglass: and %zu more defects\n", defects->total - defects->count);
}

static void put_defect(struct json_writer *writer, const struct defect *defect)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "file", defect->file);
    json_put_integer(writer, "line", (int64_t)defect->line);
    json_put_integer(writer, "column", (int64_t)defect->column);
    json_put_string(writer, "message", defect->message);
    json_put_string(writer, "recovery", defect->recovery);
    json_close_object(writer);
}

void main_append_error(struct buffer *out, const struct error *err, const struct defects *defects)
{
    struct json_writer writer = { .out = out };
    json_open_object(&writer, NULL);
    json_open_object(&writer, "error");
    json_put_string(&writer, "code", kinds[err->kind].code);
    json_put_string(&writer, "message", err->message);
    json_put_string(&writer, "recovery", err->recovery);
    if (defects->count > 0) {
        json_open_array(&writer, "defects");
        for (size_t i = 0; i < defects->count; i++)
            put_defect(&writer, &defects->items[i]);
        json_close_array(&writer);
    }
    json_close_object(&writer);
    json_close_object(&writer);
    json_end_line(&writer);
}

/* Read from the raw words, so that an error in parsing them is JSON too. */
static bool wants_json(char **arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--json") == 0)
            return true;
    return false;
}

static void print_error(const struct error *err, const struct defects *defects, bool as_json)
{
    AUTO(buffer_free) struct buffer out = { 0 };
    if (as_json)
        main_append_error(&out, err, defects);
    else if (defects->count > 0)
        append_defects(&out, defects);
    else
        append_problem(&out, err->message, err->recovery);
    fflush(stdout);
    io_write_all(as_json ? STDOUT_FILENO : STDERR_FILENO, out.data, out.size);
}

static int stand_in_status(enum error_kind kind)
{
    if (kind == ERROR_NOT_FOUND)
        return EXIT_NOT_FOUND;
    return kind == ERROR_NOT_RUNNABLE ? EXIT_NOT_RUNNABLE : EXIT_OWN_FAILURE;
}

static bool run(const struct command *command, struct invocation *invocation, struct error *err)
{
    if (invocation_has(invocation, "help"))
        help_print(command);
    else if (!digest_setup(err) || !command->run(invocation, err))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) || error_errno(err, "cannot write the result");
}

int main_run(const struct command *command, char **arguments)
{
    memory_fail_with(command->stands_in ? EXIT_OWN_FAILURE : EXIT_HOST);
    io_secure_standard_streams();

    AUTO(invocation_free) struct invocation invocation = { 0 };
    struct error err = { 0 };
    if (invocation_parse(&invocation, command, arguments, &err) && run(command, &invocation, &err))
        return invocation.status;

    print_error(&err, &invocation.defects, !command->stands_in && wants_json(arguments));
    return command->stands_in ? stand_in_status(err.kind) : (int)kinds[err.kind].status;
}

bool main_asks_for_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

int main_fail(const struct error *err, char **arguments)
{
    print_error(err, &(struct defects){ 0 }, wants_json(arguments));
    return (int)kinds[err->kind].status;
}
