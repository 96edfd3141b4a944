#include "replay/gaps/nature.h"

#include <ctype.h>
#include <strings.h>

#define VALUES_COMPARED 64

static const char *const verbs[NATURE_COUNT] = {
    [NATURE_READS] = "get,list,read,search,find,query,describe,show,fetch,open,view,lookup,look,"
                     "recall,retrieve,count,status,info,inspect,check,peek,load,history,balance",
    [NATURE_UNKNOWN] = "",
    [NATURE_CREATES] = "create,insert,register,new,make",
    [NATURE_CHANGES] = "add,set,put,write,save,store,update,edit,append,move,rename,patch,upsert,"
                       "remember,increment,toggle,push,modify,replace,upload,commit",
    [NATURE_REMOVES] = "delete,remove,clear,drop,reset,forget,purge,erase,pop",
};

static bool is_among(struct span word, const char *words)
{
    for (struct span rest = span_of(words), known; span_split(&rest, ',', &known);)
        if (word.size > 0 && word.size == known.size
            && strncasecmp(word.data, known.data, word.size) == 0)
            return true;
    return false;
}

/* The first verb decides, in snake_case, kebab-case or camelCase. */
static enum nature nature_by_name(struct span name)
{
    while (name.size > 0) {
        size_t size = 1;
        bool is_word = isalpha((unsigned char)name.data[0]);
        while (is_word && size < name.size && islower((unsigned char)name.data[size]))
            size++;
        for (enum nature nature = 0; nature < NATURE_COUNT; nature++)
            if (is_among(span_head(name, size), verbs[nature]))
                return nature;
        name = span_skip(name, size);
    }
    return NATURE_UNKNOWN;
}

enum nature nature_of(struct span name, const struct json *definition)
{
    const struct json *hint = json_member(json_member(definition, "annotations"), "readOnlyHint");
    enum nature named = nature_by_name(name);
    if (json_is_true(hint))
        return NATURE_READS;
    return json_is(hint, JSON_BOOLEAN) && named < NATURE_CREATES ? NATURE_CHANGES : named;
}

static bool is_lasting_write(const struct json *effect)
{
    static const char *const fleeting[] = { "/dev/*", "/proc/*", "*.log", "*/__pycache__*",
                                            "*/.cache/*" };
    AUTO(buffer_free) struct buffer scratch = { 0 };
    if (!is_among(json_text(json_member(effect, "kind"), &scratch), "write,rename,delete")
        || !json_is_true(json_member(effect, "allowed")))
        return false;
    for (size_t i = 0; i < COUNT(fleeting); i++)
        if (span_matches(json_text(json_member(effect, "target"), &scratch), fleeting[i]))
            return false;
    return true;
}

bool nature_has_written(enum nature nature, const struct subject *call)
{
    if (nature == NATURE_READS || !call_has_succeeded(call))
        return false;
    const struct json *effects = subject_value(call, FIELD_EFFECTS);
    JSON_EACH (effect, effects)
        if (is_lasting_write(effect))
            return true;
    return nature != NATURE_UNKNOWN;
}

/* Counts the texts in `from` that occur in `text`, which is JSON. NULL counts them all. */
static size_t count_mentions(const struct json *from, const struct json *text, size_t *budget)
{
    if (json_is(from, JSON_STRING) && from->size > 2 && *budget > 0) {
        struct span inner = span_head((struct span){ from->data + 1, from->size - 2 }, 200);
        --*budget;
        return !text || span_contains(span_head(json_source(text), MIB), inner);
    }
    size_t count = 0;
    JSON_EACH (item, *budget > 0 ? from : NULL)
        count +=
            count_mentions(json_is(from, JSON_OBJECT) ? json_value_of(item) : item, text, budget);
    return count;
}

static size_t mentions(const struct json *from, const struct json *text)
{
    size_t budget = VALUES_COMPARED;
    return count_mentions(from, text, &budget);
}

size_t nature_relevance(enum nature nature, const struct subject *write, const struct subject *read)
{
    const struct json *written = subject_value(write, FIELD_INPUTS);
    const struct json *asked = subject_value(read, FIELD_INPUTS);
    const struct json *answer = subject_value(read, FIELD_BODY);
    if (!written || !asked || !answer)
        return 0;
    bool is_aimed = mentions(written, asked) > 0
        || (subject_value(write, FIELD_BODY)
            && mentions(asked, subject_value(write, FIELD_BODY)) > 0);
    if (!call_has_succeeded(read))
        return nature == NATURE_REMOVES && call_was_answered(read) && is_aimed;

    /* What was removed, or was never given as text, cannot be looked for. */
    if (nature == NATURE_REMOVES || mentions(written, NULL) == 0)
        return 2 + is_aimed;
    return 2 * mentions(written, answer) + (is_aimed ? 3 : 0);
}

bool member_is_success_flag(const struct json *key)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *value = json_value_of(key);
    if (json_is(value, JSON_BOOLEAN))
        return is_among(json_text(key, &scratch), "ok,success,succeeded,successful");
    return is_among(json_text(key, &scratch), "status,result")
        && is_among(json_text(value, &scratch), "ok,success,error,failed,failure");
}

bool call_was_refused(const struct subject *call)
{
    AUTO(buffer_free) struct buffer scratch = { 0 };
    const struct json *body = subject_value(call, FIELD_BODY);
    if (call->outcome != OUTCOME_OK)
        return (call->outcome == OUTCOME_ERROR && !call->server_ended)
            || call->outcome == OUTCOME_DENIED;
    JSON_EACH (key, json_is(body, JSON_OBJECT) ? body : NULL)
        if (member_is_success_flag(key))
            return !json_is_true(json_value_of(key))
                && !is_among(json_text(json_value_of(key), &scratch), "ok,success");
    const struct json *error = json_member(body, "error");
    struct span text = json_text(body, &scratch);
    return json_first(error) || (json_is(error, JSON_STRING) && !json_text_is(error, ""))
        || is_among(span_head(text, strlen("error:")), "error:,error ");
}
