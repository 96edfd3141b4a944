#include "replay/archive/pruning.h"

#include "common/disk.h"
#include "common/memory.h"
#include "common/sign/signature.h"
#include "common/trace/recovery.h"
#include "common/trace/store.h"
#include "replay/archive/checkup.h"
#include "replay/order.h"

#include <math.h>
#include <strings.h>
#include <sys/stat.h>

/* The trace itself is last, so that an interrupted pruning leaves nothing that no scan finds. */
static const char *const suffixes[] = { TRACE_JOURNAL_SUFFIX, SIGNATURE_SUFFIX, "" };

/* Gives 0 for a unit that is none. */
static double unit_size(const char *unit)
{
    static const char prefixes[] = "KMGT";

    for (int power = 0; prefixes[power]; power++) {
        if (strncasecmp(unit, prefixes + power, 1) != 0)
            continue;
        if (strcasecmp(unit + 1, "B") == 0)
            return pow(1000, power + 1);
        return !unit[1] || strcasecmp(unit + 1, "iB") == 0 ? pow(1024, power + 1) : 0;
    }
    return !*unit || strcasecmp(unit, "B") == 0;
}

bool pruning_parse_size(struct span text, int64_t *bytes, struct error *err)
{
    AUTO_FREE char *copy = span_copy(span_trim(text));
    char *unit;
    double number = strtod(copy, &unit);
    bool is_plain = unit > copy && (size_t)(unit - copy) == strspn(copy, "0123456789.");
    double scale = unit_size(unit + strspn(unit, " "));
    if (is_plain && scale > 0 && number * scale < 0x1p62) {
        *bytes = (int64_t)(number * scale);
        return true;
    }
    error_store(err, ERROR_USAGE, "\"%s\" is no size", copy);
    return error_advise(err,
                        "Write such as 500M or 1.5G. K, M, G and T count by 1024, and KB, "
                        "MB, GB and TB by 1000.");
}

/* Otherwise a read that fails once would spare an old trace, and a newer one would go for it. */
static void examine(struct checkup *checkup, const struct slot *slot)
{
    checkup_make(checkup, slot, NULL);
    errno = checkup->cause;
    disk_check_answer(slot->path);
}

static struct retiree measure(const struct slot *slot)
{
    const struct holding *holding = slot->holding;
    struct retiree retiree = { .slot = slot, .last = holding->seal.last };
    if (slot_is_missing(slot)) {
        retiree.last = holding->opened;
        return retiree;
    }
    retiree.live = trace_may_be_live(slot->path);
    if (!holding->sealed && !retiree.live) {
        AUTO(checkup_free) struct checkup checkup;
        examine(&checkup, slot);
        retiree.last = checkup.latest > holding->opened ? checkup.latest : holding->opened;
    } else if (!holding->sealed) {
        retiree.last = INT64_MAX;
    }

    /* A journal is mostly room set aside, and goes with a close or a recovery. */
    for (size_t i = 1; i < COUNT(suffixes); i++) {
        AUTO_FREE char *path = string_format("%s%s", slot->path, suffixes[i]);
        struct stat status;
        retiree.bytes += disk_lstat(path, &status) ? status.st_size : 0;
    }
    return retiree;
}

static int compare_retirees(const void *left, const void *right)
{
    const struct retiree *a = left, *b = right;
    return ORDER(a->last, b->last) ?: ORDER(a->slot, b->slot);
}

/*
 * An altered trace is evidence of its alteration, and a file without the listed id may be anything
 * that a forged ledger names. A signature that is gone harms neither.
 */
static char *find_objection(const struct slot *slot)
{
    struct holding holding = *slot->holding;
    holding.seal.is_signed = false;
    AUTO(checkup_free) struct checkup checkup;
    examine(&checkup, &(struct slot){ slot->path, slot->inventory, &holding });
    if (standing_status(checkup.standing) == EXIT_INVALID)
        return take_string(&checkup.problem);
    return checkup.records > 0 ? NULL : string_format("%s has no header", slot->path);
}

