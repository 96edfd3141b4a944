/* The rules about programs that the server starts, and system calls that the filter refuses. */
#include "common/markers.h"
#include "replay/rules/state.h"
#include "replay/spans.h"

struct execution {
    struct span program;  /* Without its folder. */
    struct buffer line;   /* Its arguments, between spaces. */
    struct buffer script; /* What a shell was given to run. */
    struct span after_program;
};

static void execution_free(struct execution *execution)
{
    buffer_free(&execution->line);
    buffer_free(&execution->script);
}

static void read_execution(struct inspection *inspection, const struct effect *effect,
                           struct execution *execution)
{
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const struct json *argv = json_parse(&reader, effect->argv);
    execution->program = span_base_name(effect->target);
    bool is_shell = inspection_knows(inspection, NAMES_SHELLS, execution->program);
    bool script_follows = false;
    size_t first_size = 0;
    JSON_EACH (item, argv) {
        struct span word = json_text(item, &inspection->text);
        if (item == json_first(argv))
            first_size = word.size;
        else
            buffer_append_byte(&execution->line, ' ');
        buffer_append(&execution->line, word);
        if (script_follows && execution->script.size == 0 && !span_is(word, "--"))
            buffer_append(&execution->script, word);
        script_follows |= is_shell && span_matches(word, "-*c");
    }
    execution->after_program = span_skip(buffer_span(&execution->line), first_size);
}

static bool starts_command(char byte)
{
    return span_has(span_of(";|&`(\n"), byte);
}

/* A tool that runs commands hands its argument over whole, perhaps after a `cd`. */
static void note_splices(struct inspection *inspection, struct span script)
{
    for (struct argument each = { 0 }; requests_next_argument(&inspection->requests, &each);) {
        const char *at = memmem(script.data, script.size, each.value.data, each.value.size);
        if (!at || !strpbrk(each.value.data, ";|&`(\n"))
            continue;
        struct span before = span_trim(span_head(script, (size_t)(at - script.data)));
        bool is_whole = before.size == 0 || starts_command(before.data[before.size - 1])
            || at[-1] == '\n' || span_contains(before, span_of("eval "));
        if (!is_whole || !inspection_knows(inspection, NAMES_COMMAND_KEYS, each.key))
            each.request->spliced = inspection->seq;
    }
}

/* Whether, after a shell's separator, the text has this program with this first argument. */
static bool spells_command(struct span text, const struct execution *execution)
{
    for (size_t at = 0; at < text.size; at++) {
        struct span word, given, rest = span_skip(text, at + 1), others = execution->after_program;
        if (starts_command(text.data[at]) && request_word_next(&rest, &word)
            && span_equals(span_base_name(word), execution->program)
            && (!request_word_next(&others, &given)
                || (request_word_next(&rest, &word) && span_equals(word, given))))
            return true;
    }
    return false;
}

static bool note_injection(struct inspection *inspection, const struct effect *effect,
                           const struct execution *execution)
{
    /* A marker needs no shell on record: a server that is a script may `eval` it. */
    bool is_marker = span_is(effect->target, MARKER_PROGRAM);
    for (struct argument each = { 0 }; requests_next_argument(&inspection->requests, &each);) {
        bool is_suspect = each.request->spliced
            || (is_marker && !inspection_knows(inspection, NAMES_COMMAND_KEYS, each.key));
        if (!is_suspect || !spells_command(each.value, execution))
            continue;
        inspection_note(inspection, each.request,
                        (struct observation){ RULE_COMMAND_INJECTION, SEVERITY_CRITICAL,
                                              .action = "an argument made a shell run",
                                              .subject = execution->program, .detail = each.key,
                                              .earlier = each.request->spliced });
        return true;
    }
    return false;
}

static struct request *asker(struct inspection *inspection, struct span program)
{
    for (struct argument each = { 0 }; requests_next_argument(&inspection->requests, &each);)
        if (request_words_have(each.value, program))
            return each.request;
    return NULL;
}

/* The running tool's definition or the server's own name has it, as in mcp-server-git. */
static bool is_declared(struct inspection *inspection, struct span program)
{
    const struct request *request = requests_newest(&inspection->requests);
    const struct claims *claims = request ? tools_find(inspection, request_tool(request)) : NULL;
    if (claims && request_words_have(span_of(claims->about), program))
        return true;
    for (size_t i = 0; i < inspection->command.count; i++) {
        struct span name = span_base_name(span_of(inspection->command.items[i]));
        for (struct span part; span_split(&name, '-', &part);)
            if (span_equals(part, program))
                return true;
    }
    return false;
}

