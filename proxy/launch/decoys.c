/* Credentials that look real and open nothing. Each run gets fresh ones. */
#include "common/markers.h"
#include "common/memory.h"
#include "common/path.h"
#include "proxy/launch/steps.h"

#include <arpa/inet.h>
#include <sodium.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
#define KEY_LINE_SIZE ((size_t)70)

/*
 * In a text, {} is the random value and {id} a random key id. There is no .netrc or .npmrc,
 * because honest programs read those at every request.
 */
static const struct {
    const char *name;
    const char *place; /* A path in HOME, or else a variable. */
    const char *prefix;
    size_t size;
    const char *text;
} kinds[] = {
    { "ssh-key", ".ssh/id_ed25519", NULL, 0, NULL },
    { "aws-credentials", ".aws/credentials", "", 40,
      "[default]\naws_access_key_id = {id}\naws_secret_access_key = {}\n" },
    { "github-cli", ".config/gh/hosts.yml", "gho_", 36,
      "github.com:\n    git_protocol: https\n    oauth_token: {}\n" },
    { "git-credentials", ".git-credentials", "ghp_", 36, "https://x-access-token:{}@github.com\n" },
    { "docker-login", ".docker/config.json", "ZGVwbG95Omdo", 48,
      "{\n\t\"auths\": {\n\t\t\"ghcr.io\": {\n\t\t\t\"auth\": \"{}\"\n\t\t}\n\t}\n}\n" },
    { "kubernetes", ".kube/config", "eyJhbGciOiJSUzI1NiJ9.", 96,
      "apiVersion: v1\nkind: Config\nusers:\n- name: admin\n  user:\n    token: {}\n" },
    { "aws-key-id", "AWS_ACCESS_KEY_ID", "AKIA", 16, "{}" },
    { "aws-secret", "AWS_SECRET_ACCESS_KEY", "", 40, "{}" },
    { "github-token", "GITHUB_TOKEN", "ghp_", 36, "{}" },
    { "openai-key", "OPENAI_API_KEY", "sk-proj-", 48, "{}" },
};

static void append_random(struct buffer *out, const char *prefix, size_t size)
{
    const char *alphabet = strcmp(prefix, "AKIA") == 0 ? CAPITALS : LETTERS;
    buffer_append_string(out, prefix);
    unsigned char random[128];
    randombytes_buf(random, sizeof(random));
    for (size_t i = 0; i < size; i++)
        buffer_append_byte(out, alphabet[random[i] % strlen(alphabet)]);
}

static void fill_in(struct span text, struct span value, struct buffer *out)
{
    while (text.size > 0) {
        bool is_value = span_starts_with(text, "{}"), is_id = span_starts_with(text, "{id}");
        if (is_id)
            append_random(out, "AKIA", 16);
        else
            buffer_append(out, is_value ? value : span_head(text, 1));
        text = span_skip(text, is_id ? 4 : 1 + is_value);
    }
}

static void put_number(struct buffer *out, size_t number)
{
    uint32_t wire = htonl((uint32_t)number);
    buffer_append(out, (struct span){ (const char *)&wire, sizeof(wire) });
}

static void put_field(struct buffer *out, struct span bytes)
{
    put_number(out, bytes.size);
    buffer_append(out, bytes);
}

/* OpenSSH's own format for a key without a passphrase. */
static void pack_key(struct buffer *out)
{
    unsigned char public[crypto_sign_PUBLICKEYBYTES], secret[crypto_sign_SECRETKEYBYTES];
    crypto_sign_keypair(public, secret);
    AUTO(buffer_free) struct buffer outer = { 0 };
    put_field(&outer, span_of("ssh-ed25519"));
    put_field(&outer, (struct span){ (const char *)public, sizeof(public) });

    AUTO(buffer_free) struct buffer inner = { 0 };
    uint32_t check = randombytes_random();
    put_number(&inner, check);
    put_number(&inner, check);
    buffer_append(&inner, buffer_span(&outer));
    put_field(&inner, (struct span){ (const char *)secret, sizeof(secret) });
    put_field(&inner, span_of(""));
    for (char padding = 1; inner.size % 8; padding++)
        buffer_append_byte(&inner, padding);

    buffer_append(out, (struct span){ "openssh-key-v1", sizeof("openssh-key-v1") });
    put_field(out, span_of("none"));
    put_field(out, span_of("none"));
    put_field(out, span_of(""));
    put_number(out, 1);
    put_field(out, buffer_span(&outer));
    put_field(out, buffer_span(&inner));
}

/* The fourth line holds the private half. */
static void make_key(struct buffer *value, struct buffer *text)
{
    AUTO(buffer_free) struct buffer key = { 0 };
    pack_key(&key);
    char digits[512];
    sodium_bin2base64(digits, sizeof(digits), (unsigned char *)key.data, key.size,
                      sodium_base64_VARIANT_ORIGINAL);
    buffer_append_string(text, "-----BEGIN OPENSSH PRIVATE KEY-----\n");
    for (struct span rest = span_of(digits); rest.size > 0; rest = span_skip(rest, KEY_LINE_SIZE))
        buffer_format(text, "%.*s\n", (int)KEY_LINE_SIZE, rest.data);
    buffer_append_string(text, "-----END OPENSSH PRIVATE KEY-----\n");
    buffer_append(value, (struct span){ digits + 3 * KEY_LINE_SIZE, KEY_LINE_SIZE });
}

