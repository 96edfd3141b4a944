#include "common/policy/lasting.h"

#include "common/path.h"

static bool refuse(const char *what, struct error *err)
{
    error_store(err, ERROR_DEFECTS, "what the server writes in %s would vanish at its exit", what);
    return false;
}

bool policy_check_lasting(const struct policy *policy, const char *current, struct error *err)
{
    const char *folder = policy->workspace ? policy->workspace : current;
    if (policy->disposable || policy->patch)
        return refuse("its disposable copies", err)
            || error_advise(err, "Take \"disposable\" out of its policy, and give no --patch.");
    if (policy->no_workspace)
        return refuse("its empty workspace", err)
            || error_advise(err, "Put a granted \"workspace\" in place of \"noWorkspace\".");
    if (folder && !path_within_any(&policy->read, folder)
        && !path_within_any(&policy->write, folder))
        return refuse(folder, err)
            || error_advise(err,
                            "Add that folder to \"read\" or \"write\" in its policy, or set "
                            "\"workspace\" to one that is there.");
    return policy->state || refuse("its HOME", err)
        || error_advise(err, "Give its policy a \"state\".");
}
