/* Loads the BPF program and attaches it. This alone needs libbpf, CAP_BPF and CAP_PERFMON. */
#pragma once

#include "common/error.h"

/* Descriptors. The program stays attached until this process ends. */
struct loaded {
    int orders;
    int reports;
    int entry_program;
};

bool loader_attach(struct loaded *loaded, struct error *err);
