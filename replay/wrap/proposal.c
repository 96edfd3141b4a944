#include "replay/wrap/proposal.h"

#include "common/advice.h"
#include "common/disk.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/text.h"
#include "replay/policy/places.h"

/* A word that may be a path. */
struct candidate {
    const struct word *word;
    const char *value; /* Of both, what follows the = of an option. */
    const char *written;
    bool is_code;
};

static bool is_dotted(const char *path)
{
    return places_match(span_of(path), (const char *const[]){ ".", "..", "./*", "../*", NULL });
}

/* The sandbox has writable folders of its own there. */
static bool is_scratch(const char *path)
{
    return places_match(span_of(path),
                        (const char *const[]){ "/tmp/*", "/var/tmp/*", "/dev/shm/*", NULL });
}

/* A database keeps a journal beside itself, and other stores are saved by renaming. */
static bool needs_folder(const struct proposal *proposal, const struct candidate *candidate)
{
    static const char *const stores[] = { "*.db",     "*.sqlite", "*.sqlite3",
                                          "*.duckdb", "*.jsonl",  NULL };
    const char *variable = proposal->known ? proposal->known->data_variable : NULL;
    return places_match(span_of(candidate->value), stores)
        || (variable && candidate->word->name && strcmp(candidate->word->name, variable) == 0);
}

/* A file that a variable names is a setting or a credential, unless it is a store. */
static bool may_write(const struct proposal *proposal, const struct candidate *candidate,
                      const char *path)
{
    static const char *const code_variables[] = { "PYTHONPATH", "NODE_PATH",    "VIRTUAL_ENV",
                                                  "JAVA_HOME",  "SSL_CERT_DIR", NULL };
    const char *name = candidate->word->name;
    return !proposal->read_only && !candidate->is_code && !path_within(span_of(path), "/etc")
        && !(name && (places_match(span_of(name), code_variables) || path_is_file(path))
             && !needs_folder(proposal, candidate));
}

static void add_following(struct proposal *proposal, const char *flag, const char *written,
                          const char *value)
{
    AUTO_FREE char *listed = string_format("%s=%s", flag, value);
    if (list_has(&proposal->listing_flags, listed))
        return;
    list_add(&proposal->listing_flags, listed);
    list_add(&proposal->flags, flag);
    list_add(&proposal->flags, written);
}

/* The path is another in each project, so its grant goes into the entry. */
static void follow(struct proposal *proposal, const struct candidate *candidate)
{
    bool lifts = needs_folder(proposal, candidate) && !proposal->read_only;
    AUTO_FREE char *written =
        lifts ? path_parent(candidate->written) : string_copy(candidate->written);
    AUTO_FREE char *value = lifts ? path_parent(candidate->value) : string_copy(candidate->value);
    AUTO_FREE char *path = path_join(proposal->stage->folder, value);
    bool writes = may_write(proposal, candidate, path);
    add_following(proposal, writes ? "--write" : "--read", written, value);
    if (writes && proposal->known && proposal->known->commits) {
        AUTO_FREE char *written_git = path_join(written, ".git");
        AUTO_FREE char *git = path_join(value, ".git");
        add_following(proposal, "--write", written_git, git);
    }
    proposal->follows_folder |= value[0] != '/';
}

static bool is_given(const struct proposal *proposal, const char *path)
{
    return list_has(&proposal->given->read, path) || list_has(&proposal->given->write, path);
}

static bool refuse(struct proposal *proposal, const struct candidate *candidate, const char *path,
                   const char *objection, struct error *err)
{
    if (candidate->word->name) {
        list_take(&proposal->notes,
                  string_format("%s names %s, which %s and is not granted.", candidate->word->name,
                                path, objection));
        return true;
    }
    AUTO(buffer_free) struct buffer word = { 0 };
    text_append_shell_word(&word, span_of(path));
    error_store(err, ERROR_USAGE, "its argument %s %s", path, objection);
    if (strcmp(path, "/") == 0)
        return error_advise(err, "Name the folders that it needs in the entry.");
    return error_advise(err,
                        "Name narrower folders in the entry. If you mean it, wrap this one with "
                        "--server and --read %s or --write %s.",
                        buffer_string(&word), buffer_string(&word));
}

