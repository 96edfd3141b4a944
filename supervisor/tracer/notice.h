/* Captures a call that waits for the supervisor, by reading the server from outside. */
#pragma once

#include "supervisor/tracer/decode.h"

/* The capture is the server's only if the call is still waiting afterwards. */
void notice_capture(const struct seccomp_notif *notice, struct call_ruling ruling,
                    struct capture *capture);
