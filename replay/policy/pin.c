#include "replay/policy/pin.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/canonical.h"
#include "common/json/difference.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/utf8.h"
#include "replay/client/client.h"
#include "replay/output.h"
#include "replay/policy/pinned.h"

#define DEFINITIONS_FORMAT 1
#define TOOLS_MAX ((size_t)4096) /* A policy file with a longer list would not load. */
#define TOOL_BYTES_MAX (8 * MIB)
#define NAME_BYTES_MAX ((size_t)512)

enum standing {
    STANDING_NEW,
    STANDING_UNCHANGED,
    STANDING_CHANGED,
};

struct pinning {
    const struct pin_request *request;
    struct pin_entries pins;
    size_t bytes;
    char *unfit; /* Why the list cannot be pinned. */
    char *path;  /* Of the definitions. */
    struct config old;
    struct defects defects;
};

void pin_entries_free(struct pin_entries *pins)
{
    for (size_t i = 0; i < pins->count; i++) {
        free(pins->items[i].name);
        buffer_free(&pins->items[i].definition);
    }
    free(pins->items);
    *pins = (struct pin_entries){ 0 };
}

static void pinning_free(struct pinning *pinning)
{
    pin_entries_free(&pinning->pins);
    free(pinning->unfit);
    free(pinning->path);
    config_free(&pinning->old);
    defects_free(&pinning->defects);
}

static const struct pin_entry *find_pin(const struct pin_entries *pins, const char *name)
{
    for (size_t i = 0; i < pins->count; i++)
        if (strcmp(pins->items[i].name, name) == 0)
            return &pins->items[i];
    return NULL;
}

/* The name goes into the policy, where a `*` would allow more than this tool. */
static void take_tool(void *context, const struct json *tool)
{
    struct pinning *pinning = context;
    AUTO_FREE char *name = json_copy_text(json_member(tool, "name"));
    pinning->bytes += tool->size;
    if (pinning->unfit || !name)
        return;
    if (pinning->pins.count >= TOOLS_MAX || pinning->bytes > TOOL_BYTES_MAX)
        pinning->unfit = string_copy("it has more than 4,096 tools, or 8 MiB of them");
    else if (strlen(name) > NAME_BYTES_MAX)
        pinning->unfit = string_format("the name \"%.100s\" has more than 512 bytes", name);
    else if (!*name || strchr(name, '*') || !utf8_is_valid(span_of(name))
             || find_pin(&pinning->pins, name))
        pinning->unfit = string_format("the name \"%.100s\" is listed twice, or cannot stand in a "
                                       "policy",
                                       name);
    if (pinning->unfit)
        return;
    struct pin_entry *pin = ARRAY_PUSH(pinning->pins.items, pinning->pins.count);
    *pin = (struct pin_entry){ take_string(&name), json_canonical_digest(tool), { 0 } };
    json_canonical(tool, &pin->definition);
}

static bool list_tools(struct pinning *pinning, bool may_be_none, struct error *err)
{
    struct client client = { .arguments = pinning->request->arguments };
    bool listed = client_start(&client, err) && client_list_tools(&client, take_tool, pinning, err);
    client_finish(&client);
    if (!listed || (!pinning->unfit && (may_be_none || pinning->pins.count > 0)))
        return listed;
    error_store(err, ERROR_HOST, "cannot pin this server: %s",
                pinning->unfit ? pinning->unfit : "it lists no tool that the policy allows");
    return error_advise(err, "Name the tools that you want under \"tools\" in %s.",
                        pinning->request->file);
}

/* notes.json keeps its definitions in notes.pins.json. */
static bool load_definitions(struct pinning *pinning, struct error *err)
{
    struct span file = span_of(pinning->request->file);
    size_t stem = file.size - (span_ends_with(file, ".json") ? strlen(".json") : 0);
    pinning->path = string_format("%.*s.pins.json", (int)stem, file.data);
    if (!disk_has(pinning->path))
        return true;
    if (!config_load(&pinning->old, pinning->path, &pinning->defects))
        return defects_none(&pinning->defects, err);
    if (span_is(json_source(json_member(pinning->old.root, "format")), "1"))
        return true;
    error_store(err, ERROR_DEFECTS, "%s does not hold definitions in format 1", pinning->path);
    return error_advise(err, "Move it away, or use the bellglass that wrote it.");
}

/* Gives the rule whose pin does not hold, if there is one. */
static enum standing standing_of(const struct policy *policy, const struct pin_entry *pin,
                                 const struct tool_rule **broken)
{
    enum standing standing = STANDING_NEW;
    for (const struct tool_rule *rule = policy->tools; rule < policy->tools + policy->tool_count;
         rule++) {
        if (!rule->is_pinned || strcmp(rule->pattern, pin->name) != 0)
            continue;
        *broken = rule;
        if (!digest_equals(&rule->pin, &pin->digest))
            return STANDING_CHANGED;
        standing = STANDING_UNCHANGED;
    }
    return standing;
}