static void grant(struct proposal *proposal, const char *path, bool writes)
{
    list_unite(writes ? &proposal->policy.write : &proposal->policy.read, path);
    AUTO_FREE char *git = path_join(path, ".git");
    AUTO_FREE char *real = disk_real_path(git);
    if (writes && proposal->known && proposal->known->commits && real && strcmp(real, git) == 0
        && path_is_folder(git))
        list_unite(&proposal->policy.write, git);
}

/* Without its folder a store cannot be saved, or is saved in the sandbox's own /tmp. */
static bool lift_to_folder(const struct proposal *proposal, char **path, struct error *err)
{
    AUTO_FREE char *parent = path_parent(*path);
    const char *objection = places_objection(parent);
    if (objection && !is_given(proposal, parent)) {
        error_store(err, ERROR_USAGE, "saving %s needs its folder, which %s", *path, objection);
        return error_advise(err, "Move it to a folder of its own, and name that in the entry.");
    }
    if (path_is_folder(parent))
        string_replace(path, take_string(&parent));
    return true;
}

static void note_absent(struct proposal *proposal, const struct candidate *candidate,
                        const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    if (!strchr(candidate->value, '/') || !span_has(span_of("/~."), candidate->value[0]))
        return;
    list_add(&proposal->absent, path);
    if (path_is_folder(parent) && strcmp(parent, "/") != 0)
        list_take(&proposal->notes, string_format("%s does not exist, and is not granted.", path));
}

static bool consider_path(struct proposal *proposal, const struct candidate *candidate,
                          const char *named, struct error *err)
{
    static const char *const always_there[] = {
        "/usr/bin/*", "/usr/lib*", "/usr/share/*", "/usr/local/bin/*", "/dev/*", "/proc/*", NULL
    };

    AUTO_FREE char *path = path_resolve_existing(named);
    if ((places_match(span_of(path), always_there) && !is_scratch(path))
        || (candidate->is_code && !path_is_folder(path)))
        return true;
    bool writes = may_write(proposal, candidate, path);
    bool lifts = needs_folder(proposal, candidate) && !path_is_folder(path) && writes;
    if (lifts && !lift_to_folder(proposal, &path, err))
        return false;
    if (!disk_has(path)) {
        note_absent(proposal, candidate, path);
        return true;
    }
    const char *objection = places_objection(path);
    if (!objection && !advice_is_grantable(path))
        objection = "is neither a file nor a folder";
    if (objection && !is_given(proposal, path))
        return refuse(proposal, candidate, path, objection, err);
    if (!is_given(proposal, path))
        grant(proposal, path, writes);
    if (candidate->value[0] == '~')
        list_unite(&proposal->home_links, candidate->value);

    /* The sandbox shows the links on the way to a path that is granted as it is spelled. */
    AUTO(buffer_free) struct buffer tidy = { 0 };
    AUTO_FREE char *spelled =
        lifts && path_is_folder(path) ? path_parent(named) : string_copy(named);
    path_tidy(span_of(spelled), &tidy);
    list_unite(&proposal->policy.spellings, buffer_string(&tidy));
    return true;
}

static bool consider(struct proposal *proposal, const struct word *word, bool is_code,
                     struct error *err)
{
    const struct stage *stage = proposal->stage;
    struct candidate candidate = { word, places_past_option(word->value),
                                   places_past_option(word->written), is_code };
    const char *value = candidate.value;
    bool is_absolute =
        value[0] == '/' || places_match(span_of(value), (const char *const[]){ "~", "~/*", NULL });
    if (word->is_guessed && !word->name)
        list_take(&proposal->notes,
                  string_format("Only the client knows %s. If it is a path, add it to the policy.",
                                word->written));
    if (word->is_guessed || !value[0])
        return true;
    AUTO_FREE char *named = path_expand(stage->folder, value);
    bool is_relative = is_dotted(value)
        || (!is_absolute && !word->name && strpbrk(value, "/.") && disk_has(named));
    if (word->follows_project || (is_relative && !stage->folder_is_fixed)) {
        if (!is_code)
            follow(proposal, &candidate);
        return true;
    }
    if (!is_absolute && !is_dotted(value) && (word->name || !stage->folder_is_fixed || is_code))
        return true;
    return consider_path(proposal, &candidate, named, err);
}

