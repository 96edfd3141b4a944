#include "common/privacy.h"

#include "common/buffer.h"

#include <ctype.h>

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
