#include "tests/unit/support/choosing.h"

#include "common/json/pointer.h"
#include "common/json/reader.h"
#include "tests/unit/support/folder.h"

#include <stdarg.h>
#include <stdio.h>

void choosing_start(void)
{
    test_file("cases", span_of(""));
    test_file("outputs", span_of(""));
    test_file("tools", span_of(""));
    choosing_add(TOOLS,
                 "{'name':'list_issues','inputSchema':{'required':['owner'],"
                 "'properties':{'owner':{},'state':{},'page':{}}}}");
    choosing_add(TOOLS, "{'name':'search_issues','inputSchema':{'properties':{'query':{}}}}");
}

void choosing_add(const char *path, const char *format, ...)
{
    char line[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof(line), format, values);
    va_end(values);
    folder_append(path, sample_json(line));
    folder_append(path, "\n");
}

void choosing_add_cases(const char *prefix, int count, const char *expect, const char *calls)
{
    for (int i = 0; i < count; i++) {
        choosing_add(CASES, "{'id':'%s%d','prompt':'Ask %s%d','expect':%s}", prefix, i, prefix, i,
                     expect);
        if (calls)
            choosing_add(OUTPUTS, "{'id':'%s%d','model':'m','calls':[%s]}", prefix, i, calls);
    }
}

const char *choosing_score(const char *name)
{
    return sample_run(&select_command, EXIT_DONE, "--cases", CASES, "--outputs", OUTPUTS, "--tools",
                      TOOLS, "--save", test_path(name), "--json", NULL);
}

const char *choosing_at(const char *json, const char *pointer)
{
    static struct buffer found;
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    const char *start = strstr(json, "{\"");
    ck_assert_msg(start, "no JSON in %.1000s", json);
    const struct json *root = json_parse(&reader, (struct span){ start, strcspn(start, "\n") });
    buffer_clear(&found);
    buffer_append(&found, json_source(json_at(root, span_of(pointer))));
    return buffer_string(&found);
}
