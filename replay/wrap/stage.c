#include "replay/wrap/stage.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "replay/policy/places.h"
#include "replay/wrap/dotenv.h"

#include <fcntl.h>

#define VARIABLE_FILE_BYTES_MAX MIB
#define WORDS_MAX ((size_t)4096)
#define WORD_BYTES_MAX (128 * KIB) /* The kernel's own bound. */

/* Stands for a value that only the client has. Most servers list their tools with any token. */
#define PLACEHOLDER "placeholder"

struct expander {
    const struct json *inputs;
    const char *project;
    bool project_is_fixed;
};

static const char *input_value(const struct expander *expander, const char *id, struct word *word,
                               struct buffer *scratch)
{
    JSON_EACH (input, json_is(expander->inputs, JSON_ARRAY) ? expander->inputs : NULL) {
        if (!json_text_is(json_member(input, "id"), id))
            continue;
        word->is_password |= json_is_true(json_member(input, "password"));
        json_decode(json_member(input, "default"), scratch);
    }
    word->is_guessed = true;
    return scratch->size > 0 ? buffer_string(scratch) : NULL;
}

static bool names_project(const char *name)
{
    static const char *const names[] = { "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR",
                                         "PWD", "env:PWD" };
    for (size_t i = 0; i < COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* The clients' own names do not clash, so one reading serves them all. */
static void expand_reference(const struct expander *expander, char *name, struct word *word,
                             struct buffer *out)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    char *fallback = strstr(name, ":-");
    if (fallback)
        *fallback = '\0';
    const char *value;
    if (names_project(name)) {
        value = expander->project;
        word->follows_project |= !expander->project_is_fixed && out->size == 0;
    } else if (strcmp(name, "workspaceFolderBasename") == 0) {
        value = path_name(expander->project);
    } else if (strcmp(name, "userHome") == 0) {
        value = path_home();
    } else if (strcmp(name, "pathSeparator") == 0 || strcmp(name, "/") == 0) {
        value = "/";
    } else if (span_starts_with(span_of(name), "input:")) {
        value = input_value(expander, name + strlen("input:"), word, &scratch);
    } else {
        value = getenv(name + (span_starts_with(span_of(name), "env:") ? strlen("env:") : 0));
    }
    word->is_guessed |= !value && !fallback;
    buffer_append_string(out, value ? value : fallback ? fallback + 2 : PLACEHOLDER);
}

static struct word expand(const struct expander *expander, const char *written)
{
    struct word word = { .written = string_copy(written) };
    AUTO(buffer_free) struct buffer out = { 0 };
    const char *open, *close;
    while (out.size < WORD_BYTES_MAX && (open = strstr(written, "${"))
           && (close = strchr(open, '}'))) {
        AUTO_FREE char *name = span_copy((struct span){ open + 2, (size_t)(close - open - 2) });
        buffer_append(&out, (struct span){ written, (size_t)(open - written) });
        expand_reference(expander, name, &word, &out);
        written = close + 1;
    }
    buffer_append_string(&out, written);
    word.value = span_copy(buffer_span(&out));
    return word;
}

static void word_free(struct word *word)
{
    free(word->name);
    free(word->written);
    free(word->value);
}

/* VS Code also takes numbers. */
static char *text_of(const struct json *value, const char *what, struct error *err)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text =
        json_is(value, JSON_STRING) ? json_text(value, &scratch) : json_source(value);
    if (!json_is(value, JSON_ARRAY) && !json_is(value, JSON_OBJECT) && !span_has(text, '\0')
        && text.size < WORD_BYTES_MAX)
        return span_copy(text);
    error_store(err, ERROR_DEFECTS, "its \"%s\" holds what no program can be given", what);
    error_store_recovery(err, "Write plain strings there.");
    return NULL;
}

static bool add_word(struct stage *stage, struct word word, struct error *err)
{
    *ARRAY_PUSH(stage->words, stage->count) = word;
    if (stage->count <= WORDS_MAX && strlen(word.value) < WORD_BYTES_MAX)
        return true;
    error_store(err, ERROR_DEFECTS, "it has over %zu arguments and variables, or one over 128 KiB",
                WORDS_MAX);
    return error_advise(err, "Put them in a file that the server reads.");
}

static bool read_command(struct stage *stage, const struct expander *expander,
                         const struct entry *entry, struct error *err)
{
    const struct json *args = json_member(entry->object, "args");
    AUTO_FREE char *command = text_of(json_member(entry->object, "command"), "command", err);
    if (!command || (!entry->policy && !add_word(stage, expand(expander, command), err)))
        return false;
    const char *flag = NULL;
    JSON_EACH (item, args) {
        AUTO_FREE char *text = text_of(item, "args", err);
        if (!text)
            return false;
        if (!entry->policy || item >= entry->command) {
            if (!add_word(stage, expand(expander, text), err))
                return false;
        } else if (flag) {
            AUTO(word_free) struct word path = expand(expander, text);
            list_take(&stage->flags, string_format("%s=%s", flag, path.value));
        }
        flag = json_text_is(item, "--read") ? "--read"
            : json_text_is(item, "--write") ? "--write"
                                            : NULL;
    }
    stage->command_count = stage->count;
    return true;
}

/* The client sets an entry's variables for bellglass itself, which no sandbox holds. */
static bool add_variable(struct stage *stage, struct span name, struct word word, struct error *err)
{
    word.name = span_copy(name);
    if (!add_word(stage, word, err))
        return false;
    if (span_starts_with(name, "LD_") || span_is(name, "GCONV_PATH")) {
        error_store(err, ERROR_DEFECTS, "its variable %s would load code into bellglass itself",
                    word.name);
        return error_advise(err, "Take it out of the entry, and add --env %s=VALUE.", word.name);
    }
    if (name.size > 0 && strcspn(word.name, "=*$ ") == name.size)
        return true;
    error_store(err, ERROR_DEFECTS, "a policy cannot name its variable \"%s\"", word.name);
    return error_advise(err, "Give it a name without =, *, $ and spaces.");
}

