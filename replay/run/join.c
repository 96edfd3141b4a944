#include "replay/run/join.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/path.h"
#include "common/sign/signature.h"
#include "replay/run/draft.h"
#include "replay/run/manifest.h"

#include <fcntl.h>
#include <sys/sendfile.h>

static bool copy_file(const struct run *from, const char *name, const struct run *to,
                      const char *new_name, struct error *err)
{
    AUTO_FREE char *source = run_path(from, name);
    AUTO_FREE char *target = run_path(to, new_name);
    AUTO_CLOSE int in = open(source, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    AUTO_CLOSE int out = in < 0 ? -1 : open(target, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = TEMP_FAILURE_RETRY(sendfile(out, in, NULL, 64 * MIB));
    return sent == 0 || error_errno(err, "cannot copy %s into %s", source, to->path);
}

/* All the shards have the same evaluation, requirements and stamp. */
static bool is_carried(const struct run *part, const struct run_file *file)
{
    return part->shard.index == 1 || span_starts_with(span_of(file->name), RUN_TRACES "/");
}

/* A shard's manifest comes along, because its signature is the only one that covers the arms. */
static bool copy_part(const struct run *run, const struct run *part, struct error *err)
{
    AUTO_FREE char *manifest = string_format("shard-%zu.json", part->shard.index);
    AUTO_FREE char *signature = string_format("%s" SIGNATURE_SUFFIX, manifest);
    AUTO_FREE char *signed_at = run_path(part, RUN_MANIFEST SIGNATURE_SUFFIX);
    for (const struct run_file *file = part->files; file < part->files + part->file_count; file++)
        if (is_carried(part, file) && !copy_file(part, file->name, run, file->name, err))
            return false;
    return copy_file(part, RUN_MANIFEST, run, manifest, err)
        && (!path_is_file(signed_at)
            || copy_file(part, RUN_MANIFEST SIGNATURE_SUFFIX, run, signature, err));
}

/* The new seal must vouch for nothing that the old ones did not. */
static bool check_copies(const struct run *run, const struct run *part, struct error *err)
{
    for (const struct run_file *file = part->files; file < part->files + part->file_count; file++) {
        const struct run_file *copy = manifest_file(run, file->name);
        if (is_carried(part, file) && (!copy || !digest_equals(&copy->digest, &file->digest)))
            return error_set(err, ERROR_INVALID, "%s/%s changed during the merge", part->path,
                             file->name);
    }
    return true;
}

static struct arm take_arm(struct arm *arm)
{
    struct arm taken = *arm;
    *arm = (struct arm){ 0 };
    return taken;
}

static size_t mutants_due(const struct shard *shard)
{
    return shard->total / shard->count + (shard->index <= shard->total % shard->count);
}

/* Its mutants are its last arms, and only the first shard has scouts before them. */
static bool check_arms(const struct run *part, struct error *err)
{
    size_t due = mutants_due(&part->shard);
    bool sound = due < part->arm_count && (part->shard.index == 1 || due == part->arm_count - 1);
    for (size_t i = 1; sound && i < part->arm_count; i++)
        sound = (part->arms[i].kind == ARM_SCOUT) == (i < part->arm_count - due);
    if (sound)
        return true;
    error_store(err, ERROR_INVALID, "the run %s has other mutants than its share", part->path);
    return error_advise(err, "Make that shard again.");
}

/* The mutants were dealt out in turn, so taking them back in turn restores their order. */
static void gather_arms(struct run *run, struct run *parts, size_t count)
{
    for (size_t i = 0; i < parts->arm_count - mutants_due(&parts->shard); i++)
        *ARRAY_PUSH(run->arms, run->arm_count) = take_arm(&parts->arms[i]);
    for (size_t i = 1; i < count; i++)
        *ARRAY_PUSH(run->controls, run->control_count) =
            (struct run_control){ take_string(&parts[i].time), take_arm(parts[i].arms) };
    for (size_t i = 0; i < parts->shard.total; i++) {
        size_t turn = i / parts->shard.count, control = i % parts->shard.count;
        struct run *part = &parts[control];
        struct arm arm = take_arm(&part->arms[part->arm_count - mutants_due(&part->shard) + turn]);
        arm.control = control;
        *ARRAY_PUSH(run->arms, run->arm_count) = arm;
    }
}

static void describe(struct draft *draft, const struct run *parts, size_t count)
{
    struct digest seals = { 0 };
    int64_t wall = 0;
    for (size_t i = 0; i < count; i++)
        seals = digest_chain(&seals, span_of(digest_format(&parts[i].seal).hex));
    clock_parse(span_of(parts->time), &wall);
    draft_date(draft, wall, &seals);
    draft->run.project = parts->project;
    list_unite_all(&draft->run.labels, &parts->labels);
}

/* An earlier merge may have made the very same run, or one beside this may just have. */
static char *publish(struct draft *draft, struct error *err)
{
    if (draft_publish(draft, err))
        return string_copy(draft->run.path);
    AUTO_FREE char *path = path_join(draft->runs, draft->run.id);
    AUTO(run_free) struct run earlier = { 0 };
    bool is_same = path_is_folder(path) && run_open(&earlier, path, err)
        && digest_equals(&earlier.seal, &draft->run.seal);
    return is_same ? take_string(&path) : NULL;
}

char *runs_join(struct run *parts, size_t count, const char *folder, bool trusted,
                struct error *err)
{
    AUTO(draft_close) struct draft draft = { 0 };
    if (!draft_open(&draft, folder, trusted, err))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!check_arms(&parts[i], err) || !copy_part(&draft.run, &parts[i], err))
            return NULL;
    describe(&draft, parts, count);
    gather_arms(&draft.run, parts, count);
    if (!draft_seal(&draft, NULL, err))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!check_copies(&draft.run, &parts[i], err))
            return NULL;
    return publish(&draft, err);
}
