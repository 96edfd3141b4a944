#include "replay/lift/cover.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/trace/reader.h"
#include "replay/setup/study.h"

#define NAMED_MAX ((size_t)5)

/* Version control keeps a copy of every file, and of every earlier answer. */
static const char *const histories[] = { ".git", ".hg", ".jj", ".svn" };

/* The harness may need these too, and they hold nothing of the server's. */
static bool is_runtime(const char *path)
{
    static const char *const names[] = { "node", "nodejs", "python", "pypy",  "sh",
                                         "bash", "dash",   "env",    "deno",  "bun",
                                         "uv",   "uvx",    "npx",    "java",  "ruby",
                                         "perl", "php",    "go",     "dotnet" };

    const char *name = path_name(path);
    for (size_t i = 0; i < COUNT(names); i++) {
        size_t size = strlen(names[i]);
        if (strncmp(name, names[i], size) == 0 && !name[size + strspn(name + size, "0123456789.")])
            return true;
    }
    return false;
}

/* For a file of an installed npm package, that package's folder. */
static char *widen(const char *path)
{
    const char *package = NULL;
    for (const char *at = path; (at = strstr(at, "/node_modules/")); at++)
        package = at + strlen("/node_modules/");
    const char *end = package ? strchr(package, '/') : NULL;
    if (end && package[0] == '@')
        end = strchr(end + 1, '/');
    return end ? span_copy((struct span){ path, (size_t)(end - path) }) : string_copy(path);
}

static void cover_code(const char *path, struct list *covered)
{
    AUTO_FREE char *real = path && path[0] == '/' ? disk_real_path(path) : NULL;
    AUTO_FREE char *code = real && !is_runtime(real) ? widen(real) : NULL;
    if (code)
        list_unite(covered, code);
}

static void note_read(const struct setup *setup, const struct json *record, struct list *read)
{
    AUTO_FREE char *path = json_copy_text(json_member(record, "target"));
    if (path && json_text_is(json_member(record, "kind"), "read")
        && path_within(span_of(path), setup->root) && !strstr(path, "/node_modules/")
        && !strstr(path, "/site-packages/") && strcmp(path_name(path), "package.json") != 0
        && read->count < 1000 && path_is_file(path))
        list_unite(read, path);
}

static void study_start(struct setup *setup, const char *trace, struct list *covered,
                        struct list *read)
{
    AUTO(trace_reader_close) struct trace_reader reader;
    AUTO(disk_check_error) struct error ignored = { 0 };
    if (!trace_reader_open(&reader, trace, &ignored))
        return;
    for (struct trace_record record; trace_read(&reader, &record, &ignored);) {
        if (json_text_is(record.type, "syscall"))
            note_read(setup, record.fields, read);
        if (record.seq > 0)
            continue;
        AUTO_FREE char *target =
            json_copy_text(json_member(json_member(record.fields, "target"), "path"));
        cover_code(target, covered);
    }
}

static bool is_covered(const struct list *covered, const char *path)
{
    for (size_t i = 0; i < covered->count; i++) {
        const char *hidden = covered->items[i];
        if (path_within(span_of(path), hidden) || span_matches(span_of(path), hidden))
            return true;
    }
    return false;
}

/* They may be the very files that the task is about, so only the author can say. */
static void tell_of_rest(struct setup *setup, const struct list *read, const struct list *covered)
{
    AUTO(buffer_free) struct buffer names = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < read->count; i++)
        if (!is_covered(covered, read->items[i]) && count++ < NAMED_MAX)
            buffer_format(&names, "%s%s", names.size ? ", " : "",
                          read->items[i] + strlen(setup->root) + 1);
    if (count > 0)
        list_take(&setup->notices,
                  string_format("a server reads %s%s as it starts, and the harness can too. List "
                                "what is the server's own in \"serverFiles\".",
                                buffer_string(&names), count > NAMED_MAX ? " and more" : ""));
    if (setup->build.target && setup->study->server_files.count == 0)
        list_add(&setup->notices,
                 "the harness can read the sources that the server is built from. List them in "
                 "\"serverFiles\".");
}

/* A check's own file: its program, or what its shell or interpreter is given first. */
static void tell_of_script(struct setup *setup, const struct policy *command)
{
    const char *word = command->target;
    const struct list *arguments = &command->target_args;
    for (size_t i = 0; i < arguments->count && (is_runtime(word) || word[0] == '-'); i++)
        word = arguments->items[i];
    AUTO_FREE char *name = span_copy(span_head(span_of(word), strcspn(word, " ;")));
    AUTO_FREE char *spelled = path_expand(setup->root, name);
    AUTO_FREE char *path = disk_real_path(spelled);
    if (!path || !path_within(span_of(path), setup->root) || !path_is_file(path)
        || study_keeps_for_checks(setup->study, path))
        return;
    AUTO_FREE char *notice =
        string_format("a check runs %s, which the harness can read and rewrite. Unless the task "
                      "is to change it, list it in \"checkFiles\".",
                      path + strlen(setup->root) + 1);
    list_unite(&setup->notices, notice);
}

static void tell_of_scripts(struct setup *setup)
{
    const struct study *study = setup->study;
    for (size_t t = 0; t < study->task_count; t++) {
        for (size_t i = 0; i < study->tasks[t].criterion_count; i++) {
            const struct criterion *criterion = &study->tasks[t].criteria[i];
            if (criterion->command && !criterion->file)
                tell_of_script(setup, criterion->command);
        }
    }
}

/* The search by name has a budget, so those that hold something hidden are named by path too. */
static void cover_history(struct setup *setup, const char *name, struct list *covered)
{
    const struct policy *policy = &setup->study->harness.policy;
    AUTO_FREE char *top = path_join(setup->root, name);
    if (list_has(&policy->read, top) || list_has(&policy->write, top)) {
        list_take(&setup->notices,
                  string_format("the harness is granted %s, where it can read whatever was "
                                "committed of the server and of the checks.",
                                name));
        return;
    }
    for (size_t i = 0, count = covered->count; i <= count; i++) {
        AUTO_FREE char *folder = path_parent(i < count ? covered->items[i] : top);
        for (; path_within(span_of(folder), setup->root) && strlen(folder) > 1;
             string_replace(&folder, path_parent(folder))) {
            AUTO_FREE char *path = path_join(folder, name);
            if (disk_has(path))
                list_unite(covered, path);
        }
    }
    list_unite(covered, name);
}

void cover_list(struct setup *setup, const struct project *project, const struct list *traces,
                struct list *covered)
{
    project_list_own(setup, covered);
    list_unite_all(covered, &project->other_runs);
    list_unite_all(covered, &setup->study->server_files);
    for (size_t i = 0; i < setup->server_count; i++) {
        cover_code(setup->servers[i].policy.target, covered);
        list_unite_all(covered, &setup->servers[i].policy.files);
    }
    AUTO(list_free) struct list read = { 0 };
    for (size_t i = 0; i < traces->count; i++)
        study_start(setup, traces->items[i], covered, &read);
    tell_of_rest(setup, &read, covered);
    tell_of_scripts(setup);
    for (size_t i = 0; i < COUNT(histories); i++)
        cover_history(setup, histories[i], covered);
}