static void choose(struct pruning *pruning)
{
    for (struct retiree *each = pruning->retirees; each < pruning->retirees + pruning->count;
         each++) {
        bool missing = slot_is_missing(each->slot);
        bool is_old = each->last < pruning->before;
        if (missing && pruning->writes_off)
            each->reason = PRUNE_REASON_MISSING;
        else if (missing)
            each->problem = string_format("%s is missing. If it is lost for good, --missing notes "
                                          "that in the ledger",
                                          each->slot->path);
        if (missing || each->live || (!is_old && pruning->bytes_left <= pruning->bytes_max))
            continue;
        each->problem = find_objection(each->slot);
        if (!each->problem) {
            each->reason = is_old ? "older-than" : "max-size";
            pruning->bytes_left -= each->bytes;
        }
    }
}

static bool delete_files(const struct ledger *ledger, const struct slot *slot, struct error *err)
{
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        AUTO_FREE char *path = string_format("%s%s", slot->path, suffixes[i]);
        if (unlink(path) < 0 && errno != ENOENT && errno != ENAMETOOLONG) {
            error_store_errno(err, "cannot delete %s", path);
            return error_advise(err, "Mend that, and prune again.");
        }
    }
    ledger_unmark(ledger, slot->holding->name);
    return true;
}

/* Every entry is on the disk before any file goes, so that no crash makes a trace look missing. */
static bool retire(const struct pruning *pruning, const struct ledger *ledger, struct error *err)
{
    const struct retiree *end = pruning->retirees + pruning->count;
    for (const struct retiree *each = pruning->retirees; each < end; each++) {
        const struct holding *holding = each->slot->holding;
        struct ledger_entry entry = {
            .type = LEDGER_PRUNE, .trace = holding->name, .id = holding->id, .reason = each->reason
        };
        if (each->reason && !ledger_append(ledger, &entry, err))
            return false;
    }
    if (!ledger_sync(ledger, err))
        return false;
    for (const struct retiree *each = pruning->retirees; each < end; each++)
        if (each->reason && strcmp(each->reason, PRUNE_REASON_MISSING) != 0
            && !delete_files(ledger, each->slot, err))
            return false;
    return true;
}

static bool check_ledger(const char *folder, struct error *err)
{
    AUTO(inventory_free) struct inventory inventory;
    inventory_read(&inventory, folder);
    if (inventory.state == INVENTORY_INVALID) {
        *err = inventory.problem;
        return error_advise(err,
                            "Nothing was pruned. `bellglass verify` shows what else is wrong.");
    }
    if (inventory.state != INVENTORY_ABSENT)
        return true;
    error_store(err, ERROR_INVALID, "%s has no ledger, so nothing in it is pruned", folder);
    return error_advise(err,
                        "Name a folder that `bellglass run` has recorded into. Copies, and traces "
                        "from --trace FILE, are yours to delete.");
}

bool pruning_run(struct pruning *pruning, const char *folder, struct error *err)
{
    AUTO(ledger_free) struct ledger ledger = { 0 };
    if (!check_ledger(folder, err)
        || (!pruning->dry_run && !ledger_open(&ledger, folder, false, err)))
        return false;
    recovery_run(&ledger, RECOVERY_IN_FULL, &pruning->notices);
    if (!shelves_add_folder(&pruning->shelves, folder, err))
        return false;

    /* The folder's own shelf sorts before those below it. */
    const struct shelf *shelf = pruning->shelves.count > 0 ? pruning->shelves.items[0] : NULL;
    if (!shelf || !inventory_is_sound(&shelf->inventory) || (!pruning->dry_run && !ledger.path))
        return error_set(err, ERROR_INVALID, "the ledger of %s changed meanwhile", folder);
    pruning->retirees = memory_new(shelf->count, sizeof(*pruning->retirees));
    for (size_t i = 0; i < shelf->count; i++) {
        const struct slot *slot = &pruning->shelves.slots[i];
        if (slot->holding) {
            pruning->retirees[pruning->count] = measure(slot);
            pruning->bytes_left += pruning->retirees[pruning->count++].bytes;
        }
    }
    pruning->unlisted = pruning->shelves.slot_count - pruning->count;
    qsort(pruning->retirees, pruning->count, sizeof(*pruning->retirees), compare_retirees);
    choose(pruning);
    return pruning->dry_run || retire(pruning, &ledger, err);
}

void pruning_free(struct pruning *pruning)
{
    for (size_t i = 0; i < pruning->count; i++)
        free(pruning->retirees[i].problem);
    free(pruning->retirees);
    shelves_free(&pruning->shelves);
    list_free(&pruning->notices);
}
