/* Leads from a wrapped server's policy back to its entry, which alone has its command and tokens.
 */
#pragma once

#include "replay/wrap/config.h"

/* Notes the config in a file beside the policy. */
bool backlink_store(const char *policy, const char *config, struct error *err);
void backlink_remove(const char *policy);

/* The config that was noted, for the caller to free; or NULL. */
char *backlink_read(const char *policy);

/* Loads that config into a zeroed one. NULL, with an error, unless an entry still has the policy.
 */
const struct entry *backlink_find(const char *policy, struct client_config *config,
                                  struct error *err);

/* Adds each policy in the usual folder that has such a note. */
void backlink_list(struct list *policies);