/* The file is not the pin: it counts as the old definition only if it has the pinned digest. */
static const struct json *old_definition(const struct pinning *pinning,
                                         const struct tool_rule *rule)
{
    const struct json *old = json_member(json_member(pinning->old.root, "tools"), rule->pattern);
    struct digest digest = old ? json_canonical_digest(old) : (struct digest){ 0 };
    return digest_equals(&digest, &rule->pin) ? old : NULL;
}

struct report {
    bool as_json;
    struct buffer out;
    struct json_writer json;
    size_t changed;
    size_t missing;
};

/* Nothing is cut short, since an instruction may hide at the end of a long description. */
static void append_side(struct buffer *out, char sign, const struct json *value)
{
    if (!value)
        return;
    buffer_format(out, "    %c ", sign);
    output_append_value(out, value, SIZE_MAX);
    buffer_append_byte(out, '\n');
}

static void print_difference(void *context, struct span pointer, const struct json *before,
                             const struct json *after)
{
    struct report *report = context;
    if (report->as_json) {
        json_open_object(&report->json, NULL);
        json_put_text(&report->json, "at", pointer);
        if (before)
            json_put_value(&report->json, "before", before);
        if (after)
            json_put_value(&report->json, "after", after);
        json_close_object(&report->json);
        return;
    }
    buffer_append_string(&report->out, "  ");
    text_append_safe(&report->out, pointer.size ? pointer : span_of("(the old one was not kept)"));
    buffer_append_byte(&report->out, '\n');
    append_side(&report->out, '-', before);
    append_side(&report->out, '+', after);
}

static void open_row(struct report *report, const char *name, const char *state, enum tone tone)
{
    if (report->as_json) {
        json_open_object(&report->json, NULL);
        json_put_string(&report->json, "name", name);
        json_put_string(&report->json, "state", state);
        json_open_array(&report->json, "differences");
        return;
    }
    output_append_toned(&report->out, tone, state);
    buffer_format(&report->out, "%*s", (int)(11 - strlen(state)), "");
    text_append_safe(&report->out, span_of(name));
    buffer_append_byte(&report->out, '\n');
}

static void close_row(struct report *report)
{
    if (report->as_json) {
        json_close_array(&report->json);
        json_close_object(&report->json);
    }
}

static void report_tools(const struct pinning *pinning, struct report *report)
{
    static const char *const states[] = { "new", "unchanged", "changed" };
    static const enum tone tones[] = { TONE_STRONG, TONE_GOOD, TONE_BAD };

    const struct policy *policy = pinning->request->policy;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    for (size_t i = 0; i < pinning->pins.count; i++) {
        const struct pin_entry *pin = &pinning->pins.items[i];
        const struct tool_rule *broken = NULL;
        enum standing standing = standing_of(policy, pin, &broken);
        open_row(report, pin->name, states[standing], tones[standing]);
        if (standing == STANDING_CHANGED) {
            report->changed++;
            json_difference(old_definition(pinning, broken),
                            json_parse(&reader, buffer_span(&pin->definition)), print_difference,
                            report);
        }
        close_row(report);
    }
    for (size_t i = 0; i < policy->tool_count; i++) {
        if (policy->tools[i].is_pinned && !find_pin(&pinning->pins, policy->tools[i].pattern)) {
            report->missing++;
            open_row(report, policy->tools[i].pattern, "missing", TONE_DOUBT);
            close_row(report);
        }
    }
}

/* One tool to a line, for version control. A pinned tool that has gone keeps its definition. */
static void write_definitions(const struct pinning *pinning, struct buffer *out)
{
    buffer_format(out, "{\"format\":%d,\"tools\":{", DEFINITIONS_FORMAT);
    const char *separator = "\n";
    for (size_t i = 0; i < pinning->pins.count; i++, separator = ",\n") {
        buffer_append_string(out, separator);
        json_put_key(&(struct json_writer){ .out = out }, span_of(pinning->pins.items[i].name));
        buffer_append(out, buffer_span(&pinning->pins.items[i].definition));
    }
    const struct json *old = json_member(pinning->old.root, "tools");
    JSON_EACH (key, json_is(old, JSON_OBJECT) ? old : NULL) {
        AUTO_FREE char *name = json_copy_text(key);
        if (find_pin(&pinning->pins, name))
            continue;
        buffer_append_string(out, separator);
        json_put_key(&(struct json_writer){ .out = out }, span_of(name));
        json_canonical(json_value_of(key), out);
    }
    buffer_append_string(out, "\n}}\n");
}

