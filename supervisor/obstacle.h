/* Turns a refusal by the host into the remedy for it. */
#pragma once

#include "common/error.h"

/* Each adds the remedy to an error that has none, and returns false. */

/* The namespaces could not be made, or gave no rights. */
bool obstacle_to_namespaces(struct error *err);

/* The namespaces stand, but nothing can be mounted in them. */
bool obstacle_to_mounts(struct error *err);

/* A fresh /proc could not be mounted. */
bool obstacle_to_proc(struct error *err);

/* The supervisor may not look into the server. */
bool obstacle_to_tracing(struct error *err);
