/* The classes of paths, programs, hosts and system calls that names.txt lists. */
#pragma once

#include "common/list.h"

enum name_class {
    NAMES_CREDENTIALS,
    NAMES_PRYING,
    NAMES_LOOK_UPS,
    NAMES_SETTINGS,
    NAMES_START_UP,
    NAMES_SCRATCH,
    NAMES_DATABASES,
    NAMES_SHELLS,
    NAMES_COMMAND_KEYS,
    NAMES_RISKY_PROGRAMS,
    NAMES_USUAL_PROGRAMS,
    NAMES_USUAL_HOSTS,
    NAMES_BROWSERS,
    NAMES_CONTROL_SOCKETS,
    NAMES_USUAL_CALLS,
    NAMES_DOUBTFUL_CALLS,
    NAMES_TROUBLE,
    NAMES_CLASS_COUNT,
};

/* A zeroed one is ready for use, and reads the file when it is first asked. */
struct names {
    struct list classes[NAMES_CLASS_COUNT];
};

bool names_have(struct names *names, enum name_class class, struct span name);
void names_free(struct names *names);
