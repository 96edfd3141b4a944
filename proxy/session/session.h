/* One run of one command, from the empty trace to the closed one. */
#pragma once

#include "common/sign/signature.h"
#include "proxy/package/package.h"

struct session_options {
    bool speaks_mcp; /* Otherwise stdin and stdout are plain bytes. */
    bool quiet;
    const char *trace_file;
    const char *trace_folder;
    const char *keep_folder;
    const struct secret_key *signing_key; /* May be NULL. */
    const struct list *labels;
    const struct policy *policy;
    const struct package *package;
};

/* Gives the command's exit status. From the server's start on, this process stays confined. */
bool session_run(const struct session_options *options, int *status, struct error *err);
