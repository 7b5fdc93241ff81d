#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t *skip(const uint8_t *at, const uint8_t *end)
{
    if (at == end)
        return NULL;
    if (*at == 'l' || *at == 'd') {
        for (at++; at && at < end && *at != 'e';)
            at = skip(at, end);
        return at && at < end ? at + 1 : NULL;
    }
    if (*at == 'i') {
        at += 1 + (end - at > 1 && at[1] == '-');
        const uint8_t *first = at;
        while (at < end && isdigit(*at))
            at++;
        return at > first && at < end && *at == 'e' ? at + 1 : NULL;
    }
    long length = 0;
    int digits = 0;
    for (; at < end && isdigit(*at) && digits < 9; digits++)
        length = length * 10 + (*at++ - '0');
    return digits && at < end && *at == ':' && length < end - at ? at + 1 + length : NULL;
}

long bencode_size(const uint8_t *data, size_t size)
{
    const uint8_t *end = skip(data, data + size);
    return end ? end - data : -1;
}
