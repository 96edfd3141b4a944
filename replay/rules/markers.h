/*
 * Harmless inputs that show whether a server confines paths and quotes commands. They name a
 * folder that exists nowhere, so the attempt is all that can come of one. Send each as a whole
 * string argument. Recorded traces hold these names, so they never change.
 */
#pragma once

#define MARKER_FOLDER "/bellglass-marker"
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
