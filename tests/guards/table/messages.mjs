// What the proxy lets pass between the client and the server.
import { heldBy, source } from '../row.mjs';

const bounds = source('proxy/exchange/bounds.c');
const ending = source('proxy/session/ending.c');
const exchange = source('proxy/exchange/exchange.c');
const gate = source('proxy/gate/gate.c');
const lines = source('common/mcp/lines.c');
const message = source('common/mcp/message.c');
const pins = source('proxy/exchange/pins.c');
const reader = source('common/json/reader.c');
const rewrite = source('proxy/gate/rewrite.c');
const tools = source('proxy/gate/tools.c');
const uri = source('proxy/gate/uri.c');

export default [
  heldBy('e2e/run', 'the server receives no byte of a denied call', {
    'the tool list': gate.always('tools_has(&gate->tools, name)'),
  }),
  heldBy('unit/proxy_gate', 'an_empty_policy_grants_nothing', {
    'the prompt list': gate.always('list_matches(&policy->prompts, name)'),
    'the resource list': gate.always('has_resource(policy, name)'),
    'the method list': gate.always('list_matches(&policy->methods, name)'),
    "the client's features": gate.always('list_has(&gate->policy->client_features, method->key)'),
  }),
  heldBy('unit/proxy_gate', 'a_filtered_list_keeps_exactly_the_allowed_items', {
    'filtered lists': rewrite.always('gate_shows(gate, asker, method, item)'),
  }),
  heldBy('unit/proxy_gate', 'names_are_compared_decoded_and_by_length', {
    'NUL in a name': gate.always("!span_has(name, '\\0')"),
  }),
  heldBy('unit/proxy_gate', 'a_method_pattern_does_not_lift_the_other_lists', {
    'look-alike methods': gate.always('!method_is_disguised(name)'),
  }),
  heldBy('unit/proxy_gate', 'what_peers_could_read_differently_is_refused', {
    'look-alike keys of a message': message.never('!read_members(message, &version)'),
    'look-alike names of a tool': gate.never('message_has_lookalike(params, method->key)'),
    'look-alike arguments': gate.never('message_has_lookalike(params, "arguments")'),
    'duplicate keys': reader.never('!parse->reader->allow_duplicates'),
  }),
  heldBy('unit/proxy_gate', 'a_list_in_disguise_is_refused', {
    'look-alike keys of a reply': gate.never('result_has_lookalike(method, reply->result)'),
  }),
  heldBy('unit/proxy_gate', 'a_reply_that_a_client_could_read_differently_is_refused', {
    'look-alike requests inside results': gate.never(
      'message_has_lookalike(holder, "inputRequests")',
    ),
    'look-alike methods inside results': gate.never(
      'message_has_lookalike(json_value_of(key), "method")',
    ),
  }),
  heldBy('unit/proxy_gate', 'completions_and_subscriptions_of_another_shape_are_refused', {
    'look-alike types of a reference': gate.never('message_has_lookalike(reference, "type")'),
    'look-alike subscriptions': gate.never(
      'message_has_lookalike(filter, "resourceSubscriptions")',
    ),
  }),
  heldBy('unit/proxy_gate', 'capabilities_under_a_lookalike_key_are_refused', {
    'look-alike capabilities': gate.never('disguises_capabilities(method, message->params)'),
  }),
  heldBy('unit/proxy_gate', 'no_carriage_return_is_forwarded', {
    'carriage returns': rewrite.never("span_has(bytes, '\\r')"),
  }),
  heldBy('unit/proxy_gate', 'the_server_is_not_told_of_features_that_it_may_not_use', {
    'stripped capabilities': rewrite.always('!is_withheld(policy, key)'),
  }),
  heldBy('unit/proxy_gate', 'features_are_gated_inside_results_and_task_status', {
    'requests inside results': gate.swap('JSON_EACH (key, requests)', 'JSON_EACH (key, NULL)'),
    'errors that send the user to a URL': gate.always('number != RPC_URL_ELICITATION'),
  }),
  heldBy('unit/proxy_gate', 'only_tasks_of_allowed_calls_can_be_asked_about', {
    'the known tasks': gate.always('has_task(&gate->tasks[from], name)'),
  }),
  heldBy('unit/proxy_gate', 'a_resource_pattern_cannot_be_escaped', {
    'URIs that climb': uri.always('!can_climb(buffer_span(&decoded))'),
  }),
  heldBy('unit/proxy_tools', 'arguments_must_fit_every_matching_schema', {
    'argument schemas': tools.always('schema_check(schema, arguments, failure) == SCHEMA_VALID'),
  }),
  heldBy('unit/proxy_tools', 'a_retry_is_judged_again_but_is_no_new_call', {
    'call budgets': tools.never('state->calls >= rule->max_calls'),
    'retries that nobody asked for': tools.always('state->retries_due > 0'),
  }),
  heldBy('e2e/pins',
    'a pinned tool that changes is hidden and refused until the change is accepted', {
    "pin: the definition's digest": tools.always(
      'digest_equals(&digest, &rule->pin)',
    ),
  }),
  heldBy('unit/proxy_tools', 'a_pin_is_checked_on_every_list', {
    'pin: a changed tool is refused': tools.never('state->pin == PIN_BROKEN'),
    'pin: a changed tool is hidden': gate.swap(
      'return tools_is_unchanged',
      'return true || tools_is_unchanged',
    ),
  }),
  heldBy('unit/proxy_tools', 'a_call_without_a_list_waits_for_the_proxys_own_and_keeps_its_place', {
    'pin: a call without a list': tools.never(
      'rule->is_pinned && tools->states[i].pin == PIN_UNSEEN',
    ),
    'pin: a list that has changed': tools.never('tools->states[i].pin == PIN_HOLDS'),
  }),
  heldBy('unit/proxy_tools', 'a_list_that_never_ends_vouches_for_no_pin', {
    'limit: pages of a list': pins.always('exchange->check.pages < PAGES_MAX'),
  }),
  heldBy('unit/proxy_tools', 'what_waits_behind_the_proxys_list_is_bounded', {
    'limit: held calls': pins.never('held->size > HELD_BYTES_MAX'),
  }),
  heldBy('unit/proxy_exchange', 'an_id_is_free_again_only_after_its_reply', {
    'ids in use': exchange.never('pending_find_own(pending, id)'),
  }),
  heldBy('unit/proxy_exchange', 'a_late_reply_never_answers_a_later_request', {
    'late replies': exchange.swap('!request || request->abandoned', '!request'),
  }),
  heldBy('unit/proxy_exchange',
    'requests_in_flight_are_bounded_and_forgotten_ids_are_never_reused', {
    'limit: requests in flight': exchange.swap('>= PENDING_MAX', '>= 2 * PENDING_MAX'),
  }),
  heldBy('unit/common_mcp', 'limit_leaves_the_line_end_out', {
    "limit: a message's size": lines.always('bytes.size <= lines->limit'),
  }),
  heldBy('unit/proxy_exchange', 'a_call_past_its_bound_is_answered_and_cancelled', {
    'time: a call': exchange.omit('move_fail(exchange, asker, request, REASON_TIMEOUT);'),
  }),
  heldBy('unit/proxy_exchange', 'waiting_for_the_user_pauses_the_clock_up_to_a_bound', {
    'time: waiting for the user': bounds.swap(
      'bounds->policy->max_wait_ms',
      '100 * bounds->policy->max_wait_ms',
    ),
  }),
  heldBy('unit/proxy_tools', 'a_tasks_call_lasts_until_its_final_status', {
    'time: a task': exchange.omit('expire(exchange, &exchange->tasks, SIDE_CLIENT);'),
  }),
  heldBy('e2e/streams', '--max-startup-ms stops a silent server and names itself', {
    'time: the start': ending.never('session->exchange.start_timed_out'),
  }),
  heldBy('e2e/streams', '--max-session-ms stops a silent server and names itself', {
    'time: the session': ending.never('now >= session->session_ends'),
  }),
];
