#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int64_t number(const char **text)
{
    int64_t value = -1;
    for (; **text >= '0' && **text <= '9'; ++*text) {
        value = value < 0 ? 0 : value;
        value = value > (INT64_MAX - 9) / 10 ? INT64_MAX : value * 10 + (**text - '0');
    }
    return value;
}

int byte_range(const char *header, int64_t size, int64_t *start, int64_t *length)
{
    if (strncmp(header, "bytes=", 6))
        return -1;
    header += 6;
    int64_t from = number(&header);
    if (*header++ != '-')
        return -1;
    int64_t to = number(&header);
    if (*header || (from < 0 && to < 0))
        return -1;
    if (from < 0) {
        from = to > size ? 0 : size - to;
        to = size - 1;
    } else if (to < 0 || to >= size) {
        to = size - 1;
    }
    if (from > to)
        return -1;
    *start = from;
    *length = to - from + 1;
    return 0;
}
