#include "proxy/launch/runtime.h"

#include "common/disk.h"
#include "common/io.h"
#include "common/json/relax.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "proxy/launch/layout.h"
#include "proxy/launch/search.h"
#include "proxy/launch/steps.h"
#include "proxy/launch/trail.h"

#include <fcntl.h>

/* The kernel's own bounds. */
#define SHEBANG_BYTES 256
#define SHEBANG_DEPTH 4

/* Who chose a path. */
enum chooser {
    BY_USER,
    BY_PATH, /* A package named a runtime, and the user's PATH says which. */
    BY_PACKAGE,
};

static bool grant_program(struct plan *plan, const char *path, enum chooser chooser, int depth);

bool runtime_is_interpreter(const char *name)
{
    static const char *const patterns[] = { "node", "nodejs", "python", "python3", "python3.*",
                                            "deno", "bun",    "tsx",    "ruby",    "perl",
                                            "php",  "java",   "sh",     "bash" };

    for (size_t i = 0; i < COUNT(patterns); i++)
        if (span_matches(span_of(name), patterns[i]))
            return true;
    return false;
}

const char *runtime_for_script(const char *path)
{
    static const char *const kinds[][2] = {
        { ".js", "node" }, { ".mjs", "node" }, { ".cjs", "node" },
        { ".ts", "node" }, { ".mts", "node" }, { ".py", "python3" },
    };

    for (size_t i = 0; i < COUNT(kinds); i++)
        if (span_ends_with(span_of(path), kinds[i][0]))
            return kinds[i][1];
    return NULL;
}

static bool is_on_path(const char *file)
{
    AUTO(list_free) struct list folders = { 0 };
    search_folders(&folders);
    AUTO_FREE char *parent = path_parent(file);
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *real = disk_real_path(folders.items[i]);
        if (real && strcmp(real, parent) == 0)
            return true;
    }
    return false;
}

/*
 * The user's links are the system's, those on PATH, and those directly in a home or a shared
 * folder. Any other may have come with a package, and is believed only about its own surroundings.
 */
static bool is_trusted_link(const struct plan *plan, const char *link)
{
    const struct mount *source = plan_source_of(plan, link);
    if (plan_is_writable(plan, link) || strstr(link, "/node_modules/")
        || (source && source->kind == MOUNT_WORKSPACE))
        return false;
    AUTO_FREE char *folder = path_parent(link);
    if ((source && source->kind == MOUNT_SYSTEM) || is_on_path(link)
        || plan_is_too_broad(plan, folder))
        return true;
    AUTO_FREE char *package = layout_package_of(plan, link);
    AUTO_FREE char *real = disk_real_path(link);
    return real && path_within(span_of(real), package ? package : folder);
}

static enum chooser follow(struct plan *plan, const struct trail *trail, enum chooser chooser)
{
    for (size_t i = 0; i < trail->links.count; i++) {
        if (!is_trusted_link(plan, trail->links.items[i]))
            chooser = BY_PACKAGE;
        list_unite(&plan->links, trail->links.items[i]);
    }
    return chooser;
}

/* The words of the #! line. False if the file has none. */
static bool read_shebang(const char *file, struct list *words)
{
    char head[SHEBANG_BYTES + 1] = "";
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, head, SHEBANG_BYTES) < 2 || head[0] != '#' || head[1] != '!')
        return false;
    head[strcspn(head, "\n")] = '\0';
    char *state = NULL;
    for (char *text = head + 2, *word; (word = strtok_r(text, " \t", &state)); text = NULL)
        list_add(words, word);
    return words->count > 0;
}

const char *runtime_to_start(const char *file)
{
    AUTO(list_free) struct list shebang = { 0 };
    return search_is_executable(file) && read_shebang(file, &shebang) ? NULL
                                                                      : runtime_for_script(file);
}

/* The program that a #! line names, past `env` and its options. */
static const char *interpreter_in(const struct list *shebang)
{
    if (strcmp(path_name(shebang->items[0]), "env") != 0)
        return shebang->items[0];
    char *const *word = shebang->items + 1;
    while (*word && (**word == '-' || strchr(*word, '=')))
        word++;
    return *word ? *word : shebang->items[0];
}

static void grant_from_path(struct plan *plan, const char *name, int depth)
{
    AUTO_FREE char *found = search_program(name, plan->cwd);
    enum chooser chooser = runtime_is_interpreter(name) ? BY_PATH : BY_PACKAGE;
    if (found && grant_program(plan, found, chooser, depth) && !is_on_path(found))
        list_take(&plan->path_first, path_parent(found));
}

