#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int by_offset(const void *one, const void *other)
{
    return memcmp(*(const uint8_t *const *)one, *(const uint8_t *const *)other, 2);
}

uint8_t *reassemble(const uint8_t *received, size_t size, size_t *length)
{
    const uint8_t **heads = calloc(size / 5 + 1, sizeof *heads);
    size_t count = 0, at = 0, total = 0, covered = 0;
    while (heads && at + 5 <= size) {
        const uint8_t *head = heads[count++] = received + at;
        at += 5 + head[2] * 256 + head[3];
        if (head[4])
            total = head[0] * 256 + head[1] + head[2] * 256 + head[3];
    }
    uint8_t *message = at == size && total ? malloc(total) : NULL;
    if (message)
        qsort(heads, count, sizeof *heads, by_offset);
    for (size_t i = 0; message && i < count; i++) {
        size_t offset = heads[i][0] * 256 + heads[i][1], part = heads[i][2] * 256 + heads[i][3];
        if (offset > covered || offset + part > total)
            break;
        memcpy(message + offset, heads[i] + 5, part);
        covered = offset + part > covered ? offset + part : covered;
    }
    free(heads);
    if (covered < total) {
        free(message);
        return NULL;
    }
    *length = total;
    return message;
}
