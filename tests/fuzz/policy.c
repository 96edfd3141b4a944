/* A policy file, as people save them. */
#include "common/policy/policy.h"
#include "common/host.h"
#include "common/path.h"
#include "tests/fuzz/support/fuzz.h"

#define FILE_NAME FUZZ_PROJECT "fuzzed.json"

static bool load(struct policy *policy, struct span text)
{
    AUTO(defects_free) struct defects defects = { 0 };
    struct error err;
    fuzz_write(FILE_NAME, text);
    policy_init(policy);
    REQUIRE(policy_add_reference(policy, FILE_NAME, fuzz_folder(), &defects, &err), err.message);
    for (size_t i = 0; i < defects.count; i++)
        REQUIRE(defects.items[i].message[0] && defects.items[i].recovery[0],
                "a defect has a cause and a remedy");
    return defects.total == 0;
}

static void check_paths(const struct list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        AUTO(buffer_free) struct buffer tidy = { 0 };
        path_tidy(span_of(paths->items[i]), &tidy);
        REQUIRE(span_is(buffer_span(&tidy), paths->items[i]), "a grant is absolute and tidy");
    }
}

static void check_values(const struct policy *policy)
{
    struct host_rule rule;
    check_paths(&policy->read);
    check_paths(&policy->write);
    for (size_t i = 0; i < policy->hosts.count; i++)
        REQUIRE(host_rule_parse(policy->hosts.items[i], &rule), "the gateway can read each host");
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        REQUIRE(policy->limits[i] >= 0 && policy->limits[i] <= INT64_MAX / (int64_t)MIB,
                "a limit can be counted in bytes");
    REQUIRE(policy->max_elapsed_ms > 0 && policy->max_elapsed_ms <= INT64_MAX / 2000000,
            "a bound can be counted in nanoseconds");
}

static void put_resolved(const struct policy *policy, struct document *document)
{
    struct json_writer writer = document_begin(document);
    policy_write(policy, &writer, NULL);
    document->reader.wrapped = true;
    REQUIRE(document_parse(document), "the resolved policy is JSON");
}

void fuzz_prepare(void)
{
    AUTO(policy_free) struct policy policy;
    REQUIRE(load(&policy, span_of("{\"extends\":[\"./base.json\"]}")), "a sound policy loads");
}

/* A trace's header has the resolved policy, and `rerun` starts from that. */
void fuzz_one(struct span input)
{
    AUTO(policy_free) struct policy policy;
    if (!load(&policy, input))
        return;
    check_values(&policy);

    AUTO(document_free) struct document first = { 0 };
    AUTO(document_free) struct document second = { 0 };
    AUTO(policy_free) struct policy again;
    put_resolved(&policy, &first);
    REQUIRE(load(&again, buffer_span(&first.text)), "it is a policy without defects");
    put_resolved(&again, &second);
    REQUIRE(json_same(first.root, second.root), "it resolves to itself");
}
