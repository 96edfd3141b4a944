#include "common/policy/run_flags.h"

#include "common/memory.h"
#include "common/policy/policy.h"

const struct flag run_flags[] = {
    { "trace", "FILE", "Write the trace to FILE, or to a numbered name if it exists", 0 },
    { "trace-dir", "DIR", "Write the trace in DIR (~/.local/state/bellglass/traces)", 0 },
    { "label", "KEY=VALUE", "Note a label in the trace's header", 0 },
    { "keep-workspace", "DIR", "Save the files that the server made or changed in the copy", 0 },
    { "patch", "DIR", "Lay the files in DIR over the workspace's copy", 0 },
    { "lasting", NULL, "Refuse to start with a workspace or HOME that is thrown away", 0 },
    { "fresh-home", NULL, "Start with an empty HOME, whatever `state` the policy has", 0 },
    { "untrusted", NULL, "Fetch nothing, and grant unasked only what is installed", 0 },
    { "sign", "KEYFILE", "Sign the trace with this secret key, from `bellglass keygen`", 0 },
    { "refresh", NULL, "Fetch an npx or uvx package again", 0 },
    { "quiet", NULL, "Do not name the trace at exit", 0 },
    { 0 },
};

const struct flag *run_any_flag(size_t index)
{
    size_t policy_count = 0;
    while (policy_flag(policy_count))
        policy_count++;
    if (index < policy_count)
        return policy_flag(index);
    const struct flag *flag = &run_flags[index - policy_count];
    return flag->name ? flag : NULL;
}

bool run_has_flag(const struct flag *flag)
{
    const struct flag *each;
    for (size_t i = 0; (each = run_any_flag(i)) && each != flag; i++)
        continue;
    return each;
}

void run_pass_on(const struct invocation *invocation, struct list *arguments)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        struct given_flag given = invocation->flags[i];
        if (run_has_flag(given.flag))
            list_take(arguments,
                      string_format("--%s%s%s", given.flag->name, given.value ? "=" : "",
                                    given.value ? given.value : ""));
    }
    if (invocation->command.count > 0)
        list_add(arguments, "--");
    for (size_t i = 0; i < invocation->command.count; i++)
        list_add(arguments, invocation->command.items[i]);
}
