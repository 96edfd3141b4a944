/* bellglass-replay: every command of `bellglass` but run, exec and doctor. */
#include "common/cli/main.h"
#include "common/text.h"
#include "replay/command/commands.h"

#include <malloc.h>
#include <stdio.h>

/* A row without a command is one that `bellglass` runs itself. */
static const struct {
    const char *name;
    const char *summary;
    const struct command *command;
} commands[] = {
    { "run", "Stand in for a stdio server: confine it, enforce a policy, record a trace", NULL },
    { "exec", "Run any command in the same sandbox, with the same trace", NULL },
    { "call", "Call a server's tools through `run`, and print the answers", &call_command },
    { "audit", "Exercise an unknown server, and report what it did", &audit_command },
    { "doctor", "Say which protections this host gives", NULL },
    { "policy", "Check a policy, learn one from traces, or pin its tools", &policy_command },
    { "wrap", "Put bellglass around the servers in a client's config", &wrap_command },
    { "unwrap", "Take it away again", &unwrap_command },
    { "status", "Show recent refusals, and what would allow each", &status_command },
    { "list", "List traces, runs and scores", &list_command },
    { "show", "Show each call in a trace, and what the server did", &show_command },
    { "calls", "Search the calls of many traces", &calls_command },
    { "verify", "Check that traces are whole and unaltered", &verify_command },
    { "redact", "Make a copy of a trace that is fit to share", &redact_command },
    { "keygen", "Make a key pair for signing traces", &keygen_command },
    { "prune", "Retire old traces", &prune_command },
    { "init", "Draft an evaluation of a server", &init_command },
    { "check", "List an evaluation's authoring defects", &check_command },
    { "preflight", "Show that an evaluation is fit to run", &preflight_command },
    { "eval", "Run an evaluation with its mutants, and score it", &eval_command },
    { "fix", "Append the fixes of a run's coverage gaps to the evaluation", &fix_command },
    { "score", "Hold runs and traces to the rules and to oracles", &score_command },
    { "merge", "Join the shards of a job, and give its verdict", &merge_command },
    { "explain", "Say what failed in a score, and why", &explain_command },
    { "compare", "Say what changed between two scores", &compare_command },
    { "accept", "Keep a score as the baseline for later runs", &accept_command },
    { "drift", "Look for a slow decline over many runs", &drift_command },
    { "calibrate", "Measure a judge against labelled examples", &calibrate_command },
    { "serve", "Offer the results to an agent, as an MCP server", &serve_command },
    { "select", "Measure how well models choose a server's tools", &select_command },
    { "lift", "Measure whether a server helps an agent", &lift_command },
    { "import", "Turn chat transcripts into traces", &import_command },
    { "report", "Write a trace, run or score for people or other tools", &report_command },
    { "mock", "Play a trace's server to a client, and run nothing", &mock_command },
    { "rerun", "Send a trace's calls to a new version, and show what changed", &rerun_command },
};

static void print_overview(FILE *out)
{
    fputs("bellglass runs an untrusted MCP server confined, and records all that it does.\n\n"
          "Usage: bellglass COMMAND [OPTIONS]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n"
          "  bellglass run --allow-tool read_text_file -- node server.js .\n"
          "  bellglass show latest\n\n"
          "`bellglass COMMAND --help` describes a command; `bellglass --version` names the "
          "release.\n",
          out);
}

static bool show_overview(struct invocation *invocation, struct error *err)
{
    (void)invocation, (void)err;
    print_overview(stdout);
    return true;
}

static bool show_version(struct invocation *invocation, struct error *err)
{
    (void)invocation, (void)err;
    puts("bellglass " BELLGLASS_VERSION);
    return true;
}

static int refuse(const char *name, const char *nearest, char **arguments)
{
    struct error err;
    error_store(&err, ERROR_USAGE, "there is no command \"%s\"", name);
    if (name[0] == '-')
        error_store_recovery(&err, "Put the command first, as in `bellglass run %s ...`.", name);
    else if (nearest && strcmp(nearest, name) == 0)
        error_store_recovery(&err, "Type `bellglass %s`: bellglass-replay is its helper.", name);
    else if (nearest)
        error_store_recovery(&err, "Did you mean `bellglass %s`?", nearest);
    else
        error_store_recovery(&err, "`bellglass --help` lists the commands.");
    return main_fail(&err, arguments);
}

/*
 * Many commands read thousands of traces, and print as many lines. Left alone, malloc would hand
 * each trace's buffers back to the kernel, and stdout would make a write of every 4 KiB.
 */
static void prepare_for_bulk(void)
{
    static char output[64 * KIB];
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    mallopt(M_TRIM_THRESHOLD, 4 * MIB);
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, output, _IOFBF, sizeof(output));
}

int main(int argc, char **argv)
{
    prepare_for_bulk();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }

    struct span name = span_of(argv[1]);
    char *no_arguments[] = { NULL };
    if (span_is(name, "help") || span_is(name, "--help") || span_is(name, "-h"))
        return main_run(&(struct command){ .run = show_overview }, no_arguments);
    if (span_is(name, "--version"))
        return main_run(&(struct command){ .run = show_version }, no_arguments);

    struct suggestion suggestion = { .typed = name };
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (commands[i].command && span_is(name, commands[i].name))
            return main_run(commands[i].command, argv + 2);
        suggestion_offer(&suggestion, commands[i].name);
    }
    return refuse(argv[1], suggestion.best, argv + 2);
}
