#include "replay/order.h"

#include "common/digest.h"

int order_by_digest(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct digest));
}
