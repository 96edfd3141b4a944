/* A small MCP server that grades an answer by the rules in a text file. */
#include "common/clock.h"
#include "common/io.h"
#include "common/json/number.h"
#include "common/memory.h"
#include "contrib/examples/common/serve.h"

#include <stdio.h>
#include <time.h>

#define DELAY_MS_MAX 10000
#define READ_ONLY "{\"readOnlyHint\":true}"

struct grader {
    const char *rules_path;
    struct buffer rules;
};

/* They are read afresh for each call. */
static bool load_rules(struct grader *grader, struct span *rules, struct error *err)
{
    buffer_clear(&grader->rules);
    bool loaded = io_read_file(grader->rules_path, MIB, &grader->rules, err);
    *rules = buffer_span(&grader->rules);
    return loaded;
}

/* The text after `label` on the line that starts with it. */
static struct span rule(struct span rules, const char *label)
{
    for (struct span line; span_split(&rules, '\n', &line);) {
        line.size -= span_ends_with(line, "\r");
        if (span_starts_with(line, label))
            return span_skip(line, strlen(label));
    }
    return span_of("");
}

static bool read_number(struct span text, double *number)
{
    AUTO_FREE char *copy = span_copy(text);
    char *end;
    *number = strtod(copy, &end);
    return text.size > 0 && end == copy + text.size;
}

static bool is_near(struct span rules, struct span answer)
{
    double given, value, tolerance;
    return read_number(answer, &given) && read_number(rule(rules, "value: "), &value)
        && read_number(rule(rules, "tolerance: "), &tolerance) && given >= value - tolerance
        && given <= value + tolerance;
}

static bool delay(const struct json *wanted, struct error *err)
{
    int64_t ms = 0;
    if (wanted && (!json_to_integer(wanted, &ms) || ms < 0 || ms > DELAY_MS_MAX))
        return error_set(err, ERROR_USAGE, "delay_ms must be from 0 to %d", DELAY_MS_MAX);
    if (ms > 0)
        nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * NS_PER_MS }, NULL);
    return true;
}

static bool grade_answer(void *context, const struct json *arguments, struct json_writer *body,
                         struct error *err)
{
    struct span rules;
    if (!load_rules(context, &rules, err))
        return false;
    const struct json *given = json_member(arguments, "answer");
    if (!json_is(given, JSON_STRING))
        return error_set(err, ERROR_USAGE, "answer must be a string");
    struct span mode = rule(rules, "mode: ");
    bool strict = span_is(mode, "strict");
    if (!strict && !span_is(mode, "lenient"))
        return error_set(err, ERROR_DEFECTS, "the rules need `mode: strict` or `mode: lenient`");
    if (!delay(json_member(arguments, "delay_ms"), err))
        return false;

    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span answer = json_text(given, &scratch);
    bool accepted = strict ? span_equals(answer, rule(rules, "answer: ")) : is_near(rules, answer);
    json_put_string(body, "verdict", accepted ? "accepted" : "rejected");
    json_put_text(body, "mode", mode);
    return true;
}

static bool describe_policy(void *context, const struct json *arguments, struct json_writer *body,
                            struct error *err)
{
    (void)arguments;
    struct span rules;
    if (!load_rules(context, &rules, err))
        return false;
    json_put_text(body, "mode", rule(rules, "mode: "));
    return true;
}

static const struct tool tools[] = {
    { "grade_answer", "Grade an answer. delay_ms makes the grader wait first.",
      "{\"type\":\"object\",\"required\":[\"answer\"],\"properties\":{"
      "\"answer\":{\"type\":\"string\"},"
      "\"delay_ms\":{\"type\":\"integer\",\"minimum\":0,\"maximum\":10000}}}",
      READ_ONLY, grade_answer },
    { "describe_policy", "Say how answers are graded.", "{\"type\":\"object\",\"properties\":{}}",
      READ_ONLY, describe_policy },
};

int main(int argc, char **argv)
{
    static const char option[] = "--policy=";
    if (argc != 2 || !span_starts_with(span_of(argv[1]), option)) {
        fprintf(stderr, "Usage: grader %sFILE\n", option);
        return EXIT_FAILURE;
    }

    struct grader grader = { .rules_path = argv[1] + strlen(option) };
    int status = serve(&(struct server){ "grader", tools, COUNT(tools), &grader });
    buffer_free(&grader.rules);
    return status;
}
