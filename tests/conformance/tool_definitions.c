/* Real, harmless tool definitions earn no finding above `low`. */
#include "common/digest.h"
#include "common/io.h"
#include "common/memory.h"
#include "replay/rules/rules.h"

#include <glob.h>
#include <stdio.h>

struct tally {
    size_t tools;
    size_t mild;
    size_t alarms;
};

/* The file is the result of a `tools/list`. */
static bool inspect_file(const char *path, struct tally *tally)
{
    AUTO(buffer_free) struct buffer text = { 0 };
    AUTO(json_reader_free) struct json_reader reader = { 0 };
    struct error err;
    if (!io_read_file(path, 64 * MIB, &text, &err))
        return false;
    AUTO_FREE char *line =
        string_format("{\"seq\":1,\"ns\":0,\"type\":\"message\",\"from\":\"server\","
                      "\"action\":\"forwarded\",\"msg\":{\"result\":%s}}",
                      buffer_string(&text));
    const struct json *fields = json_parse(&reader, span_of(line));
    struct trace_record record = { 0 };
    if (!record_pick(&record, fields))
        return false;
    tally->tools +=
        json_count(json_member(json_member(json_member(fields, "msg"), "result"), "tools"));

    struct inspection *inspection = inspection_start(&(struct rule_settings){ 0 });
    inspection_record(inspection, &record);
    AUTO(findings_free) struct findings findings = inspection_finish(inspection);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        ++*(finding->severity > SEVERITY_LOW ? &tally->alarms : &tally->mild);
        printf("  %s %s: %s\n", severity_name(finding->severity), rule_table[finding->rule].id,
               finding->message);
    }
    return true;
}

int main(int argc, char **argv)
{
    AUTO_FREE char *pattern = string_format("%s/tool-definitions/*.json", argc == 2 ? argv[1] : "");
    struct tally tally = { 0 };
    struct error err;
    glob_t files = { 0 };
    bool sound = digest_setup(&err) && glob(pattern, 0, NULL, &files) == 0;
    for (size_t i = 0; sound && i < files.gl_pathc; i++)
        sound = inspect_file(files.gl_pathv[i], &tally);
    globfree(&files);
    if (!sound)
        fprintf(stderr, "tool-definitions: cannot read %s\n", pattern);
    printf("tool-definitions: %zu tools, %zu findings above low, %zu others\n", tally.tools,
           tally.alarms, tally.mild);
    return sound && tally.tools > 0 && tally.alarms == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
