// Every guard, with the edit that switches it off and the test that then fails.
import evaluations from './table/evaluations.mjs';
import files from './table/files.mjs';
import messages from './table/messages.mjs';
import network from './table/network.mjs';
import processes from './table/processes.mjs';
import records from './table/records.mjs';

export const guards = [processes, files, network, messages, records, evaluations].flat(2);
