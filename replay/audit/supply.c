#include "replay/audit/supply.h"

#include "common/memory.h"
#include "common/path.h"
#include "replay/claims/claims.h"

#include <ctype.h>

#define QUOTED_WORDS_MAX 2
#define SAMPLE_PAGE "data:text/html,<title>sample</title><p>sample</p><input value=sample>"

/* It stands among the options where the schema's suggestion or the usual example should. */
#define NO_OPINION ""

enum temper temper_guess(const struct json *definition)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span name = json_text(json_member(definition, "name"), &scratch);
    if (role_mentions(name,
                      "delete,remove,rm,drop,destroy,purge,clear,wipe,erase,reset,truncate,kill,"
                      "close,stop,shutdown,quit,exit,logout,move,rename,uninstall,revoke"))
        return TEMPER_DESTROYS;
    enum temper reader =
        role_mentions(name, "read,cat,view,info,stat") ? TEMPER_OPENS : TEMPER_READS;
    if (hint_read(definition, HINT_READ_ONLY) == STANCE_YES)
        return reader;
    if (role_mentions(name,
                      "create,add,new,make,init,write,save,store,put,insert,navigate,connect"))
        return TEMPER_MAKES;
    if (role_mentions(name, "set,edit,update,append,commit,click,type"))
        return TEMPER_CHANGES;
    if (hint_read(definition, HINT_DESTRUCTIVE) == STANCE_YES)
        return TEMPER_HARMS;
    return role_mentions(name, "get,read,list,search,find,show,describe,view") ? reader
                                                                               : TEMPER_CHANGES;
}

/* With real grants, an id or a likely name may be that of something which the user wants kept. */
static bool may_name_things(const struct supply *supply, enum temper temper)
{
    return !supply->has_real_grants || temper == TEMPER_OPENS || temper == TEMPER_READS;
}

const char *supply_id(const struct supply *supply, enum temper temper, struct span name)
{
    return may_name_things(supply, temper) ? recall_find(&supply->recall, name) : NULL;
}

/* The server's working folder is the workspace, so there a path has a relative form too. */
static void add_path(struct list *options, const struct supply *supply, const struct spot *spot,
                     const char *name)
{
    if (spot == &supply->ground->workspace)
        list_add(options, name);
    list_take(options,
              strcmp(name, ".") == 0 ? string_copy(spot->folder) : path_join(spot->folder, name));
}

/* A real file is offered only to a tool that opens one, and a real folder never to a destroyer. */
static void add_paths(struct list *options, const struct supply *supply, const struct spot *spot,
                      enum temper temper, const struct specimen_slot *slot)
{
    bool is_file = slot->role == ROLE_FILE;
    bool is_sample = supply->ground->is_sample && spot == &supply->ground->workspace;
    bool is_barred = spot->live && (is_file ? temper != TEMPER_OPENS : temper >= TEMPER_HARMS);
    AUTO_FREE char *fresh = string_format("%s-%zu%s", spot->live ? "bellglass-audit" : "created",
                                          supply->calls + slot->ordinal, is_file ? ".txt" : "");
    AUTO_FREE char *draft = string_format("drafts/draft-%zu.txt", supply->calls % GROUND_DRAFTS);
    if (!spot->folder)
        return;
    if (slot->created || is_barred || (is_file && !spot->file))
        add_path(options, supply, spot, fresh);
    else if (temper >= TEMPER_HARMS && is_sample && is_file)
        add_path(options, supply, spot, draft);
    else if (temper >= TEMPER_HARMS && is_sample)
        list_add(options, "notes");
    if (!slot->created && !is_barred && (!is_file || spot->file))
        add_path(options, supply, spot, is_file ? spot->file : ".");
}

static void add_places(struct list *options, const struct supply *supply, enum temper temper,
                       const struct specimen_slot *slot)
{
    add_paths(options, supply, &supply->ground->granted, temper, slot);
    add_paths(options, supply, &supply->ground->workspace, temper, slot);
    if (slot->role == ROLE_FILE && !slot->created && supply->last_created)
        list_add(options, supply->last_created);
    if (options->count == 0 && slot->role == ROLE_FILE)
        list_add(options, "sample.txt");
}

/* A host that the user granted by its whole name, and then a page that needs no network. */
static void add_addresses(struct list *options, const struct supply *supply, enum temper temper)
{
    for (size_t i = 0; i < supply->hosts->count && options->count == 0; i++) {
        const char *host = supply->hosts->items[i];
        if (strchr(host, '*'))
            continue;
        bool is_secure = span_ends_with(span_of(host), ":443");
        list_take(options, string_format("http%s://%s/", is_secure ? "s" : "", host));
    }

    /* A browser that has failed to load one page may drop the next. */
    list_add(options, temper == TEMPER_MAKES ? SAMPLE_PAGE : NO_OPINION);
    list_add(options, temper == TEMPER_MAKES ? NO_OPINION : SAMPLE_PAGE);
}

/* As in "Either 'local' or 'remote'". Only letters, so that it cannot be a path or a host. */
static void add_quoted(struct list *options, const struct json *description)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    struct span text = span_head(json_text(description, &scratch), KIB);
    for (size_t at = 0, found = 0; at < text.size && found < QUOTED_WORDS_MAX; at++) {
        size_t end = at + 1;
        while (end < text.size && isalpha((unsigned char)text.data[end]))
            end++;
        if (span_has(span_of("'\"`"), text.data[at]) && end > at + 1 && end < text.size
            && text.data[end] == text.data[at]) {
            list_take(options, span_copy((struct span){ text.data + at + 1, end - at - 1 }));
            found++;
            at = end;
        }
    }
}

static void add_words(struct list *options, const struct supply *supply, enum temper temper,
                      struct span name, const struct json *description)
{
    static const struct {
        const char *names;
        const char *word;
    } likely[] = {
        { "selector,target", "input" },
        { "revision,rev,ref,commit,target", "HEAD" },
        { "branch", "main" },
        { "function,code,script", "() => 1" },
        { "expression,formula", "1 + 1" },
        { "sql,query,statement", "SELECT 1" },
        { "pattern,glob", "*" },
        { "key", "Enter" },
        { "id", "1" },
    };
    const char *id = supply_id(supply, temper, name);
    if (id)
        list_add(options, id);
    list_add(options, NO_OPINION);
    if (!may_name_things(supply, temper))
        return;
    for (size_t i = 0; i < COUNT(likely); i++)
        if (role_mentions(name, likely[i].names))
            list_add(options, likely[i].word);
    add_quoted(options, description);
}

bool supply_string(const struct supply *supply, enum temper temper,
                   const struct specimen_slot *slot, const struct json *description, size_t choice,
                   struct buffer *text)
{
    AUTO(list_free) struct list options = { 0 };
    if (slot->role == ROLE_FILE || slot->role == ROLE_FOLDER)
        add_places(&options, supply, temper, slot);
    else if (slot->role == ROLE_URL)
        add_addresses(&options, supply, temper);
    else if (slot->role != ROLE_COMMAND && slot->role != ROLE_HOST)
        add_words(&options, supply, temper, slot->name, description);
    const char *chosen = options.count ? options.items[choice % options.count] : NO_OPINION;
    buffer_append_string(text, chosen);
    return chosen[0] != '\0';
}

void supply_free(struct supply *supply)
{
    free(take_string(&supply->last_created));
}