static bool consider_variable(struct proposal *proposal, const struct word *word, struct error *err)
{
    const char *data = proposal->known ? proposal->known->data_variable : NULL;
    if (strcmp(word->name, "HOME") == 0)
        list_add(&proposal->notes, "Its HOME is a private one, and not the entry's.");
    if (strcmp(word->name, "HOME") == 0 || strcmp(word->name, "PATH") == 0
        || (data && strcmp(word->name, data) == 0 && word->value[0] != '/' && !word->is_guessed))
        return true;
    list_unite(word->is_password ? &proposal->policy.secret_keys : &proposal->policy.environment,
               word->name);
    return consider(proposal, word, false, err);
}

/* Never a copy or an empty scratch folder: what it writes there would vanish. */
static void choose_workspace(struct proposal *proposal)
{
    struct policy *policy = &proposal->policy;
    const struct stage *stage = proposal->stage;
    if (proposal->follows_folder) {
        if (!list_has(&proposal->flags, ".")) {
            list_add(&proposal->flags, "--read");
            list_add(&proposal->flags, ".");
            list_unite(&proposal->listing_flags, "--read=.");
        }
        return;
    }
    bool is_granted = path_within_any(&policy->write, stage->folder)
        || path_within_any(&policy->read, stage->folder);
    bool keeps_to_itself = proposal->known && proposal->known->data_variable;
    if (!stage->folder_is_fixed
        || (!is_granted && (keeps_to_itself || places_objection(stage->folder)))) {
        policy->workspace = string_copy(proposal->work);
        list_add(&policy->write, proposal->work);
        return;
    }
    policy->workspace = string_copy(stage->folder);
    if (!is_granted)
        grant(proposal, stage->folder,
              proposal->known && policy->write.count == 0 && !proposal->read_only);
}

static bool check_absent(const struct proposal *proposal, struct error *err)
{
    const struct policy *policy = &proposal->policy;
    for (size_t i = 0; i < proposal->absent.count; i++) {
        const char *path = proposal->absent.items[i];
        if (!is_scratch(path) || path_within_any(&policy->read, path)
            || path_within_any(&policy->write, path))
            continue;
        error_store(err, ERROR_USAGE, "%s does not exist, and what it wrote there would vanish",
                    path);
        return error_advise(err, "Create it, so that it can be granted, and wrap again.");
    }
    return true;
}

bool proposal_make(struct proposal *proposal, const struct client_config *config, const char *id,
                   struct error *err)
{
    const struct stage *stage = proposal->stage;
    const struct known_server *known = proposal->known = known_server_of(stage);
    struct policy *policy = &proposal->policy;
    *policy = (struct policy){ .interface_id = string_copy(id),
                               .state = places_of_server(id, "home"),
                               .max_elapsed_ms = WRAP_MAX_ELAPSED_MS };
    proposal->work = places_of_server(id, "work");
    list_add(&policy->client_features, "roots");
    list_unite_all(&policy->read, &proposal->given->read);
    list_unite_all(&policy->write, &proposal->given->write);
    list_unite_all(&policy->hosts, &proposal->given->hosts);

    /* The rest is still made, since the user's own policy may have settled the question. */
    bool is_settled = true;
    size_t code = known_code_index(stage);
    for (size_t i = 1; i < stage->count; i++) {
        const struct word *word = &stage->words[i];
        is_settled &= word->name ? consider_variable(proposal, word, err)
                                 : consider(proposal, word, i == code, err);
    }
    if (known && known->data_variable && !list_has(&policy->environment, known->data_variable))
        list_take(&policy->environment,
                  string_format("%s=" SANDBOX_HOME "/%s", known->data_variable, known->data_file));
    list_unite_all(&policy->environment, &proposal->given->environment);
    choose_workspace(proposal);
    proposal_hide(proposal, config);
    return is_settled && check_absent(proposal, err);
}

void proposal_free(struct proposal *proposal)
{
    policy_free(&proposal->policy);
    free(proposal->work);
    list_free(&proposal->flags);
    list_free(&proposal->listing_flags);
    list_free(&proposal->home_links);
    list_free(&proposal->absent);
    list_free(&proposal->notes);
}
