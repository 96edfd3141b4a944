#include "common/cli/run_flags.h"

const struct flag run_flags[] = {
    { "trace", "FILE", "Write the trace to FILE, or to a numbered name if it exists", 0 },
    { "trace-dir", "DIR", "Write the trace in DIR (~/.local/state/bellglass/traces)", 0 },
    { "label", "KEY=VALUE", "Note a label in the trace's header", 0 },
    { "keep-workspace", "DIR", "Save the files that the server made or changed in the copy", 0 },
    { "sign", "KEYFILE", "Sign the trace with this secret key, from `bellglass keygen`", 0 },
    { "refresh", NULL, "Fetch an npx or uvx package again", 0 },
    { "quiet", NULL, "Do not name the trace at exit", 0 },
    { 0 },
};
