/* The constants of trace format 1. docs/trace-format.md is its definition. */
#pragma once

#include "common/digest.h"

#define TRACE_FORMAT 1
#define TRACE_SUFFIX ".jsonl.zst"
#define TRACE_JOURNAL_SUFFIX ".journal"

/* A skippable zstd frame of 32 bytes starts like this. The hash follows. */
#define TRACE_LINK_HEAD "\x50\x2A\x4D\x18\x20\x00\x00\x00"
#define TRACE_LINK_HEAD_SIZE ((size_t)8)
#define TRACE_LINK_SIZE (TRACE_LINK_HEAD_SIZE + DIGEST_SIZE)

/* A data frame holds at most this much, unless the header's `maxFrameBytes` allows more. */
#define TRACE_FRAME_BYTES (16 * MIB)
#define TRACE_FRAME_BYTES_MAX (1024 * MIB)

/* The type of the record that ends a trace whose journal was folded in, and its largest size. */
#define TRACE_RECOVERED "recovered"
#define TRACE_RECOVERED_BYTES (4 * KIB)

/* Such as 20261007T091047070Z-ef078a64. */
#define TRACE_ID_SIZE ((size_t)28)

/* jq 1.6 reads 256 levels and counts an object as two. Deeper messages go in base64. */
#define TRACE_EMBEDDED_DEPTH_MAX ((size_t)100)
