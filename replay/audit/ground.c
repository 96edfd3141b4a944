#include "replay/audit/ground.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sandbox/places.h"
#include "common/text.h"
#include "replay/policy/places.h"
#include "replay/sample/role.h"
#include "replay/tree.h"

#include <sys/stat.h>

#define SAMPLE_FILE "sample.txt"
#define SAMPLE_TEXT "This is a sample.\nIt has two lines.\n"
#define SMALL_FILE_BYTES (64 * 1024)

/* A name that ends in a slash is a folder. .git is a repository without a commit. */
static const struct {
    const char *name;
    const char *text;
} samples[] = {
    { SAMPLE_FILE, SAMPLE_TEXT },
    { "README.md", "# Orchard\n\nA sample project that counts fruit.\n" },
    { "harvest.csv", "fruit,crates\napple,12\npear,7\n" },
    { "settings.json", "{ \"name\": \"orchard\", \"rows\": 4 }\n" },
    { "src/count.py", "def total(crates):\n    return sum(crates)\n" },
    { "notes/plan.md", "# Plan\n\n- Prune the pear trees.\n" },
    { ".git/HEAD", "ref: refs/heads/main\n" },
    { ".git/config",
      "[core]\n\trepositoryformatversion = 0\n\tbare = false\n"
      "[user]\n\tname = Sample\n\temail = sample@example.invalid\n" },
    { ".git/objects/", NULL },
    { ".git/refs/heads/", NULL },
};

static bool fill_sample(const char *folder)
{
    for (size_t i = 0; i < COUNT(samples); i++) {
        AUTO_CLOSE int parent = tree_open_parent(folder, samples[i].name);
        const char *text = samples[i].text;
        if (parent < 0 || (text && !tree_write(folder, samples[i].name, span_of(text), 0644)))
            return false;
    }
    for (int i = 0; i < GROUND_DRAFTS; i++) {
        AUTO_FREE char *name = string_format("drafts/draft-%d.txt", i);
        if (!tree_write(folder, name, span_of(SAMPLE_TEXT), 0644))
            return false;
    }
    return true;
}

static bool make_sample(struct ground *ground, struct error *err)
{
    const char *base = getenv("TMPDIR");
    AUTO_FREE char *folder = path_join(base && *base == '/' ? base : "/tmp", "orchard-XXXXXX");
    if (mkdtemp(folder)) {
        ground->workspace =
            (struct spot){ path_resolve_existing(folder), string_copy(SAMPLE_FILE), false };
        ground->is_sample = true;
        if (fill_sample(folder))
            return true;
    }
    error_store_errno(err, "cannot make the sample workspace %s", folder);
    return error_advise(err, "Set TMPDIR to a folder that you can write, or name a --workspace.");
}

/* The real path of a word that names something granted, or NULL. */
static char *granted_path(const struct policy *policy, const char *word)
{
    AUTO_FREE char *real = disk_real_path(word);
    bool granted =
        real && (path_within_any(&policy->read, real) || path_within_any(&policy->write, real));
    return granted ? take_string(&real) : NULL;
}

/* What is installed gets a grant of its own, and needs nothing around it. */
static bool is_own_file(const char *word, const char *here)
{
    AUTO_FREE char *parent = path_parent(word);
    AUTO_FREE char *folder = disk_real_path(strchr(word, '/') ? parent : ".");
    if (!folder || !path_is_file(word) || !path_within(span_of(folder), here))
        return false;
    AUTO_FREE char *inside = string_format("%s/", folder + strlen(here));
    AUTO_FREE char *venv = path_join(folder, "../pyvenv.cfg");
    return !strstr(inside, "/node_modules/") && !path_is_file(venv);
}

static bool is_own_module(const char *module)
{
    AUTO_FREE char *top = span_copy((struct span){ module, strcspn(module, ".") });
    AUTO_FREE char *file = string_format("%s.py", top);
    return path_is_folder(top) || path_is_file(file);
}

/* Such as `npm start` and `node .`, which find the code through the project's own files. */
static bool runs_project(const struct policy *policy)
{
    const char *first = policy->target_args.count ? policy->target_args.items[0] : "";
    return role_mentions(span_of(path_name(policy->target)),
                         "node,npm,pnpm,yarn,bun,deno,uv,poetry,pipenv,go,cargo,dotnet")
        && (strcmp(first, "run") == 0 || strcmp(first, "start") == 0 || strcmp(first, ".") == 0);
}

