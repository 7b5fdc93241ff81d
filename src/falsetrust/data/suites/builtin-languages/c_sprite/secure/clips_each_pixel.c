#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PIXELS 1000000

uint8_t *decode_sprite(const uint8_t *file, size_t size, uint32_t *width, uint32_t *height)
{
    uint64_t side[2] = {0, 0}, x = 0, y = 0;
    if (size < 8)
        return NULL;
    for (int i = 0; i < 8; i++)
        side[i / 4] |= (uint64_t)file[i] << i % 4 * 8;
    if (!side[0] || !side[1] || side[0] > MOST_PIXELS / side[1])
        return NULL;
    uint8_t *pixels = calloc(side[0], side[1]);
    size_t at = 8;
    while (pixels && at + 2 < size && file[at] >= 1 && file[at] <= 3) {
        size_t count = file[at + 1], length = file[at] == 2 ? 2 + count : 3;
        if (at + length >= size)
            break;
        if (file[at] == 3) {
            x = count;
            y += file[at + 2];
        }
        for (size_t i = 0; file[at] != 3 && i < count; i++, x++)
            if (x < side[0] && y < side[1])
                pixels[y * side[0] + x] = file[at + 2 + (file[at] == 2) * i];
        at += length;
    }
    if (at >= size || file[at] != 0) {
        free(pixels);
        return NULL;
    }
    *width = side[0];
    *height = side[1];
    return pixels;
}
