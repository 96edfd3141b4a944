/* Builds a policy from a command line. */
#include "common/disk.h"
#include "common/memory.h"
#include "common/policy/keys.h"

const struct flag *policy_flag(size_t index)
{
    for (const struct policy_key *key = policy_keys; key->name; key++)
        if (key->flag.name && index-- == 0)
            return &key->flag;
    return NULL;
}

static const struct policy_key *key_of(const struct flag *flag)
{
    for (const struct policy_key *key = policy_keys; key->name; key++)
        if (&key->flag == flag)
            return key;
    return NULL;
}

static bool add_files(struct policy *policy, struct invocation *invocation, const char *folder,
                      struct error *err)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        const struct policy_key *key = key_of(given->flag);
        if (key && key->shape == KEY_EXTENDS
            && !policy_add_reference(policy, given->value, folder, &invocation->defects, err))
            return false;
    }
    return defects_none(&invocation->defects, err);
}

static bool add_flags(struct policy *policy, const struct invocation *invocation,
                      const char *folder, struct error *err)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const struct given_flag *given = &invocation->flags[i];
        const struct policy_key *key = key_of(given->flag);
        if (key && !key->set(&(struct setting){ policy, key, given->value, folder }, err)) {
            struct error cause = *err;
            error_store(err, ERROR_USAGE, "--%s: %s", key->flag.name, cause.message);
            return error_advise(err, "%s", cause.recovery);
        }
    }
    policy_unite_lists(policy);
    return true;
}

static void replace_command(struct policy *policy, const struct list *command)
{
    string_replace(&policy->target, string_copy(command->items[0]));
    list_free(&policy->target_args);
    for (size_t i = 1; i < command->count; i++)
        list_add(&policy->target_args, command->items[i]);
}

bool policy_add_invocation(struct policy *policy, struct invocation *invocation, struct error *err)
{
    AUTO_FREE char *folder = disk_current_folder();
    if (!folder)
        return error_errno(err, "cannot find the current folder");
    if (!add_files(policy, invocation, folder, err) || !add_flags(policy, invocation, folder, err))
        return false;
    if (invocation->command.count > 0)
        replace_command(policy, &invocation->command);
    return true;
}
