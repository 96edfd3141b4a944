#include "replay/lift/opening.h"

#include "common/io.h"
#include "common/memory.h"
#include "common/trace/format.h"
#include "replay/client/client.h"
#include "replay/setup/study.h"

#define RECOVERY_BYTES ((size_t)900)

static bool is_used(const struct setup *setup, size_t server)
{
    for (size_t i = 0; i < setup->study->side_count; i++)
        if (list_has(&setup->study->sides[i].servers, setup->servers[server].id))
            return true;
    return false;
}

static char *trace_of(const struct errand *errand, size_t server)
{
    return string_format("%s/%s.%zu" TRACE_SUFFIX, errand->work_folder, errand->name, server);
}

static bool start_server(const struct errand *errand, size_t index, struct error *err)
{
    struct registry_entry *server = &errand->setup->servers[index];
    AUTO_FREE char *trace = trace_of(errand, index);
    AUTO(list_free) struct list words = { 0 };
    list_take(&words, string_format("--trace=%s", trace));
    if (!errand_add_arguments(errand, &server->policy, errand->patch, &words, err))
        return false;
    struct client client = { .arguments = &words, .prefers_legacy = true };
    struct error cause;
    bool started = client_start(&client, &cause);
    client_finish(&client);
    return started
        || error_set(err, ERROR_HOST, "%s does not start: %.1000s", server->id, cause.message);
}

static bool build(const struct errand *errand, struct error *err)
{
    if (!errand->setup->build.target)
        return io_make_folders(errand->patch, err);
    AUTO(trial_free) struct trial outcome = { 0 };
    errand_build(errand, &outcome);
    return outcome.state == TRIAL_RAN
        || error_set(err, ERROR_HOST, "the project does not build: %s", outcome.reason);
}

/* The result is an error, with an empty message if all went well. */
static void work(void *context, struct buffer *result)
{
    const struct errand *errand = context;
    struct error err = { 0 };
    bool done = build(errand, &err);
    for (size_t i = 0; done && i < errand->setup->server_count; i++)
        done = !is_used(errand->setup, i) || start_server(errand, i, &err);
    if (done)
        err.message[0] = '\0';
    buffer_append(result, (struct span){ (const char *)&err, sizeof(err) });
}

bool opening_perform(struct errand *errand, struct pool *pool, struct list *traces,
                     struct error *err)
{
    AUTO(job_free) struct job job = { 0 };
    if (!pool_start(pool, 0, work, errand, err) || !pool_wait(pool, &job, err))
        return false;
    if (job.result.size != sizeof(*err))
        return error_set(err, ERROR_HOST, "the first start of the servers gave no result");
    memcpy(err, job.result.data, sizeof(*err));
    for (size_t i = 0; i < errand->setup->server_count; i++)
        if (is_used(errand->setup, i))
            list_take(traces, trace_of(errand, i));
    if (!err->message[0])
        return true;
    struct span printed = span_trim(buffer_span(&job.output));
    printed = span_skip(printed, printed.size - size_min(printed.size, RECOVERY_BYTES));
    return printed.size > 0 && error_advise(err, "%.*s", (int)printed.size, printed.data);
}