static void grant_interpreter(struct plan *plan, const struct list *shebang, int depth)
{
    if (shebang->items[0][0] == '/')
        grant_program(plan, shebang->items[0], BY_PACKAGE, depth);
    const char *name = interpreter_in(shebang);
    if (name == shebang->items[0])
        return;
    if (name[0] == '/')
        grant_program(plan, name, BY_PACKAGE, depth);
    else if (!strchr(name, '/'))
        grant_from_path(plan, name, depth);
}

/* A venv made with --copies names its Python only in this file. */
static void grant_venv_base(struct plan *plan, const char *venv, int depth)
{
    static const char label[] = "home = ";

    AUTO_FREE char *file = path_join(venv, "pyvenv.cfg");
    AUTO(buffer_free) struct buffer text = { 0 };
    if (path_is_file(file))
        disk_read_if_any(file, 64 * KIB, &text);
    for (struct span line, rest = buffer_span(&text); span_split(&rest, '\n', &line);) {
        if (!span_starts_with(line, label))
            continue;
        AUTO_FREE char *home = span_copy(span_skip(line, strlen(label)));
        AUTO_FREE char *python = path_join(home, "python3");
        if (home[0] == '/')
            grant_program(plan, python, BY_PACKAGE, depth);
        return;
    }
}

static void grant_venv(struct plan *plan, const char *program, int depth)
{
    AUTO_FREE char *venv = layout_venv_of(program);
    AUTO_FREE char *python = venv ? path_join(venv, "bin/python") : NULL;
    if (!python)
        return;
    layout_grant_installed(plan, python);
    if (strcmp(python, program) != 0)
        grant_program(plan, python, BY_PACKAGE, depth);
    else
        grant_venv_base(plan, venv, depth);
}

static bool grant_file(struct plan *plan, const char *file, enum chooser chooser, bool is_script)
{
    if (!layout_grant_installed(plan, file) && chooser != BY_PACKAGE) {
        if (is_script && chooser == BY_USER && !plan->policy->untrusted)
            layout_grant_package(plan, file);
        else
            plan_infer(plan, file, "the program", false);
    }
    return plan_source_of(plan, file);
}

static bool is_for_node(const char *file, const struct list *shebang)
{
    const char *runtime = runtime_for_script(file);
    return runtime ? strcmp(runtime, "node") == 0
                   : shebang->count > 0 && strcmp(path_name(interpreter_in(shebang)), "node") == 0;
}

/* A file that only the patch has is where the server will find it. */
static struct trail trail_to(const struct plan *plan, const char *path)
{
    struct trail trail = trail_follow(path);
    if (!trail.real && plan_has_file(plan, path))
        trail.real = path_resolve_existing(path);
    return trail;
}

static bool grant_program(struct plan *plan, const char *path, enum chooser chooser, int depth)
{
    AUTO(trail_free) struct trail trail = trail_to(plan, path);
    AUTO_FREE char *view = plan_view(plan, path);
    if (depth > SHEBANG_DEPTH || !trail.real || !search_is_executable(view))
        return false;
    chooser = follow(plan, &trail, chooser);
    grant_venv(plan, path, depth + 1);
    if (trail.links.count > 0)
        grant_venv(plan, trail.real, depth + 1);

    AUTO(list_free) struct list shebang = { 0 };
    bool is_script = read_shebang(view, &shebang);
    if (plan->policy->untrusted && !is_on_path(path))
        chooser = BY_PACKAGE;
    if (!grant_file(plan, trail.real, chooser, is_script))
        return false;
    if (is_script && is_for_node(trail.real, &shebang))
        layout_grant_node_modules(plan, trail.real);
    if (is_script)
        grant_interpreter(plan, &shebang, depth + 1);
    /* pnpm's and Yarn's programs are shell scripts that start the node on PATH. */
    if (is_script && strstr(trail.real, "/node_modules/.bin/"))
        grant_from_path(plan, "node", depth + 1);
    return true;
}

static bool refuse_file(const struct plan *plan, const char *path, struct error *err)
{
    AUTO_FREE char *real = disk_real_path(path);
    if (real && plan->policy->untrusted) {
        error_store(err, ERROR_NOT_RUNNABLE, "%s is not granted, and the policy is untrusted",
                    real);
        return error_advise(err, UNTRUSTED_REMEDY);
    }
    error_store(err, ERROR_NOT_RUNNABLE, "%s leads by a link to %s, which is not granted", path,
                real ? real : "nothing");
    return error_advise(err,
                        "A package could have made that link. If it is yours, name the real "
                        "path, or grant it with --read PATH.");
}

