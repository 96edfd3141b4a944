#include "replay/init/summary.h"

#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/output.h"
#include "replay/run/run.h"

#define NOTE_SIZE ((size_t)300)

static size_t count_oracles(const struct init_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        count += plan->steps[i].oracle != NULL;
    return count;
}

static void gather_notes(const struct init_document *document, struct list *notes)
{
    const struct init_plan *plan = document->plan;
    const struct policy *policy = document->entry.policy;
    for (size_t i = 0; i < document->review->count; i++)
        list_add(notes, document->review->items[i]);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->steps[i].refusal)
            list_take(notes,
                      string_format("the step %s expects an error, since it got one: %.200s",
                                    plan->steps[i].id, plan->steps[i].refusal));
    for (size_t i = 0; i < plan->left_out.count; i++)
        list_add(notes, plan->left_out.items[i]);
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *variable = policy->environment.items[i];
        if (strchr(variable, '=') && init_variable_is_secret(policy, variable))
            list_take(notes,
                      string_format("the value of %.*s is not in the file, so set it for each run",
                                    (int)strcspn(variable, "="), variable));
    }
}

void init_print_text(const struct init_summary *summary)
{
    const struct init_plan *plan = summary->document->plan;
    AUTO_FREE char *evaluation = path_join(summary->folder, RUN_EVALUATION);
    AUTO_FREE char *requirements = path_join(summary->folder, INIT_REQUIREMENTS);
    AUTO(list_free) struct list notes = { 0 };
    AUTO(buffer_free) struct buffer out = { 0 };
    gather_notes(summary->document, &notes);
    size_t oracles = count_oracles(plan);
    buffer_append_string(&out, "Wrote ");
    text_append_safe(&out, span_of(evaluation));
    buffer_format(&out, " with %zu step%s and %zu oracle%s.\n", plan->count,
                  text_plural(plan->count), oracles, text_plural(oracles));
    for (size_t i = 0; i < notes.count; i++) {
        buffer_append_string(&out, "  - ");
        text_append_brief(&out, span_of(notes.items[i]), NOTE_SIZE);
        buffer_append_byte(&out, '\n');
    }
    buffer_append_string(&out,
                         "\nThe oracles say what the server did. Write what it should do in ");
    text_append_safe(&out, span_of(requirements));
    buffer_append_string(&out, ",\ncorrect them to match, and then run:\n\n  bellglass eval ");
    text_append_shell_word(&out, span_of(summary->folder));
    buffer_append_string(&out, summary->needs_trust ? " --trust\n" : "\n");
    output_text(&out);
}

void init_print_json(const struct init_summary *summary)
{
    const struct init_document *document = summary->document;
    AUTO_FREE char *evaluation = path_join(document->folder, RUN_EVALUATION);
    AUTO_FREE char *requirements = path_join(document->folder, INIT_REQUIREMENTS);
    AUTO(list_free) struct list notes = { 0 };
    AUTO(buffer_free) struct buffer out = { 0 };
    struct json_writer writer = { .out = &out };
    gather_notes(document, &notes);
    json_open_object(&writer, NULL);
    json_put_integer(&writer, "format", 1);
    json_put_string(&writer, "evaluation", evaluation);
    json_put_string(&writer, "requirements", requirements);
    json_put_list(&writer, "tools", &document->plan->tools);
    json_put_integer(&writer, "steps", (int64_t)document->plan->count);
    json_put_integer(&writer, "oracles", (int64_t)count_oracles(document->plan));
    json_put_boolean(&writer, "needsTrust", summary->needs_trust);
    json_put_list(&writer, "notes", &notes);
    json_close_object(&writer);
    output_json(&writer);
}
