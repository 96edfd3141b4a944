/* `serve` offers a folder of evaluations to an agent, as an MCP server. */
#include "replay/serve/serve.h"
#include "replay/command/commands.h"

static bool run_serve(struct invocation *invocation, struct error *err)
{
    struct service service = { .allows_rescore = invocation_has(invocation, "allow-rescore"),
                               .trusts = invocation_has(invocation, "trust") };
    bool served =
        shelf_open(&service.shelf, invocation->operands.items[0], err) && serve(&service, err);
    shelf_close(&service.shelf);
    return served;
}

static const struct flag flags[] = {
    { "allow-rescore", NULL, "Also offer evaluate_runs, which adds scores to DIR", 0 },
    { "trust", NULL, "Let the evaluations have their hosts, grants and judges", 0 },
    { 0 },
};

const struct command serve_command = {
    .name = "serve",
    .usage = "[OPTIONS] DIR",
    .description = "Be an MCP server on stdin and stdout, through which an agent can run the "
                   "evaluations below DIR\nand read their results. It changes nothing in DIR.",
    .example = "bellglass serve evals",
    .flags = flags,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_serve,
};