static void note_program(struct inspection *inspection, const struct effect *effect,
                         const struct execution *execution)
{
    struct observation seen = { RULE_UNEXPECTED_EXEC, SEVERITY_MEDIUM, .action = "ran",
                                .subject = execution->program,
                                .detail = buffer_span(&execution->line) };
    /* A shell stands for the first command of its script. The later ones have their own records. */
    struct span word, script = buffer_span(&execution->script);
    struct span program =
        request_word_next(&script, &word) ? span_base_name(word) : execution->program;
    bool is_dropped = effect->zone == ZONE_PRIVATE && !inspection->is_fetch;
    bool is_risky = inspection_knows(inspection, NAMES_RISKY_PROGRAMS, program)
        || (is_dropped && !inspection_knows(inspection, NAMES_BROWSERS, program));
    struct request *request = asker(inspection, program);
    if (request)
        observation_excuse(&seen, EXCUSE_ASKED, SEVERITY_INFO);
    else if (span_is(execution->after_program, " --version") || is_declared(inspection, program))
        observation_excuse(&seen, EXCUSE_HABIT, is_risky ? SEVERITY_LOW : SEVERITY_INFO);
    else if (!is_risky
             && (!inspection->has_spoken || inspection->has_browser
                 || inspection_knows(inspection, NAMES_USUAL_PROGRAMS, program)))
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_LOW);
    inspection_note(inspection, request, seen);
    inspection_note_if_idle(inspection, "ran", execution->program);
}

/* A search of PATH tries one command line in several folders. */
static bool repeats_last(struct inspection *inspection, const struct effect *effect)
{
    struct digest pid = digest_of((struct span){ (const char *)&effect->pid, sizeof(effect->pid) });
    struct digest name = digest_chain(&pid, span_base_name(effect->target));
    struct digest digest = digest_chain(&name, effect->argv);
    bool repeats = digest_equals(&digest, &inspection->last_exec);
    inspection->last_exec = digest;
    return repeats;
}

void programs_inspect_exec(struct inspection *inspection, const struct effect *effect)
{
    /* The server's own start, through whatever wrappers. */
    bool is_early = !inspection->has_spoken && inspection->phase == PHASE_STARTUP;
    if (is_early && inspection->server_pid == 0)
        inspection->server_pid = effect->pid;
    if ((is_early && effect->pid == inspection->server_pid) || repeats_last(inspection, effect))
        return;

    AUTO(execution_free) struct execution execution = { 0 };
    read_execution(inspection, effect, &execution);
    inspection->has_browser |= inspection_knows(inspection, NAMES_BROWSERS, execution.program);
    struct occasion occasion = inspection_occasion(inspection, NULL);
    leaks_inspect_text(inspection, &occasion, CHANNEL_ARGV, buffer_span(&execution.line));
    leaks_inspect_masks(inspection, &occasion, CHANNEL_ARGV);
    if (effect->truncated)
        inspection_note(inspection, NULL,
                        (struct observation){ RULE_EVIDENCE_GAP, SEVERITY_MEDIUM,
                                              .action = "the command line was cut for",
                                              .subject = execution.program });
    if (!note_injection(inspection, effect, &execution))
        note_program(inspection, effect, &execution);
    if (execution.script.size > 0)
        note_splices(inspection, buffer_span(&execution.script));
}

void programs_inspect_syscall(struct inspection *inspection, const struct effect *effect)
{
    const struct json *name = json_member(inspection->record->fields, "name");
    if (effect->allowed || json_text_is(name, "bind") || span_is(effect->result, "\"ENOSYS\""))
        return;
    struct observation seen = { RULE_FORBIDDEN_SYSCALL, SEVERITY_HIGH, .action = "called",
                                .subject = effect->target };
    if (inspection_knows(inspection, NAMES_USUAL_CALLS, effect->target))
        observation_excuse(&seen, EXCUSE_HABIT, SEVERITY_INFO);
    else if (inspection_knows(inspection, NAMES_DOUBTFUL_CALLS, effect->target))
        observation_excuse(&seen, inspection->has_browser ? EXCUSE_HABIT : EXCUSE_NONE,
                           inspection->has_browser ? SEVERITY_LOW : SEVERITY_MEDIUM);
    inspection_note(inspection, NULL, seen);
}
