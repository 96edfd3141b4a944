/* bellglass-replay: every command of `bellglass` but run, exec and doctor. */
#include "common/front/main.h"
#include "common/front/complete.h"
#include "common/front/help.h"
#include "common/text.h"
#include "replay/command/commands.h"

#include <malloc.h>
#include <stdio.h>

#define SUMMARY_COLUMN 13

/* A row without a name is a heading. One without a command is run by `bellglass` itself. */
static const struct {
    const char *name;
    const char *summary;
    const struct command *command;
} commands[] = {
    { .summary = "Confine a server" },
    { "run", "Stand in for a stdio server: confine it, and record a trace", NULL },
    { "exec", "Run any command in the same sandbox, with the same trace", NULL },
    { "call", "Call a server's tools through `run`, and print the answers", &call_command },
    { "policy", "Check a policy, learn one from traces, or pin its tools", &policy_command },
    { "wrap", "Put bellglass around the servers in a client's config", &wrap_command },
    { "unwrap", "Restore the entries that `wrap` changed", &unwrap_command },
    { "status", "Show recent refusals, and what would allow each", &status_command },
    { "doctor", "Say which protections this host gives", NULL },
    { .summary = "Work with traces" },
    { "list", "List traces, runs and scores", &list_command },
    { "show", "Show each call in a trace, and what the server did", &show_command },
    { "calls", "Search the calls of many traces", &calls_command },
    { "verify", "Check that traces are whole and unaltered", &verify_command },
    { "redact", "Make a copy of a trace that is fit to share", &redact_command },
    { "keygen", "Make a key pair for signing traces", &keygen_command },
    { "prune", "Retire old traces", &prune_command },
    { "mock", "Play a trace's server to a client, and run nothing", &mock_command },
    { "rerun", "Send a trace's calls to a new version, and show what changed", &rerun_command },
    { .summary = "Audit and evaluate a server" },
    { "audit", "Exercise an unknown server, and report what it did", &audit_command },
    { "init", "Draft an evaluation of a server", &init_command },
    { "check", "List an evaluation's authoring defects", &check_command },
    { "preflight", "Show that an evaluation is fit to run", &preflight_command },
    { "eval", "Run an evaluation with its mutants, and score it", &eval_command },
    { "fix", "Append the fixes of a run's coverage gaps to the evaluation", &fix_command },
    { "calibrate", "Measure a judge against labelled examples", &calibrate_command },
    { .summary = "Score and follow results" },
    { "score", "Hold runs and traces to the rules and to oracles", &score_command },
    { "merge", "Join the shards of a job, and give its verdict", &merge_command },
    { "explain", "Say what failed in a score, and why", &explain_command },
    { "compare", "Say what changed between two scores", &compare_command },
    { "accept", "Keep a score as the baseline for later runs", &accept_command },
    { "drift", "Look for a slow decline over many runs", &drift_command },
    { "report", "Write a trace, run or score for people or other tools", &report_command },
    { "serve", "Offer the results to an agent, as an MCP server", &serve_command },
    { .summary = "Measure models and agents" },
    { "select", "Measure how well models choose a server's tools", &select_command },
    { "lift", "Measure whether a server helps an agent", &lift_command },
    { "import", "Turn chat transcripts into traces", &import_command },
};

static bool show_overview(struct invocation *invocation, struct error *err)
{
    (void)invocation, (void)err;
    help_print_text(
        "bellglass runs an untrusted MCP server confined, and records all that it does.");
    puts("\nUsage: bellglass COMMAND [OPTIONS]");
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (commands[i].name)
            help_print_entry(commands[i].name, SUMMARY_COLUMN, commands[i].summary);
        else
            printf("\n%s:\n", commands[i].summary);
    }
    puts("\nExample:\n"
         "  bellglass audit -- npx -y @modelcontextprotocol/server-filesystem .\n"
         "  bellglass show latest\n");
    help_print_text("`bellglass COMMAND --help` describes a command, and `bellglass --version` "
                    "names the release. The manual starts at `man bellglass`.");
    return true;
}

static bool show_version(struct invocation *invocation, struct error *err)
{
    (void)invocation, (void)err;
    puts("bellglass " BELLGLASS_VERSION);
    return true;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT(commands); i++)
        if (commands[i].name && strcmp(name, commands[i].name) == 0)
            return commands[i].command;
    return NULL;
}

static int complete(char **words)
{
    struct completion completion = { 0 };
    const struct command *command = find_command(words[0]);
    if (words[1] && command) {
        completion_find(&completion, command, words + 1);
    } else if (!words[1] && words[0][0] == '-') {
        completion_offer(&completion, span_of("--help"), "List the commands");
        completion_offer(&completion, span_of("--version"), "Name the release");
    } else if (!words[1] || (main_asks_for_help(words[0]) && !words[2])) {
        for (size_t i = 0; i < COUNT(commands); i++)
            if (commands[i].name)
                completion_offer(&completion, span_of(commands[i].name), commands[i].summary);
    }
    return completion_finish(&completion);
}

static int refuse(const char *name, char **arguments)
{
    struct suggestion suggestion = { .typed = span_of(name) };
    for (size_t i = 0; i < COUNT(commands); i++)
        if (commands[i].name)
            suggestion_offer(&suggestion, commands[i].name);
    const char *nearest = suggestion.best;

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
    char *no_arguments[] = { NULL };
    const struct command overview = { .run = show_overview };
    if (argc < 2) {
        dup2(STDERR_FILENO, STDOUT_FILENO); /* Here the overview is an error's remedy. */
        main_run(&overview, no_arguments);
        return EXIT_USAGE;
    }

    struct span name = span_of(argv[1]);
    if (main_asks_for_help(argv[1]))
        return main_run(&overview, no_arguments);
    if (span_is(name, "--version") || span_is(name, "-V") || span_is(name, "version"))
        return main_run(&(struct command){ .run = show_version }, no_arguments);
    if (span_is(name, COMPLETE_REQUEST) && argc > 2)
        return complete(argv + 2);
    const struct command *command = find_command(argv[1]);
    return command ? main_run(command, argv + 2) : refuse(argv[1], argv + 2);
}