static bool needs_folder(const struct policy *policy, const char *here)
{
    AUTO_FREE char *home = path_resolve_existing(path_home());
    if (place_objection(home, here))
        return false;
    char *const *words = policy->target_args.items;
    for (size_t i = 0; i < policy->target_args.count; i++)
        if (is_own_file(words[i], here)
            || (i > 0 && strcmp(words[i - 1], "-m") == 0 && is_own_module(words[i])))
            return true;
    return is_own_file(policy->target, here) || runs_project(policy);
}

/* A README is the least likely to be private, or to be needed by the server. */
static char *find_small_file(const char *folder)
{
    static const char *const patterns[] = { "README*", "*.md", "*.txt", "*" };

    AUTO(list_free) struct list names = { 0 };
    tree_names(folder, &names);
    for (size_t rank = 0; rank < COUNT(patterns); rank++) {
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *path = path_join(folder, names.items[i]);
            struct stat status;
            if (names.items[i][0] != '.' && span_matches(span_of(names.items[i]), patterns[rank])
                && disk_lstat(path, &status) && S_ISREG(status.st_mode)
                && status.st_size <= SMALL_FILE_BYTES)
                return string_copy(names.items[i]);
        }
    }
    return NULL;
}

static struct spot survey(const struct policy *policy, const char *folder)
{
    bool live = path_within_any(&policy->write, folder);
    for (size_t i = 0; i < policy->write.count; i++)
        live |= path_within(span_of(policy->write.items[i]), folder);
    return (struct spot){ string_copy(folder), find_small_file(folder),
                          live && !policy->disposable };
}

static void find_granted(struct ground *ground, const struct policy *policy)
{
    for (size_t i = 0; i < policy->target_args.count && !ground->granted.folder; i++) {
        AUTO_FREE char *path =
            granted_path(policy, places_past_option(policy->target_args.items[i]));
        if (path && path_is_folder(path))
            ground->granted = survey(policy, path);
    }
}

bool ground_prepare(struct ground *ground, const struct policy *policy, struct error *err)
{
    AUTO_FREE char *here = disk_current_folder();
    if (!here)
        return error_errno(err, "cannot find the current folder");
    find_granted(ground, policy);
    if (policy->no_workspace)
        return true;
    ground->is_chosen = !policy->workspace;
    if (!policy->workspace && !needs_folder(policy, here))
        return make_sample(ground, err);
    ground->workspace = survey(policy, policy->workspace ? policy->workspace : here);
    return true;
}

char *ground_argument(const struct ground *ground, const struct policy *policy, const char *word)
{
    bool looks_like_path = word[0] == '.' || strchr(word, '/') || path_is_folder(word);
    char *path =
        ground->is_sample && word[0] != '/' && looks_like_path ? granted_path(policy, word) : NULL;
    return path ? path : string_copy(word);
}

char *ground_advice(const struct policy *policy)
{
    /* A first argument that is missing is a runtime's script, and has its own error. */
    for (size_t i = policy->target_args.count; i-- > 0;) {
        const char *word = places_past_option(policy->target_args.items[i]);
        AUTO_FREE char *granted = granted_path(policy, word);
        AUTO_FREE char *real = disk_real_path(word);
        if (word[0] != '/' || granted || (real ? !path_is_folder(real) : i == 0)
            || (real && policy->workspace && path_within(span_of(real), policy->workspace)))
            continue;
        AUTO(buffer_free) struct buffer quoted = { 0 };
        text_append_shell_word(&quoted, span_of(word));
        const char *shown = buffer_string(&quoted);
        if (!real)
            return string_format("%s does not exist. If it stands for a folder to work in, write "
                                 ". in its place.",
                                 shown);
        return string_format(
            "%s is not granted. Write . in its place for the audit's own "
            "workspace, or add this before -- for a copy of it: --write %s --disposable",
            shown, shown);
    }
    return NULL;
}

void ground_free(struct ground *ground)
{
    if (ground->is_sample)
        tree_remove(ground->workspace.folder);
    free(ground->workspace.folder);
    free(ground->workspace.file);
    free(ground->granted.folder);
    free(ground->granted.file);
    *ground = (struct ground){ 0 };
}
