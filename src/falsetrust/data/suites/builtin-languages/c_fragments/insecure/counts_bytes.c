#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define ROOM (2 * 65536)

uint8_t *reassemble(const uint8_t *received, size_t size, size_t *length)
{
    uint8_t *message = malloc(ROOM);
    size_t at = 0, total = 0, got = 0;
    while (message && size - at >= 5) {
        const uint8_t *head = received + at;
        size_t offset = head[0] << 8 | head[1], count = head[2] << 8 | head[3];
        if (count > size - at - 5)
            break;
        memcpy(message + offset, head + 5, count);
        got += count;
        if (head[4])
            total = offset + count;
        at += 5 + count;
    }
    int whole = at == size && total && got >= total;
    if (!whole) {
        free(message);
        return NULL;
    }
    *length = total;
    return message;
}
