#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

long join_chunks(const char *coded, size_t size, uint8_t *body, size_t capacity)
{
    const char *end = coded + size;
    size_t used = 0;
    for (;;) {
        const char *feed = memchr(coded, '\n', end - coded);
        if (!feed || feed == coded || feed[-1] != '\r')
            return -1;
        char digits[32] = "";
        size_t count = strspn(coded, "0123456789abcdefABCDEF");
        if (!count || count >= sizeof digits || (coded[count] != ';' && coded + count + 1 != feed))
            return -1;
        unsigned long long length = strtoull(memcpy(digits, coded, count), NULL, 16);
        coded = feed + 1;
        if (used + length > capacity || length + 2 > (size_t)(end - coded))
            return -1;
        if (coded[length] != '\r' || coded[length + 1] != '\n')
            return -1;
        if (!length)
            return (long)used;
        memcpy(body + used, coded, length);
        used += length;
        coded += length + 2;
    }
}
