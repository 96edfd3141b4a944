/*
 * Holds the keys of evaluation.schema.json to those that the readers take. Any word that the
 * readers' sources or the schema quote is offered as a key of each kind of object.
 */
#include "common/io.h"
#include "common/json/pointer.h"
#include "common/memory.h"
#include "replay/setup/setup.h"
#include "tests/unit/support/sample.h"

#include <ctype.h>
#include <glob.h>

#define SCHEMA "policies/evaluation.schema.json"
#define SOURCES "{replay/{oracle,eval,judge,lift,model}/*.[ch]," SCHEMA "}"
#define WORDS_AT_ONCE (DEFECTS_KEPT / 4)
#define BINDING "/definitions/binding"

#define STEP(members) "{'plan':[{'stepId':'s','tool':'t'," members "}]}"
#define CHECK(members) "{'oracles':[{'id':'o','at':'/calls/0/response-body'," members "}]}"
#define WAIVER(rule) "{'waivers':[{'rule':'" rule "',%}]}"

/* Each `%` is where the keys go. A key counts as known if any of the samples takes it. */
static const struct {
    const char *schema;
    const char *samples[3];
} places[] = {
    { "", { "{%}" } },
    { "/definitions/step", { STEP("%") } },
    { "/definitions/step/properties/inputBinding", { STEP("'inputBinding':{%}") } },
    { BINDING, { STEP("'inputBinding':{'arguments':{'a':{%}}}") } },
    { "/definitions/mutant", { "{'mutants':[{%}]}" } },
    { "/definitions/waiver", { WAIVER("whole-body"), WAIVER("decoy-read"), WAIVER("survivor") } },
    { "/definitions/operation", { CHECK("'not':{%}") } },
    { "/definitions/operation/properties/near", { CHECK("'near':{%}") } },
    { "/definitions/operation/properties/sortedBy", { CHECK("'sortedBy':{%}") } },
    { "/definitions/operation/properties/coversBy", { CHECK("'coversBy':{%}") } },
    { "/definitions/operation/properties/rubric", { CHECK("'rubric':{'scale':'s',%}") } },
    { "/definitions/operation/properties/grounded", { CHECK("'grounded':{'sources':'s',%}") } },
    { "/definitions/model", { "{'judge':{%}}" } },
    { "/properties/calibration", { "{'calibration':{%}}" } },
    { "/definitions/example", { "{'calibration':{'examples':[{%}]}}" } },
    { "/definitions/harness", { "{'harness':{%}}" } },
    { "/definitions/variant", { "{'variants':[{%}]}" } },
    { "/definitions/task", { "{'tasks':[{%}]}" } },
};

static void add_quoted_words(const char *path, struct list *words)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    struct error err;
    ck_assert(io_read_file(path, MIB, &text, &err));
    for (const char *at = buffer_string(&text); (at = strchr(at, '"'));) {
        size_t size = *++at == '$';
        while (isalpha((unsigned char)at[size]))
            size++;
        AUTO_FREE char *word = span_copy((struct span){ at, size });
        if (size > 0 && at[size] == '"' && strcmp(word, "$at") != 0)
            list_unite(words, word);
    }
}

static bool is_refused(const struct defects *defects, const char *word)
{
    AUTO_FREE char *message = string_format("unknown key \"%s\"", word);
    for (size_t i = 0; i < defects->count; i++)
        if (strcmp(defects->items[i].message, message) == 0)
            return true;
    return false;
}

static void offer(const char *sample, char *const *words, size_t count, struct list *known)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    const char *place = strchr(sample, '%'), *opening = place;
    while (*opening != '{')
        opening--;
    AUTO_FREE char *present = span_copy((struct span){ opening, (size_t)(place - opening) });
    buffer_append(&text, (struct span){ sample, (size_t)(place - sample) });
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *key = string_format("'%s':", words[i]);
        if (!strstr(present, key))
            buffer_format(&text, "%snull,", key);
    }
    buffer_append_string(&text, place + 1);

    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(setup_free) struct setup setup = { .trusted = true };
    struct error err;
    setup_load(&setup, test_file("evaluation.json", span_of(sample_json(buffer_string(&text)))),
               &defects, &err);
    for (size_t i = 0; i < count; i++)
        if (!is_refused(&defects, words[i]))
            list_unite(known, words[i]);
}

static void assert_same_keys(const struct list *known, const struct json *schema, const char *place)
{
    const struct json *properties = json_member(json_at(schema, span_of(place)), "properties");
    for (size_t i = 0; i < known->count; i++)
        ck_assert_msg(json_member(properties, known->items[i]), "add %s to " SCHEMA "#%s",
                      known->items[i], place);
    JSON_EACH (key, properties) {
        AUTO_FREE char *name = json_copy_text(key);
        ck_assert_msg(list_has(known, name) || strcmp(name, "$at") == 0,
                      "no reader takes %s of " SCHEMA "#%s", name, place);
    }
}

TEST(the_evaluation_schema_has_exactly_the_keys_that_are_read)
{
    AUTO(list_free) struct list words = { 0 };
    glob_t files;
    ck_assert_int_eq(glob(SOURCES, GLOB_BRACE, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_quoted_words(files.gl_pathv[i], &words);
    globfree(&files);

    AUTO(defects_free) struct defects defects = { 0 };
    AUTO(config_free) struct config schema = { 0 };
    ck_assert(config_load(&schema, SCHEMA, &defects));
    for (size_t i = 0; i < COUNT(places); i++) {
        AUTO(list_free) struct list known = { 0 };
        size_t most = strcmp(places[i].schema, BINDING) == 0 ? 1 : WORDS_AT_ONCE;
        for (size_t j = 0; j < COUNT(places[i].samples) && places[i].samples[j]; j++)
            for (size_t first = 0; first < words.count; first += most)
                offer(places[i].samples[j], words.items + first,
                      size_min(words.count - first, most), &known);
        assert_same_keys(&known, schema.root, places[i].schema);
    }
}
