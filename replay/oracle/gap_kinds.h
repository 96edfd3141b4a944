/* The kinds of coverage gap. */
#pragma once

/* Raised whenever the same run may give other gaps, since scores then differ. */
#define GAPS_VERSION 1

enum gap_kind {
    GAP_WHOLE_BODY,
    GAP_MALFORMED_INPUT,
    GAP_PER_RECORD,
    GAP_OMISSION,
    GAP_SUCCESS_INDICATOR,
    GAP_SIBLING,
    GAP_READ_BACK,
    GAP_UNCALLED_TOOL,
    GAP_NO_SUCCESS,
    GAP_KIND_COUNT,
};

static inline const char *gap_kind_name(enum gap_kind kind)
{
    static const char *const names[GAP_KIND_COUNT] = {
        "whole-body",
        "malformed-input",
        "per-record",
        "omission-and-completeness",
        "success-indicator-separation",
        "sibling-cross-check",
        "state-change-read-back",
        "uncalled-tool",
        "no-successful-call",
    };
    return names[kind];
}