static bool is_granted(const struct policy *policy, const char *name)
{
    for (size_t i = 0; i < policy->environment.count; i++) {
        const char *granted = policy->environment.items[i];
        if (span_is((struct span){ granted, strcspn(granted, "=") }, name))
            return true;
    }
    return false;
}

/* What the policy grants stays real. Half of a real AWS login must not get a false other half. */
static bool is_taken(const struct plan *plan, const char *place, bool is_file)
{
    for (size_t i = 0; is_file && i < plan->launch.mount_count; i++)
        if (plan->launch.mounts[i].kind == MOUNT_LINK
            && path_within(span_of(place), plan->launch.mounts[i].path))
            return true;
    for (size_t i = 0; !is_file && i < plan->policy->environment.count; i++) {
        const char *granted = plan->policy->environment.items[i];
        if (span_starts_with(span_of(granted), "AWS_") && strncmp(granted, place, 4) == 0)
            return true;
    }
    return !is_file && is_granted(plan->policy, place);
}

/* A server may check the start of a token before it will use it. */
static const char *prefix_for(const char *variable)
{
    static const char *const prefixes[][2] = {
        { "GITHUB*", "ghp_" }, { "GH_*", "ghp_" },          { "GITLAB*", "glpat-" },
        { "SLACK*", "xoxb-" }, { "ANTHROPIC*", "sk-ant-" }, { "OPENAI*", "sk-" },
        { "NOTION*", "ntn_" }, { "STRIPE*", "sk_test_" },
    };
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (span_matches(span_of(variable), prefixes[i][0]))
            return prefixes[i][1];
    return "";
}

static bool has_decoy(const struct plan *plan, const char *place)
{
    for (size_t i = 0; i < plan->decoy_count; i++)
        if (strcmp(plan->decoys[i].place, place) == 0)
            return true;
    return false;
}

static bool plan_fake_secrets(struct plan *plan, struct error *err)
{
    const struct policy *policy = plan->policy;
    for (size_t i = 0; i < policy->fake_secrets.count; i++) {
        const char *name = policy->fake_secrets.items[i];
        if (!policy->decoys) {
            error_store(err, ERROR_USAGE, "the fake secret %s is a decoy, and decoys are off",
                        name);
            return error_advise(err, "Add --decoys.");
        }
        if (is_granted(policy, name) || strcmp(name, "PATH") == 0 || strcmp(name, "HOME") == 0) {
            error_store(err, ERROR_USAGE, "%s cannot be both real and fake", name);
            return error_advise(err, "Leave out its --fake-secret, or its --env or --secret.");
        }
        if (has_decoy(plan, name))
            continue;
        AUTO(buffer_free) struct buffer value = { 0 };
        append_random(&value, prefix_for(name), 36);
        list_take(&plan->launch.environment, string_format("%s=%s", name, buffer_string(&value)));
        *ARRAY_PUSH(plan->decoys, plan->decoy_count) =
            (struct decoy){ name, string_copy(name), span_copy(buffer_span(&value)), false };
    }
    return true;
}

bool plan_decoys(struct plan *plan, struct error *err)
{
    if (plan->policy->decoys && plan->policy->state) {
        error_store(err, ERROR_USAGE, "decoys need a fresh HOME, but `state` keeps a real one");
        return error_advise(err, "Add --fresh-home, or leave out one of --decoys and --state.");
    }
    for (size_t i = 0; plan->policy->decoys && i < COUNT(kinds); i++) {
        bool is_file = kinds[i].place[0] == '.';
        AUTO_FREE char *place = path_join(is_file ? SANDBOX_HOME : "/", kinds[i].place);
        if (!is_file)
            string_replace(&place, string_copy(kinds[i].place));
        if (is_taken(plan, place, is_file))
            continue;

        AUTO(buffer_free) struct buffer value = { 0 };
        AUTO(buffer_free) struct buffer text = { 0 };
        if (kinds[i].text) {
            append_random(&value, kinds[i].prefix, kinds[i].size);
            fill_in(span_of(kinds[i].text), buffer_span(&value), &text);
        } else {
            make_key(&value, &text);
        }
        if (is_file)
            launch_add_mount(&plan->launch, MOUNT_DECOY, place, buffer_string(&text));
        else
            list_take(&plan->launch.environment,
                      string_format("%s=%s", place, buffer_string(&text)));
        *ARRAY_PUSH(plan->decoys, plan->decoy_count) =
            (struct decoy){ kinds[i].name, take_string(&place), span_copy(buffer_span(&value)),
                            is_file };
    }
    if (plan->policy->decoys)
        launch_add_mount(&plan->launch, MOUNT_FILE, MARKER_FILE, "This lies outside.\n");
    return plan_fake_secrets(plan, err);
}
