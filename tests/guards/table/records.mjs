// What a trace holds and leaves out, and what vouches for it.
import { heldBy, source } from '../row.mjs';

const checkup = source('replay/archive/checkup.c');
const digest = source('common/digest.c');
const frames = source('common/trace/frames.c');
const moves = source('proxy/exchange/moves.c');
const privacy = source('proxy/record/privacy.c');
const signature = source('common/sign/signature.c');
const tripwires = source('proxy/record/tripwires.c');
const writer = source('common/trace/writer.c');

const unrecorded = moves.swap('if (seq != NO_SEQ) exchange', 'exchange');

export default [
  heldBy('unit/proxy_exchange', 'what_cannot_be_recorded_is_not_forwarded', {
    'write-ahead': unrecorded,
  }),
  heldBy('e2e/durability',
    'on a full disk nothing more is forwarded, and nothing received is lost', {
    'write-ahead on a full disk': writer.never('!check_written(trace, err)'),
  }),
  heldBy('e2e/durability', 'at traceMiB nothing more is forwarded, and the trace is closed', {
    "limit: a trace's size": writer.always(
      'trace->framer.file_bytes < trace->options.file_bytes_max',
    ),
  }),
  heldBy('e2e/secrets', 'a secret is in neither trace nor journal, in any form or place', {
    masking: privacy.never('privacy->secrets.count > 0'),
  }),
  heldBy('e2e/secrets', 'names that look secret and passwords in URLs are masked unasked', {
    'masking: names that look secret': privacy.never('privacy_is_secret_setting(variable)'),
    'masking: passwords in URLs': privacy.omit('add_url_passwords(privacy, plan, name, value);'),
  }),
  heldBy('e2e/secrets', 'a secret is masked in a tidied path, in a host name and in parts', {
    'masking: parts of a secret': privacy.omit(
      'add_parts(&privacy->secrets, name, span_of(value));',
    ),
    'masking: tidied paths': privacy.omit('add_as_path(&privacy->secrets, name, value);'),
  }),
  heldBy('e2e/decoys', 'another name does not hide an open, even with no tracer', {
    decoys: tripwires.never('decoy->is_file'),
  }),
  heldBy('e2e/decoys', 'flooding two decoys does not hide a third', {
    'decoys in a flood': tripwires.swap('IN_OPEN | IN_ONESHOT', 'IN_OPEN'),
  }),
  heldBy('unit/common_trace', 'every_changed_byte_is_invalid', {
    "hash chain: a frame's hash": frames.never(
      '!span_equals(found, (struct span){ expected, found.size })',
    ),
  }),
  heldBy('unit/common_trace', 'file_is_zstd_frames_each_followed_by_its_chained_hash', {
    'hash chain: the link to the last': digest.omit(
      'absorb(&state, (struct span){ (const char *)previous->bytes, DIGEST_SIZE });',
    ),
  }),
  heldBy('unit/common_trace', 'frame_that_expands_past_the_bound_is_refused_unopened', {
    "limit: a frame's size": frames.never('reader->stated > reader->limit'),
  }),
  heldBy('unit/replay_ledger', 'any_one_deleted_trace_is_named', {
    'ledger: deleted traces': checkup.omit('find_missing(checkup, slot->holding);'),
  }),
  heldBy('e2e/sign', 'a wanted signature that is missing or wrong exits 3', {
    'signature: of the trace': signature.never(
      'crypto_sign_verify_detached(signature.line.bytes, sum, sizeof(sum), key->bytes)',
    ),
    'signature: of its comment': signature.swap(
      'if (crypto_sign_verify_detached(signature.global',
      'if (false && crypto_sign_verify_detached(signature.global',
    ),
  }),
];
