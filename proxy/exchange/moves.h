/* What the parts of the exchange share. */
#pragma once

#include "proxy/exchange/exchange.h"
#include "proxy/gate/rewrite.h"

/* moves.c: the things that can become of a message or a request. Each that records gives the seq.
 */
int64_t move_stop(struct exchange *exchange, struct passage *passage, enum action action,
                  enum reason reason);
int64_t move_forward(struct exchange *exchange, struct passage *passage, struct rewrite *rewrite);
int64_t move_speak(struct exchange *exchange, enum side to, int64_t request, enum reason reason,
                   const struct buffer *message);
/* `ruling` has the reason, and may have a method and a failure. */
void move_deny(struct exchange *exchange, struct passage *passage, const struct json *id,
               const struct ruling *ruling);
void move_refuse_reply(struct exchange *exchange, struct passage *passage, struct request *request,
                       enum reason reason);
void move_start_clock(struct exchange *exchange, enum side asker, struct request *request,
                      int64_t bound_ms, int64_t since);
/* A request of the proxy's own to the server. `params` is JSON text. */
struct request *move_ask(struct exchange *exchange, const char *method, struct span params,
                         enum reason reason);
void move_end(struct exchange *exchange, enum side asker, struct request *request, bool replied);
void move_fail(struct exchange *exchange, enum side asker, struct request *request,
               enum reason reason);

/* exchange.c: takes a line that arrived at `since`. */
void exchange_route(struct exchange *exchange, enum side from, const struct line *line,
                    int64_t since);

/* pins.c: lists the tools itself before a call to a pinned one that no list has shown. */
void pins_start(struct exchange *exchange, const struct message *call, int64_t bound_ms);
/* False if too much is held already. */
bool pins_hold(struct exchange *exchange, const struct message *call, const struct ruling *ruling);
/* Refuses the held requests that have passed their own bounds. */
void pins_expire(struct exchange *exchange);
void pins_take_page(struct exchange *exchange, const struct json *result);
void pins_conclude(struct exchange *exchange, enum reason refusal);
/* Lets the held lines go, if the check has ended. */
void pins_release(struct exchange *exchange);

/* tasks.c: a call that becomes a task keeps its bound until the task's final status. */
void tasks_take_reply(struct exchange *exchange, const struct request *request,
                      const struct json *result);
/* Takes anything that may hold a task's id and status. */
void tasks_take_status(struct exchange *exchange, const struct json *status);
bool tasks_has_expired(const struct exchange *exchange, const struct json *holder);
void tasks_fail(struct exchange *exchange, struct request *task);
