// The gateway. Its tests have a network of their own, in which every address is their listener's.
import { heldBy, source } from '../row.mjs';

const address = source('common/address.c');
const dial = source('supervisor/gateway/dial.c');
const host = source('common/host.c');
const http = source('supervisor/gateway/http.c');
const resolver = source('supervisor/gateway/resolver.c');
const restrict = source('supervisor/gateway/restrict.c');
const routes = source('supervisor/gateway/routes.c');
const screen = source('supervisor/gateway/screen.c');
const service = source('supervisor/gateway/service.c');
const supervise = source('supervisor/supervise.c');
const tunnels = source('supervisor/gateway/tunnels.c');

export default [
  heldBy('e2e/network', 'other ports and addresses are out of reach', {
    'gateway: the host list': tunnels.always('routes_allow(tunnels->routes, &tunnel->destination)'),
  }),
  heldBy('unit/gateway_routes', 'stand_in_leads_to_its_name_on_allowed_ports_only', {
    'gateway: ports': routes.never('rule->port != endpoint->port'),
  }),
  heldBy('unit/gateway_routes', 'pattern_covers_whole_labels_only', {
    "gateway: a pattern's dot": host.always("name[size - suffix - 1] == '.'"),
  }),
  heldBy('e2e/network', 'a name outside the list is recorded, and no query leaves', {
    'gateway: the names it resolves': resolver.never('!routes_know(resolver->routes, query.name)'),
  }),
  heldBy('e2e/network', 'a name is resolved once, and only a checked address is dialled', {
    'gateway: private addresses': dial.never('!routes_may_dial(routes, &endpoint)'),
  }),
  heldBy('unit/common_address', 'special_ipv4_ranges_are_not_public_from_first_to_last', {
    'gateway: the private ranges': address.omit('"100.64.0.0/10",'),
  }),
  heldBy('e2e/network', 'a proxy that fails is not bypassed, and lifts no refusal', {
    'gateway: private addresses behind a proxy': dial.never('seen.refused.text[0]'),
  }),
  heldBy('unit/gateway_screen', 'hello_for_another_host_is_refused_however_it_is_cut', {
    "gateway: a ClientHello's name": screen.swap('judge_host(screen, name)', 'NET_FINE'),
  }),
  heldBy('unit/gateway_screen', 'any_request_of_a_connection_that_names_another_host_is_refused', {
    'gateway: the Host field': http.never('http_word_is(name, "Host")'),
  }),
  heldBy('unit/gateway_screen', 'request_that_could_be_read_in_two_ways_is_refused', {
    'gateway: ambiguous requests': http.swap('framed || !span_to_count', '!span_to_count'),
  }),
  heldBy('e2e/network', 'connections are bounded, and those left open are reported', {
    'gateway: open connections': tunnels.always('tunnels->open_count < TUNNELS_MAX'),
  }),
  heldBy('e2e/network', 'the gateway holds no privilege and none of the pipes', {
    'gateway: its own filter': service.always(
      'restrict_gateway(service.routes.rule_count > 0, &err)',
    ),
  }),
  heldBy('unit/gateway_restrict', 'gateway_keeps_only_what_dialling_needs', {
    'gateway: no process or written file': restrict.always('forbid_exceptions(err)'),
  }),
  heldBy('e2e/network', 'even a stopped gateway dies with the supervisor', {
    'gateway: its death signal': service.always('prctl(PR_SET_PDEATHSIG, SIGKILL) == 0'),
  }),
  heldBy('e2e/lifetime', 'the sandbox ends when bellglass-net is killed', {
    'gateway: no server outlives it': supervise.swap(
      '? supervisor->gateway.ended : -1',
      '? -1 : -1',
    ),
  }),
];
