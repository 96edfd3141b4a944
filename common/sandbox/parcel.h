/* Descriptors on their way between processes, over a Unix socket that keeps packets apart. */
#pragma once

#include "common/base.h"

/* One travels in each packet, with word of whether another follows. */
bool parcel_send(int channel, int fd, bool more);

/* Returns the descriptor, or -1 at the channel's end or for a packet without one. */
int parcel_receive(int channel, bool *more);