/* The kernel would only say that the script does not exist. */
static bool check_interpreter(const struct plan *plan, const char *script, const char *interpreter,
                              struct error *err)
{
    AUTO_FREE char *real = disk_real_path(interpreter);
    if (!real || !search_is_executable(real)) {
        error_store(err, ERROR_NOT_FOUND, "cannot find %s, which the #! line of %s names",
                    interpreter, script);
        return error_advise(err, "Correct that line, or name the interpreter before the script.");
    }
    if (plan_source_of(plan, real))
        return true;
    AUTO(buffer_free) struct buffer word = { 0 };
    text_append_shell_word(&word, span_of(real));
    error_store(err, ERROR_NOT_RUNNABLE, "the #! line of %s leads to %s, which is not granted",
                script, real);
    return error_advise(err, "If you expect it to run that: --read %s", buffer_string(&word));
}

/* What will run a script, for the caller to free. NULL where only the sandbox can tell. */
static char *find_interpreter(const struct plan *plan, const struct list *shebang)
{
    const char *name = interpreter_in(shebang);
    if (name[0] == '/')
        return string_copy(name);
    for (size_t i = 0; i < plan->path_first.count; i++) {
        AUTO_FREE char *first = path_join(plan->path_first.items[i], name);
        if (search_is_executable(first))
            return take_string(&first);
    }
    return strchr(name, '/') ? NULL : search_program(name, plan->cwd);
}

/* A venv does without the user's own packages, and any other Python imports them. */
static void grant_user_site(struct plan *plan, const char *program)
{
    AUTO_FREE char *venv = layout_venv_of(program);
    if (!venv && span_starts_with(span_of(path_name(program)), "python"))
        layout_grant_user_site(plan);
}

/* `bellglass serve` and `bellglass mock` are servers too, and are run by a second program. */
static void grant_own_helper(struct plan *plan, const char *program)
{
    struct error absent;
    AUTO_FREE char *real = disk_real_path(program);
    AUTO_FREE char *self = disk_real_path("/proc/self/exe");
    AUTO_FREE char *helper =
        real && self && strcmp(real, self) == 0 ? path_program("bellglass-replay", &absent) : NULL;
    AUTO_FREE char *real_helper = helper ? disk_real_path(helper) : NULL;
    if (real_helper)
        plan_infer(plan, real_helper, "a part of bellglass", false);
}

/* The kernel would not see its #! line. */
static bool has_mark_before_shebang(const char *file)
{
    static const char start[] = UTF8_MARK "#!";
    char head[sizeof(start) - 1];
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 && io_read_all(fd, head, sizeof(head)) && memcmp(head, start, sizeof(head)) == 0;
}

bool runtime_grant_program(struct plan *plan, const char *path, struct error *err)
{
    if (!grant_program(plan, path, BY_USER, 0))
        return refuse_file(plan, path, err);
    AUTO(list_free) struct list shebang = { 0 };
    AUTO_FREE char *view = plan_view(plan, path);
    bool is_script = read_shebang(view, &shebang);
    if (is_script && span_ends_with(span_of(interpreter_in(&shebang)), "\r")) {
        error_store(err, ERROR_NOT_RUNNABLE, "the #! line of %s ends in a carriage return", path);
        return error_advise(err, "Save it with Unix line ends, or name its interpreter first.");
    }
    if (!is_script && has_mark_before_shebang(view)) {
        error_store(err, ERROR_NOT_RUNNABLE, "%s has a byte-order mark before its #! line", path);
        return error_advise(err, "Save it without one, or name its interpreter first.");
    }
    AUTO_FREE char *interpreter = is_script ? find_interpreter(plan, &shebang) : NULL;
    grant_own_helper(plan, path);
    grant_user_site(plan, interpreter ? interpreter : path);
    return !interpreter || check_interpreter(plan, path, interpreter, err);
}

bool runtime_grant_script(struct plan *plan, const char *path, struct error *err)
{
    AUTO(trail_free) struct trail trail = trail_to(plan, path);
    if (!trail.real)
        return error_errno(err, "cannot find %s", path);
    enum chooser chooser = follow(plan, &trail, plan->policy->untrusted ? BY_PACKAGE : BY_USER);
    if (!grant_file(plan, trail.real, chooser, true))
        return refuse_file(plan, path, err);
    AUTO(list_free) struct list shebang = { 0 };
    AUTO_FREE char *view = plan_view(plan, path);
    read_shebang(view, &shebang);
    if (is_for_node(trail.real, &shebang))
        layout_grant_node_modules(plan, trail.real);
    return true;
}

void runtime_grant_pythons(struct plan *plan)
{
    grant_from_path(plan, "python3", 0);
    const char *chosen = getenv("UV_PYTHON_INSTALL_DIR");
    AUTO_FREE char *usual = path_join(plan->home, ".local/share/uv/python");
    AUTO_FREE char *installed = disk_real_path(chosen ? chosen : usual);
    if (!installed)
        return;
    plan_infer(plan, installed, "the Pythons that uv has installed", false);
    list_take(&plan->launch.environment, string_format("UV_PYTHON_INSTALL_DIR=%s", installed));
}
