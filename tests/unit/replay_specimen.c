/* Values made from schemas. In JSON, ' stands for ". */
#include "common/json/reader.h"
#include "common/memory.h"
#include "replay/sample/specimen.h"
#include "tests/unit/support/sample.h"

static const struct json *parse(const char *text)
{
    static struct json_reader reader;
    const struct json *root = json_parse(&reader, span_of(sample_json(text)));
    ck_assert_msg(root, "not JSON: %s", text);
    return root;
}

static struct buffer out;
static struct error err;

/* What was made, or why nothing was. */
static const char *outcome(bool made)
{
    ck_assert(made == (out.size > 0));
    const char *text = sample_json(made ? buffer_string(&out) : err.message);
    buffer_free(&out);
    return text;
}

static const char *arguments(const char *schema, const struct specimen_options *options)
{
    return outcome(specimen_arguments(parse(schema), options, &out, &err));
}

static const struct json *with_argument(const char *schema)
{
    AUTO_FREE char *whole = string_format(
        "{'properties':{'a':%s},'$defs':{'id':{'type':'integer','minimum':7}}}", schema);
    return parse(whole);
}

static const char *value(const char *schema)
{
    return outcome(specimen_argument(with_argument(schema), span_of("a"), NULL, &out, &err));
}

TEST(each_keyword_shapes_the_value)
{
    static const char *const cases[][2] = {
        { "true", "'sample'" },
        { "{'const':{'x':[1]}}", "{'x':[1]}" },
        { "{'enum':['a','b'],'default':'b'}", "'b'" },
        { "{'enum':[1,'a'],'type':'string'}", "'a'" },
        { "{'enum':['a','b'],'not':{'const':'a'}}", "'b'" },
        { "{'type':'string','default':'main'}", "'main'" },
        { "{'type':'string','default':'main','maxLength':3}", "'ple'" },
        { "{'type':'string','examples':['first']}", "'first'" },
        { "{'type':'string','minLength':8}", "'samplexx'" },
        { "{'type':'string','format':'date-time'}", "'2024-01-15T12:00:00Z'" },
        { "{'pattern':'^[0-9a-f]{4}-\\\\d+(x|y)?$'}", "'aaaa-1'" },
        { "{'pattern':'^(?:v|r)[^a-z]*$','minLength':4}", "'v111'" },
        { "{'type':['null','boolean'],'default':true}", "true" },
        { "{'type':'integer','default':30}", "30" },
        { "{'type':'integer','exclusiveMinimum':10,'multipleOf':5}", "15" },
        { "{'type':'integer','exclusiveMaximum':0}", "-1" },
        { "{'type':'number','exclusiveMinimum':0,'exclusiveMaximum':1}", "0.5" },
        { "{'type':'number','minimum':0.25,'multipleOf':0.1}", "0.3" },
        { "{'type':'integer','minimum':12345678901234567891,'maximum':12345678901234567891}",
          "12345678901234567891" },
        { "{'$ref':'#/$defs/id'}", "7" },
        { "{'allOf':[{'$ref':'#/$defs/id'},{'minimum':9}]}", "9" },
        { "{'anyOf':[{'type':'null'},{'type':'string'}]}", "'sample'" },
        { "{'oneOf':[{'type':'integer'},{'type':'integer','maximum':1}]}", "2" },
        { "{'items':{'type':'string'},'minItems':2,'uniqueItems':true}", "['sample','sample2']" },
        { "{'type':'array','prefixItems':[{'const':1},{'type':'null'}]}", "[1,null]" },
        { "{'type':'array','items':false}", "[]" },
        { "{'type':'array','contains':{'const':4}}", "[4]" },
        { "{'type':'object','minProperties':1,'additionalProperties':{'const':2}}", "{'key1':2}" },
        { "{'required':['x'],'properties':{'y':{'const':1}},'dependentRequired':{'x':['y']}}",
          "{'x':'sample','y':1}" },
        { "{'required':['x'],'if':{'required':['x']},'then':{'required':['y']}}",
          "{'x':'sample','y':'sample'}" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        ck_assert_str_eq(value(cases[i][0]), sample_json(cases[i][1]));
}

TEST(optional_arguments_come_on_request_and_only_where_they_can)
{
    const char *schema = "{'properties':{'a':{'type':'integer'},'b':{'type':'boolean'},"
                         "'c':{'not':{}}},'required':['a']}";
    ck_assert_str_eq(arguments(schema, NULL), "{\"a\":1}");
    ck_assert_str_eq(arguments(schema, &(struct specimen_options){ .every_property = true }),
                     "{\"a\":1,\"b\":false}");
    ck_assert_str_eq(outcome(specimen_arguments(NULL, NULL, &out, &err)), "{}");
}

TEST(no_real_host_is_taken_from_the_schema)
{
    ck_assert_str_eq(value("{'format':'uri','default':'https://real.test/'}"),
                     "\"https://example.invalid/\"");
    ck_assert_str_eq(value("{'default':'db.real.test'}"), "\"sample\"");
    ck_assert_str_eq(value("{'examples':['192.0.2.7']}"), "\"sample\"");
    assert_contains(value("{'type':'string','pattern':'^https://real[.]test/'}"), "found no value");
}

TEST(what_cannot_be_made_is_named)
{
    const char *schema = "{'properties':{'a':{'const':1},'b':{'type':'object','required':['c'],"
                         "'properties':{'c':{'type':'integer','minimum':2,'maximum':1}}}},"
                         "'required':['a','b']}";
    assert_contains(arguments(schema, NULL),
                    "found no value that the input schema accepts at /b/c");
    ck_assert_str_eq(outcome(specimen_argument(parse(schema), span_of("a"), NULL, &out, &err)),
                     "1");
    assert_contains(arguments("{'type':7}", NULL), "the input schema cannot be used");
}

TEST(hostile_schemas_end)
{
    const struct specimen_options every = { .every_property = true };
    assert_contains(arguments("{'properties':{'a':{'$ref':'#'}}}", &every), "{\"a\":{}}");
    assert_contains(
        arguments("{'type':'object','required':['a'],'properties':{'a':{'$ref':'#'}}}", NULL),
        "found no value");
    static const char *const greedy[] = {
        "{'type':'array','minItems':1000000000}",
        "{'type':'object','minProperties':1000000000}",
        "{'type':'string','minLength':1000000000}",
        "{'type':'string','pattern':'^((a{1000}){10}){10}$'}",
        "{'type':'array','minItems':999,'items':{'type':'array','minItems':999}}",
    };
    for (size_t i = 0; i < COUNT(greedy); i++)
        assert_contains(value(greedy[i]), "the input schema");
}

TEST(a_wrong_type_is_one_that_no_branch_takes)
{
    static const char *const cases[][2] = {
        { "{'type':'string'}", "12345" },
        { "{'$ref':'#/$defs/id'}", "wrong type" },
        { "{'enum':['a',1]}", "{}" },
        { "{'anyOf':[{'type':'string'},{'type':['number','object']}]}", "[]" },
        { "{'minLength':1}", "refuses no type for \"a\"" },
        { "false", "has no argument \"a\"" },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_contains(
            outcome(specimen_wrong_type(with_argument(cases[i][0]), span_of("a"), &out, &err)),
            cases[i][1]);
}

static bool supply_path(void *context, const struct specimen_slot *slot, struct buffer *text)
{
    buffer_format(text, "%s%.*s", (const char *)context, (int)slot->pointer.size,
                  slot->pointer.data);
    return slot->role == ROLE_FILE;
}

TEST(supplied_strings_are_used_where_they_fit)
{
    char folder[] = "/w";
    struct specimen_options options = { .every_property = true,
                                        .supply = supply_path,
                                        .context = folder };
    ck_assert_str_eq(arguments("{'properties':{'paths':{'items':{}},'file':{'pattern':'txt$'},"
                               "'note':{}}}",
                               &options),
                     sample_json("{'paths':['/w/paths/0'],'file':'sample.txt','note':'sample'}"));
}

TEST(roles_come_from_format_name_description_and_tool)
{
    static const struct {
        const char *tool, *name, *description;
        enum role role;
        bool created;
    } cases[] = {
        { "read_file", "path", "", ROLE_FILE, false },
        { "list_directory", "path", "", ROLE_FOLDER, false },
        { "createDirectory", "path", "", ROLE_FOLDER, true },
        { "move_file", "source", "", ROLE_FILE, false },
        { "move_file", "destination", "", ROLE_FILE, true },
        { "git_create_branch", "repo_path", "", ROLE_FOLDER, false },
        { "translate", "source", "", ROLE_TEXT, false },
        { "open", "pageURL", "", ROLE_URL, false },
        { "run", "line", "The shell command to run", ROLE_COMMAND, false },
        { "post", "body", "May hold a URL", ROLE_TEXT, false },
        { "edit", "profile", "", ROLE_TEXT, false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct role_guess guess =
            role_guess(&(struct role_clues){ .name = span_of(cases[i].name),
                                             .description = span_of(cases[i].description),
                                             .tool = span_of(cases[i].tool) });
        ck_assert_msg(guess.role == cases[i].role && guess.created == cases[i].created, "%s %s",
                      cases[i].tool, cases[i].name);
    }
}