static bool read_variable_file(struct stage *stage, struct error *err)
{
    AUTO(buffer_free) struct buffer bytes = { 0 };
    AUTO(buffer_free) struct buffer text = { 0 };
    const char *path = stage->variable_file;
    if (!path_is_file(path)) {
        error_store(err, ERROR_DEFECTS, "cannot read its envFile %s", path);
        return error_advise(err, "Create it, so that the policy can name its variables.");
    }
    if (!io_read_file(path, VARIABLE_FILE_BYTES_MAX, &bytes, err))
        return error_recast(err, ERROR_DEFECTS);
    relax_text(buffer_span(&bytes), &text);
    for (struct span name, value, rest = buffer_span(&text); dotenv_next(&rest, &name, &value);) {
        struct word word = { .written = span_copy(value), .value = span_copy(value) };
        if (!add_variable(stage, name, word, err))
            return false;
    }
    return true;
}

static bool read_variables(struct stage *stage, const struct expander *expander,
                           const struct json *object, struct error *err)
{
    AUTO_FREE char *file = json_copy_text(json_member(object, "envFile"));
    if (file) {
        AUTO(word_free) struct word word = expand(expander, file);
        AUTO_FREE char *path = path_expand(expander->project, word.value);
        stage->variable_file = path_resolve_existing(path);
        if (!read_variable_file(stage, err))
            return false;
    }
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *variables = json_member(object, "env");
    JSON_EACH (key, variables) {
        if (json_is(json_value_of(key), JSON_NULL))
            continue;
        AUTO_FREE char *text = text_of(json_value_of(key), "env", err);
        if (!text || !add_variable(stage, json_text(key, &scratch), expand(expander, text), err))
            return false;
    }
    return true;
}

static bool check_type(const struct json *object, const char *key, enum json_type type,
                       struct error *err)
{
    if (!json_member(object, key) || json_is(json_member(object, key), type))
        return true;
    error_store(err, ERROR_DEFECTS, "its \"%s\" is not %s", key, json_type_name(type));
    return error_advise(err, "Correct it, or take it out.");
}

bool stage_read(struct stage *stage, const struct client_config *config, const struct entry *entry,
                const char *spare, struct error *err)
{
    const struct json *root = config->editor.config.root, *inputs = json_member(root, "inputs");
    AUTO_FREE char *here = disk_current_folder();
    struct expander expander = {
        .inputs = inputs ? inputs : json_member(json_member(root, "mcp"), "inputs"),
        .project = entry->project             ? entry->project
            : here && !places_objection(here) ? here
                                              : spare,
        .project_is_fixed = entry->project,
    };
    AUTO_FREE char *named = json_copy_text(json_member(entry->object, "cwd"));
    AUTO(word_free) struct word folder = expand(&expander, named ? named : ".");
    AUTO_FREE char *path = path_expand(expander.project, folder.value);
    stage->folder = path_resolve_existing(path);
    stage->folder_is_fixed =
        entry->project || (span_has(span_of("/~"), folder.value[0]) && !folder.follows_project);
    return check_type(entry->object, "command", JSON_STRING, err)
        && check_type(entry->object, "args", JSON_ARRAY, err)
        && check_type(entry->object, "env", JSON_OBJECT, err)
        && read_command(stage, &expander, entry, err)
        && read_variables(stage, &expander, entry->object, err);
}

void stage_free(struct stage *stage)
{
    for (size_t i = 0; i < stage->count; i++)
        word_free(&stage->words[i]);
    free(stage->words);
    list_free(&stage->flags);
    free(stage->variable_file);
    free(stage->folder);
}

const struct word *stage_variable(const struct stage *stage, const char *name)
{
    for (size_t i = stage->count; i-- > stage->command_count;)
        if (strcmp(stage->words[i].name, name) == 0)
            return &stage->words[i];
    return NULL;
}

void stage_add_command(const struct stage *stage, struct list *arguments)
{
    list_add(arguments, "--");
    for (size_t i = 0; i < stage->command_count; i++)
        list_add(arguments, stage->words[i].value);
}

bool stage_enter(const struct stage *stage, struct stage_visit *visit, struct error *err)
{
    AUTO_CLOSE int here = open(".", O_PATH | O_CLOEXEC);
    if (chdir(stage->folder) < 0) {
        error_store_errno(err, "cannot enter its folder %s", stage->folder);
        return error_advise(err, "If that project is gone, remove the entry.");
    }
    *visit = (struct stage_visit){ .environment = environ, .folder = take_fd(&here) };
    for (const struct word *word = stage->words + stage->command_count;
         word < stage->words + stage->count; word++)
        if (stage_variable(stage, word->name) == word)
            list_take(&visit->variables, string_format("%s=%s", word->name, word->value));
    for (char **variable = environ; *variable; variable++) {
        AUTO_FREE char *name = span_copy((struct span){ *variable, strcspn(*variable, "=") });
        if (!stage_variable(stage, name))
            list_add(&visit->variables, *variable);
    }
    if (visit->variables.count > 0)
        environ = visit->variables.items;
    return true;
}

void stage_leave(struct stage_visit *visit)
{
    if (!visit->environment)
        return;
    environ = visit->environment;
    list_free(&visit->variables);
    if (visit->folder >= 0 && fchdir(visit->folder) < 0)
        errno = 0; /* Every path in use is absolute by now. */
    close_fd(&visit->folder);
    visit->environment = NULL;
}