static bool check_own_pins(const struct pinning *pinning, struct span text, struct error *err)
{
    for (size_t i = 0; i < pinning->pins.count; i++) {
        const struct tool_rule *broken = NULL;
        if (standing_of(pinning->request->policy, &pinning->pins.items[i], &broken)
                == STANDING_CHANGED
            && !memmem(text.data, text.size, digest_format(&broken->pin).hex,
                       2 * sizeof(broken->pin))) {
            error_store(err, ERROR_USAGE, "%s is pinned by a policy that %s extends",
                        broken->pattern, pinning->request->file);
            return error_advise(err, "Update the pins of that one first.");
        }
    }
    return true;
}

/* The pins join the patterns and other entries that the file has already. */
static bool check_room(const char *file, struct span edited, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config config = { 0 };
    config_parse(&config, file, edited, &defects);
    if (json_count(json_member(config.root, "tools")) <= TOOLS_MAX)
        return true;
    error_store(err, ERROR_HOST, "cannot pin this server: \"tools\" would have over 4,096 entries");
    return error_advise(err, "Name only the tools that you want under \"tools\" in %s.", file);
}

static bool store(const struct pinning *pinning, struct error *err)
{
    const char *file = pinning->request->file;
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(buffer_free) struct buffer edited = { 0 };
    AUTO(buffer_free) struct buffer definitions = { 0 };
    if (!io_read_file(file, CONFIG_SIZE_MAX, &bytes, err))
        return false;
    relax_encoding(buffer_span(&bytes), &text);
    if (span_starts_with(buffer_span(&bytes), UTF8_MARK))
        buffer_append_string(&edited, UTF8_MARK);
    size_t mark_size = edited.size;
    policy_edit_pins(buffer_span(&text), &pinning->pins, &edited);
    write_definitions(pinning, &definitions);
    return check_own_pins(pinning, buffer_span(&text), err)
        && check_room(file, buffer_span(&edited), err)
        && io_replace_file(pinning->path, buffer_span(&definitions), err)
        && (span_equals(buffer_span(&text), span_skip(buffer_span(&edited), mark_size))
            || io_replace_file(file, buffer_span(&edited), err));
}

static void conclude(const struct pinning *pinning, struct report *report, bool stored)
{
    if (report->as_json) {
        json_close_array(&report->json);
        json_put_boolean(&report->json, "stored", stored);
        json_put_string(&report->json, "definitions", pinning->path);
        json_close_object(&report->json);
        output_json(&report->json);
        return;
    }
    buffer_append_string(&report->out,
                         stored ? "\nPinned. Read what the tools say in "
                                : "\nNothing was written. To accept this, add --update. The "
                                  "pinned definitions are in ");
    text_append_safe(&report->out, span_of(pinning->path));
    buffer_append_byte(&report->out, '\n');
    if (report->missing > 0)
        buffer_append_string(&report->out,
                             "A missing tool stays pinned until you remove its entry.\n");
    const struct policy *policy = pinning->request->policy;
    for (size_t i = 0; stored && i < policy->tool_count; i++) {
        if (strchr(policy->tools[i].pattern, '*')) {
            buffer_append_string(&report->out,
                                 "The policy has a pattern, which also allows tools "
                                 "that appear later, unpinned.\n");
            break;
        }
    }
    output_text(&report->out);
}

bool policy_pin_afresh(const char *file, const struct list *arguments, struct pin_entries *pins,
                       struct error *err)
{
    struct pin_request request = { .file = file, .arguments = arguments };
    AUTO(pinning_free) struct pinning pinning = { .request = &request };
    AUTO(buffer_free) struct buffer definitions = { 0 };
    if (!load_definitions(&pinning, err) || !list_tools(&pinning, true, err))
        return false;
    write_definitions(&pinning, &definitions);
    *pins = pinning.pins;
    pinning.pins = (struct pin_entries){ 0 };
    return io_replace_file(pinning.path, buffer_span(&definitions), err);
}

bool policy_pin(const struct pin_request *request, bool *differs, struct error *err)
{
    AUTO(pinning_free) struct pinning pinning = { .request = request };
    if (!load_definitions(&pinning, err) || !list_tools(&pinning, false, err))
        return false;
    struct report report = { .as_json = request->as_json, .json.out = &report.out };
    if (report.as_json) {
        json_open_object(&report.json, NULL);
        json_open_array(&report.json, "tools");
    }
    report_tools(&pinning, &report);
    *differs = report.changed + report.missing > 0 && !request->update;
    bool done = *differs || store(&pinning, err);
    if (done)
        conclude(&pinning, &report, !*differs);
    buffer_free(&report.out);
    return done;
}
