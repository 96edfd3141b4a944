/* Compares a policy that the user has kept with what its entry says today. */
#include "common/memory.h"
#include "common/path.h"
#include "replay/policy/readable.h"
#include "replay/wrap/proposal.h"

static bool has_variable(const struct policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->environment.count; i++)
        if (span_is((struct span){ policy->environment.items[i],
                                   strcspn(policy->environment.items[i], "=") },
                    name))
            return true;
    return false;
}

static void note_lacking(struct list *notes, const char *value, const char *key)
{
    AUTO_FREE char *quoted = readable_quote(value);
    list_take(notes,
              string_format("The entry names %s, which the policy lacks. To grant it, add it "
                            "to \"%s\".",
                            quoted, key));
}

void proposal_note_lacking(const struct proposal *proposal, const struct policy *policy,
                           struct list *notes)
{
    const struct policy *wanted = &proposal->policy;
    const struct {
        const struct list *items;
        const char *key;
    } lists[] = { { &wanted->read, "read" },
                  { &wanted->write, "write" },
                  { &wanted->environment, "environmentKeys" },
                  { &wanted->secret_keys, "secretKeys" } };
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (size_t k = 0; k < lists[i].items->count; k++) {
            const char *item = lists[i].items->items[k];
            bool is_there = item[0] == '/'
                ? path_within_any(&policy->read, item) || path_within_any(&policy->write, item)
                : strchr(item, '=') || has_variable(policy, item);
            if (!is_there && strcmp(item, proposal->work) != 0)
                note_lacking(notes, item, lists[i].key);
        }
    }
}
