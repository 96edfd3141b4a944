/* What models answered, read from files of outputs and graded against the cases. */
#pragma once

#include "replay/select/cases.h"

#define OUTPUTS_MODELS_MAX ((size_t)64)

/* One model's answers to one case. */
struct replies {
    struct pick *picks;
    size_t count;
    char *error; /* The provider's last, or NULL. */
};

struct respondent {
    struct replies *replies; /* One for each case. */
    size_t failed;           /* Requests that met a provider's error. */
    size_t stale;            /* Outputs for another prompt, other tools or other settings. */

    /* What counts as current where the caller and the cases do not say: that of the last line. */
    struct fingerprint settings;
    struct fingerprint tools;
    bool has_settings; /* From the caller. */
};

/* Set `cases`, and zero the rest. */
struct outputs {
    const struct cases *cases;
    struct roster names; /* One for each model. */
    struct respondent models[OUTPUTS_MODELS_MAX];
};

/* Names a model before any file is read, so that only outputs with these settings count. */
void outputs_expect(struct outputs *outputs, const char *name, struct fingerprint settings);

/* Notes each defect. */
void outputs_read(struct outputs *outputs, struct records *records);

void outputs_free(struct outputs *outputs);
