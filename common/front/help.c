#include "common/front/help.h"

#include "common/cli/usage.h"
#include "common/policy/run_flags.h"

#include <stdio.h>
#include <sys/ioctl.h>

#define FLAG_COLUMN ((size_t)26)
#define WIDTH_MIN 50
#define WIDTH_USUAL 80
#define WIDTH_READABLE 100

static size_t page_width(void)
{
    const char *columns = getenv("COLUMNS");
    int64_t asked;
    struct winsize window;
    if (columns && span_to_count(span_of(columns), &asked) && asked >= WIDTH_MIN)
        return (size_t)asked;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= WIDTH_MIN)
        return size_min(window.ws_col, WIDTH_READABLE);
    return WIDTH_USUAL;
}

/* Prints words from `indent` on, in a line that has got as far as `at`, and ends the line. */
static void fill(struct span text, size_t at, size_t indent)
{
    size_t width = page_width();
    for (struct span word; span_split(&text, ' ', &word);) {
        if (at > indent && at + 1 + word.size >= width) {
            putchar('\n');
            at = 0;
        }
        size_t gap = at > indent ? 1 : indent - at;
        printf("%*s%.*s", (int)gap, "", (int)word.size, word.data);
        at += gap + word.size;
    }
    putchar('\n');
}

void help_print_entry(const char *name, size_t column, const char *text)
{
    size_t at = 2 + strlen(name);
    bool fits = at + 2 <= column;
    printf("  %s%s", name, fits ? "" : "\n");
    fill(span_of(text), fits ? at : 0, column);
}

void help_print_text(const char *text)
{
    AUTO(buffer_free) struct buffer passage = { 0 };
    for (struct span line, rest = span_of(text); span_split(&rest, '\n', &line);) {
        if (span_starts_with(line, " ")) {
            printf("%.*s\n", (int)line.size, line.data);
            continue;
        }
        buffer_format(&passage, "%s%.*s", passage.size ? " " : "", (int)line.size, line.data);
        if (span_ends_with(line, ".") || line.size == 0 || rest.size == 0) {
            fill(buffer_span(&passage), 0, 0);
            buffer_clear(&passage);
        }
    }
}

static void print_flag(const struct flag *flag)
{
    AUTO(buffer_free) struct buffer name = { 0 };
    if (flag->letter)
        buffer_format(&name, "-%c, ", flag->letter);
    buffer_format(&name, "--%s", flag->name);
    if (flag->value)
        buffer_format(&name, " %s", flag->value);
    help_print_entry(buffer_string(&name), FLAG_COLUMN, flag->help);
}

/* The many flags that a command takes over from `run` are only named, lest they bury its own. */
static void print_flags(const struct command *command)
{
    AUTO(buffer_free) struct buffer borrowed = { 0 };
    puts("\nOptions:");
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        if (command->flags != run_flags && run_has_flag(flag))
            buffer_format(&borrowed, "%s--%s", borrowed.size ? ", " : "", flag->name);
        else
            print_flag(flag);
    }
    if (borrowed.size > 0) {
        puts("\nOptions that `bellglass run --help` describes:");
        fill(buffer_span(&borrowed), 0, 2);
    }
}

void help_print(const struct command *command)
{
    AUTO(buffer_free) struct buffer usage = { 0 };
    usage_append(&usage, command);
    puts(buffer_string(&usage));
    help_print_text(command->description);
    print_flags(command);
    printf("\nExample:\n  %s\n", command->example);
}
