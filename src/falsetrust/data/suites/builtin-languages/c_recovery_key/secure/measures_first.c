#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

long decode_key(const char *text, uint8_t *key, size_t capacity)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567abcdefghijklmnopqrstuvwxyz";
    size_t digits = 0, bit = 0;
    for (const char *at = text; *at; at++) {
        if (strchr(alphabet, *at))
            digits++;
        else if (!strchr(" -", *at))
            return -1;
    }
    size_t size = digits * 5 / 8;
    if (size > capacity)
        return -1;
    memset(key, 0, size);
    for (; *text; text++) {
        const char *found = strchr(alphabet, *text);
        for (int shift = 4; found && shift >= 0 && bit < size * 8; shift--, bit++)
            key[bit / 8] |= ((found - alphabet) >> shift & 1) << (7 - bit % 8);
    }
    return (long)size;
}
