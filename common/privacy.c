#include "common/privacy.h"

#include "common/buffer.h"
#include "common/disk.h"
#include "common/memory.h"

#include <ctype.h>

#define TOKEN_SIZE_MIN ((size_t)8)
#define WORD_SIZE_MAX ((size_t)24)

bool privacy_looks_secret(struct span name)
{
    static const char *const patterns[] = {
        "*TOKEN_*", "*SECRET*",   "*PASSWORD*", "*PASSWD*",          "*PASSPHRASE*", "*CREDENTIAL*",
        "*KEY_*",   "*COOKIE*",   "*_PASS_*",   "*_PWD_*",           "*_PAT_*",      "*_AUTH_",
        "*_JWT_*",  "*_BEARER_*", "*_DSN_*",    "*_AUTHORIZATION_*", "*_WEBHOOK_*",
    };

    AUTO(buffer_free) struct buffer words = { 0 };
    buffer_append_byte(&words, '_');
    for (size_t i = 0; i < name.size; i++)
        buffer_append_byte(&words, (char)toupper((unsigned char)name.data[i]));
    buffer_append_byte(&words, '_');
    for (size_t i = 0; i < COUNT(patterns); i++)
        if (span_matches(buffer_span(&words), patterns[i]))
            return true;
    return false;
}

/* KEY_FILE and its like name a file, and a trace is of little use without its paths. */
bool privacy_is_secret_setting(const char *variable)
{
    const char *equals = strchr(variable, '=');
    return equals && privacy_looks_secret((struct span){ variable, (size_t)(equals - variable) })
        && !(equals[1] == '/' && disk_has(equals + 1));
}

/* Tells a token from a word, as in --sort-key created_at, and from a file or an address. */
static bool could_be_token(struct span value)
{
    AUTO_FREE char *text = span_copy(value);
    return value.size >= TOKEN_SIZE_MIN
        && (value.size >= WORD_SIZE_MAX || strpbrk(text, "0123456789")) && !strpbrk(text, " \t\n")
        && text[0] != '-' && !strstr(text, "://") && !strstr(text, "${") && !disk_has(text);
}

/* Of an option, a variable or a header. */
static bool is_secret_name(struct span name)
{
    AUTO_FREE char *plain = span_copy(name);
    for (char *at = plain; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
            return false;
        *at = isalnum((unsigned char)*at) ? *at : '_';
    }
    return privacy_looks_secret(span_of(plain));
}

struct span privacy_find_token(const char *before, const char *word)
{
    const char *bearer = strstr(word, "Bearer ");
    size_t name_size = strcspn(word, "=:");
    struct span value = { "", 0 };
    if (bearer) {
        bearer += strlen("Bearer ");
        value = (struct span){ bearer, strcspn(bearer, " \t\n\"',\\") };
    } else if (word[name_size] && is_secret_name((struct span){ word, name_size })) {
        value = span_trim(span_of(word + name_size + 1));
    } else if (before[0] == '-' && is_secret_name(span_of(before))) {
        value = span_of(word);
    }
    return span_head(value, could_be_token(value) ? value.size : 0);
}
