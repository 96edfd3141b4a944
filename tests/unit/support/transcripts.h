/* Chat transcripts, with ' for ", and the commands that import and score them. */
#pragma once

#include "tests/unit/support/sample.h"

/* commands.h has some of these as weak, which would leave them out of the tests. */
extern const struct command calls_command, import_command, score_command, show_command,
    verify_command;

#define FOLDER test_path("f")

#define SAYS(role, text) "{'role':'" role "','content':'" text "'}"
#define CALL(id, tool, arguments)                                                                  \
    "{'id':'" id "','type':'function','function':{'name':'" tool "','arguments':'" arguments "'}}"
#define CALLS(calls) "{'role':'assistant','content':null,'tool_calls':[" calls "]}"
#define RESULT(id, text) "{'role':'tool','tool_call_id':'" id "','content':'" text "'}"
#define EXCHANGE(tool, arguments, text) CALLS(CALL("c", tool, arguments)) "," RESULT("c", text)

static inline const char *transcripts_file(const char *text)
{
    return test_file("in.json", span_of(sample_json(text)));
}

/* Takes the text, the exit status, and more words. Gives what `import --json` prints. */
#define IMPORT(text, status, ...)                                                                  \
    sample_run(&import_command, status, transcripts_file(text), "-o", FOLDER, "--json",            \
               ##__VA_ARGS__, NULL)

#define assert_has(text, part) assert_contains(text, sample_json(part))
