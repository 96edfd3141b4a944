#include "replay/wrap/report.h"

#include "common/memory.h"
#include "replay/flags.h"

bool wrap_report_start(struct wrap_report *report, const struct invocation *invocation,
                       struct list *names, struct error *err)
{
    flags_collect(invocation, "server", names);
    report->is_dry_run = invocation_has(invocation, "dry-run");
    if (!client_config_load(&report->config, invocation->operands.items[0], err))
        return false;
    report->results = memory_new(report->config.count, sizeof(*report->results));
    for (size_t i = 0; i < report->config.count; i++)
        report->results[i].entry = &report->config.entries[i];
    return client_config_check_names(&report->config, names, err);
}

void entry_result_fail(struct entry_result *result, const struct error *err)
{
    result->state = ENTRY_FAILED;
    string_replace(&result->reason, string_copy(err->message));
    string_replace(&result->recovery, string_copy(err->recovery));
}

bool entry_result_load(struct entry_result *result, struct error *err)
{
    AUTO(defects_free) struct defects defects = { 0 };
    policy_init(&result->policy);
    result->lists_tools = true;
    return policy_add_reference(&result->policy, result->file, "/", &defects, err)
        && defects_none(&defects, err);
}

void wrap_report_free(struct wrap_report *report)
{
    for (size_t i = 0; report->results && i < report->config.count; i++) {
        struct entry_result *result = &report->results[i];
        char *texts[] = { result->reason, result->recovery, result->file, result->search_path };
        for (size_t k = 0; k < COUNT(texts); k++)
            free(texts[k]);
        policy_free(&result->policy);
        list_free(&result->flags);
        list_free(&result->data);
        list_free(&result->notes);
    }
    free(report->results);
    free(report->backup);
    client_config_free(&report->config);
}
