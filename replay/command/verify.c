/* `verify` holds traces to their chains, signatures and ledgers. */
#include "common/memory.h"
#include "replay/archive/verdicts.h"
#include "replay/command/commands.h"
#include "replay/flags.h"

#include <ctype.h>

struct verification {
    struct invocation *invocation;
    const struct public_key *key;
    bool as_json;
    struct digest *heads;
    size_t head_count;
    struct shelves shelves;
    struct checkup *checkups;
};

static void verification_free(struct verification *verification)
{
    for (size_t i = 0; verification->checkups && i < verification->shelves.slot_count; i++)
        checkup_free(&verification->checkups[i]);
    free(verification->checkups);
    free(verification->heads);
    shelves_free(&verification->shelves);
}

static void worsen(struct invocation *invocation, enum exit_status status)
{
    if (status != EXIT_DONE && invocation->status != EXIT_INVALID)
        invocation->status = (int)status;
}

static bool read_heads(struct verification *verification, struct error *err)
{
    AUTO(list_free) struct list typed = { 0 };
    flags_collect(verification->invocation, "head", &typed);
    for (size_t i = 0; i < typed.count; i++) {
        for (char *at = typed.items[i]; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        struct span text = span_trim(span_of(typed.items[i]));
        AUTO_FREE char *named = string_format("%s%.*s", span_has(text, ':') ? "" : DIGEST_PREFIX,
                                              (int)text.size, text.data);
        if (!digest_parse(span_of(named),
                          ARRAY_PUSH(verification->heads, verification->head_count))) {
            error_store(err, ERROR_USAGE, "\"%s\" is no head", typed.items[i]);
            return error_advise(err, "Give all 64 digits that `bellglass verify DIR` printed.");
        }
    }
    return true;
}

static void report_head(const struct verification *verification, const struct digest *head)
{
    for (size_t i = 0; i < verification->shelves.count; i++) {
        const struct shelf *shelf = verification->shelves.items[i];
        size_t place = inventory_place_of(&shelf->inventory, head);
        if (place > 0 && inventory_is_sound(&shelf->inventory)) {
            verdicts_print_head(head, shelf, place, verification->as_json);
            return;
        }
    }
    verdicts_print_head(head, NULL, 0, verification->as_json);
    worsen(verification->invocation, EXIT_INVALID);
}

/* Where a ledger speaks for them, traces are named only if they stand out. */
static void report_shelf(const struct verification *verification, const struct shelf *shelf)
{
    const struct checkup *checkups = verification->checkups + shelf->first;
    enum inventory_state state = shelf->inventory.state;
    bool names_all = verification->as_json || state == INVENTORY_ABSENT
        || invocation_has(verification->invocation, "all");
    bool some_signed = false;
    for (size_t i = 0; i < shelf->count; i++)
        some_signed |= checkups[i].signing == SIGNING_NOT_CHECKED;

    for (size_t i = 0; i < shelf->count; i++) {
        const struct checkup *checkup = &checkups[i];
        bool stands_out = checkup->standing != STANDING_INTACT || checkup->gaps > 0
            || (some_signed && checkup->signing == SIGNING_NONE);
        if (!checkup->has_left && (names_all || stands_out))
            verdicts_print_trace(&verification->shelves.slots[shelf->first + i], checkup,
                                 verification->key, verification->as_json);
        worsen(verification->invocation, standing_status(checkup->standing));
    }
    if (shelf->folder)
        verdicts_print_shelf(shelf, checkups, verification->as_json);
    if (state == INVENTORY_CUT || state == INVENTORY_INVALID)
        worsen(verification->invocation, state == INVENTORY_CUT ? EXIT_CUT_SHORT : EXIT_INVALID);
}

static bool verify(struct invocation *invocation, struct error *err)
{
    struct public_key key;
    const char *key_source = invocation_value(invocation, "key");
    AUTO(verification_free)
    struct verification verification = { .invocation = invocation,
                                         .key = key_source ? &key : NULL,
                                         .as_json = invocation_has(invocation, "json") };
    struct shelves *shelves = &verification.shelves;
    if ((key_source && !public_key_load(&key, key_source, err)) || !read_heads(&verification, err)
        || !shelves_gather(shelves, &invocation->operands,
                           invocation_value(invocation, "trace-dir"), err)
        || !shelves_require_some(shelves, "verify", invocation->operands.items[0], err))
        return false;

    verification.checkups = checkup_all(shelves, verification.key);
    for (size_t i = 0; i < shelves->count; i++)
        report_shelf(&verification, shelves->items[i]);
    for (size_t i = 0; i < verification.head_count; i++)
        report_head(&verification, &verification.heads[i]);
    return true;
}

static const struct flag flags[] = {
    { "key", "PUBLIC", "Require a signature by this key: a .pub file, or its last line", 0 },
    { "head", "DIGEST", "Require a ledger that has, or has had, this head", 0 },
    { "all", NULL, "In a folder, name the traces that are in order too", 0 },
    { "json", NULL, "Print a line of JSON for each trace, folder and head", 0 },
    FLAG_TRACE_DIR,
    { 0 },
};

const struct command verify_command = {
    .name = "verify",
    .usage = "[OPTIONS] TRACE|DIR...",
    .description = "Check that traces are whole and unaltered, and that a folder holds what its\n"
                   "ledger lists. Exits 3 if anything is altered, missing, extra or without a\n"
                   "wanted signature, and else 4 if a trace is cut short or was never "
                   "closed.\n" HELP_TRACE_NAMES,
    .example = "bellglass verify ~/.local/state/bellglass/traces",
    .flags = flags,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = verify,
};
