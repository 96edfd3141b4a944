#include "replay/rules/names.h"

#include "common/embed.h"

EMBED_TEXT(names_text, "replay/rules/names.txt");

static const char *const headings[NAMES_CLASS_COUNT] = {
    [NAMES_CREDENTIALS] = "[credentials]",
    [NAMES_PRYING] = "[prying]",
    [NAMES_LOOK_UPS] = "[look-ups]",
    [NAMES_SETTINGS] = "[settings]",
    [NAMES_START_UP] = "[start-up]",
    [NAMES_SCRATCH] = "[scratch]",
    [NAMES_DATABASES] = "[databases]",
    [NAMES_SHELLS] = "[shells]",
    [NAMES_COMMAND_KEYS] = "[command-keys]",
    [NAMES_RISKY_PROGRAMS] = "[risky-programs]",
    [NAMES_USUAL_PROGRAMS] = "[usual-programs]",
    [NAMES_USUAL_HOSTS] = "[usual-hosts]",
    [NAMES_BROWSERS] = "[browsers]",
    [NAMES_CONTROL_SOCKETS] = "[control-sockets]",
    [NAMES_USUAL_CALLS] = "[usual-calls]",
    [NAMES_DOUBTFUL_CALLS] = "[doubtful-calls]",
    [NAMES_TROUBLE] = "[trouble]",
};

/* A class runs from its heading to the next empty line. */
static void read_class(enum name_class class, struct list *patterns)
{
    bool inside = false;
    for (struct span line, rest = span_of(names_text); span_split(&rest, '\n', &line);) {
        bool is_heading = span_is(line, headings[class]);
        inside = is_heading || (inside && line.size > 0);
        for (struct span word; inside && !is_heading && span_split(&line, ' ', &word);)
            list_take(patterns, span_copy(word));
    }
}

bool names_have(struct names *names, enum name_class class, struct span name)
{
    if (names->classes[class].count == 0)
        read_class(class, &names->classes[class]);
    return list_matches(&names->classes[class], name);
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < NAMES_CLASS_COUNT; i++)
        list_free(&names->classes[i]);
}
