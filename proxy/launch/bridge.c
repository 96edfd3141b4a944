/* What `lift` gives a harness: its MCP config, and the way to the servers in that. */
#include "common/sandbox/bridge.h"
#include "common/disk.h"
#include "common/io.h"
#include "common/path.h"
#include "proxy/launch/steps.h"

bool plan_bridge(struct plan *plan, struct error *err)
{
    const struct policy *policy = plan->policy;
    AUTO(buffer_free) struct buffer config = { 0 };
    if (policy->mcp_config && !io_read_file(policy->mcp_config, MIB, &config, err))
        return false;
    if (policy->mcp_config)
        launch_add_mount(&plan->launch, MOUNT_FILE, BRIDGE_CONFIG, buffer_string(&config));
    if (!policy->bridge_channel)
        return true;

    AUTO_FREE char *program = disk_real_path("/proc/self/exe");
    if (!program)
        return error_errno(err, "cannot find bellglass itself, which is the bridge");
    launch_add_mount(&plan->launch, MOUNT_READ, BRIDGE_PROGRAM, program);
    plan->launch.settings.bridge = true;
    return true;
}
