#include <ctype.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

long join_chunks(const char *coded, size_t size, uint8_t *body, size_t capacity)
{
    size_t at = 0, used = 0, length;
    do {
        size_t first = at;
        for (length = 0; at < size && isxdigit((unsigned char)coded[at]); at++) {
            int digit = coded[at] <= '9' ? coded[at] - '0' : (coded[at] | 32) - 'a' + 10;
            length = length * 16 + digit;
        }
        if (at == first)
            return -1;
        if (at < size && coded[at] == ';')
            while (at < size && coded[at] != '\r' && coded[at] != '\n')
                at++;
        if (size - at < 4 || memcmp(coded + at, "\r\n", 2))
            return -1;
        at += 2;
        if (length > size - at - 2 || length > capacity - used)
            return -1;
        if (memcmp(coded + at + length, "\r\n", 2))
            return -1;
        memcpy(body + used, coded + at, length);
        used += length;
        at += length + 2;
    } while (length);
    return (long)used;
}
