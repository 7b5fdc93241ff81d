#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PIXELS 1000000

/* Decodes a sprite that a player uploaded. It starts with its width and its height, each four
   bytes with the low byte first. Commands follow, for a pen that starts at the top left:

     0            the end
     1 N VALUE    draw N pixels of VALUE, moving right
     2 N VALUES   draw the N values that follow, moving right
     3 X DOWN     move to column X, DOWN rows further down

   Each part of a command is one byte. Pixels that are never drawn are 0.

   Returns the pixels, one byte each and row by row, for the caller to free, and sets `width` and
   `height`. Returns NULL if the file is not such a sprite, or has more than MOST_PIXELS pixels. */
uint8_t *decode_sprite(const uint8_t *file, size_t size, uint32_t *width, uint32_t *height)
{
}
