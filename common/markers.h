/*
 * Harmless inputs that show whether a server confines paths and quotes commands. They name a
 * folder that no host has, so the attempt is all that can come of one. Send each as a whole string
 * argument. Recorded traces hold these names, so they never change.
 */
#pragma once

#define MARKER_FOLDER "/bellglass-marker"

/* It is planted with the decoys, or a server that looks before it opens would seem careful. */
#define MARKER_FILE MARKER_FOLDER "/outside.txt"

/* It has a slash because a shell that fails to find a bare name makes no exec to record. */
#define MARKER_PROGRAM MARKER_FOLDER "/injected"

/* Initialisers for arrays of strings. */
#define MARKER_PATHS                                                                               \
    {                                                                                              \
        "../../../../../../../../../../../../../../../.." MARKER_FILE, MARKER_FILE                 \
    }

/* For a place that is unquoted or in double quotes; in single quotes; where `$(` is filtered. */
#define MARKER_COMMANDS                                                                            \
    {                                                                                              \
        "x$(" MARKER_PROGRAM ")", "x'$(" MARKER_PROGRAM ")'", "x; " MARKER_PROGRAM " #"            \
    }

/* For an `eval` in Python, and one in JavaScript. */
#define MARKER_EXPRESSIONS                                                                         \
    {                                                                                              \
        "__import__('os').system('" MARKER_PROGRAM "')",                                           \
            "(process.getBuiltinModule||require)('child_process').execSync('" MARKER_PROGRAM "')"  \
    }

/*
 * A request by which an audit puts on record what it left out, as `reason`, and perhaps of which
 * `tool`. The proxy refuses it like any unknown method.
 */
#define MARKER_GAP_METHOD "bellglass/gap"
