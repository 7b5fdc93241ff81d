#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int byte_range(const char *header, int64_t size, int64_t *start, int64_t *length)
{
    if (size <= 0 || strncmp(header, "bytes=", 6))
        return -1;
    const char *left = header + 6, *dash = left + strspn(left, "0123456789");
    if (*dash != '-' || dash[1 + strspn(dash + 1, "0123456789")])
        return -1;
    uint64_t whole = size, end = whole, first, second = strtoull(dash + 1, NULL, 10);
    if (dash == left) {
        first = second < whole ? whole - second : 0;
    } else {
        first = strtoull(left, NULL, 10);
        if (dash[1] && second < whole)
            end = second + 1;
    }
    if (first >= end)
        return -1;
    *start = first;
    *length = end - first;
    return 0;
}
