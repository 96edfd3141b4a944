/* Changes a config that its client may be rewriting at the same moment, and loses neither change.
 */
#pragma once

#include "replay/wrap/config.h"

/* Appends the new bytes for the config as it is now. It is called again if that changes. */
typedef bool config_change(void *context, struct client_config *config, struct buffer *out,
                           struct error *err);

/* Where it wrote anything, `*backup` is a private copy of what was there, for the caller to free.
 */
bool client_config_update(const char *path, config_change *edit, void *context, char **backup,
                          struct error *err);
